"""Changing the shape of an array of chunks."""

from functools import partial
from typing import Any, SupportsIndex

import dask.array
import numpy as np

from fibril._arguments import Integers, as_axis
from fibril._core import Tensor
from fibril._create import zeros
from fibril._hosts import asarray
from fibril.dask._chunks import Shape, boxes_of, even_chunks, given_chunks
from fibril.dask._graph import Graph, meta_of
from fibril.dask._routing import Piece, Router, flat_index, placed


def reshape(x: Any, shape: Integers, chunks: Any = None) -> Any:
    """Exact for any two shapes. By default the result has about as many chunks as `x`."""
    old = tuple(map(int, x.shape))
    new = zeros(old).reshape(shape).shape
    automatic = chunks in ("auto", None)
    grid = even_chunks(new, x.npartitions) if automatic else given_chunks(chunks, new)
    graph = Graph("reshape", x, grid)
    # Chunks may differ in their fills, and Dask's idea of them may be wrong. The first's stands.
    fill = graph.add("fill", partial(_fill_of, x.dtype), (x.name, *[0] * x.ndim))
    pieces = []
    for place, box in boxes_of(x.chunks):
        if all(axis.start < axis.stop for axis in box):
            corner = tuple(axis.start for axis in box)
            key = graph.add("remap", partial(_remapped, old, new, corner), fill, (x.name, *place))
            last = flat_index([axis.stop - 1 for axis in box], old)
            pieces.append(Piece(key, flat_index(corner, old), last))
    Router(graph, grid, fill).route(pieces)
    return graph.array(grid, meta_of(len(new), _fill_of(x.dtype, x._meta)), x)


def _fill_of(dtype: Any, chunk: Any) -> Any:
    return np.asarray(asarray(chunk).fill_value).astype(dtype)[()]


def _remapped(old: Shape, new: Shape, corner: Shape, fill: Any, chunk: Any) -> Tensor:
    return placed(old, corner, fill, asarray(chunk)).reshape(new)


def unfold(x: Any, axis: SupportsIndex, chunks: Any = None) -> Any:
    """The matrix of `axis` by all the other axes, in order."""
    shape = zeros(x.shape).unfold(axis).shape
    return reshape(dask.array.moveaxis(x, as_axis(axis), 0), shape, chunks)
