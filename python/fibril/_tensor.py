"""The tensor."""

from __future__ import annotations

import copyreg
import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pickle import PickleBuffer
from typing import Any, Self, SupportsIndex, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

import fibril
from fibril import _core
from fibril._arguments import Integers, as_axes, as_axis, as_order, as_shape, choose, unpacked
from fibril._arrays import (
    Array,
    Dtype,
    Number,
    as_dtype,
    core_dtype,
    core_scalar,
    numpy_dtype,
    numpy_scalar,
    own_array,
    shared_array,
    view,
)
from fibril._devices import DeviceArray, flat_view, handed_out, take_in
from fibril._format import Format, FormatLike, core_format, maybe_format, wrap_format
from fibril._methods import ArrayMethods
from fibril._storage import Storage


@dataclass(frozen=True)
class Plan:
    """What a layout change would do. Its text is for people, and its wording may change."""

    __module__ = "fibril"

    sorts: bool
    _description: str

    def __repr__(self) -> str:
        return self._description


class Tensor(ArrayMethods):
    """An immutable sparse tensor: sorted in the order of its levels, each cell stored once."""

    __module__ = "fibril"
    __slots__ = ("__weakref__", "_handle")
    _handle: _core.Tensor

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError("make a tensor with fibril.from_coords, asarray, assemble or read")

    # Looking at it

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._handle.shape)

    @property
    def ndim(self) -> int:
        return self._handle.ndim

    @property
    def size(self) -> int:
        """The exact number of cells."""
        return math.prod(self._handle.shape)

    @property
    def dtype(self) -> Dtype:
        return numpy_dtype(self._handle.dtype)

    @property
    def nnz(self) -> int:
        """Stored entries, counting stored zeros and the padding inside the shape."""
        return self._handle.nnz

    @property
    def nbytes(self) -> int:
        """The size of the storage's arrays."""
        return self._handle.nbytes

    @property
    def format(self) -> Format:
        return wrap_format(self._handle.format)

    @property
    def fill_value(self) -> Any:
        """What every unstored cell holds, as a NumPy scalar."""
        return numpy_scalar(self._handle.fill_value)

    @property
    def device(self) -> str:
        return self._handle.device.name

    @property
    def coords(self) -> tuple[Array, ...]:
        """The entries' coordinates in storage order, one read-only array per axis."""
        return tuple(map(handed_out, self._handle.coords()))

    @property
    def data(self) -> Array:
        """The entries' values in storage order, read-only."""
        values: Array = handed_out(self._handle.data())
        return values

    @property
    def storage(self) -> Storage:
        return Storage(self._handle)

    def __repr__(self) -> str:
        device = "" if self.device == "cpu" else f" device={self.device!r}"
        return (
            f"<fibril.Tensor shape={self.shape} dtype={self.dtype} nnz={self.nnz} "
            f"format={str(self.format)!r} fill_value={self.fill_value}{device}>"
        )

    def _repr_html_(self) -> str:
        return fibril._display.as_html(self)

    def _repr_inline_(self, max_width: int) -> str:
        """For xarray's summaries."""
        return f"<fibril.Tensor nnz={self.nnz} fill_value={self.fill_value}>"[:max_width]

    def todense(self, out: Array | None = None) -> Array:
        """Every cell, in a new NumPy array or in `out`. On a GPU, these are arrays there."""
        if self.device != "cpu":
            return cast(Array, self._todense_on_gpu(out))
        if out is None:
            return own_array(_core.to_dense(self._handle)).reshape(self.shape)
        if not isinstance(out, np.ndarray):
            raise TypeError(f"todense: out must be a NumPy array, not {type(out).__name__}")
        if (out.shape, out.dtype) != (self.shape, self.dtype) or not out.flags.writeable:
            raise ValueError(
                f"todense: out must be a writable {self.dtype} array of shape {self.shape}, "
                f"but is {out.dtype} of shape {out.shape}"
            )
        if out.flags.c_contiguous and out.flags.aligned:
            _core.to_dense_into(self._handle, np.asarray(out).reshape(-1).view(np.uint8))
        else:
            out[...] = self.todense()
        return out

    def _todense_on_gpu(self, out: Any) -> Any:
        if out is None:
            return DeviceArray(_core.to_dense(self._handle), self.shape)
        cells = take_in(out)
        if tuple(cells.shape) != self.shape or not (flat := flat_view(cells, _core.Order.C)):
            raise ValueError(f"todense: out must be a contiguous array of shape {self.shape}")
        _core.to_dense_on_device(self._handle, flat)
        return out

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """Up to rank 1, so that a reduction can be plotted or put in a frame."""
        if self.ndim > 1:
            raise TypeError(
                f"a tensor of shape {self.shape} does not become a NumPy array unasked; "
                "to_scipy() gives a sparse array, which most libraries take, "
                "and todense() a dense one"
            )
        if copy is False:
            raise ValueError("a tensor becomes a NumPy array only as a copy")
        return np.asarray(self.todense(), dtype)

    # Changing the layout

    def reshape(
        self, *shape: Integers, order: str = "C", format: FormatLike | None = None
    ) -> Tensor:
        """The same cells in another shape, of which one extent may be -1."""
        extents = as_shape(unpacked(shape))
        return wrap(_core.reshape(self._handle, extents, as_order(order), maybe_format(format)))

    def collapse_shape(
        self, groups: Iterable[Integers], *, format: FormatLike | None = None
    ) -> Tensor:
        """Merges each group of neighbouring axes into one."""
        merged = list(map(as_axes, groups))
        return wrap(_core.collapse_shape(self._handle, merged, maybe_format(format)))

    def expand_shape(
        self, groups: Iterable[Integers], shape: Integers, *, format: FormatLike | None = None
    ) -> Tensor:
        """Splits each axis into its group of `shape`'s axes. One extent per group may be -1."""
        split = list(map(as_axes, groups))
        return wrap(_core.expand_shape(self._handle, split, as_shape(shape), maybe_format(format)))

    def transpose(self, *axes: Integers | None, format: FormatLike | None = None) -> Tensor:
        """Permutes the axes, or reverses them. Without a format, a view of the same levels."""
        order = unpacked(axes) if axes else None
        permutation = as_axes(range(self.ndim)[::-1] if order is None else order)
        return wrap(_core.transpose(self._handle, permutation, maybe_format(format)))

    @property
    def T(self) -> Tensor:
        return self.transpose()

    def unfold(self, axis: SupportsIndex, *, format: FormatLike | None = None) -> Tensor:
        """The matrix of `axis` by all the other axes, in order."""
        return wrap(_core.unfold(self._handle, as_axis(axis), maybe_format(format)))

    def asformat(self, format: FormatLike, *, prune: bool = False) -> Tensor:
        """The same entries in another format, with `prune` less those that equal the fill."""
        return wrap(_core.asformat(self._handle, core_format(format), bool(prune)))

    def astype(self, dtype: DTypeLike, *, casting: Any = "unsafe", copy: bool = True) -> Tensor:
        """Casts the values and the fill, as NumPy does. An immutable tensor has no need to copy."""
        if casting != "unsafe" and not np.can_cast(self.dtype, as_dtype(dtype), casting):
            raise TypeError(f"astype: the rule {casting!r} does not cast {self.dtype} to {dtype}")
        return wrap(_core.astype(self._handle, core_dtype(dtype)))

    def prune(self) -> Tensor:
        """Drops the entries that equal the fill."""
        return wrap(_core.prune(self._handle))

    def with_shape(self, shape: Integers) -> Tensor:
        """Crops or grows each axis. Coordinates stay."""
        return wrap(_core.with_shape(self._handle, as_shape(shape)))

    def with_values(self, data: ArrayLike) -> Tensor:
        """One new value for each of `self.data`. The fill is cast to their dtype."""
        return wrap(_core.with_values(self._handle, view(data)))

    def with_fill(self, value: Number) -> Tensor:
        """The same entries, with `value` in the unstored cells."""
        return wrap(_core.with_fill(self._handle, core_scalar(value)))

    def plan(
        self, shape: Integers | None = None, *, order: str = "C", format: FormatLike | None = None
    ) -> Plan:
        """What `reshape`, or without a shape `asformat`, would do. It reads no entries."""
        extents = as_shape(self.shape if shape is None else shape)
        return Plan(*_core.plan(self._handle, extents, as_order(order), maybe_format(format)))

    # Leaving

    def to_device(self, device: str) -> Tensor:
        """The tensor on "cpu" or "cuda"."""
        return wrap(
            _core.to_device(self._handle, choose(_core.Device.__members__, device, "device"))
        )

    def to_scipy(self, copy: bool = True) -> Any:
        """A SciPy sparse array: CSR, CSC or BSR if the tensor is, and else COO."""
        return fibril._hosts.scipy.export(self, copy)

    def to_pydata(self, copy: bool = True) -> Any:
        """An array of pydata/sparse: GCXS if the tensor is like one, and else COO."""
        return fibril._hosts.pydata.export(self, copy)

    def to_torch(self, copy: bool = True) -> Any:
        """A sparse PyTorch tensor: CSR, CSC, BSR or BSC if the tensor is, and else COO."""
        return fibril._hosts.torch.export(self, copy)

    def to_jax(self, n_batch: int = 0, n_dense: int = 0, nse: int | None = None) -> Any:
        """JAX's BCSR if the axes between the batch and dense ones are CSR, and else its BCOO.

        Each batch is padded to `nse` entries, by default the most that any has.
        """
        return fibril._hosts.jax.export(self, n_batch, n_dense, nse)

    def to_frame(self, labels: Any = None, *, name: str = "value") -> Any:
        """A pandas frame with a row for each entry. `labels` is as `from_frame` gives it."""
        return fibril._frames.to_frame(self, labels, name)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        file = shared_array(_core.to_fib_bytes(self._handle))
        state = PickleBuffer(file.data) if int(protocol) >= 5 else file.tobytes()
        return copyreg.__newobj__, (Tensor,), (state,)  # type: ignore[attr-defined]

    def __setstate__(self, state: tuple[bytes]) -> None:
        self._handle = _core.from_fib_bytes(view(np.frombuffer(state[0], np.uint8)), "pickle")

    def __sizeof__(self) -> int:
        """Dask decides what to spill by this."""
        return object.__sizeof__(self) + self.nbytes

    def __dask_tokenize__(self) -> str:
        return hashlib.sha256(shared_array(_core.to_fib_bytes(self._handle)).data).hexdigest()

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


def wrap(handle: _core.Tensor) -> Tensor:
    tensor = object.__new__(Tensor)
    tensor._handle = handle
    return tensor


def fold(
    matrix: Tensor, axis: SupportsIndex, shape: Integers, *, format: FormatLike | None = None
) -> Tensor:
    """The tensor of `shape` whose `unfold(axis)` is `matrix`."""
    source = fibril.asarray(matrix)._handle
    return wrap(_core.fold(source, as_axis(axis), as_shape(shape), maybe_format(format)))
