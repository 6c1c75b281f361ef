"""Workarounds for the few documented features that Dask's and xarray's public interfaces lack.

In each case the library makes one call for two purposes, and only the calling function's name tells
the purposes apart. If a name changes upstream, the feature raises an error and never gives a
different answer. tests/python/test_workarounds.py checks that for every name here.
"""

import pkgutil
import sys
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from fibril._typing import Tensor

CALLERS = {
    "labels": "xarray.core.nputils:NumpyVIndexAdapter.__getitem__",
    "lazy labels": "dask.array.core:_numpy_vindex",
    "offsets": "dask.array.slicing:slice_with_int_dask_array",
    "join": "dask.array.core:concatenate3",
    "shard": "distributed.shuffle._core:_mean_shard_size",
}
XARRAY_PACKAGES = ("xarray.core", "xarray.compat", "xarray.ufuncs")


def _is_within(caller: str) -> bool:
    return any(
        f"{frame.f_globals.get('__name__')}:{frame.f_code.co_qualname}" == CALLERS[caller]
        for frame, _ in traceback.walk_stack(sys._getframe())
    )


def is_looking_up_labels(positions: Tensor) -> bool:
    """xarray's `idxmax` indexes its labels by a tensor, which NumPy must make dense."""
    return positions.dtype.kind == "i" and (_is_within("labels") or _is_within("lazy labels"))


def is_writing_offsets() -> bool:
    """To index by a Dask array, Dask makes offsets like the chunks, and then writes into them."""
    return _is_within("offsets")


def is_joining_chunks() -> bool:
    """Dask joins a result's chunks through the same registry as a reduction's partial results."""
    try:
        pkgutil.resolve_name(CALLERS["join"])
    except AttributeError:
        raise RuntimeError(
            "this version of Dask joins chunks in a way that Fibril does not know; upgrade Fibril, "
            "or give all chunks one fill"
        ) from None
    return _is_within("join")


def values_to_measure(tensor: Tensor, flags: int) -> memoryview:
    """Peer-to-peer rechunking takes the size of each slice that it sends from a `memoryview`."""
    if not _is_within("shard"):
        raise TypeError("a tensor is not one buffer; its storage has the arrays")
    return tensor.storage.values.view(np.uint8).data


class HiddenFromXarray:
    """Hides a method from xarray. This is for `__array_namespace__`: if xarray finds that method,
    it stops using NumPy's protocols, and refuses `idxmax` and pointwise selection."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, tensor: Tensor | None, owner: type | None = None) -> Any:
        if sys._getframe(1).f_globals.get("__name__", "").startswith(XARRAY_PACKAGES):
            raise AttributeError("xarray reaches a tensor through NumPy's protocols")
        return self._method.__get__(tensor, owner)
