"""Reductions. Each gives a tensor, or a NumPy scalar when no axis is left."""

from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from fibril import _core
from fibril._arguments import Integers, as_axes, as_axis
from fibril._arrays import core_dtype
from fibril._core import Tensor
from fibril._elementwise import apply, isclose
from fibril._hosts import asarray
from fibril._operands import as_tensor, refuse_out, tensor_or_scalar

Axes: TypeAlias = Integers | None
Axis: TypeAlias = SupportsIndex | None
MaybeDtype: TypeAlias = DTypeLike | None


def _reduce(name: str, a: Any, axis: Axes, out: None, keepdims: bool, *more: Any) -> Any:
    refuse_out(name, out)
    axes = None if axis is None else as_axes(axis)
    return tensor_or_scalar(getattr(_core, name)(as_tensor(a), axes, bool(keepdims), *more))


def _maybe(dtype: MaybeDtype) -> _core.Dtype | None:
    return None if dtype is None else core_dtype(dtype)


def any(a: Any, axis: Axes = None, out: None = None, keepdims: bool = False) -> Any:
    return _reduce("any", a, axis, out, keepdims)


def all(a: Any, axis: Axes = None, out: None = None, keepdims: bool = False) -> Any:
    return _reduce("all", a, axis, out, keepdims)


def count_nonzero(a: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
    return _reduce("count_nonzero", a, axis, None, keepdims)


def sum(
    a: Any, axis: Axes = None, dtype: MaybeDtype = None, out: None = None, keepdims: bool = False
) -> Any:
    return _reduce("sum", a, axis, out, keepdims, _maybe(dtype), False)


def nansum(
    a: Any, axis: Axes = None, dtype: MaybeDtype = None, out: None = None, keepdims: bool = False
) -> Any:
    return _reduce("sum", a, axis, out, keepdims, _maybe(dtype), True)


def prod(
    a: Any, axis: Axes = None, dtype: MaybeDtype = None, out: None = None, keepdims: bool = False
) -> Any:
    return _reduce("prod", a, axis, out, keepdims, _maybe(dtype), False)


def nanprod(
    a: Any, axis: Axes = None, dtype: MaybeDtype = None, out: None = None, keepdims: bool = False
) -> Any:
    return _reduce("prod", a, axis, out, keepdims, _maybe(dtype), True)


def mean(
    a: Any, axis: Axes = None, dtype: MaybeDtype = None, out: None = None, keepdims: bool = False
) -> Any:
    return _reduce("mean", a, axis, out, keepdims, _maybe(dtype), False)


def nanmean(
    a: Any, axis: Axes = None, dtype: MaybeDtype = None, out: None = None, keepdims: bool = False
) -> Any:
    return _reduce("mean", a, axis, out, keepdims, _maybe(dtype), True)


def min(a: Any, axis: Axes = None, out: None = None, keepdims: bool = False) -> Any:
    return _reduce("min", a, axis, out, keepdims, None, False)


def nanmin(a: Any, axis: Axes = None, out: None = None, keepdims: bool = False) -> Any:
    return _reduce("min", a, axis, out, keepdims, None, True)


def max(a: Any, axis: Axes = None, out: None = None, keepdims: bool = False) -> Any:
    return _reduce("max", a, axis, out, keepdims, None, False)


def nanmax(a: Any, axis: Axes = None, out: None = None, keepdims: bool = False) -> Any:
    return _reduce("max", a, axis, out, keepdims, None, True)


def var(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Any:
    return _reduce("var", a, axis, out, keepdims, _maybe(dtype), False, float(ddof))


def nanvar(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Any:
    return _reduce("var", a, axis, out, keepdims, _maybe(dtype), True, float(ddof))


def std(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Any:
    return _reduce("std", a, axis, out, keepdims, _maybe(dtype), False, float(ddof))


def nanstd(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
) -> Any:
    return _reduce("std", a, axis, out, keepdims, _maybe(dtype), True, float(ddof))


def _position(name: str, a: Any, axis: Axis, out: None, keepdims: bool) -> Any:
    refuse_out(name, out)
    along = None if axis is None else as_axis(axis)
    return tensor_or_scalar(getattr(_core, name)(as_tensor(a), along, bool(keepdims)))


def _nan_replaced(name: str, a: Any, axis: Axis, value: float) -> Tensor:
    tensor = asarray(a)
    if tensor.dtype.kind in "biu":
        return tensor
    missing = apply(name, np.isnan, tensor)
    if missing.size > 0 and any(all(missing, axis, keepdims=True)):
        raise ValueError(f"{name}: a slice holds nothing but NaN")
    return apply(name, lambda x: np.where(np.isnan(x), x.dtype.type(value), x), tensor)


def argmin(a: Any, axis: Axis = None, out: None = None, *, keepdims: bool = False) -> Any:
    return _position("argmin", a, axis, out, keepdims)


def nanargmin(a: Any, axis: Axis = None, out: None = None, *, keepdims: bool = False) -> Any:
    return argmin(_nan_replaced("nanargmin", a, axis, np.inf), axis, out, keepdims=keepdims)


def argmax(a: Any, axis: Axis = None, out: None = None, *, keepdims: bool = False) -> Any:
    return _position("argmax", a, axis, out, keepdims)


def nanargmax(a: Any, axis: Axis = None, out: None = None, *, keepdims: bool = False) -> Any:
    return argmax(_nan_replaced("nanargmax", a, axis, -np.inf), axis, out, keepdims=keepdims)


def norm(x: Any, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> Any:
    """As `numpy.linalg.norm`, but for the norms of a matrix that need its singular values.

    The default, the root of the summed squares, is taken over any number of axes.
    """
    tensor = asarray(x)
    axes = as_axes(range(tensor.ndim) if axis is None else axis)
    if ord is None or (ord, len(axes)) in ((2, 1), ("fro", 2)):
        return _reduce("norm", tensor, axes, None, keepdims)
    sizes = abs(tensor if tensor.dtype.kind not in "biu" else tensor.astype(np.float64))
    if len(axes) == 1 and not isinstance(ord, str):
        result = _vector_norm(sizes, ord, axes[0])
    elif len(axes) == 2 and ord in (1, -1, np.inf, -np.inf):
        summed, compared = axes if abs(ord) == 1 else axes[::-1]
        result = _vector_norm(sum(sizes, summed, keepdims=True), ord * np.inf, compared)
    else:
        raise ValueError(f"norm: there is no norm of order {ord!r} over {len(axes)} axes")
    kept = np.delete(np.array(result.shape, np.int64), [] if keepdims else axes)
    return tensor_or_scalar(result.reshape(kept))


def _vector_norm(sizes: Tensor, order: float, axis: int) -> Tensor:
    """Keeps the axis."""
    if order == np.inf and sizes.shape[axis] == 0:
        order = 1
    if abs(order) == np.inf:
        extreme = _core.max if order > 0 else _core.min
        return extreme(sizes, [axis], True, None, False)
    wide = sizes.astype(np.float64)
    total = sum(wide != 0 if order == 0 else wide**order, axis, keepdims=True)
    return asarray(total if order == 0 else total ** (1 / order), dtype=sizes.dtype).prune()


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    return bool(all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Whether the two have the same shape and cells, whatever their formats and fills."""

    def same(a: Any, b: Any) -> Any:
        return (a == b) | (equal_nan & (a != a) & (b != b))

    return np.shape(a1) == np.shape(a2) and bool(all(apply("array_equal", same, a1, a2)))
