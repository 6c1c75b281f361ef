"""Choosing a grid of chunks."""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, product
from typing import Any, TypeAlias

import dask
import numpy as np
from dask.array.core import normalize_chunks
from dask.utils import parse_bytes

Shape: TypeAlias = tuple[int, ...]
Chunks: TypeAlias = tuple[Shape, ...]
"""For each axis, the extents of its chunks."""

MOST_CHUNKS = 1_000_000


def chunk_bytes() -> int:
    """A quarter of Dask's size for a chunk, since sorting and sending a tensor take copies."""
    return int(parse_bytes(dask.config.get("array.chunk-size"))) // 4


def bounds_of(chunks: Chunks) -> list[list[int]]:
    return [list(accumulate(map(int, extents), initial=0)) for extents in chunks]


def boxes_of(chunks: Chunks) -> Iterator[tuple[Shape, tuple[slice, ...]]]:
    """Each chunk's place in the grid, and its slices."""
    axes = [[slice(*ends) for ends in pairwise(bounds)] for bounds in bounds_of(chunks)]
    return zip(product(*(range(len(axis)) for axis in axes)), product(*axes), strict=True)


def given_chunks(chunks: Any, shape: Shape) -> Chunks:
    """Normalizes explicit chunk sizes. Dask's automatic sizes are refused, since they go by the
    number of cells and not of entries."""
    if isinstance(chunks, dict):
        chunks = [chunks.get(axis, chunks.get(axis - len(shape))) for axis in range(len(shape))]
    specs = list(chunks) if isinstance(chunks, list | tuple) else [chunks] * len(shape)
    if any(isinstance(spec, str) for spec in specs):
        raise ValueError(f"chunks must be 'auto' as a whole, or extents, not {chunks!r}")
    steps = zip(specs, shape, strict=False)
    count = math.prod(-(-n // int(k)) for k, n in steps if np.ndim(k) == 0 and k and k > 0)
    if count > MOST_CHUNKS:
        raise ValueError(
            f"chunks of {chunks} cut shape {shape} into {count}, past the limit of {MOST_CHUNKS}; "
            "make them larger, or use 'auto'"
        )
    return tuple(tuple(map(int, axis)) for axis in normalize_chunks(tuple(specs), shape))


def even_chunks(shape: Shape, count: int) -> Chunks:
    """A grid of about `count` equal chunks, which cuts the leading axes first."""
    chunks = []
    for extent in shape:
        parts = max(min(count, extent), 1)
        chunks.append(between([extent * k // parts for k in range(parts + 1)]))
        count = -(-count // parts)
    return tuple(chunks)


def between(bounds: Sequence[int]) -> Shape:
    return tuple(end - start for start, end in pairwise(bounds))
