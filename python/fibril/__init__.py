"""N-dimensional sparse tensors, exact at any size."""

import numpy as _np

from fibril import _methods, _protocols
from fibril._builder import Builder
from fibril._core import CapacityError, ParseError, Tensor, __version__
from fibril._create import assemble, eye, from_coords, full, random, zeros
from fibril._devices import DeviceArray, devices
from fibril._elementwise import angle, clip, imag, isclose, nan_to_num, real, round
from fibril._files import read, read_labelled, write
from fibril._format import Format, Level
from fibril._frames import from_frame
from fibril._hosts import asarray
from fibril._indexing import take
from fibril._join import (
    broadcast_to,
    concatenate,
    diagonal,
    flip,
    hstack,
    kron,
    nonzero,
    pad,
    roll,
    split,
    stack,
    tril,
    triu,
    vstack,
    where,
)
from fibril._like import full_like, ones_like, zeros_like
from fibril._plans import Plan
from fibril._products import dot, einsum, matmul, tensordot
from fibril._reduce import (
    all,
    allclose,
    any,
    argmax,
    argmin,
    array_equal,
    count_nonzero,
    max,
    mean,
    min,
    nanargmax,
    nanargmin,
    nanmax,
    nanmean,
    nanmin,
    nanprod,
    nanstd,
    nansum,
    nanvar,
    norm,
    prod,
    std,
    sum,
    var,
)
from fibril._shapes import expand_dims, fold, moveaxis, ravel, reshape, squeeze, swapaxes, transpose
from fibril._softmax import softmax
from fibril._storage import Storage
from fibril._threads import get_num_threads, set_num_threads

__all__ = [
    "Builder",
    "CapacityError",
    "DeviceArray",
    "Format",
    "Level",
    "ParseError",
    "Plan",
    "Storage",
    "Tensor",
    "__version__",
    "all",
    "allclose",
    "angle",
    "any",
    "argmax",
    "argmin",
    "array_equal",
    "asarray",
    "assemble",
    "broadcast_to",
    "clip",
    "concatenate",
    "count_nonzero",
    "devices",
    "diagonal",
    "dot",
    "einsum",
    "expand_dims",
    "eye",
    "flip",
    "fold",
    "from_coords",
    "from_frame",
    "full",
    "full_like",
    "get_num_threads",
    "hstack",
    "imag",
    "isclose",
    "kron",
    "matmul",
    "max",
    "mean",
    "min",
    "moveaxis",
    "nan_to_num",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
    "nonzero",
    "norm",
    "ones_like",
    "pad",
    "prod",
    "random",
    "ravel",
    "read",
    "read_labelled",
    "real",
    "reshape",
    "roll",
    "round",
    "set_num_threads",
    "softmax",
    "split",
    "squeeze",
    "stack",
    "std",
    "sum",
    "swapaxes",
    "take",
    "tensordot",
    "transpose",
    "tril",
    "triu",
    "var",
    "vstack",
    "where",
    "write",
    "zeros",
    "zeros_like",
]


_methods.add_to_tensor()
_protocols.stand_in_for_numpy({name: globals()[name] for name in __all__})


def __getattr__(name: str) -> _np.ufunc:
    """NumPy's element-wise ufuncs take tensors as they are: `fibril.sqrt` is `numpy.sqrt`."""
    ufunc = vars(_np).get(name)
    if isinstance(ufunc, _np.ufunc) and ufunc.signature is None:
        return ufunc
    raise AttributeError(f"module 'fibril' has no attribute {name!r}")
