"""The labels of a tensor's axes, in the forms that callers give them."""

import sys
import warnings
from collections.abc import Mapping
from typing import Any, TypeAlias

from fibril._extras import require
from fibril._typing import Tensor

# A pandas index for each axis in order, by the axis's name.
Labels: TypeAlias = dict[Any, Any]

# A file's tensor, and its labels if it has any.
Contents: TypeAlias = tuple[Tensor, Labels | None]


def labels_for(tensor: Tensor, given: Any, operation: str) -> Labels:
    """Labels from a mapping, a sequence or a DataArray. An unlabelled axis is numbered from 0."""
    pandas = require("pandas", extra="pandas")
    pairs = _named([None] * tensor.ndim if given is None else given, operation)
    sizes = [
        extent if labels is None else len(labels)
        for (_, labels), extent in zip(pairs, tensor.shape, strict=False)
    ]
    if len(pairs) != tensor.ndim or tuple(sizes) != tensor.shape:
        raise ValueError(
            f"{operation}: shape {tensor.shape} needs one label for each place on each axis, in "
            f"the order of the axes, but {[name for name, _ in pairs]} have {sizes}"
        )
    if len(dict(pairs)) != len(pairs):
        raise ValueError(
            f"{operation}: the axes' names repeat: {[name for name, _ in pairs]}; "
            "pass a dict from a distinct name for each axis to its labels"
        )
    return {
        name: pandas.RangeIndex(extent) if labels is None else pandas.Index(labels)
        for (name, labels), extent in zip(pairs, tensor.shape, strict=True)
    }


def _named(given: Any, operation: str) -> list[tuple[Any, Any]]:
    xarray = sys.modules.get("xarray")
    if xarray and isinstance(given, xarray.DataArray):
        return [(dim, given[dim].to_index() if dim in given.coords else None) for dim in given.dims]
    if not isinstance(given, Mapping):
        return [(getattr(x, "name", None) or f"dim_{axis}", x) for axis, x in enumerate(given)]
    is_of_array = type(given).__module__.startswith("xarray.")
    if is_of_array and len({len(given[name]) for name in given}) < len(given):
        warnings.warn(
            f"{operation}: an array's indexes and coords do not follow its axes when it is "
            "transposed, so these labels may be swapped; pass the DataArray itself",
            stacklevel=5,
        )
    return list(given.items())


def is_numbering(index: Any) -> bool:
    """Whether the labels are the plain RangeIndex from 0 that an unlabelled axis gets."""
    pandas = sys.modules["pandas"]
    return isinstance(index, pandas.RangeIndex) and (index.start, index.step) == (0, 1)
