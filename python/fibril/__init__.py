"""N-dimensional sparse tensors, exact at any size."""

# Type checkers see a name as exported if it is imported as itself, or by a star.
# ruff: noqa: F403

import typing as _t

import numpy as _np

from fibril import linalg as linalg
from fibril._adapt.devices import DeviceArray as DeviceArray
from fibril._adapt.devices import devices as devices
from fibril._core import CapacityError as CapacityError
from fibril._core import ConvergenceError as ConvergenceError
from fibril._core import ParseError as ParseError
from fibril._core import __version__ as __version__
from fibril._interop import chunk_type as _chunk_type
from fibril._interop.frames import from_frame as from_frame
from fibril._interop.hosts import asarray as asarray
from fibril._io import read as read
from fibril._io import read_labelled as read_labelled
from fibril._io import write as write
from fibril._ops.public import *
from fibril._threads import get_num_threads as get_num_threads
from fibril._threads import set_num_threads as set_num_threads
from fibril._types.builder import Builder as Builder
from fibril._types.format import Format as Format
from fibril._types.format import Level as Level
from fibril._types.format import Plan as Plan
from fibril._types.prepared import Prepared as Prepared
from fibril._types.prepared import prepare as prepare
from fibril._types.storage import Storage as Storage
from fibril._types.tensor import Tensor as Tensor

if not _t.TYPE_CHECKING:  # A type checker would take a computed list to export nothing.
    __all__ = [name for name in dir() if name[0] != "_" and name != "array_api"] + ["__version__"]

_chunk_type.register()


def __getattr__(name: str) -> _np.ufunc:
    """NumPy's element-wise ufuncs take tensors as they are: `fibril.sqrt` is `numpy.sqrt`."""
    ufunc = vars(_np).get(name)
    if isinstance(ufunc, _np.ufunc) and ufunc.signature is None:
        return ufunc
    raise AttributeError(f"module 'fibril' has no attribute {name!r}")
