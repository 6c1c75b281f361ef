"""Cutting a tensor into chunks, and changing the shape of an array of chunks."""

from __future__ import annotations

import math
from functools import partial
from typing import Any, SupportsIndex

import dask.array
import numpy as np

from fibril import Tensor, asarray, from_coords, zeros
from fibril._adapt.arguments import Integers, as_axis
from fibril._typing import TensorLike
from fibril.dask import _chunks
from fibril.dask._chunks import Chunks, Sample, Shape, balanced_chunks, boxes_of, chunk_bytes
from fibril.dask._graph import Graph, meta_of
from fibril.dask._routing import Piece, Router, flat_index, placed


def from_tensor(t: TensorLike, chunks: Any = "auto") -> Any:
    """A Dask array of the tensor.

    Args:
        t: A tensor, or anything that `asarray` takes.
        chunks: The chunks' extents, as Dask takes them. With "auto", the chunks hold about equally
            many entries.

    Raises:
        ValueError: The chunks do not add up to the shape.

    Examples:
        >>> import fibril.dask as fbd
        >>> fbd.from_tensor(fb.eye(4), chunks=2).numblocks
        (2, 2)
    """
    tensor = asarray(t)
    if chunks in ("auto", None):
        grid = balanced_chunks(tensor.shape, Sample.of(tensor), chunk_bytes())
    else:
        grid = _chunks.given_chunks(chunks, tensor.shape)
    graph = Graph("from_tensor", tensor, grid)
    for place, box in boxes_of(grid):
        graph.set_chunk(place, tensor[*box, ...])
    return graph.array(grid, meta_of(tensor.ndim, tensor.fill_value))


def reshape(x: Any, shape: Integers, chunks: Any = None) -> Any:
    """The same cells in another shape. It is exact for any two shapes.

    Args:
        x: A Dask array of tensors.
        shape: The extents, of which one may be -1.
        chunks: The extents of the result's chunks. By default, the workers compute `x` once during
            this call, so that the chunks can be sized by where the entries lie.

    Raises:
        ValueError: The shape has another number of cells.

    Examples:
        >>> import fibril.dask as fbd
        >>> fbd.reshape(fbd.from_tensor(fb.eye(4), chunks=2), (2, -1)).compute().shape
        (2, 8)
    """
    old = tuple(map(int, x.shape))
    new = zeros(old).reshape(shape).shape
    boxes = {
        place: (tuple(axis.start for axis in box), tuple(axis.stop - 1 for axis in box))
        for place, box in boxes_of(x.chunks)
        if all(axis.start < axis.stop for axis in box)
    }
    samples: dict[Shape, Sample] = {}
    if chunks in ("auto", None):
        blocks, take = x.to_delayed(), dask.delayed(_sample)
        [samples] = dask.compute({p: take(old, new, boxes[p][0], blocks[p]) for p in boxes})
        grid = _chunks_for(new, list(samples.values()), x.npartitions)
    else:
        grid = _chunks.given_chunks(chunks, new)
    graph = Graph("reshape", x, grid)
    # Chunks may differ in their fills, and Dask's `meta` may be wrong. The result takes the first
    # chunk's fill.
    fill = graph.add("fill", partial(_fill_of, x.dtype), (x.name, *[0] * x.ndim))
    pieces = []
    for place, (first, last) in boxes.items():
        key = graph.add("remap", partial(_remapped, old, new, first), fill, (x.name, *place))
        pieces.append(Piece(key, flat_index(first, old), flat_index(last, old), samples.get(place)))
    Router(graph, grid, fill).route(pieces)
    return graph.array(grid, meta_of(len(new), _fill_of(x.dtype, x._meta)), x)


def _sample(old: Shape, new: Shape, corner: Shape, chunk: Any) -> Sample:
    """A sample of a chunk's entries, with their coordinates in the new shape."""
    sample = Sample.of(asarray(chunk), new)
    if not sample.weights.size:
        return Sample(np.empty((len(new), 0), np.int64), sample.weights)
    cells = sample.coords + np.array(corner, np.int64)[:, None]
    moved = from_coords(cells, sample.weights, old).reshape(new)
    return Sample(np.array(moved.coords, np.int64).reshape(len(new), moved.nnz), moved.data)


def _chunks_for(shape: Shape, samples: list[Sample], count: int) -> Chunks:
    """Chunks of about as many bytes as the source's, which are known to fit the workers."""
    heaviest = max((sample.nbytes for sample in samples), default=0)
    if heaviest == 0:
        return _chunks.even_chunks(shape, count)
    whole = Sample.joined(samples)
    grid = balanced_chunks(shape, whole, min(heaviest, chunk_bytes()))
    if math.prod(map(len, grid)) <= 1.5 * count:
        return grid
    # The cuts that a few heavy slices need also divide all the other slices. Doubling the limit
    # saves many chunks.
    return balanced_chunks(shape, whole, min(2 * heaviest, chunk_bytes()))


def _fill_of(dtype: Any, chunk: Any) -> Any:
    return np.asarray(asarray(chunk).fill_value).astype(dtype)[()]


def _remapped(old: Shape, new: Shape, corner: Shape, fill: Any, chunk: Any) -> Tensor:
    return placed(old, corner, fill, asarray(chunk)).reshape(new)


def unfold(x: Any, axis: SupportsIndex, chunks: Any = None) -> Any:
    """A matrix whose rows are `axis`, and whose columns are all the other axes, flattened in order.

    Args:
        x: A Dask array of tensors.
        axis: The axis that becomes the rows.
        chunks: The extents of the result's chunks, as in `reshape`.

    Raises:
        ValueError: There is no such axis.

    Examples:
        >>> import fibril.dask as fbd
        >>> fbd.unfold(fbd.from_tensor(fb.random((2, 3, 4), 5)), 1).shape
        (3, 8)
    """
    shape = zeros(x.shape).unfold(axis).shape
    return reshape(dask.array.moveaxis(x, as_axis(axis), 0), shape, chunks)
