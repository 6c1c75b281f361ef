"""A tensor's raw arrays."""

from fibril import _core
from fibril._adapt.arguments import integer
from fibril._adapt.arrays import Array
from fibril._adapt.devices import handed_out
from fibril._typing import Tensor


class Storage:
    """The arrays of each level, laid out as MLIR does. All are read-only views.

    Examples:
        >>> fb.asarray([[0, 2, 0], [1, 0, 4]], format="csr").storage.values
        array([2, 1, 4])
    """

    __module__ = "fibril"
    __slots__ = ("_tensor",)

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    @property
    def level_sizes(self) -> tuple[int, ...]:
        """The extent of each level."""
        return tuple(_core.level_sizes_of(self._tensor))

    def positions(self, level: int) -> Array | None:
        """Where each parent's children start, like CSR's `indptr`. None if the level has none.

        Args:
            level: The level's number, from 0.

        Raises:
            IndexError: There is no such level.

        Examples:
            >>> fb.asarray([[0, 2, 0], [1, 0, 4]], format="csr").storage.positions(1)
            array([0, 1, 3], dtype=int32)
        """
        array = _core.positions_of(self._tensor, integer(level, "the level", bits=32))
        return handed_out(array) if array else None

    def coordinates(self, level: int) -> Array | None:
        """The coordinate of each node, like CSR's `indices`. None if the level is dense.

        The arguments and errors are as in `positions`.

        Examples:
            >>> fb.asarray([[0, 2, 0], [1, 0, 4]], format="csr").storage.coordinates(1)
            array([1, 0, 2], dtype=int32)
        """
        array = _core.coordinates_of(self._tensor, integer(level, "the level", bits=32))
        return handed_out(array) if array else None

    @property
    def values(self) -> Array:
        """The stored values, including any padding in blocks that reach past the shape."""
        return handed_out(_core.values_of(self._tensor))
