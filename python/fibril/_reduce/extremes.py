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
    """The least cell. A `where` needs an `initial` too."""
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
    """The least of the cells that are not NaN."""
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
    """The greatest cell. A `where` needs an `initial` too."""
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
    """The greatest of the cells that are not NaN."""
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
    return argmax(_nan_replaced("nanargmax", a, axis, -np.inf), axis, out, keepdims=keepdims)
