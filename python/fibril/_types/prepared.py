"""Matrices that are laid out for many products."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fibril import _core
from fibril._adapt.arguments import as_precision
from fibril._adapt.arrays import Array, Dtype, as_array, numpy_dtype, view
from fibril._adapt.operands import as_tensor, dense_argument
from fibril._interop.hosts import is_sparse
from fibril._typing import Tensor, TensorLike


class Prepared:
    """A matrix in the layouts that multiply dense vectors and matrices fastest. `prepare` makes it.

    The solvers of SciPy and of `fibril.linalg` take a prepared matrix as a linear operator.

    Examples:
        >>> ready = fb.prepare(fb.asarray([[0, 2.0, 0], [1, 0, 4]]))
        >>> ready @ np.ones(3), ready.T @ np.ones(2)
        (array([2., 5.]), array([1., 2., 4.]))
    """

    __module__ = "fibril"
    __slots__ = ("_layouts",)

    def __init__(self, layouts: _core.Prepared) -> None:
        self._layouts = layouts

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of rows and of columns."""
        return self._layouts.shape

    @property
    def dtype(self) -> Dtype:
        """The NumPy dtype of the matrix's cells."""
        return numpy_dtype(self._layouts.dtype)

    @property
    def nbytes(self) -> int:
        """The bytes of the layouts for `A @ x` and `A.T @ x`: at most 2.5 times the matrix's."""
        return self._layouts.nbytes

    @property
    def T(self) -> Prepared:
        """The transpose, which is prepared already."""
        return Prepared(self._layouts.transposed())

    def __repr__(self) -> str:
        return f"<fibril.Prepared shape={self.shape} dtype={self.dtype}>"

    def __matmul__(self, x: TensorLike) -> Array:
        y: Array | None = self._layouts.try_multiply(x)
        if y is None:
            rows = self._rows_of(x)
            y = np.empty((self.shape[0], *rows.shape[1:]), rows.dtype)
            self._write(rows, y)
        return y

    def __rmatmul__(self, x: TensorLike) -> Array:
        return (self.T @ dense_argument(x).T).T

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc is not np.matmul or method != "__call__" or options.keys() - {"out"}:
            return NotImplemented
        return multiply_prepared(inputs[0], inputs[1], *options.get("out", ()))

    def matvec(self, x: TensorLike, out: Array | None = None) -> Array:
        """`self @ x`, under the names that SciPy's solvers call.

        Args:
            x: A dense vector or matrix.
            out: A NumPy array of the result's shape and dtype, which is written and returned.

        Raises:
            ValueError: The shapes do not fit, or `out` has another dtype or overlaps `x`.
            TypeError: `out` is not a writable array.

        Examples:
            >>> fb.prepare(2 * fb.eye(2)).matvec([1, 3], out=np.empty(2))
            array([2., 6.])
        """
        if out is None:
            return self @ x
        if not isinstance(out, np.ndarray) or not out.flags.writeable:
            raise TypeError("matmul: out must be a writable NumPy array")
        rows = self._rows_of(x)
        shape, dtype = (self.shape[0], *rows.shape[1:]), rows.dtype
        if (out.shape, out.dtype) != (shape, dtype):
            raise ValueError(
                f"matmul: the product is {dtype} of shape {shape}, "
                f"but out is {out.dtype} of shape {out.shape}"
            )
        if type(out) is np.ndarray and out.flags.c_contiguous and out.flags.aligned:
            self._write(rows, out)
        else:
            out[...] = self @ rows
        return out

    def rmatvec(self, x: ArrayLike) -> Array:
        """The conjugate transpose times `x`.

        The arguments and errors are as in `matvec`.

        Examples:
            >>> fb.prepare(fb.asarray([[0, 2j]])).rmatvec([1])
            array([0.-0.j, 0.-2.j])
        """
        return (self.T @ as_array(x).conj()).conj()

    dot = matmat = matvec
    rmatmat = rmatvec

    def _write(self, rows: Array, out: Array) -> None:
        self._layouts.multiply_into(view(rows.ravel()), out.ravel().view(np.uint8))

    def _rows_of(self, x: Any) -> Array:
        """The operand, row-major and in the product's dtype."""
        if isinstance(x, Prepared) or (is_sparse(x) and as_tensor(x).ndim > 1):
            raise TypeError("matmul: a prepared matrix multiplies dense operands; use its tensor")
        cells = dense_argument(x)
        if cells.ndim not in (1, 2) or len(cells) != self.shape[1]:
            raise ValueError(f"matmul: shapes {self.shape} and {cells.shape} do not fit")
        return np.ascontiguousarray(cells, np.result_type(self.dtype, cells.dtype))


def multiply_prepared(a: Any, b: Any, out: Array | None = None) -> Array:
    """`a @ b`, where either is prepared."""
    if isinstance(a, Prepared):
        return a.matvec(b, out)
    product: Array = b.T.matvec(dense_argument(a).T, None if out is None else out.T)
    return product.T if out is None else out


def core_matrix(a: TensorLike | Prepared) -> Tensor | _core.Prepared:
    return a._layouts if isinstance(a, Prepared) else as_tensor(a)


def prepare(a: TensorLike, precision: str = "exact") -> Prepared:
    """Lays out a matrix for repeated products `A @ x` and `A.T @ x` with dense operands.

    Preparing costs about as much as 10 to 20 products. Sums may be taken in a different order than
    with the tensor itself, so results can differ in their rounding.

    Args:
        a: A matrix, as a tensor or as anything that `asarray` takes.
        precision: "exact", or "fast", which lets float32 be summed in float32.

    Raises:
        ValueError: `a` is not a matrix, or is on a GPU.

    Examples:
        >>> fb.prepare(fb.eye(3))
        <fibril.Prepared shape=(3, 3) dtype=float64>
    """
    return Prepared(_core.prepare(as_tensor(a), as_precision(precision)))
