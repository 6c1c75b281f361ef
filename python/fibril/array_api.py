"""The namespace of the Array API standard, as `tensor.__array_namespace__()` gives it.

The namespace has the whole standard, except `__setitem__` and the optional `linalg` and `fft`. As
in NumPy, a result without axes may be a NumPy scalar. Every other NumPy function that takes tensors
is here too, for libraries such as xarray that expect more than the standard.
"""

# A name that is imported as itself is part of the namespace, and type checkers see it as exported.

import builtins
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import bool as bool
from numpy import complex64 as complex64
from numpy import complex128 as complex128
from numpy import e as e
from numpy import float32 as float32
from numpy import float64 as float64
from numpy import inf as inf
from numpy import int8 as int8
from numpy import int16 as int16
from numpy import int32 as int32
from numpy import int64 as int64
from numpy import isdtype as isdtype
from numpy import nan as nan
from numpy import newaxis as newaxis
from numpy import pi as pi
from numpy import uint8 as uint8
from numpy import uint16 as uint16
from numpy import uint32 as uint32
from numpy import uint64 as uint64
from numpy.typing import DTypeLike

from fibril._adapt import arguments
from fibril._adapt.arguments import Integers
from fibril._adapt.arrays import Array, Number, is_on_gpu
from fibril._adapt.devices import devices
from fibril._interop import hosts, protocols
from fibril._ops import cell_functions, create, elementwise, join, like, sets, shapes
from fibril._ops.like import result_type as result_type
from fibril._ops.public import all as all
from fibril._ops.public import any as any
from fibril._ops.public import argmax as argmax
from fibril._ops.public import argmin as argmin
from fibril._ops.public import argsort as argsort
from fibril._ops.public import broadcast_arrays as broadcast_arrays
from fibril._ops.public import broadcast_to as broadcast_to
from fibril._ops.public import can_cast as can_cast
from fibril._ops.public import count_nonzero as count_nonzero
from fibril._ops.public import cumulative_prod as cumulative_prod
from fibril._ops.public import cumulative_sum as cumulative_sum
from fibril._ops.public import diff as diff
from fibril._ops.public import expand_dims as expand_dims
from fibril._ops.public import flip as flip
from fibril._ops.public import imag as imag
from fibril._ops.public import isin as isin
from fibril._ops.public import matmul as matmul
from fibril._ops.public import max as max
from fibril._ops.public import mean as mean
from fibril._ops.public import min as min
from fibril._ops.public import moveaxis as moveaxis
from fibril._ops.public import prod as prod
from fibril._ops.public import real as real
from fibril._ops.public import repeat as repeat
from fibril._ops.public import roll as roll
from fibril._ops.public import round as round
from fibril._ops.public import searchsorted as searchsorted
from fibril._ops.public import sort as sort
from fibril._ops.public import squeeze as squeeze
from fibril._ops.public import stack as stack
from fibril._ops.public import std as std
from fibril._ops.public import sum as sum
from fibril._ops.public import take as take
from fibril._ops.public import take_along_axis as take_along_axis
from fibril._ops.public import tensordot as tensordot
from fibril._ops.public import tile as tile
from fibril._ops.public import tril as tril
from fibril._ops.public import triu as triu
from fibril._ops.public import unstack as unstack
from fibril._ops.public import var as var
from fibril._ops.public import vecdot as vecdot
from fibril._ops.shapes import broadcast_shapes as broadcast_shapes
from fibril._typing import Casting, MaybeDtype, SupportsDLPack, Tensor, TensorLike

__array_api_version__ = "2025.12"

concat = join.concatenate
permute_dims = shapes.transpose

lib = np.lib
"""Where xarray looks for `sliding_window_view`."""


def __getattr__(name: str) -> Any:
    """The element-wise functions are NumPy's ufuncs, which take tensors as they are."""
    function = vars(np).get(name)
    if not protocols.takes_tensors(function):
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
        return dict(np.__array_namespace_info__().default_dtypes())

    def dtypes(self, *, device: str | None = None, kind: Any = None) -> dict[str, Any]:
        standard = map(np.dtype, np.__array_namespace_info__().dtypes())
        return {x.name: x for x in standard if kind is None or isdtype(x, kind)}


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
    tensor = _on(device, hosts.asarray(obj, dtype=dtype))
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
    return _on(device, create.eye(n_rows, n_cols, k, dtype=dtype or float64))


def full(
    shape: Integers, fill_value: Number, *, dtype: MaybeDtype = None, device: str | None = None
) -> Tensor:
    """A tensor without entries, whose fill is `fill_value`."""
    fill: Any = np.asarray(fill_value, dtype)
    return _on(device, create.full(shape, fill))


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
    model = hosts.asarray(x)
    return _on(device or model.device, like.full_like(model, fill_value, dtype, shape=shape))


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
    if arguments.choose({"xy": True, "ij": False}, indexing, "meshgrid: indexing"):
        axes[:2] = axes[:2][::-1]
    lines = list(map(hosts.asarray, arrays))
    extents = [
        [line.size if k == axis else 1 for k in range(len(axes))]
        for line, axis in zip(lines, axes, strict=True)
    ]
    return broadcast_arrays(*map(reshape, lines, extents))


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
    tensor = hosts.asarray(x)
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
    clipped = cell_functions.clip(x, min, max)
    return clipped.astype(x.dtype) if np.can_cast(clipped.dtype, x.dtype, "same_kind") else clipped


def matrix_transpose(x: TensorLike, /) -> Tensor:
    """A view with the last two axes swapped."""
    return hosts.asarray(x).mT


def reshape(x: TensorLike, /, shape: Integers, *, copy: builtins.bool | None = None) -> Tensor:
    """The same cells in another shape. No tensor changes, so a copy cannot be told from a view."""
    return hosts.asarray(x).reshape(shape)


def nonzero(x: TensorLike, /) -> tuple[Tensor, ...]:
    """The coordinates of the cells that are not zero, row-major."""
    return tuple(map(asarray, hosts.asarray(x).nonzero()))


def where(condition: TensorLike, x1: TensorLike, x2: TensorLike, /) -> Tensor:
    """`x1` where the condition holds, and else `x2`."""
    return elementwise.choose_by(condition, x1, x2)


def unique_values(x: TensorLike, /) -> Tensor:
    """The values that occur, sorted. Each NaN counts as a distinct value."""
    return asarray(sets.unique_values(x))


def unique_counts(x: TensorLike, /) -> sets.UniqueCounts[Tensor]:
    """`unique_values`, and how many cells hold each."""
    return sets.UniqueCounts(*map(asarray, sets.unique_counts(x)))


def unique_inverse(x: TensorLike, /) -> sets.UniqueInverse[Tensor]:
    """`unique_values`, and each cell's index into those values."""
    values, inverse = sets.unique_inverse(x)
    return sets.UniqueInverse(asarray(values), inverse)


def unique_all(x: TensorLike, /) -> sets.UniqueAll[Tensor]:
    """`unique_values`, with their first positions, the inverse and the counts."""
    values, indices, inverse, counts = sets.unique_all(x)
    return sets.UniqueAll(asarray(values), asarray(indices), inverse, asarray(counts))


# NumPy follows the standard too, so its names tell the standard's from this module's helpers.
if not TYPE_CHECKING:  # A type checker would take a computed list to export nothing.
    __all__ = [name for name in dir() if name in np.__all__ and name[0] != "_" and name != "lib"]
