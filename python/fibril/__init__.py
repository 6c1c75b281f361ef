"""N-dimensional sparse tensors, exact at any size."""

import numpy as _np

from fibril import linalg
from fibril._adapt.devices import DeviceArray, devices
from fibril._core import CapacityError, ConvergenceError, ParseError, __version__
from fibril._interop import chunk_type as _chunk_type
from fibril._interop import protocols as _protocols
from fibril._interop.frames import from_frame
from fibril._interop.hosts import asarray
from fibril._interop.protocols import can_cast
from fibril._io import read, read_labelled, write
from fibril._ops.algebra import cross, inner, kron, matrix_power, multi_dot, outer, vdot, vecdot
from fibril._ops.cell_functions import angle, clip, imag, interp, isclose, nan_to_num, real, round
from fibril._ops.covariance import corrcoef, cov
from fibril._ops.create import assemble, eye, from_coords, full, random, zeros
from fibril._ops.cumulative import (
    cumprod,
    cumsum,
    cumulative_prod,
    cumulative_sum,
    nancumprod,
    nancumsum,
)
from fibril._ops.diagonals import diag, diagonal, diags, trace, tril, triu
from fibril._ops.differences import diff, gradient
from fibril._ops.elementwise import elemwise
from fibril._ops.indexing import take, take_along_axis
from fibril._ops.join import (
    append,
    block,
    block_diag,
    concatenate,
    hstack,
    split,
    stack,
    unstack,
    vstack,
)
from fibril._ops.like import full_like, ones_like, zeros_like
from fibril._ops.moves import broadcast_arrays, broadcast_to, flip, pad, roll
from fibril._ops.nonzero import argwhere, flatnonzero, nonzero, where
from fibril._ops.order import (
    argsort,
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
    searchsorted,
    sort,
)
from fibril._ops.products import dot, einsum, matmul, tensordot
from fibril._ops.reduce import (
    all,
    allclose,
    any,
    argmax,
    argmin,
    array_equal,
    count_nonzero,
    matrix_norm,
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
    vector_norm,
)
from fibril._ops.repeats import delete, insert, repeat, sliding_window_view, tile
from fibril._ops.sets import (
    bincount,
    histogram,
    isin,
    unique,
    unique_all,
    unique_counts,
    unique_inverse,
    unique_values,
)
from fibril._ops.shapes import (
    expand_dims,
    fold,
    moveaxis,
    ravel,
    reshape,
    squeeze,
    swapaxes,
    transpose,
)
from fibril._ops.softmax import softmax
from fibril._ops.statistics import average, ptp
from fibril._ops.stored import compact, keep_largest, normalize, reduce_by, topk
from fibril._threads import get_num_threads, set_num_threads
from fibril._types.builder import Builder
from fibril._types.format import Format, Level
from fibril._types.plans import Plan
from fibril._types.prepared import Prepared, prepare
from fibril._types.storage import Storage
from fibril._types.tensor import Tensor

__all__ = [
    "Builder",
    "CapacityError",
    "ConvergenceError",
    "DeviceArray",
    "Format",
    "Level",
    "ParseError",
    "Plan",
    "Prepared",
    "Storage",
    "Tensor",
    "__version__",
    "all",
    "allclose",
    "angle",
    "any",
    "append",
    "argmax",
    "argmin",
    "argsort",
    "argwhere",
    "array_equal",
    "asarray",
    "assemble",
    "average",
    "bincount",
    "block",
    "block_diag",
    "broadcast_arrays",
    "broadcast_to",
    "can_cast",
    "clip",
    "compact",
    "concatenate",
    "corrcoef",
    "count_nonzero",
    "cov",
    "cross",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "delete",
    "devices",
    "diag",
    "diagonal",
    "diags",
    "diff",
    "dot",
    "einsum",
    "elemwise",
    "expand_dims",
    "eye",
    "flatnonzero",
    "flip",
    "fold",
    "from_coords",
    "from_frame",
    "full",
    "full_like",
    "get_num_threads",
    "gradient",
    "histogram",
    "hstack",
    "imag",
    "inner",
    "insert",
    "interp",
    "isclose",
    "isin",
    "keep_largest",
    "kron",
    "linalg",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "max",
    "mean",
    "median",
    "min",
    "moveaxis",
    "multi_dot",
    "nan_to_num",
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nanpercentile",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "nonzero",
    "norm",
    "normalize",
    "ones_like",
    "outer",
    "pad",
    "percentile",
    "prepare",
    "prod",
    "ptp",
    "quantile",
    "random",
    "ravel",
    "read",
    "read_labelled",
    "real",
    "reduce_by",
    "repeat",
    "reshape",
    "roll",
    "round",
    "searchsorted",
    "set_num_threads",
    "sliding_window_view",
    "softmax",
    "sort",
    "split",
    "squeeze",
    "stack",
    "std",
    "sum",
    "swapaxes",
    "take",
    "take_along_axis",
    "tensordot",
    "tile",
    "topk",
    "trace",
    "transpose",
    "tril",
    "triu",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "unstack",
    "var",
    "vdot",
    "vecdot",
    "vector_norm",
    "vstack",
    "where",
    "write",
    "zeros",
    "zeros_like",
]


_protocols.stand_in_for_numpy({name: globals()[name] for name in __all__})
_chunk_type.register()


def __getattr__(name: str) -> _np.ufunc:
    """NumPy's element-wise ufuncs take tensors as they are: `fibril.sqrt` is `numpy.sqrt`."""
    ufunc = vars(_np).get(name)
    if isinstance(ufunc, _np.ufunc) and ufunc.signature is None:
        return ufunc
    raise AttributeError(f"module 'fibril' has no attribute {name!r}")
