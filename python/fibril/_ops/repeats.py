"""Repeating, inserting and deleting slices. Each entry is sent to its new cells, so that no list
as long as an axis is made."""

from __future__ import annotations

from operator import index
from typing import Any

import numpy as np

from fibril import _core
from fibril._adapt.arguments import Integers, as_axes, as_shape, integers
from fibril._adapt.arrays import view
from fibril._adapt.operands import along, as_tensor, cells_of, dense_argument
from fibril._interop.hosts import asarray, is_sparse
from fibril._ops.indexing import LONGEST, as_index
from fibril._typing import Axes, Axis, Tensor, TensorLike

__all__ = ["delete", "insert", "repeat", "sliding_window_view", "tile"]


def repeat(a: TensorLike, repeats: TensorLike, axis: Axis = None) -> Tensor:
    """Repeats each slice along an axis, with the copies next to each other.

    Args:
        a: A tensor, or anything that `asarray` takes.
        repeats: One count, or one for each slice.
        axis: The axis to repeat along. With None, each cell of the flattened tensor is repeated.

    Raises:
        ValueError: A count is negative, or there is not one for each slice.
        TypeError: The counts are not integers.

    Examples:
        >>> fb.repeat(fb.asarray([1, 0, 2]), 2).todense()
        array([1, 1, 0, 0, 2, 2])
    """
    tensor = as_tensor(a)
    tensor, place = along(tensor.reshape(1) if tensor.ndim == 0 else tensor, axis)
    return _core.repeat(tensor, cells_of(repeats), place)


def tile(A: TensorLike, reps: Integers) -> Tensor:
    """Repeats the whole tensor along each axis.

    Args:
        A: A tensor, or anything that `asarray` takes.
        reps: A count for each of the last axes. More counts than axes add axes in front.

    Raises:
        ValueError: A count is negative.

    Examples:
        >>> fb.tile(fb.asarray([1, 0]), 3).todense()
        array([1, 0, 1, 0, 1, 0])
    """
    return _core.tile(as_tensor(A), integers(reps, "reps"))


def _slices(obj: Any) -> Any:
    """One index, the numbers of a slice, or an array of indices or booleans."""
    if isinstance(obj, slice):
        start, stop, step = (
            x if x is None else max(-LONGEST, min(index(x), LONGEST))
            for x in (obj.start, obj.stop, obj.step)
        )
        return start, stop, 1 if step is None else step
    is_mask = isinstance(obj, Tensor) and obj.dtype == bool and obj.ndim == 1
    given = np.flatnonzero(obj) if is_mask else dense_argument(obj)
    return (
        as_index(given) if given.ndim == 0 and given.dtype != bool else view(given, "the indices")
    )


def delete(arr: TensorLike, obj: slice | TensorLike, axis: Axis = None) -> Tensor:
    """The tensor without some slices of an axis.

    Args:
        arr: A tensor, or anything that `asarray` takes.
        obj: An index, a slice, a list or a mask that selects the slices to delete.
        axis: The axis to delete from. With None, the tensor is flattened first.

    Raises:
        IndexError: An index is out of range.
        ValueError: A mask has another length than the axis.

    Examples:
        >>> fb.delete(fb.asarray([1, 0, 2, 3]), [0, 3]).todense()
        array([0, 2])
    """
    tensor, place = along(arr, axis)
    if isinstance(obj, Tensor) and obj.dtype == bool:
        if obj.shape != (extent := tensor.shape[place],):
            raise ValueError(f"delete: a mask needs {extent} cells, not shape {obj.shape}")
        if obj.fill_value:
            return tensor.take(np.flatnonzero(~obj), place).asformat("coo")
    elif not isinstance(obj, slice) and (given := dense_argument(obj)).dtype != bool:
        obj = given.ravel()
    return _core.delete(tensor, _slices(obj), place)


def insert(
    arr: TensorLike, obj: slice | TensorLike, values: TensorLike, axis: Axis = None
) -> Tensor:
    """The tensor with new slices along an axis.

    Args:
        arr: A tensor, or anything that `asarray` takes.
        obj: An index, a slice or a list of the positions before which to insert.
        values: The new cells. They are cast and broadcast.
        axis: The axis to insert along. With None, the tensor is flattened first.

    Raises:
        IndexError: An index is out of range.
        ValueError: `values` does not broadcast to the new slices.

    Examples:
        >>> fb.insert(fb.asarray([1, 0, 2]), 1, 9).todense()
        array([1, 9, 0, 2])
    """
    tensor, place = along(arr, axis)
    fill = None if is_sparse(values) else tensor.fill_value
    return _core.insert(
        tensor, _slices(obj), asarray(values, dtype=tensor.dtype, fill_value=fill), place
    )


def sliding_window_view(x: TensorLike, window_shape: Integers, axis: Axes = None) -> Tensor:
    """Every sliding window, along new last axes. Each window stores a copy of its entries.

    Args:
        x: A tensor, or anything that `asarray` takes.
        window_shape: The width along each axis in `axis`.
        axis: The axes that the window slides along. By default, all.

    Raises:
        ValueError: There is not one width for each axis, or a window is wider than its axis.

    Examples:
        >>> fb.sliding_window_view(fb.asarray([1, 0, 2, 0]), 3).todense()
        array([[1, 0, 2],
               [0, 2, 0]])
    """
    axes = None if axis is None else as_axes(axis)
    return _core.sliding_window_view(as_tensor(x), as_shape(window_shape), axes)
