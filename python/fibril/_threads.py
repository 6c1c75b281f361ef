"""How many threads Fibril may use. Results never depend on it."""

from typing import SupportsIndex

from fibril import _core
from fibril._arguments import integer


def set_num_threads(n: SupportsIndex) -> None:
    """Sets the count, from 1 to 1024, for the whole process."""
    _core.set_num_threads(integer(n, "the thread count", bits=32))


def get_num_threads() -> int:
    """The count last set. At first it is OMP_NUM_THREADS, or else every usable core."""
    return _core.get_num_threads()
