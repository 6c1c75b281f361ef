"""Sorting, and order statistics. Their cost follows the entries, however many cells are counted."""

# A number is array-like too, so the overloads for numbers come first.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from fibril import _core
from fibril._adapt.arguments import Integers, as_axes, choose, refuse_out
from fibril._adapt.arrays import Array, Number, as_array, core_dtype
from fibril._adapt.operands import along, as_tensor, dense_argument, tensor_or_scalar
from fibril._interop.hosts import asarray
from fibril._ops.indexing import take
from fibril._ops.reduce.overloads import reduces_to_number, typed_like
from fibril._typing import Axes, Axis, Scalar, Tensor, TensorLike, TensorOrScalar

__all__ = [
    "argsort",
    "median",
    "nanmedian",
    "nanpercentile",
    "nanquantile",
    "percentile",
    "quantile",
    "searchsorted",
    "sort",
]

_METHODS = dict(_core.QuantileMethod.__members__)


def sort(
    a: TensorLike,
    axis: Axis = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Tensor:
    """Sorts the cells along an axis, with NaN as the largest.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axis: The axis to sort along. With None, the tensor is flattened first.
        kind: Ignored.
        stable: Ignored, since the sort is always stable.
        descending: Put the largest first.

    Raises:
        ValueError: There is no such axis.

    Examples:
        >>> fb.sort(fb.asarray([3, 0, -1, 0])).todense()
        array([-1,  0,  0,  3])
    """
    return _core.sort(*along(a, axis), bool(descending))


def argsort(
    a: TensorLike,
    axis: Axis = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Tensor:
    """The indices that sort the cells along an axis. The result has the "dense" format.

    The arguments and errors are as in `sort`.

    Examples:
        >>> fb.argsort(fb.asarray([3, 0, -1, 0])).todense()
        array([2, 1, 3, 0])
    """
    tensor = as_tensor(a)
    return _core.argsort(
        *along(tensor.reshape(1) if tensor.ndim == 0 else tensor, axis), bool(descending)
    )


# fmt: off
@overload
def searchsorted(a: TensorLike, v: Number, side: Literal["left", "right"] = ...,
                 sorter: TensorLike | None = ...) -> np.int64: ...
@overload
def searchsorted(a: TensorLike, v: TensorLike,
                 side: Literal["left", "right"] = ...,
                 sorter: TensorLike | None = ...) -> Tensor: ...
# fmt: on
def searchsorted(
    a: TensorLike,
    v: TensorLike,
    side: Literal["left", "right"] = "left",
    sorter: TensorLike | None = None,
) -> TensorOrScalar:
    """Where each cell of `v` would go in the sorted vector `a`.

    Args:
        a: A vector in ascending order.
        v: A number, which gives a scalar, or an array or a tensor, which gives a tensor.
        side: "left" gives the first place that keeps the order, and "right" the last.
        sorter: The indices that sort `a`, if it is not sorted.

    Raises:
        ValueError: `a` is not a vector, or `side` is not "left" or "right".

    Examples:
        >>> fb.searchsorted(fb.asarray([0, 0, 2, 5]), 3)
        np.int64(3)
    """
    line, end = as_tensor(a), choose(_core.Side.__members__, side, "searchsorted: side")
    if sorter is not None:
        order = dense_argument(sorter)
        if order.shape != line.shape:
            raise ValueError(f"searchsorted: sorter has shape {order.shape}, and not {line.shape}")
        line = take(line, order)
    return tensor_or_scalar(_core.searchsorted(line, as_tensor(v), end))


def _all_or(axis: Axes, tensor: Tensor) -> list[int]:
    return as_axes(range(tensor.ndim) if axis is None else axis)


def _median(name: str, a: Any, axis: Axes, out: None, keepdims: bool) -> Any:
    refuse_out(name, out)
    tensor, skip_nan = as_tensor(a), name.startswith("nan")
    return tensor_or_scalar(_core.median(tensor, _all_or(axis, tensor), bool(keepdims), skip_nan))


@reduces_to_number
def median(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> TensorOrScalar:
    """The middle cell, or the mean of the middle two. Unstored cells count.

    The arguments and errors are as in `quantile`.

    Examples:
        >>> fb.median(fb.asarray([0, 5, 0, 3]))
        np.float64(1.5)
    """
    return _median("median", a, axis, out, keepdims)


@reduces_to_number
def nanmedian(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> TensorOrScalar:
    """The median of the cells that are not NaN. If the fill is NaN, only stored entries count.

    The arguments and errors are as in `quantile`.

    Examples:
        >>> fb.nanmedian(fb.asarray([0, 5, 0, 3.0]).with_fill(np.nan))
        np.float64(4.0)
    """
    return _median("nanmedian", a, axis, out, keepdims)


def _quantile(name: str, a: Any, q: Any, axis: Axes, out: None, method: str, keepdims: bool) -> Any:
    refuse_out(name, out)
    tensor, rule = as_tensor(a), choose(_METHODS, method, f"{name}: method")
    given: Any = q if np.isscalar(q) else dense_argument(q)
    # NumPy checks q, and settles the dtype.
    usual = getattr(np, name.removeprefix("nan"))
    dtype = usual(np.zeros(1, tensor.dtype), given, method=method).dtype
    # An integer `q` asks for the exact minimum or maximum.
    if dtype.kind in "biu" and method == "linear":
        rule = _core.QuantileMethod.lower
    shares = as_array(given).astype(np.float64) / (100 if usual is np.percentile else 1)
    options = _all_or(axis, tensor), bool(keepdims), name.startswith("nan"), rule, core_dtype(dtype)
    results = _core.quantile(tensor, shares.ravel().tolist() or [0], *options)
    if shares.ndim == 0:
        return tensor_or_scalar(results[0])
    return asarray(results)[: shares.size].reshape(shares.shape + results[0].shape)


# fmt: off
@overload
def quantile(a: TensorLike, q: float, axis: None = ..., out: None = ...,
             overwrite_input: bool = ..., method: str = ...,
             keepdims: Literal[False] = ...) -> Scalar: ...
@overload
def quantile(a: TensorLike, q: float, axis: Integers, out: None = ..., overwrite_input: bool = ...,
             method: str = ..., keepdims: bool = ...) -> Tensor: ...
@overload
def quantile(a: TensorLike, q: float, axis: Axes = ..., out: None = ...,
             overwrite_input: bool = ..., method: str = ..., *,
             keepdims: Literal[True]) -> Tensor: ...
@overload
def quantile(a: TensorLike, q: Sequence[float] | Array, axis: Axes = ..., out: None = ...,
             overwrite_input: bool = ..., method: str = ..., keepdims: bool = ...) -> Tensor: ...
@overload
def quantile(a: TensorLike, q: Number, axis: Axes = ..., out: None = ...,
             overwrite_input: bool = ..., method: str = ...,
             keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def quantile(
    a: TensorLike,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> TensorOrScalar:
    """The value below which a fraction `q` of the cells lie. Unstored cells count.

    Args:
        a: A tensor, or anything that `asarray` takes.
        q: A fraction from 0 to 1, or an array of fractions, whose axes come first in the result.
        axis: The axis or axes to reduce. By default, all.
        out: Must be None, since tensors are immutable.
        overwrite_input: Ignored.
        method: Any of NumPy's methods.
        keepdims: Keep the reduced axes, with extent 1.

    Raises:
        ValueError: `q` or an axis is out of range, or there is no such method.

    Examples:
        >>> fb.quantile(fb.asarray([0, 0, 4, 0, 8]), [0.5, 0.75]).todense()
        array([0., 4.])
    """
    return _quantile("quantile", a, q, axis, out, method, keepdims)


@typed_like(quantile)
def nanquantile(
    a: TensorLike,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> TensorOrScalar:
    """The quantiles of the cells that are not NaN.

    The arguments and errors are as in `quantile`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanquantile(t, 0.5)
        np.float64(2.0)
    """
    return _quantile("nanquantile", a, q, axis, out, method, keepdims)


@typed_like(quantile)
def percentile(
    a: TensorLike,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> TensorOrScalar:
    """The value below which `q` percent of the cells lie, for `q` from 0 to 100.

    The arguments and errors are as in `quantile`.

    Examples:
        >>> fb.percentile(fb.asarray([0, 0, 4, 0, 8]), 75)
        np.float64(4.0)
    """
    return _quantile("percentile", a, q, axis, out, method, keepdims)


@typed_like(quantile)
def nanpercentile(
    a: TensorLike,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> TensorOrScalar:
    """The percentiles of the cells that are not NaN.

    The arguments and errors are as in `percentile`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanpercentile(t, 50)
        np.float64(2.0)
    """
    return _quantile("nanpercentile", a, q, axis, out, method, keepdims)
