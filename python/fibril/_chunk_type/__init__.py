"""What Dask needs to take a tensor as a chunk, by its registries and NumPy's protocols.

Nothing of Dask's is replaced. Its reductions are written for dense partial results, so they are
handed stand-ins that answer the same calls from the entries alone.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fibril import _protocols
from fibril._callers import is_within
from fibril._chunk_type import counts, layers, positions, shards
from fibril._core import Tensor
from fibril._order import percentile

__all__ = ["register", "shards"]


def register() -> None:
    """Dask's other registries already reach a tensor through NumPy's functions."""
    from dask.array import chunk_types, dispatch

    chunk_types.register_chunk_type(Tensor)
    dispatch.numel_lookup.register(Tensor, counts.numel)
    dispatch.nannumel_lookup.register(Tensor, counts.nannumel)
    dispatch.concatenate_lookup.register((Tensor, layers.Layers), layers.concatenate)
    dispatch.concatenate_lookup.register(counts.Counts, counts.concatenate)
    dispatch.concatenate_lookup.register(positions.Candidates, positions.concatenate)
    dispatch.empty_lookup.register(Tensor, np.empty)  # For the few ranks of a percentile.
    dispatch.percentile_lookup.register(Tensor, _percentile)
    dispatch.to_numpy_dispatch.register(Tensor, Tensor.todense)

    _protocols.wrap_function(np.asarray, _asarray)
    _protocols.wrap_function(np.empty_like, positions.empty_like)
    for function in positions.EXTREMES:
        _protocols.wrap_function(function, positions.position)


def _asarray(ours: Callable[..., Tensor], *args: Any, **options: Any) -> Any:
    """Dask makes the offsets for an index like the chunks, and then writes into them."""
    is_index = is_within(
        "dask.array", "slice_with_int_dask_array_on_axis", "slice_with_int_dask_array"
    )
    return (np.asarray if is_index else ours)(*args, **options)


def _percentile(chunk: Tensor, q: Any, method: str = "linear") -> tuple[Any, int]:
    """The chunk's percentiles, which Dask merges as NumPy arrays, and its length."""
    if len(chunk) == 0:
        return None, 0
    return percentile(chunk, q, method=method).todense(), len(chunk)
