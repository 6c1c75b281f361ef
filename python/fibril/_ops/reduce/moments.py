"""Means and spreads."""

from __future__ import annotations

import math
from typing import Any

from fibril import _core
from fibril._adapt.arguments import as_axes
from fibril._adapt.arrays import maybe_dtype
from fibril._adapt.operands import as_tensor, tensor_or_scalar
from fibril._ops.create import full
from fibril._ops.moves import broadcast_to
from fibril._ops.reduce.common import fold, reduce
from fibril._ops.reduce.overloads import reduces_to_number
from fibril._typing import Axes, MaybeDtype, TensorLike, TensorOrScalar

__all__ = ["average", "mean", "nanmean", "nanstd", "nanvar", "std", "var"]


@reduces_to_number
def mean(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The mean of the cells. With `where=a.pattern`, only the stored entries count.

    The arguments and errors are as in `sum`.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.mean(t, axis=1, where=t.pattern).todense()
        array([2. , 2.5])
    """
    return fold("mean", a, axis, dtype, out, keepdims, None, where)


@reduces_to_number
def nanmean(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The mean of the cells that are not NaN.

    The arguments and errors are as in `sum`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanmean(t)
        np.float64(2.0)
    """
    return fold("nanmean", a, axis, dtype, out, keepdims, None, where)


@reduces_to_number
def average(
    a: TensorLike,
    axis: Axes = None,
    weights: TensorLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axis: The axis or axes to reduce. By default, all.
        weights: An array with the tensor's shape, or with the shape of the axes in `axis`.
        returned: Also give the sum of the weights.
        keepdims: Keep the reduced axes, with extent 1.

    Raises:
        ZeroDivisionError: The weights sum to zero.
        TypeError: The weights' shape is not the tensor's, and `axis` is not given.
        ValueError: The weights do not fit the axes in `axis`.

    Examples:
        >>> fb.average(fb.asarray([4, 0]), weights=[3, 1])
        np.float64(3.0)
    """
    tensor, axes = as_tensor(a), None if axis is None else as_axes(axis)
    if weights is None:
        means = _core.mean(tensor, axes, bool(keepdims), None, None, False, None)
        extents = tensor.shape if axes is None else [tensor.shape[k] for k in axes]
        totals = full((), means.dtype.type(math.prod(extents)))
    else:
        means, totals = _core.average(tensor, as_tensor(weights), axes, bool(keepdims))
    if not returned:
        return tensor_or_scalar(means)
    if totals.size == 1:
        totals = full(means.shape, totals[(0,) * totals.ndim])
    return tensor_or_scalar(means), tensor_or_scalar(broadcast_to(totals, means.shape))


def _lost_freedom(name: str, ddof: float, correction: float | None) -> float:
    if correction is not None and ddof != 0:
        raise ValueError(f"{name}: correction is another name for ddof; give only one")
    return float(ddof if correction is None else correction)


@reduces_to_number
def var(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
    correction: float | None = None,
) -> TensorOrScalar:
    """The variance of the cells.

    The other arguments and errors are as in `sum`.

    Args:
        ddof: The divisor is the number of cells minus `ddof`.
        correction: Another name for `ddof`.

    Raises:
        ValueError: Both `ddof` and `correction` are given.

    Examples:
        >>> fb.var(fb.asarray([0, 0, 3]), ddof=1)
        np.float64(3.0)
    """
    lost = _lost_freedom("var", ddof, correction)
    return reduce("var", a, axis, out, keepdims, where, maybe_dtype(dtype), False, lost)


@reduces_to_number
def nanvar(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
    correction: float | None = None,
) -> TensorOrScalar:
    """The variance of the cells that are not NaN.

    The arguments and errors are as in `var`.

    Examples:
        >>> fb.nanvar(fb.asarray([0, np.nan, 4]))
        np.float64(4.0)
    """
    lost = _lost_freedom("nanvar", ddof, correction)
    return reduce("var", a, axis, out, keepdims, where, maybe_dtype(dtype), True, lost)


@reduces_to_number
def std(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
    correction: float | None = None,
) -> TensorOrScalar:
    """The standard deviation, whose divisor is the number of cells minus `ddof` or `correction`.

    The arguments and errors are as in `var`.

    Examples:
        >>> fb.std(fb.asarray([0, 4]))
        np.float64(2.0)
    """
    lost = _lost_freedom("std", ddof, correction)
    return reduce("std", a, axis, out, keepdims, where, maybe_dtype(dtype), False, lost)


@reduces_to_number
def nanstd(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
    correction: float | None = None,
) -> TensorOrScalar:
    """The standard deviation of the cells that are not NaN.

    The arguments and errors are as in `var`.

    Examples:
        >>> fb.nanstd(fb.asarray([0, np.nan, 4]))
        np.float64(2.0)
    """
    lost = _lost_freedom("nanstd", ddof, correction)
    return reduce("std", a, axis, out, keepdims, where, maybe_dtype(dtype), True, lost)
