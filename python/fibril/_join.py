"""Joining and moving."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike

from fibril import _core
from fibril._arguments import Integers, as_axes, as_axis, as_shape, integer, integers
from fibril._arrays import Array, core_scalar
from fibril._core import Tensor
from fibril._create import zeros
from fibril._devices import handed_out
from fibril._elementwise import choose_by
from fibril._hosts import asarray
from fibril._operands import along, as_tensor, refuse_out
from fibril._shapes import broadcast_shapes, ravel, squeeze
from fibril._typing import TensorLike, Widths


def concatenate(
    arrays: Iterable[TensorLike],
    axis: SupportsIndex | None = 0,
    out: None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Joins tensors along an axis.

    The result has the first's fill, unless that is not zero and more cells hold another's.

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
    tensors = [asarray(x, dtype=dtype) for x in arrays]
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
    return _core.stack([asarray(x, dtype=dtype) for x in arrays], as_axis(axis))


def vstack(tup: Iterable[TensorLike], *, dtype: DTypeLike | None = None) -> Tensor:
    """Joins the tensors in `tup` along the first axis. A vector is one row.

    The arguments and errors are as in `concatenate`.

    Examples:
        >>> fb.vstack([fb.eye(2), [5, 0]]).todense()
        array([[1., 0.],
               [0., 1.],
               [5., 0.]])
    """
    tensors = map(asarray, tup)
    return concatenate([x if x.ndim > 1 else x.reshape(1, x.size) for x in tensors], dtype=dtype)


def hstack(tup: Iterable[TensorLike], *, dtype: DTypeLike | None = None) -> Tensor:
    """Joins the tensors in `tup` along the second axis, or vectors end to end.

    The arguments and errors are as in `concatenate`.

    Examples:
        >>> fb.hstack([fb.eye(2), fb.eye(2)]).todense()
        array([[1., 0., 1., 0.],
               [0., 1., 0., 1.]])
    """
    tensors = [x if x.ndim > 0 else ravel(x) for x in map(asarray, tup)]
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


def flip(m: TensorLike, axis: Integers | None = None) -> Tensor:
    """Reverses the order of the cells along some axes.

    Args:
        m: A tensor, or anything that `asarray` takes.
        axis: The axes to reverse. By default, all.

    Raises:
        ValueError: An axis is out of range, or repeats.

    Examples:
        >>> fb.flip(fb.asarray([1, 0, 2, 0])).todense()
        array([0, 2, 0, 1])
    """
    tensor = asarray(m)
    axes = None if axis is None else normalize_axis_tuple(as_axes(axis), tensor.ndim)
    return _core.flip(tensor, axes)


def roll(a: TensorLike, shift: Integers, axis: Integers | None = None) -> Tensor:
    """Shifts the cells. What leaves one end enters the other.

    Args:
        a: A tensor, or anything that `asarray` takes.
        shift: By how many places: one number, or one for each axis in `axis`.
        axis: The axes to shift along. By default it shifts through all cells, row-major.

    Raises:
        ValueError: An axis is out of range, or the shifts and the axes do not pair up.

    Examples:
        >>> fb.roll(fb.asarray([1, 0, 0, 2]), 1).todense()
        array([2, 1, 0, 0])
    """
    tensor, shifts = asarray(a, format="coo"), np.array(shift, object)
    if axis is None:
        places, first_cell = sum(map(int, shifts.flat)), []
        for extent in reversed(tensor.shape):
            places, coordinate = divmod(places, max(extent, 1))
            first_cell.append(coordinate)
        return _core.roll_cells(tensor, first_cell[::-1])
    for places, given in np.broadcast(shifts, as_axes(axis)):
        along = normalize_axis_index(given, tensor.ndim)
        tensor = _core.roll(tensor, int(places) % max(tensor.shape[along], 1), along)
    return tensor


def pad(
    array: TensorLike,
    pad_width: Widths,
    mode: str = "constant",
    *,
    constant_values: ArrayLike = 0,
    end_values: ArrayLike = 0,
    stat_length: ArrayLike | None = None,
) -> Tensor:
    """Adds cells around a tensor.

    A margin costs its entries, however wide it is. The fill is chosen as in `concatenate`.

    Args:
        array: A tensor, or anything that `asarray` takes.
        pad_width: One width, a pair for before and after, a pair for each axis, or a dict of them
            by axis.
        mode: Any of NumPy's modes but "median".
        constant_values: What the margins hold in the mode "constant".
        end_values: Where they end in the mode "linear_ramp".
        stat_length: How many cells the modes "minimum", "maximum" and "mean" look at.

    Raises:
        ValueError: There is no such mode, or a width is negative.

    Examples:
        >>> fb.pad(fb.asarray([1, 2]), (1, 2)).todense()
        array([0, 1, 2, 0, 0])
    """
    tensor = asarray(array)
    if mode == "empty":
        mode, constant_values = "constant", tensor.fill_value
    if mode not in _core.PadMode.__members__:
        raise ValueError(f"pad: there is no mode {mode!r} for tensors")
    if isinstance(pad_width, dict):
        widths = {normalize_axis_index(axis, tensor.ndim): x for axis, x in pad_width.items()}
        pad_width = [np.broadcast_to(widths.get(axis, 0), 2) for axis in range(tensor.ndim)]
    options = pad_width, end_values if mode == "linear_ramp" else constant_values, stat_length
    by_margin = (np.broadcast_to(np.array(x, object), (tensor.ndim, 2)).flat for x in options)
    margins = [
        _core.Margin(
            integers(width, "pad_width")[0],
            core_scalar(value),
            None if length is None else integer(length, "stat_length"),
        )
        for width, value, length in zip(*by_margin, strict=True)
    ]
    pairs = list(zip(margins[::2], margins[1::2], strict=True))
    return _core.pad(tensor, pairs, _core.PadMode[mode])


def broadcast_to(array: TensorLike, shape: Integers) -> Tensor:
    """Repeats a tensor to fill a shape. Element-wise operations do not need this.

    It stores each entry as often as it is repeated.

    Args:
        array: A tensor, or anything that `asarray` takes.
        shape: The result's shape.

    Raises:
        ValueError: The tensor does not broadcast to it.
        MemoryError: The repeated entries cannot fit.

    Examples:
        >>> fb.broadcast_to(fb.asarray([0, 5]), (2, 2)).todense()
        array([[0, 5],
               [0, 5]])
    """
    return _core.broadcast_to(as_tensor(array), as_shape(shape))


def broadcast_arrays(*args: TensorLike) -> tuple[Tensor, ...]:
    """Each tensor, broadcast to the shape of all.

    Args:
        *args: Tensors or arrays.

    Raises:
        ValueError: Their shapes do not broadcast together.

    Examples:
        >>> [x.shape for x in fb.broadcast_arrays(fb.zeros((2, 1)), fb.zeros(3))]
        [(2, 3), (2, 3)]
    """
    tensors = list(map(asarray, args))
    shape = broadcast_shapes(*(x.shape for x in tensors))
    return tuple(broadcast_to(x, shape) for x in tensors)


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


def nonzero(a: TensorLike) -> tuple[Array, ...]:
    """The coordinates of the cells that are not zero, row-major, as one int64 array per axis.

    Args:
        a: A tensor, or anything that `asarray` takes.

    Raises:
        MemoryError: The fill is not zero, and the coordinates cannot fit.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.nonzero(t)
        (array([0, 1, 1]), array([1, 0, 2]))
    """
    cells = map(handed_out, _core.nonzero(as_tensor(a)))
    return tuple(axis.copy() if isinstance(axis, np.ndarray) else axis for axis in cells)


def argwhere(a: TensorLike) -> Array:
    """The coordinates of the cells that are not zero, with a row for each cell.

    The arguments and errors are as in `nonzero`.

    Examples:
        >>> fb.argwhere(fb.asarray([[0, 2], [1, 0]]))
        array([[0, 1],
               [1, 0]])
    """
    tensor = as_tensor(a)
    if tensor.ndim == 0:
        return np.empty((int(bool(tensor)), 0), np.int64)
    return np.stack(nonzero(tensor), axis=1)


def flatnonzero(a: TensorLike) -> Array:
    """The row-major positions of the cells that are not zero.

    Args:
        a: A tensor, or anything that `asarray` takes.

    Raises:
        OverflowError: There are more than 2^63 - 1 cells.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.flatnonzero(t)
        array([1, 3, 5])
    """
    return nonzero(ravel(a))[0]


# fmt: off
@overload
def where(condition: TensorLike) -> tuple[Array, ...]: ...
@overload
def where(condition: TensorLike, x: TensorLike, y: TensorLike, /) -> Tensor: ...
# fmt: on
def where(condition: TensorLike, *choices: TensorLike) -> Tensor | tuple[Array, ...]:
    """`where(c, x, y)` takes `x` where `c` holds and else `y`. `where(c)` is `nonzero(c)`.

    Args:
        condition: A tensor or an array.
        *choices: `x` and `y`, or neither. They are numbers, arrays or tensors, and broadcast.

    Raises:
        ValueError: Only one is given, or the shapes do not broadcast together.

    Examples:
        >>> t = fb.asarray([1, 0, 5])
        >>> fb.where(t > 2, t, 0).todense()
        array([0, 0, 5])
    """
    if len(choices) not in (0, 2):
        raise ValueError(f"where: give both x and y, or neither, not {len(choices)} choices")
    return choose_by(condition, *choices) if choices else nonzero(condition)
