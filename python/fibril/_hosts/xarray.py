"""Keeps xarray on NumPy's protocols, by which a tensor does more than by the Array API."""

from collections.abc import Callable
from typing import Any

from fibril._callers import caller
from fibril._core import Tensor

LABEL_LOOKUPS = (
    "xarray.core.nputils.NumpyVIndexAdapter.__getitem__",
    "dask.array.core._numpy_vindex",
)
"""Where `idxmax` indexes its labels by a tensor of positions, in memory and over Dask."""


class NamespaceMethod:
    """`__array_namespace__`, for all but xarray. Once xarray finds one, it selects no points,
    computes a Dask operand at once, and casts dates and names to the array's type."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, tensor: Tensor | None, owner: type | None = None) -> Any:
        if caller().startswith(("xarray.core.", "xarray.compat.", "xarray.ufuncs.")):
            raise AttributeError("xarray reaches a tensor through NumPy's protocols")
        return self._method.__get__(tensor, owner)
