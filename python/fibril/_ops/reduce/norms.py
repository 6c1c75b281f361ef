"""Norms of vectors and matrices."""

from __future__ import annotations

from typing import Literal, overload

from fibril import _core
from fibril._adapt.arguments import Integers, as_axes
from fibril._adapt.operands import as_tensor, tensor_or_scalar
from fibril._typing import Axes, Scalar, Tensor, TensorLike, TensorOrScalar

__all__ = ["matrix_norm", "norm", "vector_norm"]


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
        axis: The axis of the vectors, or the two axes of the matrices. By default, all axes.
        keepdims: Keep the reduced axes, with extent 1.

    Raises:
        ValueError: `ord` is not a norm over that many axes, or is a norm that needs singular
            values.

    Examples:
        >>> fb.norm(fb.asarray([3, 0, 4]))
        np.float64(5.0)
    """
    if ord is None:
        return vector_norm(x, axis=axis, keepdims=keepdims)
    tensor = as_tensor(x)
    axes = as_axes(range(tensor.ndim) if axis is None else axis)
    if (ord, len(axes)) == ("fro", 2):
        return vector_norm(tensor, axis=axes, keepdims=keepdims)
    if isinstance(ord, str):
        raise ValueError(f"norm: there is no norm of order {ord!r} over {len(axes)} axes")
    function = _core.vector_norm if len(axes) == 1 else _core.matrix_norm
    return tensor_or_scalar(function(tensor, float(ord), axes, bool(keepdims)))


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
    axes = None if axis is None else as_axes(axis)
    return tensor_or_scalar(_core.vector_norm(as_tensor(x), float(ord), axes, bool(keepdims)))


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
