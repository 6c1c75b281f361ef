"""Sums, products and counts."""

from __future__ import annotations

from typing import Literal, overload

import numpy as np

from fibril._arguments import Integers
from fibril._arrays import Number
from fibril._core import Tensor
from fibril._reduce.common import maybe_dtype, reduce
from fibril._typing import Axes, MaybeDtype, Scalar, TensorLike, TensorOrScalar


# fmt: off
@overload
def any(a: TensorLike, axis: None = ..., out: None = ..., keepdims: Literal[False] = ..., *,
        where: TensorLike = ...) -> np.bool: ...
@overload
def any(a: TensorLike, axis: Integers, out: None = ..., keepdims: bool = ..., *,
        where: TensorLike = ...) -> Tensor: ...
@overload
def any(a: TensorLike, axis: Axes = ..., out: None = ..., *, keepdims: Literal[True],
        where: TensorLike = ...) -> Tensor: ...
@overload
def any(a: TensorLike, axis: Axes = ..., out: None = ..., keepdims: bool = ..., *,
        where: TensorLike = ...) -> TensorOrScalar: ...
# fmt: on
def any(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
) -> TensorOrScalar:
    """Whether some cell is not zero."""
    return reduce("any", a, axis, out, keepdims, where=where)


# fmt: off
@overload
def all(a: TensorLike, axis: None = ..., out: None = ..., keepdims: Literal[False] = ..., *,
        where: TensorLike = ...) -> np.bool: ...
@overload
def all(a: TensorLike, axis: Integers, out: None = ..., keepdims: bool = ..., *,
        where: TensorLike = ...) -> Tensor: ...
@overload
def all(a: TensorLike, axis: Axes = ..., out: None = ..., *, keepdims: Literal[True],
        where: TensorLike = ...) -> Tensor: ...
@overload
def all(a: TensorLike, axis: Axes = ..., out: None = ..., keepdims: bool = ..., *,
        where: TensorLike = ...) -> TensorOrScalar: ...
# fmt: on
def all(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
) -> TensorOrScalar:
    """Whether no cell is zero."""
    return reduce("all", a, axis, out, keepdims, where=where)


# fmt: off
@overload
def count_nonzero(a: TensorLike, axis: None = ..., *,
                  keepdims: Literal[False] = ...) -> np.int64: ...
@overload
def count_nonzero(a: TensorLike, axis: Integers, *, keepdims: bool = ...) -> Tensor: ...
@overload
def count_nonzero(a: TensorLike, axis: Axes = ..., *, keepdims: Literal[True]) -> Tensor: ...
@overload
def count_nonzero(a: TensorLike, axis: Axes = ..., *, keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def count_nonzero(a: TensorLike, axis: Axes = None, *, keepdims: bool = False) -> TensorOrScalar:
    """How many cells are not zero, stored or not."""
    return reduce("count_nonzero", a, axis, None, keepdims)


# fmt: off
@overload
def sum(a: TensorLike, axis: None = ..., dtype: MaybeDtype = ..., out: None = ...,
        keepdims: Literal[False] = ..., initial: Number | None = ...,
        where: TensorLike = ...) -> Scalar: ...
@overload
def sum(a: TensorLike, axis: Integers, dtype: MaybeDtype = ..., out: None = ...,
        keepdims: bool = ..., initial: Number | None = ..., where: TensorLike = ...) -> Tensor: ...
@overload
def sum(a: TensorLike, axis: Axes = ..., dtype: MaybeDtype = ..., out: None = ..., *,
        keepdims: Literal[True], initial: Number | None = ...,
        where: TensorLike = ...) -> Tensor: ...
@overload
def sum(a: TensorLike, axis: Axes = ..., dtype: MaybeDtype = ..., out: None = ...,
        keepdims: bool = ..., initial: Number | None = ...,
        where: TensorLike = ...) -> TensorOrScalar: ...
# fmt: on
def sum(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The sum of the cells. With `where=a.pattern`, that of the entries alone."""
    return reduce(
        "sum", a, axis, out, keepdims, maybe_dtype(dtype), False, where=where, initial=initial
    )


# fmt: off
@overload
def nansum(a: TensorLike, axis: None = ..., dtype: MaybeDtype = ..., out: None = ...,
           keepdims: Literal[False] = ..., initial: Number | None = ...,
           where: TensorLike = ...) -> Scalar: ...
@overload
def nansum(a: TensorLike, axis: Integers, dtype: MaybeDtype = ..., out: None = ...,
           keepdims: bool = ..., initial: Number | None = ...,
           where: TensorLike = ...) -> Tensor: ...
@overload
def nansum(a: TensorLike, axis: Axes = ..., dtype: MaybeDtype = ..., out: None = ..., *,
           keepdims: Literal[True], initial: Number | None = ...,
           where: TensorLike = ...) -> Tensor: ...
@overload
def nansum(a: TensorLike, axis: Axes = ..., dtype: MaybeDtype = ..., out: None = ...,
           keepdims: bool = ..., initial: Number | None = ...,
           where: TensorLike = ...) -> TensorOrScalar: ...
# fmt: on
def nansum(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The sum of the cells that are not NaN."""
    return reduce(
        "sum", a, axis, out, keepdims, maybe_dtype(dtype), True, where=where, initial=initial
    )


# fmt: off
@overload
def prod(a: TensorLike, axis: None = ..., dtype: MaybeDtype = ..., out: None = ...,
         keepdims: Literal[False] = ..., initial: Number | None = ...,
         where: TensorLike = ...) -> Scalar: ...
@overload
def prod(a: TensorLike, axis: Integers, dtype: MaybeDtype = ..., out: None = ...,
         keepdims: bool = ..., initial: Number | None = ..., where: TensorLike = ...) -> Tensor: ...
@overload
def prod(a: TensorLike, axis: Axes = ..., dtype: MaybeDtype = ..., out: None = ..., *,
         keepdims: Literal[True], initial: Number | None = ...,
         where: TensorLike = ...) -> Tensor: ...
@overload
def prod(a: TensorLike, axis: Axes = ..., dtype: MaybeDtype = ..., out: None = ...,
         keepdims: bool = ..., initial: Number | None = ...,
         where: TensorLike = ...) -> TensorOrScalar: ...
# fmt: on
def prod(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The product of the cells. With `where=a.pattern`, that of the entries alone."""
    return reduce(
        "prod", a, axis, out, keepdims, maybe_dtype(dtype), False, where=where, initial=initial
    )


# fmt: off
@overload
def nanprod(a: TensorLike, axis: None = ..., dtype: MaybeDtype = ..., out: None = ...,
            keepdims: Literal[False] = ..., initial: Number | None = ...,
            where: TensorLike = ...) -> Scalar: ...
@overload
def nanprod(a: TensorLike, axis: Integers, dtype: MaybeDtype = ..., out: None = ...,
            keepdims: bool = ..., initial: Number | None = ...,
            where: TensorLike = ...) -> Tensor: ...
@overload
def nanprod(a: TensorLike, axis: Axes = ..., dtype: MaybeDtype = ..., out: None = ..., *,
            keepdims: Literal[True], initial: Number | None = ...,
            where: TensorLike = ...) -> Tensor: ...
@overload
def nanprod(a: TensorLike, axis: Axes = ..., dtype: MaybeDtype = ..., out: None = ...,
            keepdims: bool = ..., initial: Number | None = ...,
            where: TensorLike = ...) -> TensorOrScalar: ...
# fmt: on
def nanprod(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The product of the cells that are not NaN."""
    return reduce(
        "prod", a, axis, out, keepdims, maybe_dtype(dtype), True, where=where, initial=initial
    )
