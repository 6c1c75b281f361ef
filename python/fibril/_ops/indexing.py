"""Converts NumPy's indices to the types that the core takes."""

from __future__ import annotations

from dataclasses import dataclass
from operator import index
from typing import Any, overload

import numpy as np

from fibril import _core
from fibril._adapt.arguments import refuse_out
from fibril._adapt.arrays import as_array, is_on_gpu, without_repeats
from fibril._adapt.devices import GpuOperand
from fibril._adapt.operands import along, borrowed, cells_of
from fibril._interop.hosts import asarray, is_sparse
from fibril._ops.create import full
from fibril._typing import Axis, Index, Integer, Tensor, TensorLike, TensorOrScalar

__all__ = ["take", "take_along_axis"]

LONGEST = 2**63 - 1


def _as_array(item: Any) -> Any:
    """An index as an array or a tensor of integers or booleans."""
    if is_on_gpu(item) and not is_sparse(item):
        item = GpuOperand.of(item).tensor
    array = asarray(item) if is_sparse(item) else np.asarray(item)
    if array.dtype.kind in "biu":
        return array if isinstance(array, Tensor) else as_array(item)
    if array.size > 0 or hasattr(item, "dtype"):
        raise IndexError(f"indices must be integers, slices, None, ... or masks, not {array.dtype}")
    return array.astype(np.int64)


def as_index(item: Any) -> Tensor | int:
    """An index that is not a slice, as one number or as a tensor of integers or booleans."""
    if not isinstance(item, int | np.integer) or isinstance(item, bool):
        item = _as_array(item)
        if item.ndim > 0 or item.dtype == bool:
            return item if isinstance(item, Tensor) else borrowed(item)
    if abs(int(item)) > LONGEST:
        raise IndexError(f"index {int(item)} is out of range for any axis")
    return int(item)


@overload
def take(a: TensorLike, indices: Integer, axis: Axis = ..., out: None = ...) -> TensorOrScalar: ...
@overload
def take(a: TensorLike, indices: TensorLike, axis: Axis = ..., out: None = ...) -> Tensor: ...
def take(a: TensorLike, indices: TensorLike, axis: Axis = None, out: None = None) -> TensorOrScalar:
    """The slices of one axis at these indices.

    Args:
        a: A tensor, or anything that `asarray` takes.
        indices: An integer, or an array of them.
        axis: The axis to index. With None, the indices refer to the flattened tensor.
        out: Must be None, since tensors are immutable.

    Raises:
        IndexError: An index is out of range, or is not an integer.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.take(t, [2, 0], axis=1).todense()
        array([[0, 0],
               [4, 1]])
    """
    refuse_out("take", out)
    tensor = asarray(a)
    if axis is None and tensor.ndim > 1:
        taken = tensor[_unraveled(indices, tensor)]
        return taken.asformat("coo") if isinstance(taken, Tensor) else taken
    tensor, place = along(tensor.reshape(-1) if axis is None else tensor, axis)
    return tensor[(*[slice(None)] * place, _as_integers(indices))]


def take_along_axis(arr: TensorLike, indices: TensorLike, axis: Axis = -1) -> Tensor:
    """Picks cells along an axis, with separate indices for each row. The other axes broadcast.

    Args:
        arr: A tensor, or anything that `asarray` takes.
        indices: Integers, with the rank of `arr`.
        axis: The axis that `indices` refers to. With None, `arr` is flattened first.

    Raises:
        ValueError: The ranks differ.
        IndexError: An index is out of range, or is not an integer.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.take_along_axis(t, t.argmax(1, keepdims=True), 1).todense()
        array([[2],
               [4]])
    """
    tensor, place = along(arr, axis)
    return _core.take_along_axis(tensor, cells_of(_as_array(indices)), place)


def _as_integers(indices: Any) -> Any:
    array = _as_array(indices)
    array = array.astype(np.int64) if array.dtype == bool else array
    return array.todense() if isinstance(array, Tensor) else array


def _unraveled(indices: Any, tensor: Tensor) -> tuple[Any, ...]:
    """Turns flat indices into coordinates. Past 2^63 cells, it uses Python's integers."""
    is_vast = tensor.size > LONGEST
    are_vast = is_vast and not is_sparse(indices) and np.asarray(indices).dtype.kind in "Of"
    flat = np.vectorize(index, "O")(np.array(indices, "O")) if are_vast else _as_integers(indices)
    if flat.size > 0 and not -tensor.size <= int(flat.min()) <= int(flat.max()) < tensor.size:
        raise IndexError(f"take: an index is out of range for the {tensor.size} cells")
    flat, cell = flat.astype(object if is_vast else np.int64), []
    for extent in reversed(tensor.shape):
        cell.append(np.asarray(flat % max(extent, 1), np.int64))
        flat = flat // max(extent, 1)
    return tuple(reversed(cell))


@dataclass(frozen=True)
class At:
    """The type of `tensor.at` and `tensor.at[index]`. Each method returns a changed tensor.

    Examples:
        >>> fb.zeros(3).at[1].set(5).todense()
        array([0., 5., 0.])
    """

    _tensor: Tensor
    _key: Any = ...

    def __getitem__(self, key: Index) -> At:
        if self._key is not ...:
            raise TypeError("at takes one index; write t.at[i, j] in place of t.at[i][j]")
        return At(self._tensor, key)

    def set(self, value: TensorLike) -> Tensor:
        """The tensor with `value` at the index. If the index repeats a cell, the last value wins.

        Assigning the fill removes an entry. All other entries stay, including stored zeros. If
        slices or a mask assign one value to most of the unstored cells, that value becomes the
        fill.

        Args:
            value: A number, an array or a tensor. It is cast and broadcast.

        Raises:
            IndexError: The index is out of range.
            ValueError: `value` does not broadcast to what the index selects.

        Examples:
            >>> fb.asarray([1, 0, 2]).at[:2].set([0, 9]).todense()
            array([0, 9, 2])
        """
        tensor = self._tensor
        if is_sparse(value):
            given = asarray(value)
            return _core.assign(tensor, self._key, given, given.shape)
        cells = as_array(value, tensor.dtype)
        own = asarray(without_repeats(cells), dtype=tensor.dtype, format="dense")
        return _core.assign(tensor, self._key, own, cells.shape)

    def add(self, value: TensorLike) -> Tensor:
        """The tensor with `value` added at the index. Repeats accumulate, as in `np.add.at`.

        Args:
            value: A number, an array or a tensor. It is broadcast.

        Raises:
            IndexError: The index is out of range.
            ValueError: `value` does not broadcast to what the index selects.
            TypeError: `value` is of a higher kind than the tensor, such as a float for integers.

        Examples:
            >>> fb.zeros(3).at[[0, 0, 2]].add(1).todense()
            array([2., 0., 1.])
        """
        return self._update(_core.Update.add, value)

    def multiply(self, value: TensorLike) -> Tensor:
        """The tensor multiplied by `value` at the index. A repeated index multiplies repeatedly.

        The arguments and errors are as in `add`.

        Examples:
            >>> fb.asarray([1, 0, 2]).at[[0, 0]].multiply(3).todense()
            array([9, 0, 2])
        """
        return self._update(_core.Update.multiply, value)

    def min(self, value: TensorLike) -> Tensor:
        """The tensor with each indexed cell set to the minimum of itself and its given values.

        The arguments and errors are as in `add`.

        Examples:
            >>> fb.asarray([5, 0, 2]).at[[0, 0]].min([4, 3]).todense()
            array([3, 0, 2])
        """
        return self._update(_core.Update.min, value)

    def max(self, value: TensorLike) -> Tensor:
        """The tensor with each indexed cell set to the maximum of itself and its given values.

        The arguments and errors are as in `add`.

        Examples:
            >>> fb.asarray([5, 0, 2]).at[[1, 1]].max([4, 3]).todense()
            array([5, 4, 2])
        """
        return self._update(_core.Update.max, value)

    def _update(self, how: _core.Update, value: Any) -> Tensor:
        dtype = self._tensor.dtype
        # Python's numbers take the tensor's dtype if they can.
        if type(value) in (int, float, complex):
            value = np.asarray(value, np.result_type(dtype, value))
        operand = asarray(value if is_sparse(value) else without_repeats(as_array(value)))
        are_integers = operand.dtype.kind in "iu" and dtype.kind in "iu"
        if operand.size and not are_integers and not np.can_cast(operand.dtype, dtype, "same_kind"):
            raise TypeError(
                f"at.{how.name}: a tensor of {dtype} cannot take in {operand.dtype}; "
                "cast either with astype"
            )
        if operand.size == 1:  # A single value becomes a fill, which costs nothing to broadcast.
            operand = full(operand.shape, operand[(0,) * operand.ndim])
        return _core.update(self._tensor, self._key, how, operand)
