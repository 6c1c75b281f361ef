"""pydata/sparse's arrays, whose members are also those of its .npz files."""

import math
from typing import Any

import numpy as np

from fibril._arguments import as_axes, as_shape
from fibril._arrays import Array
from fibril._create import assemble, from_coords
from fibril._format import from_levels, listed_kinds
from fibril._tensor import Tensor


def from_gcxs(array: Any, data: Array) -> Tensor:
    """GCXS is CSR, whose row is the compressed axes and whose column is the others."""
    shape, fill = as_shape(array.shape), array.fill_value
    if len(shape) < 2:
        return from_coords([array.indices][: len(shape)], data, shape, fill_value=fill)
    rows = as_axes(array.compressed_axes)
    columns = [axis for axis in range(len(shape)) if axis not in rows]
    if not columns or sorted(rows + columns) != list(range(len(shape))):
        raise ValueError(f"{rows} are not some of the axes of shape {tuple(shape)}")
    sides = [math.prod(shape[axis] for axis in side) for side in (rows, columns)]
    matrix = assemble(sides, "csr", {1: array.indptr}, {1: array.indices}, data, fill_value=fill)
    levels = from_levels(range(len(shape)), ["dense"] * len(rows) + listed_kinds(len(columns)))
    turned = matrix.reshape([shape[axis] for axis in rows + columns], format=levels)
    return turned.transpose(np.argsort(rows + columns))
