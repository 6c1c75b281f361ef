"""Collecting entries one at a time."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from typing import NoReturn, SupportsIndex

from numpy.typing import ArrayLike, DTypeLike

from fibril import _core
from fibril._arguments import Integers, as_duplicates, as_shape, integer, integers
from fibril._arrays import (
    Dtype,
    Number,
    as_array,
    coordinate_views,
    core_dtype,
    core_scalar,
    numpy_dtype,
    view,
)
from fibril._core import Tensor
from fibril._format import FormatLike, core_format
from fibril._typing import Scalar


class Builder:
    """A list of entries in any order. A call that fails changes nothing. Threads may share one.

    With a capacity it allocates once, for that many entries, and raises CapacityError past it.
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
        return tuple(self._handle.shape)

    @property
    def dtype(self) -> Dtype:
        with self._lock:
            return numpy_dtype(self._handle.dtype)

    @property
    def capacity(self) -> int | None:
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
        cell, number = integers(coord, "the coordinate"), core_scalar(value)
        with self._lock:
            self._handle.append(cell, number)

    def extend(self, coords: Iterable[ArrayLike], values: ArrayLike) -> None:
        """Appends entries given as one integer array per axis: all of them, or none."""
        axes, data = coordinate_views(coords), view(as_array(values, self.dtype))
        with self._lock:
            self._handle.extend(axes, data)

    def sort(self) -> None:
        """Stable and row-major. Values move with their coordinates."""
        with self._lock:
            self._handle.sort()

    def is_canonical(self) -> bool:
        """Whether the coordinates strictly increase."""
        with self._lock:
            return self._handle.is_canonical()

    def clear(self) -> None:
        """Forgets the entries and keeps the memory."""
        with self._lock:
            self._handle.clear()

    def finish(self, format: FormatLike = "coo", duplicates: str = "sum") -> Tensor:
        """A tensor of the entries so far. The builder stays as it is."""
        with self._lock:
            return self._handle.finish(core_format(format), as_duplicates(duplicates))
