"""xarray's groups, reduced in one pass over the entries."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import fibril
from fibril._adapt.arguments import choose
from fibril._extras import require

_xarray = require("xarray", extra="xarray")
_Resample = require("xarray.core.resample", extra="xarray").Resample

__all__ = ["reduce_groups"]

_NEUTRAL = {"sum": 0, "prod": 1, "mean": 0, "min": np.inf, "max": -np.inf, "count": 0}
"""For each reduction, the value that takes the place of a NaN which is skipped."""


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
    choose(_NEUTRAL, how, "reduce_groups: how")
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
        variable = _by_codes(array.variable, grouped, sizes, how, skipna)
        return _xarray.DataArray(variable, coords | labels, name=array.name, attrs=array.attrs)

    if isinstance(source, _xarray.Dataset):
        results = {name: reduce(array) for name, array in source.items() if name not in labels}
        return _xarray.Dataset(results, attrs=source.attrs)
    return reduce(source)


def _by_codes(variable: Any, codes: Any, sizes: dict[Any, int], how: str, skipna: bool) -> Any:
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
    reduce_by = partial(_library_for(data).reduce_by, keys=keys, axis=axis, size=size)
    result = _reduced(data, reduce_by, how, skipna)
    is_empty = np.bincount(keys, minlength=size) == 0
    if how in ("mean", "min", "max") and is_empty.any():
        if result.dtype.kind in "biu":
            result = result.astype(np.result_type(result.dtype, np.float32))
        result = np.where(is_empty.reshape(-1, *[1] * len(inner)), np.nan, result)
    result = _reshaped(result, (*outer, *sizes.values(), *inner))
    return _xarray.Variable((*before, *sizes, *after), result)


def _library_for(data: Any) -> Any:
    """`fibril.dask` for a Dask array, and otherwise `fibril`."""
    return require("fibril.dask", extra="dask") if hasattr(data, "__dask_graph__") else fibril


def _reshaped(data: Any, shape: tuple[int, ...]) -> Any:
    return data if data.shape == shape else _library_for(data).reshape(data, shape)


def _may_hold_nan(data: Any) -> bool:
    if data.dtype.kind in "biu":
        return False
    if not isinstance(data, fibril.Tensor):
        return True
    return bool(np.isnan(data.fill_value) or np.isnan(data.data).any())


def _reduced(data: Any, reduce_by: Callable[..., Any], how: str, skipna: bool) -> Any:
    if how == "count":
        return reduce_by(~np.isnan(data))
    if not skipna or not _may_hold_nan(data):
        return reduce_by(data, how=how)
    missing = np.isnan(data)
    result = reduce_by(np.where(missing, _NEUTRAL[how], data), how=how)
    if how == "mean":
        shares = reduce_by(~missing, how="mean")
        # A group of nothing but NaN has the mean NaN, of which xarray gives no warning.
        return (result / np.where(shares == 0, np.nan, shares)).astype(result.dtype)
    if how in ("min", "max"):
        return np.where(reduce_by(missing, how="min"), np.nan, result)
    return result
