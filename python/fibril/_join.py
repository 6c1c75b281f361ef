"""Joining tensors, and taking them apart."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from fibril import _core
from fibril._arguments import Integers, as_axis, as_shape, integer, integers
from fibril._arrays import core_scalar
from fibril._core import Tensor
from fibril._create import zeros
from fibril._hosts import asarray, is_sparse
from fibril._operands import along, as_tensor, refuse_out
from fibril._shapes import ravel, squeeze
from fibril._typing import TensorLike


def _parts(arrays: Iterable[TensorLike], dtype: DTypeLike | None) -> list[Tensor]:
    """A join keeps the first part's fill if that is zero. But an array has no fill to keep."""
    given = list(arrays)
    tensors = [asarray(x, dtype=dtype) for x in given]
    if not given or is_sparse(given[0]) or all(x.fill_value == 0 for x in tensors):
        return tensors
    fill = _core.majority_fill(tensors)
    return [_core.refill(x, fill) for x in tensors]


def concatenate(
    arrays: Iterable[TensorLike],
    axis: SupportsIndex | None = 0,
    out: None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Joins tensors along an axis.

    The result's fill is zero if the first tensor's is. Otherwise it is the value of most unstored
    cells, or zero if no value has a majority.

    Args:
        arrays: Tensors or arrays, whose shapes agree but for that axis.
        axis: The axis to join along. With None, they are flattened first.
        out: Must be None, since tensors are immutable.
        dtype: By default, the one that theirs are promoted to.

    Raises:
        ValueError: There are none, their shapes do not fit, or the axis is out of range.

    Examples:
        >>> fb.concatenate([fb.asarray([1, 0]), fb.asarray([0, 2])]).todense()
        array([1, 0, 0, 2])
    """
    refuse_out("concatenate", out)
    tensors = _parts(arrays, dtype)
    if axis is None:
        tensors, axis = list(map(ravel, tensors)), 0
    return _core.concatenate(tensors, as_axis(axis))


def stack(
    arrays: Iterable[TensorLike],
    axis: SupportsIndex = 0,
    out: None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Joins tensors of one shape along a new axis, which is `axis` of the result.

    The fill, the other arguments and the errors are as in `concatenate`.

    Examples:
        >>> fb.stack([fb.asarray([1, 0]), fb.asarray([3, 2])], axis=1).todense()
        array([[1, 3],
               [0, 2]])
    """
    refuse_out("stack", out)
    return _core.stack(_parts(arrays, dtype), as_axis(axis))


def vstack(tup: Iterable[TensorLike], *, dtype: DTypeLike | None = None) -> Tensor:
    """Joins the tensors in `tup` along the first axis. A vector is one row.

    The arguments and errors are as in `concatenate`.

    Examples:
        >>> fb.vstack([fb.eye(2), [5, 0]]).todense()
        array([[1., 0.],
               [0., 1.],
               [5., 0.]])
    """
    tensors = _parts(tup, dtype)
    return concatenate([x if x.ndim > 1 else x.reshape(1, x.size) for x in tensors], dtype=dtype)


def hstack(tup: Iterable[TensorLike], *, dtype: DTypeLike | None = None) -> Tensor:
    """Joins the tensors in `tup` along the second axis, or vectors end to end.

    The arguments and errors are as in `concatenate`.

    Examples:
        >>> fb.hstack([fb.eye(2), fb.eye(2)]).todense()
        array([[1., 0., 1., 0.],
               [0., 1., 0., 1.]])
    """
    tensors = [x if x.ndim > 0 else ravel(x) for x in _parts(tup, dtype)]
    return concatenate(tensors, int(any(x.ndim > 1 for x in tensors)), dtype=dtype)


def append(arr: TensorLike, values: TensorLike, axis: SupportsIndex | None = None) -> Tensor:
    """Joins `values` to the end of `arr`. Without an axis, both are flattened first.

    The arguments and errors are as in `concatenate`.

    Examples:
        >>> fb.append(fb.asarray([1, 0]), [0, 2]).todense()
        array([1, 0, 0, 2])
    """
    return concatenate([arr, values], axis)


def block(arrays: TensorLike | list[Any]) -> Tensor:
    """Joins nested lists of tensors: the innermost along the last axis, and so on outwards.

    Args:
        arrays: The lists. In a list of rows of matrices, None is a block of zeros.

    Raises:
        ValueError: A list is empty, the lists differ in depth, or the shapes do not fit.
        TypeError: A tuple stands in the place of a list.

    Examples:
        >>> fb.block([[fb.eye(1), None], [None, 2 * fb.eye(2)]]).todense()
        array([[1., 0., 0.],
               [0., 2., 0.],
               [0., 0., 2.]])
    """
    depth, first = 0, arrays
    while isinstance(first, list) and first:
        depth, first = depth + 1, first[0]
    rank = depth

    def convert(item: Any, level: int) -> Any:
        nonlocal rank
        if isinstance(item, tuple):
            raise TypeError("block: only lists arrange blocks, and a tuple is not one")
        if isinstance(item, list) != (level < depth) or (level < depth and not item):
            raise ValueError(f"block: the lists must all be {depth} deep, and none may be empty")
        if level < depth:
            return [convert(inner, level + 1) for inner in item]
        if item is None and depth == 2:
            return None
        tensor = asarray(item)
        rank = max(rank, tensor.ndim)
        return tensor

    def join(item: Any, level: int) -> Tensor:
        if level < depth:
            return concatenate([join(inner, level + 1) for inner in item], level - depth)
        tensor: Tensor = item
        missing = (1,) * (rank - tensor.ndim)
        return tensor.reshape(missing + tensor.shape) if missing else tensor

    tensors = convert(arrays, 0)
    return join(_with_zero_blocks(tensors) if depth == 2 else tensors, 0)


def _with_zero_blocks(rows: list[list[Tensor | None]]) -> list[list[Tensor]]:
    def extent(line: Iterable[Tensor | None], axis: int) -> int:
        matrix = next((x for x in line if x is not None and x.ndim == 2), None)
        if matrix is None:
            raise ValueError("block: None needs a matrix in its row and one in its column")
        return int(matrix.shape[axis])

    def zeros_at(row: list[Tensor | None], place: int) -> Tensor:
        column = (other[place] for other in rows if place < len(other))
        model = next((x for x in row if x is not None), None)
        shape = extent(row, 0), extent(column, 1)
        return zeros(shape, dtype=bool, format="coo" if model is None else model.format)

    return [[zeros_at(row, k) if x is None else x for k, x in enumerate(row)] for row in rows]


def block_diag(blocks: Iterable[TensorLike]) -> Tensor:
    """A COO matrix with these matrices along its diagonal, and zero elsewhere.

    Args:
        blocks: Tensors or arrays. A vector is one row.

    Raises:
        ValueError: There are none, or one has more than two axes.

    Examples:
        >>> fb.block_diag([[[1, 2]], [[3]]]).todense()
        array([[1, 2, 0],
               [0, 0, 3]])
    """
    matrices = [x if x.ndim > 1 else x.reshape(1, x.size) for x in map(asarray, blocks)]
    if not matrices or any(x.ndim > 2 for x in matrices):
        shapes = [x.shape for x in matrices]
        raise ValueError(f"block_diag: there must be one or more matrices, not shapes {shapes}")
    *corners, shape = np.cumsum(np.array([(0, 0), *(x.shape for x in matrices)], object), axis=0)
    zero = core_scalar(np.result_type(*{x.dtype for x in matrices}).type(0))
    return _core.place(matrices, list(map(as_shape, corners)), as_shape(shape), zero)


def split(ary: TensorLike, indices_or_sections: Integers, axis: SupportsIndex = 0) -> list[Tensor]:
    """Cuts a tensor into parts along an axis.

    Args:
        ary: A tensor, or anything that `asarray` takes.
        indices_or_sections: The indices to cut at, or a number of equal parts.
        axis: The axis to cut.

    Raises:
        ValueError: The axis is out of range, or has no such equal parts.

    Examples:
        >>> [part.shape for part in fb.split(fb.eye(5), [2])]
        [(2, 5), (3, 5)]
    """
    tensor = asarray(ary)
    place = normalize_axis_index(as_axis(axis), tensor.ndim)
    cuts = integers(indices_or_sections, "the cuts")
    if np.ndim(indices_or_sections) == 0:  # type: ignore[arg-type]
        parts, extent = cuts[0], tensor.shape[place]
        if parts <= 0 or extent % parts:
            raise ValueError(f"split: an axis of extent {extent} has no {parts} equal parts")
        cuts = [extent // parts * k for k in range(1, parts)]
    return _core.split(tensor, cuts, place)


def unstack(x: TensorLike, *, axis: SupportsIndex = 0) -> tuple[Tensor, ...]:
    """The slices along an axis, each without that axis. It is the inverse of `stack`.

    Args:
        x: A tensor, or anything that `asarray` takes.
        axis: The axis to take apart.

    Raises:
        ValueError: There is no such axis.

    Examples:
        >>> [row.todense() for row in fb.unstack(fb.eye(2))]
        [array([1., 0.]), array([0., 1.])]
    """
    tensor, place = along(x, axis)
    if tensor.shape[place] == 0:
        return ()
    return tuple(squeeze(part, place) for part in split(tensor, tensor.shape[place], place))


def diagonal(
    a: TensorLike, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1
) -> Tensor:
    """The diagonal of two axes. They go, and it becomes the last.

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


def kron(a: TensorLike, b: TensorLike) -> Tensor:
    """The Kronecker product: a copy of `b` for each cell of `a`, multiplied by that cell.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: Another.

    Raises:
        OverflowError: An extent of the result is past 2^63 - 1.

    Examples:
        >>> fb.kron(fb.eye(2), [[1, 2]]).todense()
        array([[1., 2., 0., 0.],
               [0., 0., 1., 2.]])
    """
    return _core.kron(as_tensor(a), as_tensor(b))
