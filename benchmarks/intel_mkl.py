"""Intel MKL's sparse products, from PyPI's `mkl`, which has no Python interface of its own."""

import ctypes
import math
import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

PLAIN, TRANSPOSED, ROW_MAJOR = 10, 11, 101
"""From mkl_spblas.h, as is the description of a general matrix."""


class _General(ctypes.Structure):
    _fields_ = [(name, ctypes.c_int) for name in ("type", "mode", "diagonal")]


@cache
def library() -> ctypes.CDLL | None:
    found = next(Path(sys.prefix, "lib").glob("libmkl_rt.so*"), None)
    return ctypes.CDLL(str(found)) if found else None


def address(array: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """An empty array that starts a cache line, as MKL's users would have it."""
    raw = np.empty(math.prod(shape) + 16, dtype)
    return raw[-raw.ctypes.data % 64 // raw.itemsize :][: math.prod(shape)].reshape(shape)


def _call(name: str, *arguments: object) -> None:
    if status := getattr(library(), f"mkl_sparse_{name}")(*arguments):
        raise RuntimeError(f"mkl_sparse_{name} gave the status {status}")


class Matrix:
    """CSR, on the arrays of a SciPy matrix if one is given."""

    def __init__(self, source: Any = None) -> None:
        self.handle, self.source = ctypes.c_void_p(), source
        if source is not None:
            arrays = map(address, (source.indptr, source.indptr[1:], source.indices, source.data))
            _call(
                f"{self._letter}_create_csr", ctypes.byref(self.handle), 0, *source.shape, *arrays
            )

    def __del__(self) -> None:
        _call("destroy", self.handle)

    @property
    def _letter(self) -> str:
        return "d" if self.source.dtype == "float64" else "s"

    def times_dense(self, x: Any, transposed: bool) -> Any:
        real = np.ctypeslib.as_ctypes_type(x.dtype)
        width = x.shape[1:]
        y = aligned((self.source.shape[transposed], *width), x.dtype)
        matrix = TRANSPOSED if transposed else PLAIN, real(1), self.handle, _General(20, 40, 50)
        operand = (ROW_MAJOR, address(x), *width, *width) if width else (address(x),)
        name = f"{self._letter}_{'mm' if width else 'mv'}"
        _call(name, *matrix, *operand, real(0), address(y), *width)
        return y

    def __matmul__(self, other: "Matrix") -> "Matrix":
        """Sorted, as Fibril's result is."""
        product = Matrix()
        _call("spmm", PLAIN, self.handle, other.handle, ctypes.byref(product.handle))
        _call("order", product.handle)
        return product

    def to_scipy(self) -> Any:
        base, rows, columns = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
        starts, ends, indices = (ctypes.POINTER(ctypes.c_int)() for _ in range(3))
        values = ctypes.POINTER(ctypes.c_double)()
        parts = base, rows, columns, starts, ends, indices, values
        _call("d_export_csr", self.handle, *map(ctypes.byref, parts))
        view, count = np.ctypeslib.as_array, ends[rows.value - 1]
        indptr = np.append(view(starts, (rows.value,)), count)
        arrays = view(values, (count,)), view(indices, (count,)), indptr
        return sp.csr_array(arrays, (rows.value, columns.value))
