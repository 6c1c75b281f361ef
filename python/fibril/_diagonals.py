"""Matrices made of diagonals."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fibril import _core
from fibril._arguments import Integers, as_shape, integers
from fibril._arrays import as_array, core_dtype, core_scalar, view
from fibril._core import Tensor
from fibril._create import from_coords
from fibril._format import FormatLike, core_format
from fibril._hosts import asarray, is_sparse
from fibril._typing import TensorLike


def diags(
    diagonals: TensorLike | Iterable[TensorLike],
    offsets: Integers = 0,
    shape: Integers | None = None,
    *,
    dtype: DTypeLike | None = None,
    format: FormatLike = "coo",
) -> Tensor:
    """A matrix with one diagonal at each offset. Zeros are not stored.

    Args:
        diagonals: For each offset, a value for each of its cells, or one for all. A sparse vector
            costs only its entries.
        offsets: Positive ones lie above the main diagonal.
        shape: By default, the square that the first diagonal fills.
        dtype: By default, that of the diagonals.
        format: How to store the result.

    Raises:
        ValueError: A diagonal has the wrong length, or there is not one for each offset.

    Examples:
        >>> fb.diags([-1, 2, -1], [-1, 0, 1], (3, 3)).todense()
        array([[ 2, -1,  0],
               [-1,  2, -1],
               [ 0, -1,  2]])
    """
    given: Any = [diagonals] if np.ndim(offsets) == 0 and _is_one_line(diagonals) else diagonals  # type: ignore[arg-type]
    lines = [asarray(x) if is_sparse(x) else np.atleast_1d(as_array(x, dtype)) for x in given]
    places = integers(offsets, "the offsets")
    if shape is None:
        shape = [lines[0].size + abs(places[0]) if lines and places else 0] * 2
    # The core takes arrays, and sees a zero in the place of each vector that is mostly unstored.
    listed = {k: x for k, x in enumerate(lines) if isinstance(x, Tensor) and 4 * x.nnz < x.size > 1}
    listed = {k: x for k, x in listed.items() if x.ndim == 1 and x.fill_value == 0}
    arrays = [
        np.zeros(1, x.dtype) if k in listed else np.atleast_1d(np.asarray(x))
        for k, x in enumerate(lines)
    ]
    held = None if dtype is None else core_dtype(dtype)
    stored = "coo" if listed else format
    matrix = _core.diags(
        list(map(view, arrays)), places, as_shape(shape), held, core_format(stored)
    )
    for k, line in listed.items():
        matrix = matrix + on_diagonal(line.astype(matrix.dtype), places[k], matrix.shape)
    return matrix.asformat(format) if listed else matrix


def _is_one_line(diagonals: Any) -> bool:
    holds_tensors = isinstance(diagonals, list | tuple) and any(map(is_sparse, diagonals))
    return not holds_tensors and np.ndim(diagonals) < 2


def on_diagonal(line: Tensor, offset: int, shape: tuple[int, ...]) -> Tensor:
    """The matrix of zeros that has a vector on one diagonal, as COO."""
    corner = max(-offset, 0), max(offset, 0)
    length = max(min(shape[0] - corner[0], shape[1] - corner[1]), 0)
    if line.size != length:
        raise ValueError(
            f"diags: diagonal {offset} of shape {shape} has {length} cells, "
            f"but there are {line.size} values"
        )
    line = _core.refill(line, core_scalar(line.dtype.type(0)))
    cells = line.coords[0].astype(np.int64)
    return from_coords([cells + corner[0], cells + corner[1]], line.data, shape)
