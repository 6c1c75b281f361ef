"""Diagonals and triangles."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

from fibril import _core
from fibril._adapt.arguments import Integers, as_axis, as_shape, integer, integers, refuse_out
from fibril._adapt.arrays import as_array, maybe_dtype, view
from fibril._adapt.operands import as_tensor, tensor_or_scalar
from fibril._interop.hosts import asarray, is_sparse
from fibril._types.format import FormatLike, core_format
from fibril._typing import MaybeDtype, Tensor, TensorLike, TensorOrScalar

__all__ = ["diag", "diagonal", "diags", "trace", "tril", "triu"]


def diags(
    diagonals: TensorLike | Iterable[TensorLike],
    offsets: Integers = 0,
    shape: Integers | None = None,
    *,
    dtype: MaybeDtype = None,
    format: FormatLike = "coo",
) -> Tensor:
    """A matrix with one diagonal at each offset. Zeros are not stored.

    Args:
        diagonals: For each offset, the diagonal's values, or one value for the whole diagonal. A
            sparse vector costs time and memory only for its entries.
        offsets: Where each diagonal lies. Positive offsets are above the main diagonal.
        shape: By default, the square that the first diagonal fills.
        dtype: By default, that of the diagonals.
        format: How to store the result.

    Raises:
        ValueError: A diagonal has the wrong length, or there is not one for each offset.

    Examples:
        >>> fb.diags([-1, 2, -1], [-1, 0, 1], (3, 3)).todense()
        array([[ 2, -1,  0],
               [-1,  2, -1],
               [ 0, -1,  2]])
    """
    given: Any = [diagonals] if np.ndim(offsets) == 0 and _is_one_line(diagonals) else diagonals  # type: ignore[arg-type]
    lines = [asarray(x) if is_sparse(x) else np.atleast_1d(as_array(x, dtype)) for x in given]
    places = integers(offsets, "the offsets")
    if shape is None:
        shape = [lines[0].size + abs(places[0]) if lines and places else 0] * 2
    # The core takes only dense arrays. It gets a zero in place of each mostly unstored vector, and
    # those vectors are added afterwards.
    listed = {k: x for k, x in enumerate(lines) if isinstance(x, Tensor) and 4 * x.nnz < x.size > 1}
    listed = {k: x for k, x in listed.items() if x.ndim == 1 and x.fill_value == 0}
    arrays = [
        np.zeros(1, x.dtype) if k in listed else np.atleast_1d(np.asarray(x))
        for k, x in enumerate(lines)
    ]
    stored = "coo" if listed else format
    matrix = _core.diags(
        list(map(view, arrays)), places, as_shape(shape), maybe_dtype(dtype), core_format(stored)
    )
    for k, line in listed.items():
        matrix = matrix + _on_diagonal(line.astype(matrix.dtype), places[k], matrix.shape)
    return matrix.asformat(format) if listed else matrix


def _is_one_line(diagonals: Any) -> bool:
    holds_tensors = isinstance(diagonals, list | tuple) and any(map(is_sparse, diagonals))
    return not holds_tensors and np.ndim(diagonals) < 2


def _on_diagonal(line: Tensor, offset: int, shape: tuple[int, ...]) -> Tensor:
    """The matrix of zeros that has a vector on one diagonal, as COO."""
    length = max(min(shape[0] + min(offset, 0), shape[1] - max(offset, 0)), 0)
    if line.size != length:
        raise ValueError(
            f"diags: diagonal {offset} of shape {shape} has {length} cells, "
            f"but there are {line.size} values"
        )
    return _core.diag(line, offset).with_shape(shape)


def diagonal(
    a: TensorLike, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1
) -> Tensor:
    """The diagonal of two axes. Both axes are removed, and the diagonal becomes the last axis.

    Args:
        a: A tensor, or anything that `asarray` takes.
        offset: Which diagonal. Positive ones lie above the main one.
        axis1: The axis of its rows.
        axis2: The axis of its columns.

    Raises:
        ValueError: The axes are the same, or out of range.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.diagonal(t, 1).todense()
        array([2, 4])
    """
    above = integer(offset, "the offset")
    return _core.diagonal(as_tensor(a), above, as_axis(axis1), as_axis(axis2))


def diag(v: TensorLike, k: SupportsIndex = 0) -> Tensor:
    """Diagonal `k` of a matrix, or the matrix of zeros that has a vector there.

    Args:
        v: A matrix or a vector.
        k: The diagonal. Positive ones lie above the main one.

    Raises:
        ValueError: `v` is neither a vector nor a matrix.

    Examples:
        >>> fb.diag(fb.asarray([1, 2])).todense()
        array([[1, 0],
               [0, 2]])
    """
    return _core.diag(as_tensor(v), integer(k, "k"))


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
    line = integer(offset, "the offset"), as_axis(axis1), as_axis(axis2)
    return tensor_or_scalar(_core.trace(as_tensor(a), *line, maybe_dtype(dtype)))


def tril(m: TensorLike, k: SupportsIndex = 0) -> Tensor:
    """The lower triangle of the last two axes, and zero above it. The result's fill is zero.

    Args:
        m: A tensor, or anything that `asarray` takes.
        k: The last diagonal that stays. Positive ones lie above the main one.

    Raises:
        ValueError: The tensor has no axes.

    Examples:
        >>> fb.tril(fb.asarray([[1, 2], [3, 4]])).todense()
        array([[1, 0],
               [3, 4]])
    """
    return _core.tril(as_tensor(m), integer(k, "k"))


def triu(m: TensorLike, k: SupportsIndex = 0) -> Tensor:
    """The upper triangle of the last two axes, from diagonal `k`. The result's fill is zero.

    The arguments and errors are as in `tril`.

    Examples:
        >>> fb.triu(fb.asarray([[1, 2], [3, 4]]), 1).todense()
        array([[0, 2],
               [0, 0]])
    """
    return _core.triu(as_tensor(m), integer(k, "k"))
