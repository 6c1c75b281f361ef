"""pydata/sparse's arrays. Their attributes have the same names as the arrays in its .npz files."""

import math
import sys
from typing import Any

import numpy as np

from fibril._adapt.arguments import as_axes, as_shape
from fibril._adapt.arrays import Array, Number
from fibril._extras import require
from fibril._interop.hosts.common import cast, require_dtype, require_flat_index
from fibril._interop.hosts.levels import compressed_arrays, index_dtype, listed_format
from fibril._ops.create import assemble, from_coords
from fibril._types.format import Format, from_levels, listed_kinds
from fibril._typing import MaybeDtype, Tensor


def owns(x: object) -> bool:
    return isinstance(x, getattr(sys.modules.get("sparse"), "SparseArray", ()))


def load(array: Any, dtype: MaybeDtype = None) -> Tensor:
    fill: Any = cast(np.asarray(array.fill_value, array.dtype), dtype)[()]
    if array.format == "dok":
        coords = np.array(list(array.data), np.int64).reshape(len(array.data), array.ndim).T
        data = np.array(list(array.data.values()), array.dtype)
    elif array.format == "coo":
        coords, data = array.coords, array.data
    else:
        return from_gcxs(array, cast(array.data, dtype), fill)
    return from_coords(coords, cast(data, dtype), array.shape, fill_value=fill)


def _gcxs_format(rows: list[int], columns: list[int]) -> Format:
    return from_levels(rows + columns, ["dense"] * len(rows) + listed_kinds(len(columns)))


def _sides(shape: Any, rows: list[int], columns: list[int]) -> list[int]:
    return [math.prod(shape[axis] for axis in side) for side in (rows, columns)]


def from_gcxs(array: Any, data: Array, fill: Number) -> Tensor:
    """GCXS is a CSR matrix whose rows are the compressed axes, and whose columns are the others."""
    shape = as_shape(array.shape)
    if len(shape) < 2:
        return from_coords([array.indices][: len(shape)], data, shape, fill_value=fill)
    rows = as_axes(array.compressed_axes)
    columns = [axis for axis in range(len(shape)) if axis not in rows]
    if not columns or sorted(rows + columns) != list(range(len(shape))):
        raise ValueError(f"{rows} are not some of the axes of shape {tuple(shape)}")
    sides = _sides(shape, rows, columns)
    matrix = assemble(sides, "csr", {1: array.indptr}, {1: array.indices}, data, fill_value=fill)
    levels = listed_format(len(shape), batch=len(rows))
    turned = matrix.reshape([shape[axis] for axis in rows + columns], format=levels)
    return turned.transpose(np.argsort(rows + columns))


def export(tensor: Tensor, copy: bool) -> Any:
    sparse = require("sparse", extra="pydata")
    require_dtype(tensor, "pydata/sparse", lacks=["bfloat16"])
    require_flat_index(tensor, "pydata/sparse")
    options = {"shape": tensor.shape, "fill_value": tensor.fill_value}
    levels = tensor.format.levels
    rows = sorted({level.axis for level in levels if level.kind == "dense"})
    columns = [axis for axis in range(tensor.ndim) if axis not in rows]
    if rows and columns and tensor.format == _gcxs_format(rows, columns):
        matrix = tensor.transpose(rows + columns)
        matrix = matrix.reshape(_sides(tensor.shape, rows, columns), format="csr")
        indptr, indices = compressed_arrays(matrix, index_dtype(matrix))
        arrays = tuple(np.array(x, copy=copy) for x in (matrix.data, indices, indptr))
        return sparse.GCXS(arrays, compressed_axes=tuple(rows), **options)
    listed = tensor.asformat("coo")
    # pydata/sparse computes flat indices in the coordinates' dtype, so they must be int64.
    coords = np.array(listed.coords, np.int64).reshape(listed.ndim, listed.nnz)
    data = np.array(listed.data, copy=copy)
    return sparse.COO(coords, data, has_duplicates=False, sorted=True, **options)
