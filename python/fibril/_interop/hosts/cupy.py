"""CuPy's sparse matrices, which stay on their GPU."""

import sys
from typing import Any

from fibril._extras import require
from fibril._interop.hosts.common import cast, require_zero_fill
from fibril._interop.hosts.levels import Compressed, arrays_on_gpu, index_dtype
from fibril._ops.create import from_coords
from fibril._typing import MaybeDtype, Tensor

_MODULE = "cupyx.scipy.sparse"
_DTYPES = ("bool", "float32", "float64", "complex64", "complex128")


def owns(x: object) -> bool:
    return _MODULE in sys.modules and bool(sys.modules[_MODULE].issparse(x))


def load(matrix: Any, dtype: MaybeDtype = None) -> Tensor:
    if matrix.format not in ("csr", "csc"):
        listed = matrix.tocoo()
        return from_coords([listed.row, listed.col], listed.data, matrix.shape, dtype=dtype)
    kind = Compressed(by_columns=matrix.format == "csc")
    return kind.load(matrix.shape, matrix.indptr, matrix.indices, cast(matrix.data, dtype))


def export(tensor: Tensor, copy: bool) -> Any:
    if tensor.device == "cpu":
        raise ValueError("a tensor goes to CuPy from the GPU; call to_device('cuda') first")
    require_zero_fill(tensor, "CuPy")
    has_narrow_indices = index_dtype(tensor).__name__ == "int32"
    if tensor.ndim != 2 or tensor.dtype.name not in _DTYPES or not has_narrow_indices:
        raise ValueError(
            f"CuPy holds matrices of {', '.join(_DTYPES)} with 32-bit indices, and this tensor is "
            f"{tensor.dtype} of shape {tensor.shape}; use astype or reshape"
        )
    cupy, sparse = require("cupy", extra="cupy"), require(_MODULE, extra="cupy")
    name, values, indices = arrays_on_gpu(tensor, cupy.from_dlpack)
    arrays = (values, tuple(indices)) if name == "coo" else (values, *indices[::-1])
    with cupy.cuda.Device(tensor.__dlpack_device__()[1]):
        result = getattr(sparse, f"{name}_matrix")(arrays, shape=tensor.shape, copy=copy)
    result.has_canonical_format = True
    return result
