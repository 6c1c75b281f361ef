"""The tensor. Its base is the core's type, which has the arrays, the operators and indexing."""

from __future__ import annotations

import copyreg
import hashlib
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from pickle import PickleBuffer
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fibril import _core, array_api
from fibril._adapt import arrays
from fibril._adapt.arguments import Integers, as_axes, as_axis, as_order, as_shape, unpacked
from fibril._adapt.arrays import Array, Number, as_dtype, core_dtype, core_scalar
from fibril._adapt.devices import gpu_named, handed_out, handed_over, view_anywhere, write_cells
from fibril._interop import chunk_type, counterparts, frames, hosts, protocols, workarounds
from fibril._ops import elementwise, indexing, public
from fibril._types import display
from fibril._types.format import Format, FormatLike, Plan, core_format, maybe_format, wrap_format
from fibril._types.storage import Storage
from fibril._typing import Casting, Dense, Index, Operand, TensorLike, TensorOrScalar

_STANDARDS = ("2021.12", "2022.12", "2023.12", "2024.12", array_api.__array_api_version__)


_Operator: TypeAlias = Callable[["Tensor", Operand], "Tensor"]


def _in_place(ufunc: np.ufunc) -> _Operator:
    return lambda self, other: protocols.in_place(ufunc, self, other)


def _binary(ufunc: np.ufunc) -> tuple[_Operator, _Operator, _Operator]:
    """An operator's plain, reflected and in-place methods."""
    return (
        lambda self, other: protocols.array_ufunc(ufunc, "__call__", self, other),
        lambda self, other: protocols.array_ufunc(ufunc, "__call__", other, self),
        _in_place(ufunc),
    )


def _unary(ufunc: np.ufunc) -> Callable[[Tensor], Tensor]:
    return lambda self: elementwise.call_ufunc(ufunc, self)


class Tensor(_core.TensorBase):
    """An immutable sparse tensor: sorted in the order of its levels, each cell stored once.

    Make one with `from_coords`, `asarray`, `assemble` or `read`. It has an array's operators and
    indexing.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> (2 * t)[1].todense()
        array([2, 0, 8])
    """

    __module__ = "fibril"  # Pickles refer to the class as fibril.Tensor.
    __slots__ = ()
    __hash__ = None  # type: ignore[assignment]
    __array_priority__ = 12.0  # Dask picks an implementation by this priority.

    @property
    def __pandas_priority__(self) -> int:
        """pandas computes with a vector, and keeps its labels. It defers to any higher rank."""
        return 0 if self.ndim <= 1 else 5000

    if not TYPE_CHECKING:  # A type checker would take these methods to allow every attribute name.

        def __getattr__(self, name: str) -> NoReturn:
            raise counterparts.missing_attribute(name)

        def __setattr__(self, name: str, value: object) -> None:
            counterparts.refuse_assignment(name)
            object.__setattr__(self, name, value)

    # Looking at it

    @property
    def size(self) -> int:
        """The exact number of cells."""
        return math.prod(self.shape)

    @property
    def format(self) -> Format:
        """How the axes map to levels."""
        return wrap_format(_core.format_of(self))

    @property
    def coords(self) -> tuple[Array, ...]:
        """The entries' coordinates in storage order, one read-only array per axis."""
        return tuple(map(handed_out, _core.coords_of(self)))

    @property
    def data(self) -> Array:
        """The entries' values in storage order, read-only."""
        return handed_out(_core.data_of(self))

    @property
    def storage(self) -> Storage:
        """The raw arrays of each level."""
        return Storage(self)

    @property
    def base(self) -> None:
        """Always None, as for a NumPy array that is not a view. Dask reads it to send a slice."""

    def __repr__(self) -> str:
        device = "" if self.device == "cpu" else f" device={self.device!r}"
        return (
            f"<fibril.Tensor shape={self.shape} dtype={self.dtype} nnz={self.nnz} "
            f"format={str(self.format)!r} fill_value={self.fill_value}{device}>"
        )

    _repr_html_ = display.as_html

    def _repr_inline_(self, max_width: int) -> str:
        """For xarray's summaries."""
        return f"<fibril.Tensor nnz={self.nnz} fill_value={self.fill_value}>"[:max_width]

    def todense(self, out: Array | None = None) -> Array:
        """Every cell, in a new NumPy array or in `out`. A tensor on a GPU gives a GPU array.

        Args:
            out: A writable array of the tensor's shape and dtype, which is filled and returned.

        Raises:
            TypeError: `out` is not an array.
            ValueError: `out` has a different shape or dtype, or is read-only.
            MemoryError: The dense array does not fit in memory.

        Examples:
            >>> fb.eye(2).todense()
            array([[1., 0.],
                   [0., 1.]])
        """
        if out is None and (cells := _core.cells_on_host(self)) is not None:
            return cells
        if self.device != "cpu":
            if out is None:
                return handed_over(_core.to_dense(self), self.shape)
            write_cells("todense", self, out)
            return out
        if not isinstance(out, np.ndarray):
            raise TypeError(f"todense: out must be a NumPy array, not {type(out).__name__}")
        if (out.shape, out.dtype) != (self.shape, self.dtype) or not out.flags.writeable:
            raise ValueError(
                f"todense: out must be a writable {self.dtype} array of shape {self.shape}, "
                f"but is {out.dtype} of shape {out.shape}"
            )
        if out.flags.c_contiguous and out.flags.aligned:
            _core.to_dense_into(self, np.asarray(out).reshape(-1).view(np.uint8))
        else:
            out[...] = self.todense()
        return out

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """Converts a tensor of rank 0 or 1, so that a reduction can be plotted or put in a frame.

        A higher rank is converted only for xarray's `idxmax`, whose positions are dense anyway.
        """
        if self.ndim > 1 and not workarounds.is_looking_up_labels(self):
            raise TypeError(
                f"a tensor of shape {self.shape} does not become a NumPy array unasked; "
                "to_scipy() gives a sparse array, which most libraries take, "
                "and todense() a dense one"
            )
        if copy is False:
            raise ValueError("a tensor becomes a NumPy array only as a copy")
        return np.asarray(self.todense(), dtype)

    def tolist(self) -> Any:
        """The cells of a vector as a list, or the only cell of a tensor of rank 0.

        Raises:
            TypeError: The tensor has more than one axis. Call `todense` first.

        Examples:
            >>> fb.eye(2).sum(axis=1).tolist()
            [1.0, 1.0]
        """
        return np.asarray(self).tolist()

    def __dlpack_device__(self) -> tuple[int, int]:
        gpu = gpu_named(self.device)
        return (arrays.DLPACK_CPU, 0) if gpu is None else (arrays.DLPACK_CUDA, gpu)

    def __dlpack__(
        self,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Exports a dense copy. A tensor of more than one axis needs an explicit `copy=True`."""
        if copy is False or (copy is None and self.ndim > 1):
            raise BufferError(
                f"a tensor of shape {self.shape} has no dense cells to share; "
                "todense() makes them, and so does copy=True"
            )
        return self.todense().__dlpack__(
            stream=stream, max_version=max_version, dl_device=dl_device
        )

    # Changing the shape, format, dtype or fill

    def reshape(
        self, *shape: Integers, order: str = "C", format: FormatLike | None = None
    ) -> Tensor:
        """The same cells in another shape. It is exact for any number of cells.

        Args:
            *shape: The extents, one by one or in a sequence. One may be -1.
            order: "C" counts the cells row-major, and "F" column-major.
            format: How to store the result.

        Raises:
            ValueError: The shape has a different number of cells, or the format a different rank.

        Examples:
            >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
            >>> t.reshape(3, -1).todense()
            array([[0, 2],
                   [0, 1],
                   [0, 4]])
        """
        extents = as_shape(unpacked(shape))
        return _core.reshape(self, extents, as_order(order), maybe_format(format))

    def collapse_shape(
        self, groups: Iterable[Integers], *, format: FormatLike | None = None
    ) -> Tensor:
        """Merges each group of neighbouring axes into one.

        Args:
            groups: For each axis of the result, the axes that it merges.
            format: How to store the result.

        Raises:
            ValueError: The groups do not list every axis once, in order.

        Examples:
            >>> fb.zeros((2, 3, 4)).collapse_shape([[0, 1], [2]]).shape
            (6, 4)
        """
        merged = list(map(as_axes, groups))
        return _core.collapse_shape(self, merged, maybe_format(format))

    def expand_shape(
        self, groups: Iterable[Integers], shape: Integers, *, format: FormatLike | None = None
    ) -> Tensor:
        """Splits each axis into a group of neighbouring axes.

        Args:
            groups: For each axis, the axes of the result that it becomes.
            shape: The result's shape. One extent per group may be -1.
            format: How to store the result.

        Raises:
            ValueError: The groups are out of order, or a group's extents do not multiply to the
                extent of its axis.

        Examples:
            >>> fb.zeros((6, 4)).expand_shape([[0, 1], [2]], (2, -1, 4)).shape
            (2, 3, 4)
        """
        split = list(map(as_axes, groups))
        return _core.expand_shape(self, split, as_shape(shape), maybe_format(format))

    def transpose(self, *axes: Integers | None, format: FormatLike | None = None) -> Tensor:
        """Permutes the axes. Without a format, the result is a view of the tensor's arrays.

        Args:
            *axes: The old axis for each new one, one by one or in a sequence. By default they are
                reversed.
            format: How to store the result.

        Raises:
            ValueError: `axes` does not name each axis once.

        Examples:
            >>> fb.zeros((2, 3, 4)).transpose(2, 0, 1).shape
            (4, 2, 3)
        """
        given = unpacked(axes) if axes else None
        permutation = as_axes(range(self.ndim)[::-1] if given is None else given)
        return _core.transpose(self, permutation, maybe_format(format))

    def unfold(self, axis: SupportsIndex, *, format: FormatLike | None = None) -> Tensor:
        """A matrix whose rows are `axis`, and whose columns are the other axes, flattened in order.

        Args:
            axis: The axis that becomes the rows.
            format: How to store the result.

        Raises:
            ValueError: There is no such axis.

        Examples:
            >>> fb.zeros((2, 3, 4)).unfold(1).shape
            (3, 8)
        """
        return _core.unfold(self, as_axis(axis), maybe_format(format))

    def asformat(self, format: FormatLike, *, prune: bool = False) -> Tensor:
        """The same entries in another format.

        Args:
            format: A `Format`, or anything that `Format` takes, such as "csr".
            prune: Drop the entries that equal the fill.

        Raises:
            ValueError: The format is unknown, or has another rank.
            OverflowError: The format fixes an index width that is too narrow for the indices.

        Examples:
            >>> fb.eye(3).asformat("csc")
            <fibril.Tensor shape=(3, 3) dtype=float64 nnz=3 format='csc' fill_value=0.0>
        """
        return _core.asformat(self, core_format(format), bool(prune))

    def astype(self, dtype: DTypeLike, *, casting: Casting = "unsafe", copy: bool = True) -> Tensor:
        """Casts the values and the fill, as NumPy does.

        Args:
            dtype: The new dtype.
            casting: NumPy's rule for which casts are allowed.
            copy: If false, the result may still depend on a mapped file.

        Raises:
            TypeError: `casting` forbids the cast, or a tensor cannot hold `dtype`.

        Examples:
            >>> fb.asarray([0, 2.7]).astype("int64").todense()
            array([0, 2])
        """
        if casting != "unsafe" and not np.can_cast(self.dtype, as_dtype(dtype), casting):
            raise TypeError(f"astype: the rule {casting!r} does not cast {self.dtype} to {dtype}")
        result = _core.astype(self, core_dtype(dtype))
        return result.copy() if copy else result

    def prune(self) -> Tensor:
        """Drops the entries that equal the fill.

        Examples:
            >>> t = fb.from_coords([[0, 1]], [0, 5])
            >>> t.nnz, t.prune().nnz
            (2, 1)
        """
        return _core.prune(self)

    def with_shape(self, shape: Integers) -> Tensor:
        """Crops or grows each axis. The entries that remain keep their coordinates.

        Args:
            shape: The new extent of each axis.

        Raises:
            ValueError: `shape` has a different number of axes.

        Examples:
            >>> fb.asarray([1, 0, 2]).with_shape(5).todense()
            array([1, 0, 2, 0, 0])
        """
        return _core.with_shape(self, as_shape(shape))

    def with_values(self, data: Dense) -> Tensor:
        """The same pattern with new values. The fill is cast to their dtype.

        Args:
            data: One value for each entry, in the order of `self.data`.

        Raises:
            ValueError: There is not one value for each entry.

        Examples:
            >>> fb.asarray([1, 0, 2]).with_values([0.5, 7]).todense()
            array([0.5, 0. , 7. ])
        """
        return _core.with_values(self, view_anywhere(data))

    def with_fill(self, value: Number) -> Tensor:
        """The same entries, with `value` in the unstored cells.

        Args:
            value: The new fill.

        Raises:
            ValueError: The tensor's dtype cannot hold `value`.

        Examples:
            >>> fb.asarray([1.0, 0, 2]).with_fill(np.nan).todense()
            array([ 1., nan,  2.])
        """
        return _core.with_fill(self, core_scalar(value))

    def plan(
        self,
        shape: Integers | None = None,
        *,
        order: str = "C",
        format: FormatLike | None = None,
    ) -> Plan:
        """Describes what `reshape` would do, or without a shape `asformat`. No entries are read.

        The arguments and errors are as in `reshape`.

        Examples:
            >>> fb.eye(4, format="csr").plan((2, 8)).sorts
            False
        """
        extents = as_shape(self.shape if shape is None else shape)
        return Plan(*_core.plan(self, extents, as_order(order), maybe_format(format)))

    # Exporting

    def to_device(self, device: str, *, stream: None = None) -> Tensor:
        """The tensor on another device.

        Args:
            device: "cpu", "cuda", which is GPU 0, or "cuda:1" and so on.
            stream: Must be None, since the copy is complete when this returns.

        Raises:
            ValueError: The device has no such name, or a stream is given.

        Examples:
            >>> fb.eye(2).to_device("cpu").device
            'cpu'
        """
        if stream is not None:
            raise ValueError("to_device: the copy is complete when it returns, so give no stream")
        gpu = gpu_named(device)
        return _core.to_device(self, _core.Device.cpu) if gpu is None else _core.to_gpu(self, gpu)

    def to_cupy(self, copy: bool = True) -> Any:
        """A CuPy sparse matrix on the same GPU: CSR or CSC if the tensor is, and otherwise COO.

        Args:
            copy: If false, the result shares the tensor's arrays where it can. Do not write to the
                shared arrays.

        Raises:
            ValueError: The tensor is on the CPU, an unstored cell is not zero, or CuPy lacks its
                rank, its dtype or indices wide enough.

        Examples:
            >>> fb.eye(2, format="csr").to_device("cuda").to_cupy().format  # doctest: +SKIP
            'csr'
        """
        return hosts.cupy.export(self, copy)

    def to_scipy(self, copy: bool = True, *, format: FormatLike | None = None) -> Any:
        """A SciPy sparse array: CSR, CSC or BSR if the tensor is, and else COO.

        Args:
            copy: If false, the result shares the tensor's arrays where it can. Do not write to the
                shared arrays.
            format: "coo", "csr", "csc" or a block format such as "bsr(2,2)". By default, the result
                follows the tensor's format.

        Raises:
            ValueError: An unstored cell is not zero, the tensor is on a GPU, or SciPy lacks its
                dtype, its rank or that format.

        Examples:
            >>> fb.eye(2, format="csr").to_scipy().format
            'csr'
        """
        return hosts.scipy.export(self, copy, format)

    def to_pydata(self, copy: bool = True) -> Any:
        """A pydata/sparse array: GCXS if the tensor's format matches GCXS, and otherwise COO.

        Args:
            copy: If false, the result shares the tensor's arrays where it can. Do not write to the
                shared arrays.

        Raises:
            ValueError: The tensor is on a GPU, is of bfloat16, or has 2^63 cells or more.

        Examples:
            >>> fb.eye(2).to_pydata().nnz
            2
        """
        return hosts.pydata.export(self, copy)

    def to_torch(self, copy: bool = True) -> Any:
        """A sparse PyTorch tensor: CSR, CSC, BSR or BSC if the tensor is, and else COO.

        Args:
            copy: If false, the result shares the tensor's arrays where it can. Do not write to the
                shared arrays.

        Raises:
            ValueError: An unstored cell is not zero, PyTorch lacks the dtype, or there are 2^63
                cells or more.

        Examples:
            >>> fb.eye(2).to_torch().layout
            torch.sparse_coo
        """
        return hosts.torch.export(self, copy)

    def to_jax(
        self, n_batch: int = 0, n_dense: int = 0, nse: int | None = None, *, like: Any = None
    ) -> Any:
        """A JAX sparse array: BCSR if the tensor's sparse axes are stored as CSR, otherwise BCOO.

        Args:
            n_batch: How many leading axes are batches.
            n_dense: How many trailing axes are dense.
            nse: How many entries each batch is padded to. By default, the most in any batch.
            like: A JAX sparse array whose class, `n_batch` and `n_dense` the result takes. If
                `like` also has the tensor's shape, its `nse` and index dtype are kept wherever they
                suffice.

        Raises:
            ValueError: An unstored cell is not zero, `nse` is too small, or `like` comes with
                `n_batch` or `n_dense`.

        Examples:
            >>> fb.eye(2, dtype="float32").to_jax()
            BCOO(float32[2, 2], nse=2)
        """
        if like is None:
            return hosts.jax.export(self, n_batch, n_dense, nse)
        if n_batch or n_dense:
            raise ValueError("to_jax: like sets n_batch and n_dense; leave them out")
        return hosts.jax.export_like(self, like, nse)

    def to_frame(self, labels: Any = None, *, name: str = "value") -> Any:
        """A pandas frame with a row for each entry.

        Args:
            labels: Each axis's labels, as `from_frame` returns them, or the DataArray that holds
                this tensor.
            name: The name of the column of values.

        Raises:
            ValueError: The labels do not fit the shape, or an axis is called `name`.

        Examples:
            >>> fb.asarray([5, 0, 3]).to_frame({"shop": ["a", "b", "c"]})
              shop  value
            0    a      5
            1    c      3
        """
        return frames.to_frame(self, labels, name)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        wrap = PickleBuffer if int(protocol) >= 5 else bytes
        state = tuple(wrap(piece.shared().data) for piece in _core.to_fib_pieces(self))
        return copyreg.__newobj__, (Tensor,), state  # type: ignore[attr-defined]

    def __sizeof__(self) -> int:
        """Dask decides what to spill by this."""
        chunk_type.register()
        return object.__sizeof__(self) + self.nbytes

    def __dask_tokenize__(self) -> str:
        chunk_type.register()
        digest = hashlib.sha256()
        for piece in _core.to_fib_pieces(self):
            digest.update(piece.shared().data)
        return digest.hexdigest()

    # Computing. `t += x` makes a new tensor, as it makes a new tuple.

    _operate = staticmethod(protocols.operate)
    _report_nan = staticmethod(elementwise.report_nan)

    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary(np.floor_divide)
    __mod__, __rmod__, __imod__ = _binary(np.remainder)
    __rpow__, __ipow__ = _binary(np.power)[1:]
    __lshift__, __rlshift__, __ilshift__ = _binary(np.left_shift)
    __rshift__, __rrshift__, __irshift__ = _binary(np.right_shift)
    __and__, __rand__, __iand__ = _binary(np.bitwise_and)
    __or__, __ror__, __ior__ = _binary(np.bitwise_or)
    __xor__, __rxor__, __ixor__ = _binary(np.bitwise_xor)
    __iadd__, __isub__ = _in_place(np.add), _in_place(np.subtract)
    __imul__, __itruediv__ = _in_place(np.multiply), _in_place(np.divide)
    __pos__, __invert__ = _unary(np.positive), _unary(np.invert)

    def __pow__(self, other: Operand) -> Tensor:
        # NumPy's operator takes a square root here, which is more exact than its power.
        is_root = type(other) is float and other == 0.5 and self.dtype.kind in "fc"
        power: Tensor = (
            self._operate("sqrt", self) if is_root else self._operate("power", self, other)
        )
        return power

    def __divmod__(self, other: Operand) -> tuple[Tensor, Tensor]:
        pair: tuple[Tensor, Tensor] = protocols.array_ufunc(np.divmod, "__call__", self, other)
        return pair

    def __rdivmod__(self, other: Operand) -> tuple[Tensor, Tensor]:
        pair: tuple[Tensor, Tensor] = protocols.array_ufunc(np.divmod, "__call__", other, self)
        return pair

    def __imatmul__(self, other: TensorLike) -> Any:  # type: ignore[misc]
        return protocols.in_place(np.matmul, self, other)

    all = public.all
    any = public.any
    argmax = public.argmax
    argmin = public.argmin
    max = public.max
    min = public.min
    sum = public.sum
    prod = public.prod
    mean = public.mean
    std = public.std
    var = public.var
    clip = public.clip
    round = public.round
    cumsum = public.cumsum
    cumprod = public.cumprod
    argsort = public.argsort
    searchsorted = public.searchsorted
    repeat = public.repeat
    trace = public.trace
    keep_largest = public.keep_largest
    diagonal = public.diagonal
    nonzero = public.nonzero
    take = public.take
    squeeze = public.squeeze
    swapaxes = public.swapaxes
    ravel = flatten = public.ravel
    dot = public.dot

    @property
    def pattern(self) -> Tensor:
        """True at each stored entry, whatever its value. It shares the tensor's indices."""
        return _core.pattern(self)

    @property
    def real(self) -> Tensor:
        """The real part of each cell."""
        return _core.real(self)

    @property
    def imag(self) -> Tensor:
        """The imaginary part of each cell."""
        return _core.imag(self)

    def conj(self) -> Tensor:
        """The complex conjugate of each cell.

        Examples:
            >>> fb.asarray([0, 1 + 2j]).conj().data
            array([1.-2.j])
        """
        return _core.conj(self)

    conjugate = conj

    @property
    def mT(self) -> Tensor:
        """A view with the last two axes swapped."""
        return public.swapaxes(self, -1, -2)

    def copy(self) -> Tensor:
        """The tensor itself, since it is immutable. A tensor that maps a file is really copied.

        Examples:
            >>> t = fb.eye(2)
            >>> t.copy() is t
            True
        """
        return _core.copy(self) if _core.is_mapped(self) else self

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Tensor:
        return self.copy()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        chunk_type.register()
        return protocols.array_ufunc(ufunc, method, *inputs, **options)

    def __array_function__(
        self, function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
    ) -> Any:
        chunk_type.register()
        return protocols.array_function(function, types, args, kwargs)

    @workarounds.HiddenFromXarray
    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in _STANDARDS:
            raise ValueError(f"the Array API has versions {_STANDARDS}, not {api_version!r}")
        return array_api

    # What SciPy's solvers ask of a linear operator

    def matvec(self, x: ArrayLike) -> Array:
        """`self @ x`, under the names that SciPy's solvers call.

        Args:
            x: A dense vector or matrix.

        Raises:
            ValueError: The shapes do not fit.

        Examples:
            >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
            >>> t.matvec(np.ones(3))
            array([2., 5.])
        """
        return public.matmul(self, x)

    def rmatvec(self, x: ArrayLike) -> Array:
        """The conjugate transpose times `x`.

        The arguments and errors are as in `matvec`.

        Examples:
            >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
            >>> t.rmatvec(np.ones(2))
            array([1., 2., 4.])
        """
        conjugate: Array = np.conj(x)
        return public.matmul(self.mT, conjugate).conj()

    matmat = matvec
    rmatmat = rmatvec

    # Indexing

    _as_index = staticmethod(indexing.as_index)

    def __setitem__(self, key: Index, value: object) -> NoReturn:
        raise TypeError("a tensor is immutable; t.at[index].set(value) gives a changed one")

    @property
    def at(self) -> indexing.At:
        """`t.at[index].set(value)` gives a changed tensor. So do add, multiply, min and max."""
        return indexing.At(self)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a tensor of rank 0 has no length")
        return int(self.shape[0])

    def __iter__(self) -> Iterator[TensorOrScalar]:
        count = len(self)
        # Unless axis 0 is stored outermost, taking each slice would read every entry.
        is_in_order = self.ndim == 1 or self.format.levels[0].axis == 0
        return map((self if is_in_order else self.asformat("coo")).__getitem__, range(count))

    def __contains__(self, value: object) -> bool:
        return bool(public.any(self == value))

    # As one number

    def item(self) -> Any:
        """The only cell, as a Python number.

        Raises:
            ValueError: There is not exactly one cell.

        Examples:
            >>> fb.asarray([[7]]).item()
            7
        """
        if self.size != 1:
            raise ValueError(f"a tensor of shape {self.shape} is not one value; use any() or all()")
        return self[(0,) * self.ndim].item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        if self.ndim > 0 or self.dtype.kind not in "iu":
            raise TypeError("only a tensor of rank 0 that holds an integer is an index")
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())


_core.set_tensor_class(Tensor)
