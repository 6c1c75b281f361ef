"""NumPy's linear algebra, but for the factorisations."""

# A tensor is array-like too, so the overloads for sparse operands come first.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, SupportsIndex, overload

import numpy as np

from fibril._arguments import integer
from fibril._arrays import Array, Number
from fibril._core import Tensor
from fibril._create import eye
from fibril._diagonals import on_diagonal
from fibril._elementwise import apply
from fibril._hosts import asarray
from fibril._join import diagonal, stack
from fibril._moves import broadcast_to
from fibril._operands import refuse_out, tensor_or_array
from fibril._products import einsum, matmul, tensordot
from fibril._shapes import moveaxis, ravel
from fibril._typing import Axis, MaybeDtype, Scalar, Sparse, TensorLike, TensorOrScalar


def diag(v: TensorLike, k: SupportsIndex = 0) -> Tensor:
    """Diagonal `k` of a matrix, or the matrix of zeros that has a vector there.

    Args:
        v: A matrix or a vector.
        k: The diagonal. Positive ones lie above the main one.

    Raises:
        ValueError: `v` has another rank.

    Examples:
        >>> fb.diag(fb.asarray([1, 2])).todense()
        array([[1, 0],
               [0, 2]])
    """
    tensor, offset = asarray(v), integer(k, "k")
    if tensor.ndim == 2:
        return diagonal(tensor, offset)
    if tensor.ndim != 1:
        raise ValueError(f"diag: give a vector or a matrix, not shape {tensor.shape}")
    return on_diagonal(tensor, offset, (tensor.size + abs(offset),) * 2)


def trace(
    a: TensorLike,
    offset: SupportsIndex = 0,
    axis1: SupportsIndex = 0,
    axis2: SupportsIndex = 1,
    dtype: MaybeDtype = None,
    out: None = None,
) -> TensorOrScalar:
    """The sum along a diagonal: a scalar for a matrix, and else a tensor of the other axes.

    `dtype` and `out` are as in `sum`, and the other arguments and errors as in `diagonal`.

    Examples:
        >>> fb.trace(fb.eye(3))
        np.float64(3.0)
    """
    refuse_out("trace", out)
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype)


def outer(a: TensorLike, b: TensorLike, out: None = None) -> Tensor:
    """The matrix of each cell of `a` times each of `b`.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: Another.
        out: Must be None, since tensors are immutable.

    Examples:
        >>> fb.outer(fb.asarray([1, 0]), [2, 3]).todense()
        array([[2, 3],
               [0, 0]])
    """
    refuse_out("outer", out)
    product: Tensor = ravel(a)[:, None] * ravel(b)
    return product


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
        b: Another.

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
        x2: Another.
        axis: The axis of the vectors, in each operand.

    Raises:
        ValueError: The vectors differ in length, or the other axes do not broadcast.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.vecdot(t, t).todense()
        array([ 4, 17])
    """
    a, b = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"vecdot: vectors of {a.shape[-1]} and {b.shape[-1]} cells do not pair up")
    return _sum_of_products(_conjugate(a), b, -1)


def _conjugate(x: Any) -> Any:
    return x.conj() if x.dtype.kind == "c" else x


def _sum_of_products(a: Tensor, b: Tensor, axis: int | None) -> Any:
    """The fills may be any. Floats are multiplied and summed as doubles, and rounded once."""
    dtype = np.result_type(a.dtype, b.dtype)
    wide = dtype if dtype.kind in "biu" else np.result_type(dtype, np.float64)
    return (a.astype(wide, copy=False) * b.astype(wide, copy=False)).sum(axis, wide).astype(dtype)


def vdot(a: TensorLike, b: TensorLike) -> Scalar:
    """The sum over all cells of the conjugate of `a` times `b`, both taken row-major.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: Another, with as many cells.

    Raises:
        ValueError: They differ in their numbers of cells.

    Examples:
        >>> t = fb.asarray([0, 1j, 2])
        >>> fb.vdot(t, t)
        np.complex128(5+0j)
    """
    x, y = _conjugate(tensor_or_array(a)), tensor_or_array(b)
    if x.size != y.size:
        raise ValueError(f"vdot: shapes {x.shape} and {y.shape} differ in their numbers of cells")
    y = y if y.shape == x.shape else y.reshape(x.shape)
    has_fills = any(isinstance(one, Tensor) and one.fill_value != 0 for one in (x, y))
    total: Any = (
        _sum_of_products(asarray(x), asarray(y), None) if has_fills else tensordot(x, y, x.ndim)
    )
    result: Scalar = total
    return result


def multi_dot(arrays: Iterable[TensorLike], *, out: Array | None = None) -> Any:
    """The product of a chain of matrices, in the cheapest order. The result is as in `matmul`.

    Args:
        arrays: From 2 to 64 tensors or arrays. The first and the last may be vectors.
        out: A NumPy array of the result's shape and dtype, which is written and returned.

    Raises:
        ValueError: There are too few or too many, or their shapes do not form a chain.

    Examples:
        >>> t = fb.asarray([[1, 1], [1, 0]])
        >>> fb.multi_dot([t, t, t, np.array([1, 0])])
        array([3, 2])
    """
    chain = list(map(tensor_or_array, arrays))
    shapes = [x.shape for x in chain]
    has_ranks = all(len(x) == 2 for x in shapes[1:-1]) and all(len(x) in (1, 2) for x in shapes)
    if len(chain) < 2 or not has_ranks or any(x[-1] != y[0] for x, y in pairwise(shapes)):
        raise ValueError(f"multi_dot: shapes {shapes} do not form a chain of two or more matrices")
    labels = [[k, k + 1] for k in range(len(chain))]
    labels[0], labels[-1] = labels[0][-chain[0].ndim :], labels[-1][: chain[-1].ndim]
    operands = [item for pair in zip(chain, labels, strict=True) for item in pair]
    options: dict[str, Any] = {"out": out}
    return einsum(*operands, labels[0][:-1] + labels[-1][1:], **options)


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
        b: Another.
        axisa: The axis of the vectors in `a`.
        axisb: That in `b`.
        axisc: That in the result.
        axis: One axis for all three.

    Raises:
        ValueError: The vectors do not have three cells.

    Examples:
        >>> fb.cross(fb.asarray([1, 0, 0]), [0, 1, 0]).todense()
        array([0, 0, 1])
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    u, v = moveaxis(a, axisa, -1), moveaxis(b, axisb, -1)
    if u.shape[-1] != 3 or v.shape[-1] != 3:
        raise ValueError(f"cross: the vectors need 3 cells, not {u.shape[-1]} and {v.shape[-1]}")

    def minor(i: int, j: int) -> Tensor:
        factors = u[..., i], v[..., j], u[..., j], v[..., i]
        return apply("cross", lambda p, q, r, s: p * q - r * s, *factors)

    return stack([minor(1, 2), minor(2, 0), minor(0, 1)], axisc)


def matrix_power(a: TensorLike, n: SupportsIndex) -> Tensor:
    """A square matrix, or each of a batch, to the power `n`.

    Args:
        a: A tensor, or anything that `asarray` takes.
        n: A whole number. 0 gives the identity.

    Raises:
        numpy.linalg.LinAlgError: The matrices are not square.
        ValueError: `n` is negative.

    Examples:
        >>> fb.matrix_power(fb.asarray([[1, 1], [1, 0]]), 5).todense()
        array([[8, 5],
               [5, 3]])
    """
    base, power = asarray(a), integer(n, "n")
    if base.ndim < 2 or base.shape[-1] != base.shape[-2]:
        raise np.linalg.LinAlgError(f"matrix_power: shape {base.shape} is not of square matrices")
    if power < 0:
        raise ValueError(f"matrix_power: power {power} needs an inverse; see scipy.sparse.linalg")
    if power == 0:
        identity = broadcast_to(eye(base.shape[-1], dtype=base.dtype), base.shape)
        return identity.asformat(base.format) if base.format in ("csr", "csc") else identity
    result = base if power > 1 else base.copy()
    for bit in f"{power:b}"[1:]:
        result = matmul(result, result)
        result = matmul(result, base) if bit == "1" else result
    return result
