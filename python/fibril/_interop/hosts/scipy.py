"""SciPy's sparse arrays. Their attributes have the same names as the arrays in its .npz files."""

import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fibril._adapt.arguments import as_shape
from fibril._adapt.arrays import Array
from fibril._extras import require
from fibril._interop.hosts.common import cast, require_dtype, require_zero_fill
from fibril._interop.hosts.levels import Compressed, compressed_arrays, index_dtype
from fibril._ops.create import assemble, from_coords, from_dense
from fibril._types.format import FormatLike
from fibril._typing import Tensor


def owns(x: object) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and (sparse.issparse(x) or _is_backed(x))


def _is_backed(x: object) -> bool:
    """Whether `x` is a backed AnnData's matrix, which stays in its file until it is needed."""
    kinds = sys.modules.get("anndata.abc")
    return kinds is not None and isinstance(x, (kinds.CSRDataset, kinds.CSCDataset))


def load(matrix: Any, dtype: DTypeLike | None = None) -> Tensor:
    """Takes any object with SciPy's attributes. Duplicates are summed after the cast to `dtype`."""
    if _is_backed(matrix):
        matrix = matrix.to_memory()
    if matrix.format in ("lil", "dok"):
        matrix = matrix.tocoo()
    shape = as_shape(matrix.shape)
    data = cast(matrix.data, dtype)
    if matrix.format == "coo":
        return from_coords(matrix.coords, data, shape)
    if matrix.format == "dia":
        return _from_diagonals(data, matrix.offsets, shape)
    if matrix.format not in ("csr", "csc", "bsr"):
        raise ValueError(f"SciPy has no format {matrix.format!r}")

    if len(shape) == 1:
        used = int(matrix.indptr[-1])  # The other arrays may have room to spare.
        return assemble(shape, "coo", {0: matrix.indptr}, {0: matrix.indices[:used]}, data[:used])
    kind = Compressed(by_columns=matrix.format == "csc", block=data.shape[1:])
    return kind.load(shape, matrix.indptr, matrix.indices, data)


def _from_diagonals(data: Array, offsets: Array, shape: list[int]) -> Tensor:
    """As in SciPy, a diagonal's zeros are not entries, nor is what sticks out of the matrix."""
    if offsets.shape != data.shape[:1]:
        raise ValueError(f"there are {offsets.size} offsets for diagonals of shape {data.shape}")
    height, width = shape
    stored = from_dense(data[:, :width], "coo", None, 0)
    diagonals, columns = stored.coords
    rows = columns - offsets.astype(np.int64, casting="safe")[diagonals]
    inside = (rows >= 0) & (rows < height)
    return from_coords([rows[inside], columns[inside]], stored.data[inside], shape)


def members_of(tensor: Tensor) -> tuple[str, dict[str, Any]]:
    """SciPy's format for the tensor, and its arrays, shared where SciPy can use them."""
    index, kind = index_dtype(tensor), Compressed.of(tensor)
    if tensor.ndim == 2 and kind and kind.name != "bsc" and kind.divides(tensor.shape):
        indptr, indices = compressed_arrays(tensor, index)
        data = tensor.storage.values.reshape(len(indices), *kind.block)
        return kind.name, {"data": data, "indices": indices, "indptr": indptr}
    listed = tensor.asformat("coo")
    coords = tuple(axis.astype(index, copy=False) for axis in listed.coords)
    return "coo", {"data": listed.data, "coords": coords}


def _copied(arrays: Array | tuple[Array, ...]) -> Any:
    return tuple(map(np.array, arrays)) if isinstance(arrays, tuple) else arrays.copy()


def export(tensor: Tensor, copy: bool, format: FormatLike | None = None) -> Any:
    sparse = require("scipy.sparse", extra="scipy")
    require_zero_fill(tensor, "SciPy")
    require_dtype(tensor, "SciPy", lacks=("float16", "bfloat16"))
    if tensor.ndim == 0:
        raise ValueError("SciPy has no arrays of rank 0; reshape the tensor to (1,)")
    if format is not None:
        # A dense level's zeros are only padding.
        tensor = tensor.asformat(format, prune=tensor.format == "dense" and tensor.fill_value == 0)
    name, members = members_of(tensor)
    if format is not None and name == "coo" and tensor.format != "coo":
        raise ValueError(
            f"to_scipy: SciPy has no format {str(format)!r} for shape {tensor.shape}; "
            "ask for 'coo', 'csr', 'csc', or 'bsr' with blocks that divide the shape"
        )
    # SciPy's constructors would scan the arrays and copy some, so the arrays are assigned
    # afterwards.
    blocks = {"blocksize": members["data"].shape[1:]} if name == "bsr" else {}
    result = getattr(sparse, f"{name}_array")(tensor.shape, dtype=tensor.dtype, **blocks)
    for member, arrays in members.items():
        setattr(result, member, _copied(arrays) if copy else arrays)
    result.has_canonical_format = True
    return result
