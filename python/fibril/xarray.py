"""xarray's groups, reduced in one pass over the entries."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fibril._adapt.arguments import choose
from fibril._extras import require
from fibril._interop.hosts import asarray
from fibril._ops import stored as _stored
from fibril._typing import Tensor

_xarray = require("xarray", extra="xarray")
_Resample = require("xarray.core.resample", extra="xarray").Resample

__all__ = ["reduce_groups"]


def reduce_groups(groups: Any, how: str = "sum", *, skipna: bool = True) -> Any:
    """What `groups.sum()` gives, in one pass over the entries.

    xarray selects and reduces each group in turn, whereas this function makes one pass with
    `reduce_by`, on Dask arrays too. A group without members, such as an empty bin, has a sum and a
    count of 0 and a product of 1. Its mean and its extremes are NaN, as in xarray.

    Args:
        groups: The `groupby` or `resample` of an array or dataset of tensors.
        how: "sum", "prod", "mean", "min", "max" or "count".
        skipna: Leave NaN out.

    Raises:
        TypeError: `groups` is not the result of `groupby` or `resample`.
        ValueError: `how` is unknown.

    Examples:
        >>> import xarray as xr
        >>> import fibril.xarray as fbx
        >>> sold = xr.DataArray(fb.asarray([1, 0, 2]), {"shop": ["a", "b", "a"]})
        >>> fbx.reduce_groups(sold.groupby("shop")).data.todense()
        array([3, 0])
    """
    reduction = partial(choose(_REDUCTIONS, how, "reduce_groups: how"), skipna=skipna)
    needs_members = how in ("mean", "min", "max")
    groupers = getattr(groups, "groupers", None)
    if groupers is None:
        raise TypeError(f"reduce_groups: give a groupby or a resample, not {type(groups).__name__}")
    source, grouped = groupers[0].obj, groups.encoded.codes.variable
    names = grouped.dims if isinstance(groups, _Resample) else [x.name for x in groupers]
    labels = {name: x.full_index.rename(name) for name, x in zip(names, groupers, strict=True)}
    sizes = {name: len(index) for name, index in labels.items()}

    def reduce(array: Any) -> Any:
        if not set(grouped.dims) <= set(array.dims):
            return array
        coords = {k: c for k, c in array.coords.items() if not set(c.dims) & set(grouped.dims)}
        variable = _reduce_variable(array.variable, grouped, sizes, reduction, needs_members)
        return _xarray.DataArray(variable, coords | labels, name=array.name, attrs=array.attrs)

    if isinstance(source, _xarray.Dataset):
        results = {name: reduce(array) for name, array in source.items() if name not in labels}
        return _xarray.Dataset(results, attrs=source.attrs)
    return reduce(source)


def _reduce_variable(
    variable: Any,
    codes: Any,
    sizes: dict[Any, int],
    reduction: Callable[..., Any],
    needs_members: bool,
) -> Any:
    """The groups' dimensions take the place of the first dimension that is grouped."""
    others = [dim for dim in variable.dims if dim not in codes.dims]
    axis = min(variable.get_axis_num(codes.dims))
    before, after = others[:axis], others[axis:]
    data = variable.transpose(*before, *codes.dims, *after).data
    outer, inner = data.shape[:axis], data.shape[axis + codes.ndim :]
    data = _reshaped(data, (*outer, codes.size, *inner))

    size, keys = math.prod(sizes.values()), codes.values.ravel()
    if (keys < 0).any():  # A negative key belongs to no group.
        data, keys = data[(*[slice(None)] * axis, keys >= 0)], keys[keys >= 0]
    reduce_by = _stored.reduce_by if not _is_chunked(data) else _dask().reduce_by
    result = reduction(data, partial(reduce_by, keys=keys, axis=axis, size=size))
    is_empty = np.bincount(keys, minlength=size) == 0
    if needs_members and is_empty.any():
        floats = (
            result
            if result.dtype.kind not in "biu"
            else result.astype(np.result_type(result.dtype, np.float32))
        )
        result = np.where(is_empty.reshape(-1, *[1] * len(inner)), np.nan, floats)
    result = _reshaped(result, (*outer, *sizes.values(), *inner))
    return _xarray.Variable((*before, *sizes, *after), result)


def _is_chunked(data: Any) -> bool:
    return hasattr(data, "__dask_graph__")


def _dask() -> Any:
    return require("fibril.dask", extra="dask")


def _reshaped(data: Any, shape: tuple[int, ...]) -> Any:
    if data.shape == shape:
        return data
    return _dask().reshape(data, shape) if _is_chunked(data) else asarray(data).reshape(shape)


def _may_hold_nan(data: Any) -> bool:
    if data.dtype.kind in "biu":
        return False
    if not isinstance(data, Tensor):
        return True
    return bool(np.isnan(data.fill_value) or np.isnan(data.data).any())


def _total(how: str, neutral: int, data: Any, reduce_by: Callable[..., Any], skipna: bool) -> Any:
    if skipna and _may_hold_nan(data):
        data = np.where(np.isnan(data), neutral, data)
    return reduce_by(data, how=how)


def _count(data: Any, reduce_by: Callable[..., Any], skipna: bool) -> Any:
    return reduce_by(~np.isnan(data))


def _mean(data: Any, reduce_by: Callable[..., Any], skipna: bool) -> Any:
    if not skipna or not _may_hold_nan(data):
        return reduce_by(data, how="mean")
    means = _total("mean", 0, data, reduce_by, skipna)
    shares = reduce_by(~np.isnan(data), how="mean")
    # A group of nothing but NaN has the mean NaN, of which xarray gives no warning.
    return (means / np.where(shares == 0, np.nan, shares)).astype(means.dtype)


def _extreme(how: str, worst: float, data: Any, reduce_by: Callable[..., Any], skipna: bool) -> Any:
    if not skipna or not _may_hold_nan(data):
        return reduce_by(data, how=how)
    missing = np.isnan(data)
    extremes = reduce_by(np.where(missing, worst, data), how=how)
    return np.where(reduce_by(missing, how="min"), np.nan, extremes)


_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "sum": partial(_total, "sum", 0),
    "prod": partial(_total, "prod", 1),
    "mean": _mean,
    "min": partial(_extreme, "min", np.inf),
    "max": partial(_extreme, "max", -np.inf),
    "count": _count,
}
