"""From one tensor to chunks."""

from __future__ import annotations

from typing import Any

from fibril._interop.hosts import asarray
from fibril._typing import TensorLike
from fibril.dask._chunks import boxes_of, chunk_bytes, given_chunks
from fibril.dask._graph import Graph, meta_of
from fibril.dask._samples import Sample, balanced_chunks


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
        grid = given_chunks(chunks, tensor.shape)
    graph = Graph("from_tensor", tensor, grid)
    for place, box in boxes_of(grid):
        graph.set_chunk(place, tensor[*box, ...])
    return graph.array(grid, meta_of(tensor.ndim, tensor.fill_value))
