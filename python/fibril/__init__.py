"""N-dimensional sparse tensors, exact at any size."""

# Each module of `_ops` lists its public functions in `__all__`. Any other public name is imported
# as itself, which tells type checkers that it is exported.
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
from fibril._interop import protocols as _protocols
from fibril._interop.frames import from_frame as from_frame
from fibril._interop.hosts import asarray as asarray
from fibril._interop.protocols import can_cast as can_cast
from fibril._io import read as read
from fibril._io import read_labelled as read_labelled
from fibril._io import write as write
from fibril._ops.algebra import *
from fibril._ops.cell_functions import *
from fibril._ops.covariance import *
from fibril._ops.create import *
from fibril._ops.cumulative import *
from fibril._ops.diagonals import *
from fibril._ops.differences import *
from fibril._ops.elementwise import *
from fibril._ops.indexing import *
from fibril._ops.join import *
from fibril._ops.like import *
from fibril._ops.moves import *
from fibril._ops.nonzero import *
from fibril._ops.order import *
from fibril._ops.products import *
from fibril._ops.reduce.equality import *
from fibril._ops.reduce.extremes import *
from fibril._ops.reduce.moments import *
from fibril._ops.reduce.norms import *
from fibril._ops.reduce.totals import *
from fibril._ops.repeats import *
from fibril._ops.sets import *
from fibril._ops.shapes import *
from fibril._ops.stored import *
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

_names = [name for name in dir() if not name.startswith("_") and name != "array_api"]
if not _t.TYPE_CHECKING:  # A type checker would take a computed list to export nothing.
    __all__ = [*_names, "__version__"]

_protocols.stand_in_for_numpy({name: globals()[name] for name in _names})
_chunk_type.register()


def __getattr__(name: str) -> _np.ufunc:
    """NumPy's element-wise ufuncs take tensors as they are: `fibril.sqrt` is `numpy.sqrt`."""
    ufunc = vars(_np).get(name)
    if isinstance(ufunc, _np.ufunc) and ufunc.signature is None:
        return ufunc
    raise AttributeError(f"module 'fibril' has no attribute {name!r}")
