"""Arrays on a GPU, which come and go through DLPack."""

import math
from typing import Any

from fibril import _core
from fibril._arrays import DLPACK_CUDA, Dtype, is_on_gpu, numpy_dtype, plain, shared_array

_CUDA = (DLPACK_CUDA, 0)
"""DLPack's name for CUDA's device 0."""

_DEFAULT_STREAM = 1
"""DLPack's name for the stream that the core works in."""


def devices() -> list[str]:
    """The CPU, and "cuda" if this build and this machine can use a GPU."""
    return [device.name for device in _core.devices()]


class DeviceArray:
    """An array on the GPU, for the `from_dlpack` of CuPy, PyTorch or JAX.

    It may share a tensor's memory. Only the result of `todense` is the caller's to change.
    """

    __module__ = "fibril"

    def __init__(self, array: _core.Array, shape: tuple[int, ...]) -> None:
        self._array = array
        self.shape = shape

    @property
    def dtype(self) -> Dtype:
        return numpy_dtype(self._array.dtype)

    def __repr__(self) -> str:
        return f"<fibril.DeviceArray shape={self.shape} dtype={self.dtype}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: Any = None,
        dl_device: Any = None,
        copy: Any = None,
    ) -> Any:
        """The array is complete, so it is ready on whatever stream the consumer names."""
        if copy or (dl_device is not None and tuple(dl_device) != _CUDA):
            raise BufferError("a DeviceArray is only shared; copy it in the library that takes it")
        return _core.to_capsule(self._array, self.shape)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        raise TypeError(
            "this array is on the GPU; use from_dlpack, or the tensor's to_device('cpu')"
        )


def handed_out(array: _core.Array) -> Any:
    """A read-only NumPy array, or else a DeviceArray."""
    on_cpu = array.device is _core.Device.cpu
    return shared_array(array) if on_cpu else DeviceArray(array, (array.size,))


def take_in(x: Any) -> _core.DeviceCells:
    """Has the producer make our stream wait for whatever is still computing the array."""
    if is_on_gpu(x) and not hasattr(x, "__dlpack__"):
        raise TypeError(
            f"a {type(x).__name__} is on the GPU, and does not offer DLPack; "
            "pass it through cupy.asarray or torch.as_tensor"
        )
    if not is_on_gpu(x) or tuple(x.__dlpack_device__()) != _CUDA:
        raise ValueError("the arrays must all be on the CPU, or all on CUDA's device 0")
    return _core.DeviceCells(plain(x).__dlpack__(stream=_DEFAULT_STREAM))


def list_view(cells: _core.DeviceCells) -> _core.View:
    if len(cells.shape) != 1:
        raise ValueError(f"expected a one-dimensional array, not one of shape {tuple(cells.shape)}")
    return cells.view(0, cells.shape[0], cells.strides[0])


def row_views(rows: Any) -> list[_core.View]:
    """Of a matrix, or of a sequence of arrays."""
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
    """Nothing unless the cells are contiguous in that order."""
    size, count = math.prod(cells.shape), 1
    axes = list(zip(cells.shape, cells.strides, strict=True))
    for extent, stride in reversed(axes) if order is _core.Order.C else axes:
        if extent > 1 and stride != count and size > 0:
            return None
        count *= extent
    return cells.view(0, size, 1)
