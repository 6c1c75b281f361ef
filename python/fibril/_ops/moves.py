"""Moving the entries of one tensor to other cells."""

from __future__ import annotations

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike

from fibril import _core
from fibril._adapt.arguments import Integers, as_axes, as_shape, integer, integers
from fibril._adapt.arrays import core_scalar
from fibril._adapt.operands import as_tensor
from fibril._interop.hosts import asarray
from fibril._typing import Tensor, TensorLike, Widths

__all__ = ["broadcast_arrays", "broadcast_to", "flip", "pad", "roll"]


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
    return _core.flip(as_tensor(m), None if axis is None else as_axes(axis))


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

    A margin costs only the entries that it stores, however wide it is. The fill is chosen as in
    `concatenate`.

    Args:
        array: A tensor, or anything that `asarray` takes.
        pad_width: One width, a pair for before and after, a pair for each axis, or a dict of them
            by axis.
        mode: Any of NumPy's modes but "median".
        constant_values: What the margins hold in the mode "constant".
        end_values: The values that the margins end at in the mode "linear_ramp".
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
    try:
        by_margin = [np.broadcast_to(np.array(x, object), (tensor.ndim, 2)).flat for x in options]
    except ValueError:
        raise ValueError(
            "pad: the widths, the values and the lengths must each be a number, a pair, "
            f"or a pair for each of {tensor.ndim} axes"
        ) from None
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

    The result stores a copy of each entry for every repetition.

    Args:
        array: A tensor, or anything that `asarray` takes.
        shape: The result's shape.

    Raises:
        ValueError: The tensor does not broadcast to `shape`.
        MemoryError: The repeated entries do not fit in memory.

    Examples:
        >>> fb.broadcast_to(fb.asarray([0, 5]), (2, 2)).todense()
        array([[0, 5],
               [0, 5]])
    """
    return _core.broadcast_to(as_tensor(array), as_shape(shape))


def broadcast_arrays(*args: TensorLike) -> tuple[Tensor, ...]:
    """The tensors, each broadcast to their common shape.

    Args:
        *args: Tensors or arrays.

    Raises:
        ValueError: Their shapes do not broadcast together.

    Examples:
        >>> [x.shape for x in fb.broadcast_arrays(fb.zeros((2, 1)), fb.zeros(3))]
        [(2, 3), (2, 3)]
    """
    return tuple(_core.broadcast_arrays(list(map(as_tensor, args))))
