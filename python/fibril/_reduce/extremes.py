"""The least and the greatest cells, and where they are."""

from __future__ import annotations

from typing import Any, Literal, SupportsIndex, overload

import numpy as np

from fibril import _core
from fibril._arguments import Integers, as_axis
from fibril._arrays import Number
from fibril._core import Tensor
from fibril._elementwise import apply
from fibril._hosts import asarray
from fibril._operands import as_tensor, refuse_out, tensor_or_scalar
from fibril._reduce.common import reduce
from fibril._reduce.totals import all, any
from fibril._typing import Axes, Axis, Scalar, TensorLike, TensorOrScalar


# fmt: off
@overload
def min(a: TensorLike, axis: None = ..., out: None = ..., keepdims: Literal[False] = ...,
        initial: Number | None = ..., where: TensorLike = ...) -> Scalar: ...
@overload
def min(a: TensorLike, axis: Integers, out: None = ..., keepdims: bool = ...,
        initial: Number | None = ..., where: TensorLike = ...) -> Tensor: ...
@overload
def min(a: TensorLike, axis: Axes = ..., out: None = ..., *, keepdims: Literal[True],
        initial: Number | None = ..., where: TensorLike = ...) -> Tensor: ...
@overload
def min(a: TensorLike, axis: Axes = ..., out: None = ..., keepdims: bool = ...,
        initial: Number | None = ..., where: TensorLike = ...) -> TensorOrScalar: ...
# fmt: on
def min(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The least cell.

    The arguments and errors are as in `max`.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.min(t), fb.min(t, where=t.pattern, initial=9)
        (np.int64(0), np.int64(1))
    """
    return reduce("min", a, axis, out, keepdims, None, False, where=where, initial=initial)


# fmt: off
@overload
def nanmin(a: TensorLike, axis: None = ..., out: None = ..., keepdims: Literal[False] = ...,
           initial: Number | None = ..., where: TensorLike = ...) -> Scalar: ...
@overload
def nanmin(a: TensorLike, axis: Integers, out: None = ..., keepdims: bool = ...,
           initial: Number | None = ..., where: TensorLike = ...) -> Tensor: ...
@overload
def nanmin(a: TensorLike, axis: Axes = ..., out: None = ..., *, keepdims: Literal[True],
           initial: Number | None = ..., where: TensorLike = ...) -> Tensor: ...
@overload
def nanmin(a: TensorLike, axis: Axes = ..., out: None = ..., keepdims: bool = ...,
           initial: Number | None = ..., where: TensorLike = ...) -> TensorOrScalar: ...
# fmt: on
def nanmin(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The least of the cells that are not NaN.

    The arguments and errors are as in `max`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanmin(t)
        np.float64(0.0)
    """
    return reduce("min", a, axis, out, keepdims, None, True, where=where, initial=initial)


# fmt: off
@overload
def max(a: TensorLike, axis: None = ..., out: None = ..., keepdims: Literal[False] = ...,
        initial: Number | None = ..., where: TensorLike = ...) -> Scalar: ...
@overload
def max(a: TensorLike, axis: Integers, out: None = ..., keepdims: bool = ...,
        initial: Number | None = ..., where: TensorLike = ...) -> Tensor: ...
@overload
def max(a: TensorLike, axis: Axes = ..., out: None = ..., *, keepdims: Literal[True],
        initial: Number | None = ..., where: TensorLike = ...) -> Tensor: ...
@overload
def max(a: TensorLike, axis: Axes = ..., out: None = ..., keepdims: bool = ...,
        initial: Number | None = ..., where: TensorLike = ...) -> TensorOrScalar: ...
# fmt: on
def max(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The greatest cell.

    The arguments and the other errors are as in `sum`.

    Raises:
        ValueError: `initial` is missing, and `where` is given or a reduced axis is empty.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.max(t, axis=1).todense()
        array([2, 4])
    """
    return reduce("max", a, axis, out, keepdims, None, False, where=where, initial=initial)


# fmt: off
@overload
def nanmax(a: TensorLike, axis: None = ..., out: None = ..., keepdims: Literal[False] = ...,
           initial: Number | None = ..., where: TensorLike = ...) -> Scalar: ...
@overload
def nanmax(a: TensorLike, axis: Integers, out: None = ..., keepdims: bool = ...,
           initial: Number | None = ..., where: TensorLike = ...) -> Tensor: ...
@overload
def nanmax(a: TensorLike, axis: Axes = ..., out: None = ..., *, keepdims: Literal[True],
           initial: Number | None = ..., where: TensorLike = ...) -> Tensor: ...
@overload
def nanmax(a: TensorLike, axis: Axes = ..., out: None = ..., keepdims: bool = ...,
           initial: Number | None = ..., where: TensorLike = ...) -> TensorOrScalar: ...
# fmt: on
def nanmax(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The greatest of the cells that are not NaN.

    The arguments and errors are as in `max`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanmax(t)
        np.float64(4.0)
    """
    return reduce("max", a, axis, out, keepdims, None, True, where=where, initial=initial)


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


# fmt: off
@overload
def argmin(a: TensorLike, axis: None = ..., out: None = ..., *,
           keepdims: Literal[False] = ...) -> np.int64: ...
@overload
def argmin(a: TensorLike, axis: SupportsIndex, out: None = ..., *,
           keepdims: bool = ...) -> Tensor: ...
@overload
def argmin(a: TensorLike, axis: Axis = ..., out: None = ..., *,
           keepdims: Literal[True]) -> Tensor: ...
@overload
def argmin(a: TensorLike, axis: Axis = ..., out: None = ..., *,
           keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def argmin(
    a: TensorLike, axis: Axis = None, out: None = None, *, keepdims: bool = False
) -> TensorOrScalar:
    """The position of the least cell, stored or not. Of equal ones, it is the first.

    The arguments and errors are as in `argmax`.

    Examples:
        >>> fb.argmin(fb.asarray([3, 0, 1, 0]))
        np.int64(1)
    """
    return _position("argmin", a, axis, out, keepdims)


# fmt: off
@overload
def nanargmin(a: TensorLike, axis: None = ..., out: None = ..., *,
              keepdims: Literal[False] = ...) -> np.int64: ...
@overload
def nanargmin(a: TensorLike, axis: SupportsIndex, out: None = ..., *,
              keepdims: bool = ...) -> Tensor: ...
@overload
def nanargmin(a: TensorLike, axis: Axis = ..., out: None = ..., *,
              keepdims: Literal[True]) -> Tensor: ...
@overload
def nanargmin(a: TensorLike, axis: Axis = ..., out: None = ..., *,
              keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def nanargmin(
    a: TensorLike, axis: Axis = None, out: None = None, *, keepdims: bool = False
) -> TensorOrScalar:
    """The position of the least cell that is not NaN.

    The arguments and errors are as in `nanargmax`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanargmin(t)
        np.int64(2)
    """
    return argmin(_nan_replaced("nanargmin", a, axis, np.inf), axis, out, keepdims=keepdims)


# fmt: off
@overload
def argmax(a: TensorLike, axis: None = ..., out: None = ..., *,
           keepdims: Literal[False] = ...) -> np.int64: ...
@overload
def argmax(a: TensorLike, axis: SupportsIndex, out: None = ..., *,
           keepdims: bool = ...) -> Tensor: ...
@overload
def argmax(a: TensorLike, axis: Axis = ..., out: None = ..., *,
           keepdims: Literal[True]) -> Tensor: ...
@overload
def argmax(a: TensorLike, axis: Axis = ..., out: None = ..., *,
           keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def argmax(
    a: TensorLike, axis: Axis = None, out: None = None, *, keepdims: bool = False
) -> TensorOrScalar:
    """The position of the greatest cell, stored or not. Of equal ones, it is the first.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axis: The axis to search along. By default, the position counts through all cells,
            row-major.
        out: Must be None, since tensors are immutable.
        keepdims: Keep the reduced axes, with extent 1.

    Raises:
        ValueError: The axis is out of range, or empty.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.argmax(t, axis=1).todense()
        array([1, 2])
    """
    return _position("argmax", a, axis, out, keepdims)


# fmt: off
@overload
def nanargmax(a: TensorLike, axis: None = ..., out: None = ..., *,
              keepdims: Literal[False] = ...) -> np.int64: ...
@overload
def nanargmax(a: TensorLike, axis: SupportsIndex, out: None = ..., *,
              keepdims: bool = ...) -> Tensor: ...
@overload
def nanargmax(a: TensorLike, axis: Axis = ..., out: None = ..., *,
              keepdims: Literal[True]) -> Tensor: ...
@overload
def nanargmax(a: TensorLike, axis: Axis = ..., out: None = ..., *,
              keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def nanargmax(
    a: TensorLike, axis: Axis = None, out: None = None, *, keepdims: bool = False
) -> TensorOrScalar:
    """The position of the greatest cell that is not NaN.

    The arguments and the other errors are as in `argmax`.

    Raises:
        ValueError: A slice holds nothing but NaN.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanargmax(t)
        np.int64(3)
    """
    return argmax(_nan_replaced("nanargmax", a, axis, -np.inf), axis, out, keepdims=keepdims)
