"""The methods of a tensor that only adapt their arguments, or hand over to a function.

The type is the core's, with its operators and indexing. This module adds the rest to it, so that no
other module of the package needs to know them.
"""

# Each `self` is a tensor, which `Methods` is not.
# mypy: disable-error-code="misc"

from __future__ import annotations

import copyreg
import hashlib
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from pickle import PickleBuffer
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fibril import (
    _core,
    _counterparts,
    _cumulative,
    _display,
    _elementwise,
    _frames,
    _hosts,
    _indexing,
    _join,
    _linalg,
    _nonzero,
    _order,
    _products,
    _protocols,
    _reduce,
    _repeats,
    _shapes,
    _stored,
    array_api,
)
from fibril._arguments import Integers, as_axes, as_axis, as_order, as_shape, unpacked
from fibril._arrays import (
    DLPACK_CPU,
    DLPACK_CUDA,
    Array,
    Number,
    as_dtype,
    core_dtype,
    core_scalar,
    shared_array,
)
from fibril._callers import caller
from fibril._core import Tensor
from fibril._devices import gpu_named, handed_out, handed_over, view_anywhere, write_cells
from fibril._format import Format, FormatLike, core_format, maybe_format, wrap_format
from fibril._hosts.xarray import LABEL_LOOKUPS, NamespaceMethod
from fibril._indexing import At
from fibril._plans import Plan
from fibril._storage import Storage
from fibril._typing import Casting, Dense, Index, Operand, TensorLike, TensorOrScalar

_STANDARDS = ("2021.12", "2022.12", "2023.12", "2024.12", array_api.__array_api_version__)


def _binary(ufunc: np.ufunc, *, reflected: bool = False) -> Callable[[Tensor, Operand], Tensor]:
    if reflected:
        return lambda self, other: _protocols.array_ufunc(ufunc, "__call__", other, self)
    return lambda self, other: _protocols.array_ufunc(ufunc, "__call__", self, other)


def _in_place(ufunc: np.ufunc) -> Callable[[Tensor, Operand], Tensor]:
    return lambda self, other: _protocols.in_place(ufunc, self, other)


def _unary(ufunc: np.ufunc) -> Callable[[Tensor], Tensor]:
    return lambda self: _elementwise.call_ufunc(ufunc, self)


class Methods:
    __slots__ = ()
    __array_priority__ = 12.0  # Dask picks an implementation by it.

    @property
    def __pandas_priority__(self: Tensor) -> int:
        """A series takes a vector, and keeps its labels. pandas leaves any other rank to us."""
        return 0 if self.ndim <= 1 else 5000

    if not TYPE_CHECKING:  # A type checker would take these to allow every name.

        def __getattr__(self, name: str) -> NoReturn:
            raise _counterparts.missing_attribute(name)

        def __setattr__(self, name: str, value: object) -> None:
            _counterparts.refuse_assignment(name)
            object.__setattr__(self, name, value)

    # Looking at it

    @property
    def size(self: Tensor) -> int:
        """The exact number of cells."""
        return math.prod(self.shape)

    @property
    def format(self: Tensor) -> Format:
        """How the axes map to levels."""
        return wrap_format(_core.format_of(self))

    @property
    def coords(self: Tensor) -> tuple[Array, ...]:
        """The entries' coordinates in storage order, one read-only array per axis."""
        return tuple(map(handed_out, _core.coords_of(self)))

    @property
    def data(self: Tensor) -> Array:
        """The entries' values in storage order, read-only."""
        return cast(Array, handed_out(_core.data_of(self)))

    @property
    def storage(self: Tensor) -> Storage:
        """The raw arrays of each level."""
        return Storage(self)

    @property
    def base(self: Tensor) -> None:
        """None, as for a NumPy array that is no view. Dask asks before it sends a slice."""

    def __repr__(self: Tensor) -> str:
        device = "" if self.device == "cpu" else f" device={self.device!r}"
        return (
            f"<fibril.Tensor shape={self.shape} dtype={self.dtype} nnz={self.nnz} "
            f"format={str(self.format)!r} fill_value={self.fill_value}{device}>"
        )

    def _repr_html_(self: Tensor) -> str:
        return _display.as_html(self)

    def _repr_inline_(self: Tensor, max_width: int) -> str:
        """For xarray's summaries."""
        return f"<fibril.Tensor nnz={self.nnz} fill_value={self.fill_value}>"[:max_width]

    def todense(self: Tensor, out: Array | None = None) -> Array:
        """Every cell, in a new NumPy array or in `out`. On a GPU, these are arrays there.

        Args:
            out: A writable array of the tensor's shape and dtype, which is filled and returned.

        Raises:
            TypeError: `out` is not an array.
            ValueError: It has another shape or dtype, or is read-only.
            MemoryError: The cells cannot fit.

        Examples:
            >>> fb.eye(2).todense()
            array([[1., 0.],
                   [0., 1.]])
        """
        if out is None and (cells := _core.cells_on_host(self)) is not None:
            return cells
        if self.device != "cpu":
            return cast(Array, self._todense_on_gpu(out))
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

    def _todense_on_gpu(self: Tensor, out: Any) -> Any:
        if out is None:
            return handed_over(_core.to_dense(self), self.shape)
        write_cells("todense", self, out)
        return out

    def __array__(self: Tensor, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """Up to rank 1, so that a reduction can be plotted or put in a frame. Past that, only as
        the positions at which xarray's `idxmax` looks up its labels, which are dense anyway."""
        if self.ndim > 1 and not (self.dtype.kind == "i" and caller() in LABEL_LOOKUPS):
            raise TypeError(
                f"a tensor of shape {self.shape} does not become a NumPy array unasked; "
                "to_scipy() gives a sparse array, which most libraries take, "
                "and todense() a dense one"
            )
        if copy is False:
            raise ValueError("a tensor becomes a NumPy array only as a copy")
        return np.asarray(self.todense(), dtype)

    def tolist(self: Tensor) -> Any:
        """The cells of a vector as a list, or the only cell of a tensor of rank 0.

        Raises:
            TypeError: The tensor has more axes, and so does not become dense unasked.

        Examples:
            >>> fb.eye(2).sum(axis=1).tolist()
            [1.0, 1.0]
        """
        return np.asarray(self).tolist()

    def __dlpack_device__(self: Tensor) -> tuple[int, int]:
        gpu = gpu_named(self.device)
        return (DLPACK_CPU, 0) if gpu is None else (DLPACK_CUDA, gpu)

    def __dlpack__(
        self: Tensor,
        /,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A dense copy: up to rank 1 as for `np.asarray`, and past that only with `copy=True`."""
        if copy is False or (copy is None and self.ndim > 1):
            raise BufferError(
                f"a tensor of shape {self.shape} has no dense cells to share; "
                "todense() makes them, and so does copy=True"
            )
        return self.todense().__dlpack__(
            stream=stream, max_version=max_version, dl_device=dl_device
        )

    # Changing the layout

    def reshape(
        self: Tensor, *shape: Integers, order: str = "C", format: FormatLike | None = None
    ) -> Tensor:
        """The same cells in another shape. It is exact for any number of cells.

        Args:
            *shape: The extents, one by one or in a sequence. One may be -1.
            order: "C" counts the cells row-major, and "F" column-major.
            format: How to store the result.

        Raises:
            ValueError: The shape has another number of cells, or the format another rank.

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
        self: Tensor, groups: Iterable[Integers], *, format: FormatLike | None = None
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
        self: Tensor,
        groups: Iterable[Integers],
        shape: Integers,
        *,
        format: FormatLike | None = None,
    ) -> Tensor:
        """Splits each axis into a group of neighbouring axes.

        Args:
            groups: For each axis, the axes of the result that it becomes.
            shape: The result's shape. One extent per group may be -1.
            format: How to store the result.

        Raises:
            ValueError: The groups are out of order, or one does not multiply to its axis's extent.

        Examples:
            >>> fb.zeros((6, 4)).expand_shape([[0, 1], [2]], (2, -1, 4)).shape
            (2, 3, 4)
        """
        split = list(map(as_axes, groups))
        return _core.expand_shape(self, split, as_shape(shape), maybe_format(format))

    def transpose(self: Tensor, *axes: Integers | None, format: FormatLike | None = None) -> Tensor:
        """Permutes the axes. Without a format, the result is a view of the same levels.

        Args:
            *axes: The old axis for each new one, one by one or in a sequence. By default they are
                reversed.
            format: How to store the result.

        Raises:
            ValueError: They do not name each axis once.

        Examples:
            >>> fb.zeros((2, 3, 4)).transpose(2, 0, 1).shape
            (4, 2, 3)
        """
        order = unpacked(axes) if axes else None
        permutation = as_axes(range(self.ndim)[::-1] if order is None else order)
        return _core.transpose(self, permutation, maybe_format(format))

    def unfold(self: Tensor, axis: SupportsIndex, *, format: FormatLike | None = None) -> Tensor:
        """The matrix of `axis` by all the other axes, in order.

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

    def asformat(self: Tensor, format: FormatLike, *, prune: bool = False) -> Tensor:
        """The same entries in another format.

        Args:
            format: A `Format`, or a spelling of one.
            prune: Drop the entries that equal the fill.

        Raises:
            ValueError: The format is unknown, or has another rank.
            OverflowError: It pins a width that is too narrow for the indices.

        Examples:
            >>> fb.eye(3).asformat("csc")
            <fibril.Tensor shape=(3, 3) dtype=float64 nnz=3 format='csc' fill_value=0.0>
        """
        return _core.asformat(self, core_format(format), bool(prune))

    def astype(
        self: Tensor, dtype: DTypeLike, *, casting: Casting = "unsafe", copy: bool = True
    ) -> Tensor:
        """Casts the values and the fill, as NumPy does.

        Args:
            dtype: The new dtype.
            casting: NumPy's rule for which casts are allowed.
            copy: If false, the result may still depend on a mapped file.

        Raises:
            TypeError: The rule forbids the cast, or no tensor holds that dtype.

        Examples:
            >>> fb.asarray([0, 2.7]).astype("int64").todense()
            array([0, 2])
        """
        if casting != "unsafe" and not np.can_cast(self.dtype, as_dtype(dtype), casting):
            raise TypeError(f"astype: the rule {casting!r} does not cast {self.dtype} to {dtype}")
        result = _core.astype(self, core_dtype(dtype))
        return result.copy() if copy else result

    def prune(self: Tensor) -> Tensor:
        """Drops the entries that equal the fill.

        Examples:
            >>> t = fb.from_coords([[0, 1]], [0, 5])
            >>> t.nnz, t.prune().nnz
            (2, 1)
        """
        return _core.prune(self)

    def with_shape(self: Tensor, shape: Integers) -> Tensor:
        """Crops or grows each axis. Coordinates stay.

        Args:
            shape: The new extent of each axis.

        Raises:
            ValueError: It has another rank.

        Examples:
            >>> fb.asarray([1, 0, 2]).with_shape(5).todense()
            array([1, 0, 2, 0, 0])
        """
        return _core.with_shape(self, as_shape(shape))

    def with_values(self: Tensor, data: Dense) -> Tensor:
        """The same pattern with new values. The fill is cast to their dtype.

        Args:
            data: One value for each of `self.data`, in that order.

        Raises:
            ValueError: There are more or fewer.

        Examples:
            >>> fb.asarray([1, 0, 2]).with_values([0.5, 7]).todense()
            array([0.5, 0. , 7. ])
        """
        return _core.with_values(self, view_anywhere(data))

    def with_fill(self: Tensor, value: Number) -> Tensor:
        """The same entries, with `value` in the unstored cells.

        Args:
            value: The new fill.

        Raises:
            ValueError: The tensor's dtype cannot hold it.

        Examples:
            >>> fb.asarray([1.0, 0, 2]).with_fill(np.nan).todense()
            array([ 1., nan,  2.])
        """
        return _core.with_fill(self, core_scalar(value))

    def plan(
        self: Tensor,
        shape: Integers | None = None,
        *,
        order: str = "C",
        format: FormatLike | None = None,
    ) -> Plan:
        """What `reshape`, or without a shape `asformat`, would do. It reads no entries.

        The arguments and errors are as in `reshape`.

        Examples:
            >>> fb.eye(4, format="csr").plan((2, 8)).sorts
            False
        """
        extents = as_shape(self.shape if shape is None else shape)
        return Plan(*_core.plan(self, extents, as_order(order), maybe_format(format)))

    # Leaving

    def to_device(self: Tensor, device: str, *, stream: None = None) -> Tensor:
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

    def to_cupy(self: Tensor, copy: bool = True) -> Any:
        """A sparse matrix of CuPy's, from the GPU: CSR or CSC if the tensor is, and else COO.

        Args:
            copy: If false, the result shares the tensor's arrays where it can, and they must not
                change.

        Raises:
            ValueError: The tensor is on the CPU, an unstored cell is not zero, or CuPy lacks its
                rank, its dtype or indices wide enough.

        Examples:
            >>> fb.eye(2, format="csr").to_device("cuda").to_cupy().format  # doctest: +SKIP
            'csr'
        """
        return _hosts.cupy.export(self, copy)

    def to_scipy(self: Tensor, copy: bool = True, *, format: FormatLike | None = None) -> Any:
        """A SciPy sparse array: CSR, CSC or BSR if the tensor is, and else COO.

        Args:
            copy: If false, the result shares the tensor's arrays where it can, and they must not
                change.
            format: "coo", "csr", "csc" or one such as "bsr(2,2)", in place of the tensor's own.

        Raises:
            ValueError: An unstored cell is not zero, the tensor is on a GPU, or SciPy lacks its
                dtype, its rank or that format.

        Examples:
            >>> fb.eye(2, format="csr").to_scipy().format
            'csr'
        """
        return _hosts.scipy.export(self, copy, format)

    def to_pydata(self: Tensor, copy: bool = True) -> Any:
        """An array of pydata/sparse: GCXS if the tensor is like one, and else COO.

        Args:
            copy: If false, the result shares the tensor's arrays where it can, and they must not
                change.

        Raises:
            ValueError: The tensor is on a GPU, is of bfloat16, or has 2^63 cells or more.

        Examples:
            >>> fb.eye(2).to_pydata().nnz
            2
        """
        return _hosts.pydata.export(self, copy)

    def to_torch(self: Tensor, copy: bool = True) -> Any:
        """A sparse PyTorch tensor: CSR, CSC, BSR or BSC if the tensor is, and else COO.

        Args:
            copy: If false, the result shares the tensor's arrays where it can, and they must not
                change.

        Raises:
            ValueError: An unstored cell is not zero, PyTorch lacks the dtype, or there are 2^63
                cells or more.

        Examples:
            >>> fb.eye(2).to_torch().layout
            torch.sparse_coo
        """
        return _hosts.torch.export(self, copy)

    def to_jax(
        self: Tensor,
        n_batch: int = 0,
        n_dense: int = 0,
        nse: int | None = None,
        *,
        like: Any = None,
    ) -> Any:
        """JAX's BCSR if the axes between the batch and dense ones are CSR, and else its BCOO.

        Args:
            n_batch: How many leading axes are batches.
            n_dense: How many trailing axes are dense.
            nse: The entries that each batch is padded to, by default the most that any has.
            like: A sparse array of JAX's, whose class, `n_batch` and `n_dense` the result takes. If
                it has this shape too, its `nse` and its dtype of indices are kept wherever they
                suffice.

        Raises:
            ValueError: An unstored cell is not zero, `nse` is too small, or `like` comes with
                `n_batch` or `n_dense`.

        Examples:
            >>> fb.eye(2, dtype="float32").to_jax()
            BCOO(float32[2, 2], nse=2)
        """
        if like is None:
            return _hosts.jax.export(self, n_batch, n_dense, nse)
        if n_batch or n_dense:
            raise ValueError("to_jax: like sets n_batch and n_dense; leave them out")
        return _hosts.jax.export_like(self, like, nse)

    def to_frame(self: Tensor, labels: Any = None, *, name: str = "value") -> Any:
        """A pandas frame with a row for each entry.

        Args:
            labels: As `from_frame` gives them, or the DataArray that holds this tensor.
            name: The name of the column of values.

        Raises:
            ValueError: The labels do not fit the shape, or an axis is called `name`.

        Examples:
            >>> fb.asarray([5, 0, 3]).to_frame({"shop": ["a", "b", "c"]})
              shop  value
            0    a      5
            1    c      3
        """
        return _frames.to_frame(self, labels, name)

    def __reduce_ex__(self: Tensor, protocol: SupportsIndex) -> tuple[Any, ...]:
        wrap = PickleBuffer if int(protocol) >= 5 else bytes
        state = tuple(wrap(shared_array(piece).data) for piece in _core.to_fib_pieces(self))
        return copyreg.__newobj__, (Tensor,), state  # type: ignore[attr-defined]

    def __sizeof__(self: Tensor) -> int:
        """Dask decides what to spill by this."""
        return object.__sizeof__(self) + self.nbytes

    def __dask_tokenize__(self: Tensor) -> str:
        digest = hashlib.sha256()
        for piece in _core.to_fib_pieces(self):
            digest.update(shared_array(piece).data)
        return digest.hexdigest()

    def __copy__(self: Tensor) -> Tensor:
        return self.copy()

    def __deepcopy__(self: Tensor, memo: object) -> Tensor:
        return self.copy()

    # Computing. `t += x` makes a new tensor, as it makes a new tuple.

    _operate = staticmethod(_protocols.operate)
    _report_nan = staticmethod(_elementwise.report_nan)

    __floordiv__, __rfloordiv__ = _binary(np.floor_divide), _binary(np.floor_divide, reflected=True)
    __mod__, __rmod__ = _binary(np.remainder), _binary(np.remainder, reflected=True)
    __pow__, __rpow__ = _binary(np.power), _binary(np.power, reflected=True)
    __lshift__, __rlshift__ = _binary(np.left_shift), _binary(np.left_shift, reflected=True)
    __rshift__, __rrshift__ = _binary(np.right_shift), _binary(np.right_shift, reflected=True)
    __and__, __rand__ = _binary(np.bitwise_and), _binary(np.bitwise_and, reflected=True)
    __or__, __ror__ = _binary(np.bitwise_or), _binary(np.bitwise_or, reflected=True)
    __xor__, __rxor__ = _binary(np.bitwise_xor), _binary(np.bitwise_xor, reflected=True)
    __iadd__, __isub__ = _in_place(np.add), _in_place(np.subtract)
    __imul__, __itruediv__ = _in_place(np.multiply), _in_place(np.divide)
    __ifloordiv__, __imod__ = _in_place(np.floor_divide), _in_place(np.remainder)
    __ilshift__, __irshift__ = _in_place(np.left_shift), _in_place(np.right_shift)
    __iand__, __ior__ = _in_place(np.bitwise_and), _in_place(np.bitwise_or)
    __ixor__, __ipow__ = _in_place(np.bitwise_xor), _in_place(np.power)
    __pos__, __invert__ = _unary(np.positive), _unary(np.invert)

    def __divmod__(self: Tensor, other: Operand) -> tuple[Tensor, Tensor]:
        pair: tuple[Tensor, Tensor] = _protocols.array_ufunc(np.divmod, "__call__", self, other)
        return pair

    def __rdivmod__(self: Tensor, other: Operand) -> tuple[Tensor, Tensor]:
        pair: tuple[Tensor, Tensor] = _protocols.array_ufunc(np.divmod, "__call__", other, self)
        return pair

    def __imatmul__(self: Tensor, other: TensorLike) -> Any:
        return _protocols.in_place(np.matmul, self, other)

    all = _reduce.all
    any = _reduce.any
    argmax = _reduce.argmax
    argmin = _reduce.argmin
    max = _reduce.max
    min = _reduce.min
    sum = _reduce.sum
    prod = _reduce.prod
    mean = _reduce.mean
    std = _reduce.std
    var = _reduce.var
    clip = _elementwise.clip
    round = _elementwise.round
    cumsum = _cumulative.cumsum
    cumprod = _cumulative.cumprod
    argsort = _order.argsort
    searchsorted = _order.searchsorted
    repeat = _repeats.repeat
    trace = _linalg.trace
    keep_largest = _stored.keep_largest
    diagonal = _join.diagonal
    nonzero = _nonzero.nonzero
    take = _indexing.take
    squeeze = _shapes.squeeze
    swapaxes = _shapes.swapaxes
    ravel = flatten = _shapes.ravel
    dot = _products.dot

    @property
    def pattern(self: Tensor) -> Tensor:
        """True at each stored entry, whatever its value. It shares the tensor's indices."""
        return _core.pattern(self)

    @property
    def real(self: Tensor) -> Tensor:
        """The real part of each cell."""
        return _elementwise.apply("real", np.real, self)

    @property
    def imag(self: Tensor) -> Tensor:
        """The imaginary part of each cell."""
        return _elementwise.apply("imag", np.imag, self)

    def conj(self: Tensor) -> Tensor:
        """The complex conjugate of each cell.

        Examples:
            >>> fb.asarray([0, 1 + 2j]).conj().data
            array([1.-2.j])
        """
        return _elementwise.apply("conj", np.ndarray.conj, self)

    conjugate = conj

    @property
    def mT(self: Tensor) -> Tensor:
        """A view with the last two axes swapped."""
        return _shapes.swapaxes(self, -1, -2)

    def copy(self: Tensor) -> Tensor:
        """The tensor itself, which cannot change. One that depends on a mapped file is copied.

        Examples:
            >>> t = fb.eye(2)
            >>> t.copy() is t
            True
        """
        return _core.copy(self) if _core.is_mapped(self) else self

    def __array_ufunc__(
        self: Tensor, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any
    ) -> Any:
        return _protocols.array_ufunc(ufunc, method, *inputs, **options)

    def __array_function__(
        self: Tensor, function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
    ) -> Any:
        return _protocols.array_function(function, types, args, kwargs)

    @NamespaceMethod
    def __array_namespace__(self: Tensor, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in _STANDARDS:
            raise ValueError(f"the Array API has versions {_STANDARDS}, not {api_version!r}")
        return array_api

    # What SciPy's solvers ask of a linear operator

    def matvec(self: Tensor, x: ArrayLike) -> Array:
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
        return _products.matmul(self, x)

    def rmatvec(self: Tensor, x: ArrayLike) -> Array:
        """The conjugate transpose times `x`.

        The arguments and errors are as in `matvec`.

        Examples:
            >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
            >>> t.rmatvec(np.ones(2))
            array([1., 2., 4.])
        """
        conjugate: Array = np.conj(x)
        return _products.matmul(self.mT, conjugate).conj()

    matmat = matvec
    rmatmat = rmatvec

    # Indexing

    _as_index = staticmethod(_indexing.as_index)

    def __setitem__(self: Tensor, key: Index, value: object) -> NoReturn:
        raise TypeError("a tensor is immutable; t.at[index].set(value) gives a changed one")

    @property
    def at(self: Tensor) -> At:
        """`t.at[index].set(value)` gives a changed tensor. See also `add` and its relatives."""
        return At(self)

    def __len__(self: Tensor) -> int:
        if self.ndim == 0:
            raise TypeError("a tensor of rank 0 has no length")
        return int(self.shape[0])

    def __iter__(self: Tensor) -> Iterator[TensorOrScalar]:
        count = len(self)
        # Across the stored order, each slice would read every entry.
        is_in_order = self.ndim == 1 or self.format.levels[0].axis == 0
        return map((self if is_in_order else self.asformat("coo")).__getitem__, range(count))

    def __contains__(self: Tensor, value: object) -> bool:
        return bool(_reduce.any(self == value))

    # As one number

    def item(self: Tensor) -> Any:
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

    def __bool__(self: Tensor) -> bool:
        return bool(self.item())

    def __int__(self: Tensor) -> int:
        return int(self.item())

    def __index__(self: Tensor) -> int:
        if self.ndim > 0 or self.dtype.kind not in "iu":
            raise TypeError("only a tensor of rank 0 that holds an integer is an index")
        return int(self.item())

    def __float__(self: Tensor) -> float:
        return float(self.item())

    def __complex__(self: Tensor) -> complex:
        return complex(self.item())


def add_to_tensor() -> None:
    for name, member in vars(Methods).items():
        if name not in ("__doc__", "__module__", "__slots__", "__firstlineno__"):
            setattr(Tensor, name, member)
    Tensor.__module__ = "fibril"
    Tensor.__hash__ = None  # type: ignore[assignment]
