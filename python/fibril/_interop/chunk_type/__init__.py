"""Lets Dask take a tensor as a chunk, through Dask's registries and NumPy's protocols.

No part of Dask is replaced. Dask's reductions expect dense partial results, so they are given
stand-in objects that answer the same calls from the stored entries alone.
"""

import sys
from collections.abc import Callable
from functools import cache
from operator import methodcaller
from typing import Any

import numpy as np

from fibril._interop import protocols
from fibril._interop.chunk_type import counts, layers
from fibril._interop.workarounds import is_writing_offsets, values_to_measure
from fibril._ops.order import percentile
from fibril._typing import Tensor


def register() -> None:
    """Registers tensors with Dask, if the program has imported Dask.

    Dask does not discover plug-ins, so every protocol by which it first meets a tensor calls this.
    """
    if "dask.array" in sys.modules:
        _fill_registries()


@cache
def _fill_registries() -> None:
    """Dask's other registries already reach a tensor through NumPy's functions."""
    from dask.array import chunk_types, dispatch

    Tensor.__buffer__ = values_to_measure  # type: ignore[attr-defined]  # Read from 3.12 on.

    chunk_types.register_chunk_type(Tensor)
    dispatch.numel_lookup.register(Tensor, counts.numel)
    dispatch.nannumel_lookup.register(Tensor, counts.nannumel)
    dispatch.concatenate_lookup.register((Tensor, layers.Layers), layers.concatenate)
    dispatch.concatenate_lookup.register(counts.Counts, counts.concatenate)
    dispatch.concatenate_lookup.register(layers.Candidates, layers.concatenate_candidates)
    dispatch.empty_lookup.register(Tensor, np.empty)  # For the few ranks of a percentile.
    dispatch.percentile_lookup.register(Tensor, _percentile)
    dispatch.to_numpy_dispatch.register(Tensor, methodcaller("todense"))

    protocols.wrap_function(np.asarray, _asarray)
    protocols.wrap_function(np.empty_like, layers.empty_like)


def _asarray(ours: Callable[..., Tensor], *args: Any, **options: Any) -> Any:
    return (np.asarray if is_writing_offsets() else ours)(*args, **options)


def _percentile(chunk: Tensor, q: Any, method: str = "linear") -> tuple[Any, int]:
    """The chunk's percentiles, which Dask merges as NumPy arrays, and its length."""
    if len(chunk) == 0:
        return None, 0
    return percentile(chunk, q, method=method).todense(), len(chunk)
