"""Norms of vectors and matrices."""

from __future__ import annotations

from typing import Any, Literal, overload

import numpy as np

from fibril import _core
from fibril._arguments import Integers, as_axes
from fibril._core import Tensor
from fibril._hosts import asarray
from fibril._operands import tensor_or_scalar
from fibril._reduce.common import reduce
from fibril._reduce.totals import sum
from fibril._typing import Axes, Scalar, TensorLike, TensorOrScalar


# fmt: off
@overload
def norm(x: TensorLike, ord: float | str | None = ..., axis: None = ...,
         keepdims: Literal[False] = ...) -> Scalar: ...
@overload
def norm(x: TensorLike, ord: float | str | None = ..., *, axis: Integers,
         keepdims: bool = ...) -> Tensor: ...
@overload
def norm(x: TensorLike, ord: float | str | None = ..., axis: Axes = ..., *,
         keepdims: Literal[True]) -> Tensor: ...
@overload
def norm(x: TensorLike, ord: float | str | None = ..., axis: Axes = ...,
         keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def norm(
    x: TensorLike, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False
) -> TensorOrScalar:
    """The norm of a vector or a matrix, as `numpy.linalg.norm` gives it.

    Args:
        x: A tensor, or anything that `asarray` takes.
        ord: Any number for a vector, and "fro", 1, -1, inf or -inf for a matrix. The default, the
            root of the summed squares, is taken over any number of axes.
        axis: The axis of the vectors, or the two of the matrices. By default, all.
        keepdims: Keep the reduced axes, with extent 1.

    Raises:
        ValueError: There is no such norm over that many axes, or it needs singular values.

    Examples:
        >>> fb.norm(fb.asarray([3, 0, 4]))
        np.float64(5.0)
    """
    tensor = asarray(x)
    axes = as_axes(range(tensor.ndim) if axis is None else axis)
    if ord is None or (ord, len(axes)) in ((2, 1), ("fro", 2)):
        return reduce("norm", tensor, axes, None, keepdims)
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


# fmt: off
@overload
def vector_norm(x: TensorLike, *, axis: None = ..., keepdims: Literal[False] = ...,
                ord: float = ...) -> Scalar: ...
@overload
def vector_norm(x: TensorLike, *, axis: Integers, keepdims: bool = ...,
                ord: float = ...) -> Tensor: ...
@overload
def vector_norm(x: TensorLike, *, axis: Axes = ..., keepdims: Literal[True],
                ord: float = ...) -> Tensor: ...
@overload
def vector_norm(x: TensorLike, *, axis: Axes = ..., keepdims: bool = ...,
                ord: float = ...) -> TensorOrScalar: ...
# fmt: on
def vector_norm(
    x: TensorLike, *, axis: Axes = None, keepdims: bool = False, ord: float = 2
) -> TensorOrScalar:
    """The norm of the cells of any number of axes, taken as one vector.

    Args:
        x: A tensor, or anything that `asarray` takes.
        axis: The axis or axes to reduce. By default, all.
        keepdims: Keep the reduced axes, with extent 1.
        ord: Any number, or an infinity.

    Raises:
        ValueError: An axis is out of range, or repeats.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.vector_norm(t, ord=1)
        np.float64(7.0)
    """
    tensor = asarray(x)
    axes = as_axes(range(tensor.ndim) if axis is None else axis)
    if ord == 2:
        return reduce("norm", tensor, axes, None, keepdims)
    return _drop_axes(_vector_norm(_sizes(tensor), ord, axes), axes, keepdims)


def matrix_norm(
    x: TensorLike, *, keepdims: bool = False, ord: float | str = "fro"
) -> TensorOrScalar:
    """The norm of each matrix in the last two axes.

    The arguments and errors are as in `norm`.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.matrix_norm(t, ord=np.inf)
        np.float64(5.0)
    """
    return norm(x, ord, (-2, -1), keepdims)
