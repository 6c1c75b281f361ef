"""How many threads Fibril may use. Results never depend on it."""

from contextlib import suppress
from typing import SupportsIndex

from fibril import _core
from fibril._adapt.arguments import integer


def set_num_threads(n: SupportsIndex) -> None:
    """Sets how many threads Fibril may use, for the whole process. No result depends on it.

    Args:
        n: The number of threads.

    Raises:
        ValueError: `n` is not from 1 to 1024.

    Examples:
        >>> fb.set_num_threads(2)
        >>> fb.get_num_threads()
        2
    """
    _core.set_num_threads(integer(n, "the thread count", bits=32))


def get_num_threads() -> int:
    """How many threads Fibril may use: the count last set.

    The initial count is OMP_NUM_THREADS, or else the number of cores that the process may run on,
    within its control group's CPU quota.

    Examples:
        >>> fb.get_num_threads() >= 1
        True
    """
    return _core.get_num_threads()


def _register_with_threadpoolctl() -> None:
    """threadpoolctl does not discover plug-ins, so register now in case it is used later."""
    from threadpoolctl import LibController, register

    class FibrilController(LibController):  # type: ignore[misc]
        user_api = internal_api = "fibril"
        # Other packages have a `_core` too, and the symbols tell ours from theirs.
        filename_prefixes = ("_core.",)
        check_symbols = ("fibril_get_num_threads", "fibril_set_num_threads")

        def get_num_threads(self) -> int:
            return int(self.dynlib.fibril_get_num_threads())

        def set_num_threads(self, num_threads: int) -> None:
            self.dynlib.fibril_set_num_threads(num_threads)

        def get_version(self) -> str:
            return _core.__version__

    register(FibrilController)


with suppress(ImportError):  # threadpoolctl is absent, or too old to register other libraries.
    _register_with_threadpoolctl()
