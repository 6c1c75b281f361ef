"""Reductions. Each gives a tensor, or a NumPy scalar when no axis is left."""

from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from fibril import _core
from fibril._arguments import Integers, as_axes, as_axis
from fibril._arrays import Number, core_dtype
from fibril._core import Tensor
from fibril._elementwise import apply, isclose
from fibril._hosts import asarray
from fibril._operands import as_tensor, refuse_out, tensor_or_scalar
from fibril._selection import Selection

Axes: TypeAlias = Integers | None
Axis: TypeAlias = SupportsIndex | None
MaybeDtype: TypeAlias = DTypeLike | None


def _reduce(
    name: str,
    a: Any,
    axis: Axes,
    out: None,
    keepdims: bool,
    *more: Any,
    where: Any = True,
    initial: Number | None = None,
) -> Any:
    refuse_out(name, out)
    axes = None if axis is None else as_axes(axis)
    if where is True and initial is None:
        return tensor_or_scalar(getattr(_core, name)(as_tensor(a), axes, bool(keepdims), *more))
    selection = Selection(name, as_tensor(a), axes, where, *more)
    return tensor_or_scalar(selection.reduce(initial, bool(keepdims)))


def _maybe(dtype: MaybeDtype) -> _core.Dtype | None:
    return None if dtype is None else core_dtype(dtype)


def any(
    a: Any, axis: Axes = None, out: None = None, keepdims: bool = False, *, where: Any = True
) -> Any:
    """Whether some cell is not zero."""
    return _reduce("any", a, axis, out, keepdims, where=where)


def all(
    a: Any, axis: Axes = None, out: None = None, keepdims: bool = False, *, where: Any = True
) -> Any:
    """Whether no cell is zero."""
    return _reduce("all", a, axis, out, keepdims, where=where)


def count_nonzero(a: Any, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """How many cells are not zero, stored or not."""
    return _reduce("count_nonzero", a, axis, None, keepdims)


def sum(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Any = True,
) -> Any:
    """The sum of the cells. With `where=a.pattern`, that of the entries alone."""
    return _reduce(
        "sum", a, axis, out, keepdims, _maybe(dtype), False, where=where, initial=initial
    )


def nansum(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Any = True,
) -> Any:
    """The sum of the cells that are not NaN."""
    return _reduce("sum", a, axis, out, keepdims, _maybe(dtype), True, where=where, initial=initial)


def prod(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Any = True,
) -> Any:
    """The product of the cells. With `where=a.pattern`, that of the entries alone."""
    return _reduce(
        "prod", a, axis, out, keepdims, _maybe(dtype), False, where=where, initial=initial
    )


def nanprod(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Any = True,
) -> Any:
    """The product of the cells that are not NaN."""
    return _reduce(
        "prod", a, axis, out, keepdims, _maybe(dtype), True, where=where, initial=initial
    )


def mean(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Any:
    """The mean of the cells. With `where=a.pattern`, that of the entries alone."""
    return _reduce("mean", a, axis, out, keepdims, _maybe(dtype), False, where=where)


def nanmean(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Any:
    """The mean of the cells that are not NaN."""
    return _reduce("mean", a, axis, out, keepdims, _maybe(dtype), True, where=where)


def min(
    a: Any,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Any = True,
) -> Any:
    """The least cell. A `where` needs an `initial` too."""
    return _reduce("min", a, axis, out, keepdims, None, False, where=where, initial=initial)


def nanmin(
    a: Any,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Any = True,
) -> Any:
    """The least of the cells that are not NaN."""
    return _reduce("min", a, axis, out, keepdims, None, True, where=where, initial=initial)


def max(
    a: Any,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Any = True,
) -> Any:
    """The greatest cell. A `where` needs an `initial` too."""
    return _reduce("max", a, axis, out, keepdims, None, False, where=where, initial=initial)


def nanmax(
    a: Any,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: Any = True,
) -> Any:
    """The greatest of the cells that are not NaN."""
    return _reduce("max", a, axis, out, keepdims, None, True, where=where, initial=initial)


def _lost_freedom(name: str, ddof: float, correction: float | None) -> float:
    if correction is not None and ddof != 0:
        raise ValueError(f"{name}: correction is another name for ddof; give only one")
    return float(ddof if correction is None else correction)


def var(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    correction: float | None = None,
) -> Any:
    """The variance, whose divisor is the number of cells less `ddof` or `correction`."""
    lost = _lost_freedom("var", ddof, correction)
    return _reduce("var", a, axis, out, keepdims, _maybe(dtype), False, lost, where=where)


def nanvar(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    correction: float | None = None,
) -> Any:
    """The variance of the cells that are not NaN."""
    lost = _lost_freedom("var", ddof, correction)
    return _reduce("var", a, axis, out, keepdims, _maybe(dtype), True, lost, where=where)


def std(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    correction: float | None = None,
) -> Any:
    """The standard deviation, whose divisor is the number of cells less `ddof` or `correction`."""
    lost = _lost_freedom("std", ddof, correction)
    return _reduce("std", a, axis, out, keepdims, _maybe(dtype), False, lost, where=where)


def nanstd(
    a: Any,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: Any = True,
    correction: float | None = None,
) -> Any:
    """The standard deviation of the cells that are not NaN."""
    lost = _lost_freedom("std", ddof, correction)
    return _reduce("std", a, axis, out, keepdims, _maybe(dtype), True, lost, where=where)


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
    sizes = _sizes(tensor)
    if len(axes) == 1 and not isinstance(ord, str):
        result = _vector_norm(sizes, ord, axes)
    elif len(axes) == 2 and ord in (1, -1, np.inf, -np.inf):
        summed, compared = axes if abs(ord) == 1 else axes[::-1]
        result = _vector_norm(sum(sizes, summed, keepdims=True), ord * np.inf, [compared])
    else:
        raise ValueError(f"norm: there is no norm of order {ord!r} over {len(axes)} axes")
    return _drop_axes(result, axes, keepdims)


def _sizes(tensor: Tensor) -> Tensor:
    return abs(tensor if tensor.dtype.kind not in "biu" else tensor.astype(np.float64))


def _drop_axes(result: Tensor, axes: list[int], keepdims: bool) -> Any:
    kept = np.delete(np.array(result.shape, np.int64), [] if keepdims else axes)
    return tensor_or_scalar(result.reshape(kept))


def _vector_norm(sizes: Tensor, order: float, axes: list[int]) -> Tensor:
    """Keeps the axes."""
    if order == np.inf and sizes.size == 0:
        order = 1
    if abs(order) == np.inf:
        extreme = _core.max if order > 0 else _core.min
        return extreme(sizes, axes, True, None, False)
    wide = sizes.astype(np.float64)
    total = _core.sum(wide != 0 if order == 0 else wide**order, axes, True, None, False)
    return asarray(total if order == 0 else total ** (1 / order), dtype=sizes.dtype).prune()


def vector_norm(x: Any, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> Any:
    """The norm of the cells of any number of axes, taken as one vector."""
    tensor = asarray(x)
    axes = as_axes(range(tensor.ndim) if axis is None else axis)
    if ord == 2:
        return _reduce("norm", tensor, axes, None, keepdims)
    return _drop_axes(_vector_norm(_sizes(tensor), ord, axes), axes, keepdims)


def matrix_norm(x: Any, *, keepdims: bool = False, ord: float | str = "fro") -> Any:
    """`norm` over the last two axes."""
    return norm(x, ord, (-2, -1), keepdims)


def allclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    return bool(all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: Any, a2: Any, equal_nan: bool = False) -> bool:
    """Whether the two have the same shape and cells, whatever their formats and fills."""

    def same(a: Any, b: Any) -> Any:
        return (a == b) | (equal_nan & (a != a) & (b != b))

    return np.shape(a1) == np.shape(a2) and bool(all(apply("array_equal", same, a1, a2)))
