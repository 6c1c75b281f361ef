"""NumPy's functions that only rearrange axes."""

from __future__ import annotations

from itertools import zip_longest
from typing import SupportsIndex

from fibril import _core
from fibril._adapt.arguments import Integers, as_axes, as_axis, as_shape
from fibril._adapt.operands import as_tensor
from fibril._types.format import FormatLike, maybe_format
from fibril._typing import Tensor, TensorLike

__all__ = [
    "expand_dims",
    "fold",
    "moveaxis",
    "ravel",
    "reshape",
    "squeeze",
    "swapaxes",
    "transpose",
]


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Like `np.broadcast_shapes`, which refuses shapes of more cells than an array can have."""
    by_axis = zip_longest(*map(reversed, shapes), fillvalue=1)
    extents = [set(axis) - {1} or {1} for axis in by_axis]
    if any(len(axis) > 1 for axis in extents):
        raise ValueError(f"shapes {', '.join(map(str, shapes))} do not broadcast together")
    return tuple(axis.pop() for axis in reversed(extents))


def reshape(
    a: TensorLike, shape: Integers, order: str = "C", *, format: FormatLike | None = None
) -> Tensor:
    """The same cells in another shape. It is exact for any number of cells.

    Args:
        a: A tensor, or anything that `asarray` takes.
        shape: The extents, of which one may be -1.
        order: "C" counts the cells row-major, and "F" column-major.
        format: How to store the result.

    Raises:
        ValueError: The shape has a different number of cells, or the format a different rank.

    Examples:
        >>> fb.reshape(fb.eye(4), (2, -1), format="csr")
        <fibril.Tensor shape=(2, 8) dtype=float64 nnz=4 format='csr' fill_value=0.0>
    """
    return as_tensor(a).reshape(shape, order=order, format=format)


def ravel(a: TensorLike, order: str = "C") -> Tensor:
    """All the cells, as a vector.

    Args:
        a: A tensor, or anything that `asarray` takes.
        order: "C" counts the cells row-major, and "F" column-major.

    Raises:
        OverflowError: There are more than 2^63 - 1 cells.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.ravel(t).todense()
        array([0, 2, 0, 1, 0, 4])
    """
    return as_tensor(a).reshape(-1, order=order)


def transpose(
    a: TensorLike, axes: Integers | None = None, *, format: FormatLike | None = None
) -> Tensor:
    """Permutes the axes. Without a format, the result is a view that shares the tensor's arrays.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axes: The old axis for each new one. By default they are reversed.
        format: How to store the result.

    Raises:
        ValueError: `axes` does not name each axis once.

    Examples:
        >>> fb.transpose(fb.zeros((2, 3, 4)), (2, 0, 1)).shape
        (4, 2, 3)
    """
    return as_tensor(a).transpose(axes, format=format)


def moveaxis(a: TensorLike, source: Integers, destination: Integers) -> Tensor:
    """A view with these axes in new places, and the others in their order.

    Args:
        a: A tensor, or anything that `asarray` takes.
        source: The axes to move.
        destination: The new place of each.

    Raises:
        ValueError: An axis is out of range or repeats, or the two lists differ in length.

    Examples:
        >>> fb.moveaxis(fb.zeros((2, 3, 4)), 0, -1).shape
        (3, 4, 2)
    """
    return _core.moveaxis(as_tensor(a), as_axes(source), as_axes(destination))


def swapaxes(a: TensorLike, axis1: SupportsIndex, axis2: SupportsIndex) -> Tensor:
    """A view with two axes swapped.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axis1: One axis.
        axis2: The other.

    Raises:
        ValueError: An axis is out of range.

    Examples:
        >>> fb.swapaxes(fb.zeros((2, 3, 4)), 0, 2).shape
        (4, 3, 2)
    """
    return _core.swapaxes(as_tensor(a), as_axis(axis1), as_axis(axis2))


def squeeze(a: TensorLike, axis: Integers | None = None) -> Tensor:
    """Drops axes of extent 1.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axis: The axes to drop. By default, every axis of extent 1.

    Raises:
        ValueError: An axis is out of range, or its extent is not 1.

    Examples:
        >>> fb.squeeze(fb.zeros((1, 3, 1))).shape
        (3,)
    """
    return _core.squeeze(as_tensor(a), None if axis is None else as_axes(axis))


def expand_dims(a: TensorLike, axis: Integers) -> Tensor:
    """Adds axes of extent 1.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axis: The positions of the new axes in the result.

    Raises:
        ValueError: A place is out of range, or repeats.

    Examples:
        >>> fb.expand_dims(fb.zeros(3), (0, 2)).shape
        (1, 3, 1)
    """
    return _core.expand_dims(as_tensor(a), as_axes(axis))


def fold(
    matrix: TensorLike, axis: SupportsIndex, shape: Integers, *, format: FormatLike | None = None
) -> Tensor:
    """The tensor of `shape` whose `unfold(axis)` is `matrix`.

    Args:
        matrix: A matrix whose rows are `axis`, and whose columns are all the other axes, in order.
        axis: The axis of the result that the rows become.
        shape: The result's shape.
        format: How to store the result.

    Raises:
        ValueError: The matrix is not such an unfolding.

    Examples:
        >>> fb.fold(fb.zeros((3, 8)), 1, (2, 3, 4)).shape
        (2, 3, 4)
    """
    return _core.fold(as_tensor(matrix), as_axis(axis), as_shape(shape), maybe_format(format))
