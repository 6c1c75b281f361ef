"""Collecting entries one at a time."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import NoReturn, SupportsIndex

from numpy.typing import ArrayLike, DTypeLike

from fibril import _core
from fibril._adapt import arrays
from fibril._adapt.arguments import Integers, as_duplicates, as_shape, integer, integers
from fibril._adapt.arrays import Dtype, Number, as_array, core_dtype, core_scalar, view
from fibril._types.format import FormatLike, core_format
from fibril._typing import Scalar, Tensor


class Builder:
    """Collects entries in any order. It is thread-safe, and a call that fails changes nothing.

    Args:
        shape: The extent of each axis.
        dtype: The dtype of the values.
        capacity: If given, the builder allocates once, for that many entries, and raises
            CapacityError when more are added.

    Raises:
        ValueError: An extent or the capacity is negative.

    Examples:
        >>> builder = fb.Builder((2, 3))
        >>> builder.append((1, 2), 5)
        >>> builder.finish("csr")
        <fibril.Tensor shape=(2, 3) dtype=float64 nnz=1 format='csr' fill_value=0.0>
    """

    __module__ = "fibril"
    __slots__ = ("_handle", "_lock")

    def __init__(
        self, shape: Integers, dtype: DTypeLike = "float64", capacity: SupportsIndex | None = None
    ) -> None:
        entries = None if capacity is None else integer(capacity, "the capacity")
        self._handle = _core.Builder(as_shape(shape), core_dtype(dtype), entries)
        self._lock = threading.Lock()

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
        return tuple(self._handle.shape)

    @property
    def dtype(self) -> Dtype:
        """The NumPy dtype of the values."""
        with self._lock:
            return arrays.numpy_dtype(self._handle.dtype)

    @property
    def capacity(self) -> int | None:
        """The most entries that the builder can hold, or None if it grows as needed."""
        return self._handle.capacity

    @property
    def nbytes(self) -> int:
        """Bytes allocated."""
        with self._lock:
            return self._handle.nbytes

    def __len__(self) -> int:
        with self._lock:
            return self._handle.size

    def __getitem__(self, index: SupportsIndex) -> tuple[tuple[int, ...], Scalar]:
        """The coordinates and the value of an entry."""
        position = integer(index, "the index")
        with self._lock:
            coord, value = self._handle.entry(position)
        return tuple(coord), value.to_numpy()

    def __repr__(self) -> str:
        return (
            f"<fibril.Builder shape={self.shape} dtype={self.dtype} entries={len(self)} "
            f"capacity={self.capacity}>"
        )

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Builder cannot be copied or pickled; finish() gives a tensor that can")

    def append(self, coord: Integers, value: Number) -> None:
        """Appends one entry.

        Args:
            coord: An integer for each axis.
            value: A number.

        Raises:
            ValueError: The cell is outside the shape.
            CapacityError: The builder is full.

        Examples:
            >>> builder = fb.Builder((2, 3))
            >>> builder.append((1, 2), 5)
            >>> builder[0]
            ((1, 2), np.float64(5.0))
        """
        cell, number = integers(coord, "the coordinate"), core_scalar(value)
        with self._lock:
            self._handle.append(cell, number)

    def extend(self, coords: Iterable[ArrayLike], values: ArrayLike) -> None:
        """Appends several entries. If the call fails, none is appended.

        Args:
            coords: One integer array per axis.
            values: A value for each entry.

        Raises:
            ValueError: A cell is outside the shape, or the arrays differ in length.
            CapacityError: The entries would exceed the capacity.

        Examples:
            >>> builder = fb.Builder((2, 3))
            >>> builder.extend([[1, 0], [2, 1]], [5, 6])
            >>> len(builder)
            2
        """
        axes, data = arrays.coordinate_views(coords), view(as_array(values, self.dtype))
        with self._lock:
            self._handle.extend(axes, data)

    def sort(self) -> None:
        """Sorts the entries, stably and row-major. Values move with their coordinates.

        Examples:
            >>> builder = fb.Builder(3)
            >>> builder.extend([[2, 0]], [5, 6])
            >>> builder.sort()
            >>> builder[0]
            ((0,), np.float64(6.0))
        """
        with self._lock:
            self._handle.sort()

    def is_canonical(self) -> bool:
        """Whether the coordinates strictly increase.

        Examples:
            >>> builder = fb.Builder(3)
            >>> builder.extend([[0, 0]], [5, 6])
            >>> builder.is_canonical()
            False
        """
        with self._lock:
            return self._handle.is_canonical()

    def clear(self) -> None:
        """Forgets the entries and keeps the memory.

        Examples:
            >>> builder = fb.Builder(3)
            >>> builder.append(0, 5)
            >>> builder.clear()
            >>> len(builder)
            0
        """
        with self._lock:
            self._handle.clear()

    def finish(self, format: FormatLike = "coo", duplicates: str = "sum") -> Tensor:
        """A tensor of the entries so far. The builder stays as it is.

        Args:
            format: How to store the result.
            duplicates: How entries of the same cell are combined, as in `from_coords`.

        Raises:
            ValueError: The format has another rank, or a cell repeats under "error".

        Examples:
            >>> builder = fb.Builder(3)
            >>> builder.extend([[2, 2]], [5, 6])
            >>> builder.finish(duplicates="max").todense()
            array([0., 0., 6.])
        """
        with self._lock:
            return self._handle.finish(core_format(format), as_duplicates(duplicates))
