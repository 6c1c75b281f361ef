"""The namespace of the Array API standard, as `tensor.__array_namespace__()` gives it.

The namespace has the whole standard, except `__setitem__` and the optional `linalg` and `fft`. As
in NumPy, a result without axes may be a NumPy scalar. Every other NumPy function that takes tensors
is here too, for libraries such as xarray that expect more than the standard.
"""

import builtins
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy import (
    bool,
    complex64,
    complex128,
    e,
    float32,
    float64,
    inf,
    int8,
    int16,
    int32,
    int64,
    isdtype,
    nan,
    newaxis,
    pi,
    uint8,
    uint16,
    uint32,
    uint64,
)
from numpy.typing import DTypeLike

from fibril._adapt.arguments import Integers, choose
from fibril._adapt.arrays import Array, Number, is_on_gpu
from fibril._adapt.devices import devices
from fibril._interop import hosts as _hosts
from fibril._interop import protocols as _protocols
from fibril._interop.protocols import can_cast, result_type
from fibril._ops import cell_functions as _cell_functions
from fibril._ops import create as _create
from fibril._ops import elementwise as _elementwise
from fibril._ops import like as _like
from fibril._ops import nonzero as _nonzero
from fibril._ops import sets as _sets
from fibril._ops.algebra import vecdot
from fibril._ops.cell_functions import imag, real, round
from fibril._ops.cumulative import cumulative_prod, cumulative_sum
from fibril._ops.diagonals import tril, triu
from fibril._ops.differences import diff
from fibril._ops.indexing import take, take_along_axis
from fibril._ops.join import concatenate as concat
from fibril._ops.join import stack, unstack
from fibril._ops.moves import broadcast_arrays, broadcast_to, flip, roll
from fibril._ops.order import argsort, searchsorted, sort
from fibril._ops.products import matmul, tensordot
from fibril._ops.reduce import (
    all,
    any,
    argmax,
    argmin,
    count_nonzero,
    max,
    mean,
    min,
    prod,
    std,
    sum,
    var,
)
from fibril._ops.repeats import repeat, tile
from fibril._ops.sets import isin
from fibril._ops.shapes import broadcast_shapes, expand_dims, moveaxis, squeeze
from fibril._ops.shapes import transpose as permute_dims
from fibril._typing import Casting, MaybeDtype, SupportsDLPack, Tensor, TensorLike

__array_api_version__ = "2025.12"

__all__ = [
    "all",
    "any",
    "arange",
    "argmax",
    "argmin",
    "argsort",
    "asarray",
    "astype",
    "bool",
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "can_cast",
    "clip",
    "complex64",
    "complex128",
    "concat",
    "count_nonzero",
    "cumulative_prod",
    "cumulative_sum",
    "diff",
    "e",
    "empty",
    "empty_like",
    "expand_dims",
    "eye",
    "finfo",
    "flip",
    "float32",
    "float64",
    "from_dlpack",
    "full",
    "full_like",
    "iinfo",
    "imag",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "isin",
    "linspace",
    "matmul",
    "matrix_transpose",
    "max",
    "mean",
    "meshgrid",
    "min",
    "moveaxis",
    "nan",
    "newaxis",
    "nonzero",
    "ones",
    "ones_like",
    "permute_dims",
    "pi",
    "prod",
    "real",
    "repeat",
    "reshape",
    "result_type",
    "roll",
    "round",
    "searchsorted",
    "sort",
    "squeeze",
    "stack",
    "std",
    "sum",
    "take",
    "take_along_axis",
    "tensordot",
    "tile",
    "tril",
    "triu",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
    "unstack",
    "var",
    "vecdot",
    "where",
    "zeros",
    "zeros_like",
]

_DTYPES = (
    bool,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    float32,
    float64,
    complex64,
    complex128,
)


lib = np.lib
"""Where xarray looks for `sliding_window_view`."""


def __getattr__(name: str) -> Any:
    """The element-wise functions are NumPy's ufuncs, which take tensors as they are."""
    function = vars(np).get(name)
    if not _protocols.takes_tensors(function):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return function


class _Info:
    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> str:
        return "cpu"

    def devices(self) -> tuple[str, ...]:
        return tuple(devices())

    def default_dtypes(self, *, device: str | None = None) -> dict[str, Any]:
        kinds = {
            "real floating": float64,
            "complex floating": complex128,
            "integral": int64,
            "indexing": int64,
        }
        return {kind: np.dtype(dtype) for kind, dtype in kinds.items()}

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> dict[str, Any]:
        return {x.name: x for x in map(np.dtype, _DTYPES) if kind is None or isdtype(x, kind)}


def __array_namespace_info__() -> _Info:
    """What the namespace can do, and its devices and dtypes."""
    return _Info()


def _on(device: str | None, tensor: Tensor) -> Tensor:
    return tensor if device in (None, tensor.device) else tensor.to_device(str(device))


def asarray(
    obj: TensorLike,
    /,
    *,
    dtype: MaybeDtype = None,
    device: str | None = None,
    copy: builtins.bool | None = None,
) -> Tensor:
    """Like `fibril.asarray`. Tensors are immutable, so `copy=True` may return the same tensor."""
    tensor = _on(device, _hosts.asarray(obj, dtype=dtype))
    is_same = isinstance(obj, Tensor) and (obj.dtype, obj.device) == (tensor.dtype, tensor.device)
    if copy is False and not is_same:
        raise ValueError("asarray: making this tensor takes a copy; leave out copy=False")
    return tensor


def from_dlpack(
    x: SupportsDLPack, /, *, device: str | None = None, copy: builtins.bool | None = None
) -> Tensor:
    """A tensor of the cells that are not zero."""
    is_foreign = not isinstance(x, Tensor) and not is_on_gpu(x)
    cells = np.from_dlpack(x) if is_foreign else x  # type: ignore[arg-type]
    return asarray(cells, device=device, copy=copy)


def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    *,
    dtype: MaybeDtype = None,
    device: str | None = None,
) -> Tensor:
    """Evenly spaced numbers from `start` up to, but not including, `stop`."""
    return asarray(np.arange(start, stop, step, dtype=dtype), device=device)


def linspace(
    start: complex,
    stop: complex,
    /,
    num: int,
    *,
    dtype: MaybeDtype = None,
    device: str | None = None,
    endpoint: builtins.bool = True,
) -> Tensor:
    """`num` evenly spaced numbers from `start` to `stop`."""
    return asarray(np.linspace(start, stop, num, endpoint, dtype=dtype), device=device)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    *,
    k: int = 0,
    dtype: MaybeDtype = None,
    device: str | None = None,
) -> Tensor:
    """Ones on diagonal `k`."""
    return _on(device, _create.eye(n_rows, n_cols, k, dtype=dtype or float64))


def full(
    shape: Integers, fill_value: Number, *, dtype: MaybeDtype = None, device: str | None = None
) -> Tensor:
    """A tensor without entries, whose fill is `fill_value`."""
    fill: Any = np.asarray(fill_value, dtype)
    return _on(device, _create.full(shape, fill))


def zeros(shape: Integers, *, dtype: MaybeDtype = None, device: str | None = None) -> Tensor:
    """A tensor without entries, whose fill is 0. `empty` is the same function."""
    return full(shape, 0.0, dtype=dtype, device=device)


def ones(shape: Integers, *, dtype: MaybeDtype = None, device: str | None = None) -> Tensor:
    """A tensor without entries, whose fill is 1."""
    return full(shape, 1.0, dtype=dtype, device=device)


def full_like(
    x: TensorLike,
    /,
    fill_value: Number,
    *,
    dtype: MaybeDtype = None,
    device: str | None = None,
    shape: Integers | None = None,
) -> Tensor:
    """A tensor without entries, of the shape, dtype and device of `x`."""
    model = _hosts.asarray(x)
    return _on(device or model.device, _like.full_like(model, fill_value, dtype, shape=shape))


def zeros_like(x: TensorLike, /, *, dtype: MaybeDtype = None, device: str | None = None) -> Tensor:
    """`full_like` with a fill of 0. `empty_like` is the same function."""
    return full_like(x, 0, dtype=dtype, device=device)


def ones_like(x: TensorLike, /, *, dtype: MaybeDtype = None, device: str | None = None) -> Tensor:
    """`full_like` with a fill of 1."""
    return full_like(x, 1, dtype=dtype, device=device)


empty, empty_like = zeros, zeros_like


def meshgrid(*arrays: TensorLike, indexing: str = "xy") -> tuple[Tensor, ...]:
    """Broadcasts each vector along an axis of its own. "xy" swaps the first two axes of "ij"."""
    axes = list(range(len(arrays)))
    if choose({"xy": True, "ij": False}, indexing, "meshgrid: indexing"):
        axes[:2] = axes[:2][::-1]
    lines = list(map(_hosts.asarray, arrays))
    shapes = [
        [line.size if k == axis else 1 for k in range(len(axes))]
        for line, axis in zip(lines, axes, strict=True)
    ]
    return broadcast_arrays(*map(reshape, lines, shapes))


def astype(
    x: TensorLike,
    dtype: DTypeLike,
    /,
    *,
    copy: builtins.bool = True,
    device: str | None = None,
    casting: Casting = "unsafe",
) -> Tensor:
    """The cells, cast as NumPy does."""
    tensor = _hosts.asarray(x)
    return _on(device, tensor if tensor.dtype == dtype else tensor.astype(dtype, casting=casting))


def finfo(type: Tensor | DTypeLike, /) -> Any:
    """The limits of a floating-point dtype, or of a tensor's, as Python's floats."""
    limits = np.finfo(result_type(type))
    numbers = {
        name: float(getattr(limits, name)) for name in ("eps", "max", "min", "smallest_normal")
    }
    return SimpleNamespace(bits=limits.bits, dtype=limits.dtype, **numbers)


def iinfo(type: Tensor | DTypeLike, /) -> Any:
    """The limits of an integer dtype, or of a tensor's."""
    return np.iinfo(result_type(type))


def clip(
    x: Tensor | Array | np.generic, /, min: TensorLike | None = None, max: TensorLike | None = None
) -> Tensor:
    """Limits each cell to a range, and keeps the dtype unless the limits are of a higher kind."""
    clipped = _cell_functions.clip(x, min, max)
    return clipped.astype(x.dtype) if np.can_cast(clipped.dtype, x.dtype, "same_kind") else clipped


def matrix_transpose(x: TensorLike, /) -> Tensor:
    """A view with the last two axes swapped."""
    return _hosts.asarray(x).mT


def reshape(x: TensorLike, /, shape: Integers, *, copy: builtins.bool | None = None) -> Tensor:
    """The same cells in another shape. No tensor changes, so a copy cannot be told from a view."""
    return _hosts.asarray(x).reshape(shape)


def nonzero(x: TensorLike, /) -> tuple[Tensor, ...]:
    """The coordinates of the cells that are not zero, row-major."""
    return tuple(map(asarray, _nonzero.nonzero(x)))


def where(condition: TensorLike, x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1` where the condition holds, and else `x2`."""
    return _elementwise.choose_by(condition, x1, x2)


def unique_values(x: TensorLike, /) -> Tensor:
    """The values that occur, sorted. Each NaN counts as a distinct value."""
    return asarray(_sets.unique_values(x))


def unique_counts(x: TensorLike, /) -> _sets.UniqueCounts[Tensor]:
    """`unique_values`, and how many cells hold each."""
    return _sets.UniqueCounts(*map(asarray, _sets.unique_counts(x)))


def unique_inverse(x: TensorLike, /) -> _sets.UniqueInverse[Tensor]:
    """`unique_values`, and each cell's index into those values."""
    values, inverse = _sets.unique_inverse(x)
    return _sets.UniqueInverse(asarray(values), inverse)


def unique_all(x: TensorLike, /) -> _sets.UniqueAll[Tensor]:
    """`unique_values`, with their first positions, the inverse and the counts."""
    values, indices, inverse, counts = _sets.unique_all(x)
    return _sets.UniqueAll(asarray(values), asarray(indices), inverse, asarray(counts))
