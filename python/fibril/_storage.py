"""A tensor's raw arrays."""

from fibril import _core
from fibril._arguments import integer
from fibril._arrays import Array
from fibril._devices import handed_out


class Storage:
    """The arrays of each level, laid out as MLIR does. All are read-only views."""

    __module__ = "fibril"
    __slots__ = ("_tensor",)

    def __init__(self, tensor: _core.Tensor) -> None:
        self._tensor = tensor

    @property
    def level_sizes(self) -> tuple[int, ...]:
        return tuple(self._tensor.level_sizes())

    def positions(self, level: int) -> Array | None:
        """Where each parent's children start, or None if the level has no positions."""
        array = self._tensor.positions(integer(level, "the level", bits=32))
        return handed_out(array) if array else None

    def coordinates(self, level: int) -> Array | None:
        """The coordinate of each of the level's nodes, or None if the level is dense."""
        array = self._tensor.coordinates(integer(level, "the level", bits=32))
        return handed_out(array) if array else None

    @property
    def values(self) -> Array:
        """One value for each slot, including any padding outside the shape."""
        values: Array = handed_out(self._tensor.values())
        return values
