"""Converts NumPy's dtypes, scalars and arrays to and from the core's."""

import sys
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fibril import _core
from fibril._extras import require

DLPACK_CPU = 1
DLPACK_CUDA = 2
_GPU_MEMORY = (DLPACK_CUDA, 13)
"""DLPack's device types for CUDA memory. 13 is managed memory, which the host can read too."""
_HOST_MEMORY = (DLPACK_CPU, 3, 11)
"""DLPack's device types for CPU memory. 3 and 11 are memory that CUDA or ROCm has pinned."""

Array: TypeAlias = NDArray[Any]
Dtype: TypeAlias = np.dtype[Any]
Number: TypeAlias = complex | np.generic
NUMBERS = frozenset((bool, int, float, complex))
"""Python's own numbers, which take the dtype of the array beside them."""


def as_dtype(dtype: DTypeLike) -> Dtype:
    """`dtype` in native byte order. Raises TypeError if a tensor cannot hold that dtype."""
    if isinstance(dtype, str) and dtype == "bfloat16":
        return numpy_dtype(_core.Dtype.bfloat16)
    return numpy_dtype(_core_dtype_of(np.dtype(dtype)))


def core_dtype(dtype: DTypeLike) -> _core.Dtype:
    return _core_dtype_of(as_dtype(dtype))


def maybe_dtype(dtype: DTypeLike | None) -> _core.Dtype | None:
    return None if dtype is None else core_dtype(dtype)


@cache
def _core_dtype_of(dtype: Dtype) -> _core.Dtype:
    if dtype.name not in _core.Dtype.__members__:
        names = ", ".join(_core.Dtype.__members__)
        raise TypeError(f"a tensor cannot hold {dtype}; cast to one of {names}")
    return _core.Dtype[dtype.name]


@cache
def numpy_dtype(dtype: _core.Dtype) -> Dtype:
    if dtype is _core.Dtype.bfloat16:
        require("ml_dtypes", extra="bfloat16")
    return np.dtype(dtype.name)


def _device_of(x: Any) -> int:
    """The DLPack device type of `x`."""
    if type(x) in (np.ndarray, list, tuple):
        return DLPACK_CPU
    try:
        return int(x.__dlpack_device__()[0])
    except (AttributeError, BufferError, TypeError):  # Arrow has no DLPack for booleans or nulls.
        return DLPACK_CUDA if hasattr(x, "__cuda_array_interface__") else DLPACK_CPU


def is_on_gpu(x: Any) -> bool:
    return _device_of(x) in _GPU_MEMORY


def is_torch(x: object) -> bool:
    return isinstance(x, getattr(sys.modules.get("torch"), "Tensor", ()))


def refuse_gradient(x: Any) -> None:
    """Raises if the PyTorch tensor `x` requires a gradient, which Fibril would drop."""
    if x.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise ValueError(
            "this PyTorch tensor requires grad, and Fibril would drop the gradient; "
            "use fibril.torch to keep it, or call its detach() if none is wanted"
        )


def _refuse_what_would_be_lost(x: Any) -> None:
    if isinstance(x, np.ma.MaskedArray):
        raise TypeError("a tensor has no mask; choose a value for the masked cells with .filled()")
    if _device_of(x) not in _HOST_MEMORY:
        raise ValueError("this runs on the CPU only, and an array is on the GPU; move it first")
    # xarray exposes its attrs as attributes, but a "units" attr is only metadata.
    owner = x if isinstance(x, np.ndarray) else type(x)
    if hasattr(x, "__array_ufunc__") and (hasattr(owner, "unit") or hasattr(owner, "units")):
        raise TypeError(
            f"a tensor has no unit, and would drop this {type(x).__name__}'s; "
            "pass its plain numbers"
        )


def plain(x: Any) -> Any:
    """Makes a dense PyTorch tensor readable by NumPy or DLPack. Other objects are unchanged."""
    if not is_torch(x):
        return x
    refuse_gradient(x)
    torch, resolved = sys.modules["torch"], x.detach().resolve_conj().resolve_neg()
    if resolved.device.type != "cpu":
        return resolved
    if resolved.dtype == torch.bfloat16:
        return resolved.view(torch.int16).numpy().view(as_dtype("bfloat16"))
    return resolved.numpy()


def as_array(values: object, dtype: DTypeLike | None = None) -> Array:
    """An aligned array in native byte order. `dtype` applies only to Python's own numbers."""
    if type(values) is not np.ndarray:
        _refuse_what_would_be_lost(values)
    wanted = None if dtype is None or hasattr(values, "dtype") else as_dtype(dtype)
    array = np.asarray(plain(values), wanted)
    if array.dtype == object and dtype is not None:
        array = array.astype(as_dtype(dtype))
    native = as_dtype(array.dtype)
    usable = array.flags.aligned and not any(step % array.itemsize for step in array.strides)
    return array if usable and array.dtype == native else array.astype(native)


def view(values: object, name: str = "the values") -> _core.View:
    """A one-dimensional array for the core to read. Error messages call the array `name`."""
    if (direct := _core.plain_view(values)) is not None:
        return direct
    array = as_array(values)
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, but have shape {array.shape}")
    dtype = _core_dtype_of(array.dtype)
    if dtype is _core.Dtype.bool:
        array = _zeros_and_ones(array)
    return _core.View(array.view(np.uint16) if dtype is _core.Dtype.bfloat16 else array, dtype)


def _zeros_and_ones(flags: Array) -> Array:
    """NumPy takes any byte but 0 as true, and Pillow's masks hold 255. C++ allows only 1."""
    stored = without_repeats(flags).view(np.uint8)
    return flags if stored.max(initial=0) <= 1 else np.broadcast_to(stored != 0, flags.shape)


def without_repeats(array: Array) -> Array:
    """Undoes `np.broadcast_to`, whose result may be far too large to compute on."""
    return array[tuple(slice(None if stride else 1) for stride in array.strides)]


def index_view(indices: object, name: str) -> _core.View:
    if type(indices) is not np.ndarray:
        _refuse_what_would_be_lost(indices)
    array = np.asanyarray(indices)
    if array.size == 0:
        array = np.empty(array.shape, np.int64)
    if array.dtype.kind not in "iu":
        raise ValueError(f"{name} must be integers below 2^63, not {array.dtype}")
    return view(array, name)


def coordinate_views(coords: Any) -> list[_core.View]:
    return [index_view(row, f"the coordinates of axis {axis}") for axis, row in enumerate(coords)]


_ZERO = _core.Scalar(_core.Dtype.int64, bytes(8))


def core_scalar(value: Number) -> _core.Scalar:
    if type(value) is int and value == 0:  # The fill of nearly every call.
        return _ZERO
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        # The value fits no integer dtype. The core reports that if it needs an integer.
        value = float(value)
    array = as_array(value)
    if array.ndim != 0:
        raise ValueError(f"expected one number, not an array of shape {array.shape}")
    return _core.Scalar(_core_dtype_of(array.dtype), array[()].tobytes())


def same_value(a: Number, b: Number) -> bool:
    """Whether two fills are equal. NaN equals NaN. Complex numbers are compared part by part."""
    parts = (a.real, b.real), (a.imag, b.imag)
    return all(x == y or (x != x and y != y) for x, y in parts)
