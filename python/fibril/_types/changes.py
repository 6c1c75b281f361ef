"""The methods of a tensor that give it another shape, format, dtype or fill."""

from __future__ import annotations

from collections.abc import Iterable
from typing import SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from fibril import _core
from fibril._adapt.arguments import Integers, as_axes, as_axis, as_order, as_shape, unpacked
from fibril._adapt.arrays import Number, as_dtype, core_dtype, core_scalar
from fibril._adapt.devices import view_anywhere
from fibril._types.format import FormatLike, Plan, core_format, maybe_format
from fibril._typing import Casting, Dense, Tensor


def reshape(
    self: Tensor, *shape: Integers, order: str = "C", format: FormatLike | None = None
) -> Tensor:
    """The same cells in another shape. It is exact for any number of cells.

    Args:
        *shape: The extents, one by one or in a sequence. One may be -1.
        order: "C" counts the cells row-major, and "F" column-major.
        format: How to store the result.

    Raises:
        ValueError: The shape has a different number of cells, or the format a different rank.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> t.reshape(3, -1).todense()
        array([[0, 2],
               [0, 1],
               [0, 4]])
    """
    extents = as_shape(unpacked(shape))
    return _core.reshape(self, extents, as_order(order), maybe_format(format))


def collapse_shape(
    self: Tensor, groups: Iterable[Integers], *, format: FormatLike | None = None
) -> Tensor:
    """Merges each group of neighbouring axes into one.

    Args:
        groups: For each axis of the result, the axes that it merges.
        format: How to store the result.

    Raises:
        ValueError: The groups do not list every axis once, in order.

    Examples:
        >>> fb.zeros((2, 3, 4)).collapse_shape([[0, 1], [2]]).shape
        (6, 4)
    """
    merged = list(map(as_axes, groups))
    return _core.collapse_shape(self, merged, maybe_format(format))


def expand_shape(
    self: Tensor, groups: Iterable[Integers], shape: Integers, *, format: FormatLike | None = None
) -> Tensor:
    """Splits each axis into a group of neighbouring axes.

    Args:
        groups: For each axis, the axes of the result that it becomes.
        shape: The result's shape. One extent per group may be -1.
        format: How to store the result.

    Raises:
        ValueError: The groups are out of order, or a group's extents do not multiply to the
            extent of its axis.

    Examples:
        >>> fb.zeros((6, 4)).expand_shape([[0, 1], [2]], (2, -1, 4)).shape
        (2, 3, 4)
    """
    split = list(map(as_axes, groups))
    return _core.expand_shape(self, split, as_shape(shape), maybe_format(format))


def transpose(self: Tensor, *axes: Integers | None, format: FormatLike | None = None) -> Tensor:
    """Permutes the axes. Without a format, the result is a view of the tensor's arrays.

    Args:
        *axes: The old axis for each new one, one by one or in a sequence. By default they are
            reversed.
        format: How to store the result.

    Raises:
        ValueError: `axes` does not name each axis once.

    Examples:
        >>> fb.zeros((2, 3, 4)).transpose(2, 0, 1).shape
        (4, 2, 3)
    """
    given = unpacked(axes) if axes else None
    permutation = as_axes(range(self.ndim)[::-1] if given is None else given)
    return _core.transpose(self, permutation, maybe_format(format))


def unfold(self: Tensor, axis: SupportsIndex, *, format: FormatLike | None = None) -> Tensor:
    """A matrix whose rows are `axis`, and whose columns are the other axes, flattened in order.

    Args:
        axis: The axis that becomes the rows.
        format: How to store the result.

    Raises:
        ValueError: There is no such axis.

    Examples:
        >>> fb.zeros((2, 3, 4)).unfold(1).shape
        (3, 8)
    """
    return _core.unfold(self, as_axis(axis), maybe_format(format))


def asformat(self: Tensor, format: FormatLike, *, prune: bool = False) -> Tensor:
    """The same entries in another format.

    Args:
        format: A `Format`, or anything that `Format` takes, such as "csr".
        prune: Drop the entries that equal the fill.

    Raises:
        ValueError: The format is unknown, or has another rank.
        OverflowError: The format fixes an index width that is too narrow for the indices.

    Examples:
        >>> fb.eye(3).asformat("csc")
        <fibril.Tensor shape=(3, 3) dtype=float64 nnz=3 format='csc' fill_value=0.0>
    """
    return _core.asformat(self, core_format(format), bool(prune))


def astype(
    self: Tensor, dtype: DTypeLike, *, casting: Casting = "unsafe", copy: bool = True
) -> Tensor:
    """Casts the values and the fill, as NumPy does.

    Args:
        dtype: The new dtype.
        casting: NumPy's rule for which casts are allowed.
        copy: If false, the result may still depend on a mapped file.

    Raises:
        TypeError: `casting` forbids the cast, or a tensor cannot hold `dtype`.

    Examples:
        >>> fb.asarray([0, 2.7]).astype("int64").todense()
        array([0, 2])
    """
    if casting != "unsafe" and not np.can_cast(self.dtype, as_dtype(dtype), casting):
        raise TypeError(f"astype: the rule {casting!r} does not cast {self.dtype} to {dtype}")
    result = _core.astype(self, core_dtype(dtype))
    return result.copy() if copy else result


def prune(self: Tensor) -> Tensor:
    """Drops the entries that equal the fill.

    Examples:
        >>> t = fb.from_coords([[0, 1]], [0, 5])
        >>> t.nnz, t.prune().nnz
        (2, 1)
    """
    return _core.prune(self)


def with_shape(self: Tensor, shape: Integers) -> Tensor:
    """Crops or grows each axis. The entries that remain keep their coordinates.

    Args:
        shape: The new extent of each axis.

    Raises:
        ValueError: `shape` has a different number of axes.

    Examples:
        >>> fb.asarray([1, 0, 2]).with_shape(5).todense()
        array([1, 0, 2, 0, 0])
    """
    return _core.with_shape(self, as_shape(shape))


def with_values(self: Tensor, data: Dense) -> Tensor:
    """The same pattern with new values. The fill is cast to their dtype.

    Args:
        data: One value for each entry, in the order of `self.data`.

    Raises:
        ValueError: There is not one value for each entry.

    Examples:
        >>> fb.asarray([1, 0, 2]).with_values([0.5, 7]).todense()
        array([0.5, 0. , 7. ])
    """
    return _core.with_values(self, view_anywhere(data))


def with_fill(self: Tensor, value: Number) -> Tensor:
    """The same entries, with `value` in the unstored cells.

    Args:
        value: The new fill.

    Raises:
        ValueError: The tensor's dtype cannot hold `value`.

    Examples:
        >>> fb.asarray([1.0, 0, 2]).with_fill(np.nan).todense()
        array([ 1., nan,  2.])
    """
    return _core.with_fill(self, core_scalar(value))


def plan(
    self: Tensor,
    shape: Integers | None = None,
    *,
    order: str = "C",
    format: FormatLike | None = None,
) -> Plan:
    """Describes what `reshape` would do, or without a shape `asformat`. No entries are read.

    The arguments and errors are as in `reshape`.

    Examples:
        >>> fb.eye(4, format="csr").plan((2, 8)).sorts
        False
    """
    extents = as_shape(self.shape if shape is None else shape)
    return Plan(*_core.plan(self, extents, as_order(order), maybe_format(format)))
