"""N-dimensional sparse tensors, exact at any size."""

from fibril import _hosts as _hosts
from fibril._builder import Builder
from fibril._core import CapacityError, ParseError, __version__
from fibril._create import assemble, eye, from_coords, full, random, zeros
from fibril._files import read, write
from fibril._format import Format, Level
from fibril._hosts import asarray
from fibril._storage import Storage
from fibril._tensor import Plan, Tensor, fold
from fibril._threads import get_num_threads, set_num_threads

__all__ = [
    "Builder",
    "CapacityError",
    "Format",
    "Level",
    "ParseError",
    "Plan",
    "Storage",
    "Tensor",
    "__version__",
    "asarray",
    "assemble",
    "eye",
    "fold",
    "from_coords",
    "full",
    "get_num_threads",
    "random",
    "read",
    "set_num_threads",
    "write",
    "zeros",
]
