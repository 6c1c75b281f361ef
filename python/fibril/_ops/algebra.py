"""NumPy's linear algebra, except for the factorisations."""

# A tensor is array-like too, so the overloads for sparse operands come first.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, SupportsIndex, overload

import numpy as np

from fibril import _core
from fibril._adapt.arguments import as_axis, integer, refuse_out
from fibril._adapt.arrays import Array, Number
from fibril._adapt.operands import as_tensor, cells_of, operand, tensor_or_array, tensor_or_scalar
from fibril._ops.products import run_product, tensordot
from fibril._ops.shapes import moveaxis
from fibril._typing import Axis, Scalar, Sparse, Tensor, TensorLike, TensorOrScalar

__all__ = ["cross", "inner", "kron", "matrix_power", "multi_dot", "outer", "vdot", "vecdot"]


def outer(a: TensorLike, b: TensorLike, out: None = None) -> Tensor:
    """The matrix of each cell of `a` times each of `b`.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: A tensor, or anything that `asarray` takes.
        out: Must be None, since tensors are immutable.

    Examples:
        >>> fb.outer(fb.asarray([1, 0]), [2, 3]).todense()
        array([[2, 3],
               [0, 0]])
    """
    refuse_out("outer", out)
    return _core.outer(as_tensor(a), as_tensor(b))


# fmt: off
@overload
def inner(a: Sparse, b: Sparse | Number) -> Tensor: ...
@overload
def inner(a: Number, b: Sparse) -> Tensor: ...
@overload
def inner(a: TensorLike, b: TensorLike) -> Array: ...
# fmt: on
def inner(a: TensorLike, b: TensorLike) -> Any:
    """Sums the products of `a` and `b` over the last axis of each.

    The result's type is as in `matmul`. A number scales the other operand.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: A tensor, or anything that `asarray` takes.

    Raises:
        ValueError: The two axes differ in extent.

    Examples:
        >>> fb.inner(fb.asarray([1, 0, 2]), [3, 4, 5])
        np.int64(13)
    """
    a, b = tensor_or_array(a), tensor_or_array(b)
    return a * b if a.ndim == 0 or b.ndim == 0 else tensordot(a, b, (-1, -1))


def vecdot(x1: TensorLike, x2: TensorLike, *, axis: SupportsIndex = -1) -> TensorOrScalar:
    """The sum along an axis of the conjugate of `x1` times `x2`. The other axes broadcast.

    Args:
        x1: A tensor, or anything that `asarray` takes.
        x2: A tensor, or anything that `asarray` takes.
        axis: The axis of the vectors, in each operand.

    Raises:
        ValueError: The vectors differ in length, or the other axes do not broadcast.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.vecdot(t, t).todense()
        array([ 4, 17])
    """
    return tensor_or_scalar(_core.vecdot(as_tensor(x1), as_tensor(x2), as_axis(axis)))


def vdot(a: TensorLike, b: TensorLike) -> Scalar:
    """The sum over all cells of the conjugate of `a` times `b`, both taken row-major.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: A tensor or an array with as many cells as `a`.

    Raises:
        ValueError: `a` and `b` have different numbers of cells.

    Examples:
        >>> t = fb.asarray([0, 1j, 2])
        >>> fb.vdot(t, t)
        np.complex128(5+0j)
    """
    total: Scalar = _core.vdot(cells_of(a), cells_of(b))[()]
    return total


def multi_dot(arrays: Iterable[TensorLike], *, out: Array | None = None) -> Any:
    """The product of a chain of matrices, in the cheapest order. The result is as in `matmul`.

    Args:
        arrays: From 2 to 64 tensors or arrays. The first and the last may be vectors.
        out: A NumPy array of the result's shape and dtype, which is written and returned.

    Raises:
        ValueError: There are too few or too many arrays, or their shapes do not form a chain.

    Examples:
        >>> t = fb.asarray([[1, 1], [1, 0]])
        >>> fb.multi_dot([t, t, t, np.array([1, 0])])
        array([3, 2])
    """
    return run_product("multi_dot", _core.multi_dot, list(map(operand, arrays)), None, out)


def cross(
    a: TensorLike,
    b: TensorLike,
    axisa: SupportsIndex = -1,
    axisb: SupportsIndex = -1,
    axisc: SupportsIndex = -1,
    axis: Axis = None,
) -> Tensor:
    """The cross product of vectors of three cells. The other axes broadcast.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: A tensor, or anything that `asarray` takes.
        axisa: The axis of the vectors in `a`.
        axisb: The axis of the vectors in `b`.
        axisc: The axis of the vectors in the result.
        axis: If given, it replaces `axisa`, `axisb` and `axisc`.

    Raises:
        ValueError: The vectors do not have three cells.

    Examples:
        >>> fb.cross(fb.asarray([1, 0, 0]), [0, 1, 0]).todense()
        array([0, 0, 1])
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    product = _core.cross(moveaxis(a, axisa, -1), moveaxis(b, axisb, -1))
    return moveaxis(product, -1, axisc).asformat("coo")


def matrix_power(a: TensorLike, n: SupportsIndex) -> Tensor:
    """A square matrix, or each of a batch, to the power `n`.

    Args:
        a: A tensor, or anything that `asarray` takes.
        n: A non-negative integer. 0 gives the identity.

    Raises:
        numpy.linalg.LinAlgError: The matrices are not square.
        ValueError: `n` is negative.

    Examples:
        >>> fb.matrix_power(fb.asarray([[1, 1], [1, 0]]), 5).todense()
        array([[8, 5],
               [5, 3]])
    """
    base = as_tensor(a)
    if base.ndim < 2 or base.shape[-1] != base.shape[-2]:
        raise np.linalg.LinAlgError(f"matrix_power: shape {base.shape} is not of square matrices")
    return _core.matrix_power(base, integer(n, "n"))


def kron(a: TensorLike, b: TensorLike) -> Tensor:
    """The Kronecker product: a copy of `b` for each cell of `a`, multiplied by that cell.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: A tensor, or anything that `asarray` takes.

    Raises:
        OverflowError: An extent of the result is past 2^63 - 1.

    Examples:
        >>> fb.kron(fb.eye(2), [[1, 2]]).todense()
        array([[1., 2., 0., 0.],
               [0., 0., 1., 2.]])
    """
    return _core.kron(as_tensor(a), as_tensor(b))
