"""Arrays on a GPU, which come and go through DLPack or the CUDA Array Interface."""

import math
import re
import sys
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any, NoReturn, cast

import numpy as np
from numpy.typing import DTypeLike

from fibril import _core
from fibril._adapt import arrays
from fibril._adapt.arrays import Array, Dtype, core_dtype, is_on_gpu, view
from fibril._typing import Tensor

_DEFAULT_STREAM = 1
"""The number that both protocols use for CUDA's stream 0."""


def devices() -> list[str]:
    """The available devices: "cpu", and "cuda" if this build and this machine can use a GPU.

    Examples:
        >>> "cpu" in fb.devices()
        True
    """
    return [device.name for device in _core.devices()]


def gpu_named(device: str) -> int | None:
    """The GPU's number: 0 for "cuda", 1 for "cuda:1" and so on. None for "cpu"."""
    if device == "cpu":
        return None
    if not (match := re.fullmatch(r"cuda(?::([0-9]{1,4}))?", str(device))):
        raise ValueError(f"device must be one of 'cpu', 'cuda', 'cuda:1' and so on, not {device!r}")
    return int(match[1] or 0)


def refuse_on_gpu(what: str) -> NoReturn:
    raise ValueError(
        f"{what} runs on the CPU only, and the data is on the GPU; "
        "move it there first with to_device('cpu')"
    )


class DeviceArray:
    """An array on the GPU, for the `from_dlpack` or `asarray` of CuPy, PyTorch or JAX.

    Do not write to an array that shares a tensor's memory. DLPack marks such an array read-only,
    but not every library heeds the mark, and the CUDA Array Interface does not carry it.

    Examples:
        >>> t = fb.eye(2).to_device("cuda")  # doctest: +SKIP
        >>> cupy.from_dlpack(t.data)  # doctest: +SKIP
        array([1., 1.])
    """

    __module__ = "fibril"

    def __init__(self, array: _core.Array, shape: tuple[int, ...], writable: bool = False) -> None:
        self._array = array
        self._writable = writable
        self.shape = shape

    @property
    def dtype(self) -> Dtype:
        """The NumPy dtype of its elements."""
        return arrays.numpy_dtype(self._array.dtype)

    def __repr__(self) -> str:
        return f"<fibril.DeviceArray shape={self.shape} dtype={self.dtype}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        return arrays.DLPACK_CUDA, _core.gpu_at(self._array.address)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: Any = None,
    ) -> Any:
        """The array is complete, so it is ready on whatever stream the consumer names."""
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a DeviceArray is only shared; copy it in the library that takes it")
        exporter = _core.exporter_of(self._array, self.shape, self._writable)
        return exporter.__dlpack__(max_version=max_version)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._array.dtype is _core.Dtype.bfloat16:
            raise AttributeError("the CUDA Array Interface has no bfloat16; use from_dlpack")
        address = self._array.address if self._array.size > 0 else 0
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (address, False),  # PyTorch refuses any array that is marked read-only here.
            "strides": None,
            "stream": None,
        }

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        raise TypeError(
            "this array is on the GPU; use from_dlpack, or the tensor's to_device('cpu')"
        )


def handed_out(array: _core.Array) -> Array:
    """Shares a core array with the caller: a read-only NumPy array, or on a GPU a DeviceArray."""
    on_cpu = array.device is _core.Device.cpu
    return cast(Array, array.shared() if on_cpu else DeviceArray(array, (array.size,)))


def handed_over(array: _core.Array, shape: tuple[int, ...] | None = None) -> Array:
    """Gives the caller a writable NumPy array or DeviceArray, by default a vector.

    Nothing else may share `array`.
    """
    shape = (array.size,) if shape is None else shape
    on_cpu = array.device is _core.Device.cpu
    return cast(Array, array.own(shape) if on_cpu else DeviceArray(array, shape, writable=True))


def take_in(x: Any) -> _core.DeviceCells:
    """Imports an array on a GPU. Fibril's stream waits for any work that is still computing it."""
    if not is_on_gpu(x):
        raise ValueError("the arrays must all be on the CPU, or all on the GPU")
    if not hasattr(x, "__dlpack__"):
        return _by_interface(x, x.__cuda_array_interface__)
    export, stream = arrays.plain(x).__dlpack__, _core.current_stream() or _DEFAULT_STREAM
    with _on_its_gpu(x):
        try:
            capsule = export(stream=stream, max_version=(1, 0))
        except TypeError:  # As DLPack prescribes for a producer from before its version 1.
            capsule = export(stream=stream)
    return _core.DeviceCells.of_capsule(capsule)


def _on_its_gpu(x: Any) -> Any:
    """A context in which the GPU of `x` is current. PyTorch and CuPy export only from that GPU."""
    if arrays.is_torch(x):
        return sys.modules["torch"].cuda.device(x.device)
    return x.device if type(x).__module__.startswith("cupy") else nullcontext()


def _by_interface(owner: Any, interface: Any) -> _core.DeviceCells:
    if not isinstance(interface, Mapping) or interface.get("mask") is not None:
        raise TypeError(
            f"a {type(owner).__name__} is on the GPU, and is not a plain array there; "
            "pass it through cupy.asarray or torch.as_tensor"
        )
    dtype, shape = np.dtype(interface["typestr"]), list(interface["shape"])
    in_bytes = interface.get("strides") or [
        dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape))
    ]
    if not dtype.isnative or any(stride % dtype.itemsize for stride in in_bytes):
        raise ValueError(
            "an array on the GPU must be aligned, and in its byte order; copy it first"
        )
    address, is_read_only = interface["data"]
    if interface.get("stream") is not None:
        _core.follow_stream(interface["stream"], address)
    strides = [stride // dtype.itemsize for stride in in_bytes]
    return _core.DeviceCells.at_address(
        address, core_dtype(dtype), shape, strides, not is_read_only, owner
    )


def list_view(cells: _core.DeviceCells) -> _core.View:
    if len(cells.shape) != 1:
        raise ValueError(f"expected a one-dimensional array, not one of shape {tuple(cells.shape)}")
    return cells.view(0, cells.shape[0], cells.strides[0])


def view_anywhere(values: Any) -> _core.View:
    """A view of a one-dimensional array, on the CPU or on a GPU."""
    return list_view(take_in(values)) if is_on_gpu(values) else view(values)


def row_views(rows: Any) -> list[_core.View]:
    """A view of each row of a matrix on a GPU, or of each array in a sequence."""
    if not is_on_gpu(rows):
        return [list_view(take_in(row)) for row in rows]
    cells = take_in(rows)
    if len(cells.shape) != 2:
        raise ValueError(
            f"expected one row for each axis, not an array of shape {tuple(cells.shape)}"
        )
    (count, length), (down, along) = cells.shape, cells.strides
    return [cells.view(row * down, length, along) for row in range(count)]


def flat_view(cells: _core.DeviceCells, order: _core.Order) -> _core.View | None:
    """A one-dimensional view of all the cells, or None unless they are contiguous in `order`."""
    size, count = math.prod(cells.shape), 1
    axes = list(zip(cells.shape, cells.strides, strict=True))
    for extent, stride in reversed(axes) if order is _core.Order.C else axes:
        if extent > 1 and stride != count and size > 0:
            return None
        count *= extent
    return cells.view(0, size, 1)


def contiguous_view(cells: _core.DeviceCells) -> tuple[_core.View, _core.Order]:
    for order in (_core.Order.C, _core.Order.F):
        if flat := flat_view(cells, order):
            return flat, order
    raise ValueError("an array on the GPU must be contiguous; copy it first")


def write_cells(name: str, tensor: Tensor, out: Any) -> None:
    cells = take_in(out)
    flat = flat_view(cells, _core.Order.C)
    if tuple(cells.shape) != tensor.shape or not flat or not cells.is_writable:
        raise ValueError(
            f"{name}: out must be a writable, contiguous array of shape {tensor.shape}"
        )
    _core.to_dense_on_device(tensor, flat)


class GpuOperand:
    """Another library's dense GPU array, borrowed as a dense tensor for the length of one call."""

    def __init__(self, tensor: Tensor) -> None:
        self.tensor = tensor
        self.shape, self.ndim, self.dtype = tensor.shape, tensor.ndim, tensor.dtype

    @classmethod
    def of(cls, x: Any) -> "GpuOperand":
        cells = take_in(x)
        flat, order = contiguous_view(cells)
        return cls(_core.borrow_dense(flat, cells.shape, order))

    def astype(self, dtype: DTypeLike) -> "GpuOperand":
        return GpuOperand(_core.astype(self.tensor, core_dtype(dtype)))
