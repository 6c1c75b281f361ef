"""Choosing a grid of chunks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product
from typing import Any, TypeAlias

import dask
import numpy as np
from dask.array.core import normalize_chunks
from dask.utils import parse_bytes

from fibril._arrays import Array
from fibril._core import Tensor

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
    """Any of Dask's spellings that gives extents. Its automatic ones follow the cells."""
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
    """About that many runs of cells, row-major."""
    chunks = []
    for extent in shape:
        parts = max(min(count, extent), 1)
        chunks.append(_between([extent * k // parts for k in range(parts + 1)]))
        count = -(-count // parts)
    return tuple(chunks)


def _between(bounds: Sequence[int]) -> Shape:
    return tuple(end - start for start, end in pairwise(bounds))


@dataclass(frozen=True)
class Sample:
    """Some entries' coordinates, a row for each axis, and the bytes that each stands for."""

    coords: Array
    weights: Array

    @classmethod
    def of(cls, tensor: Tensor) -> "Sample":
        per_chunk = 256
        nbytes = tensor.nnz * (tensor.dtype.itemsize + 4 * tensor.ndim)
        count = min(tensor.nnz, per_chunk * (1 + nbytes // chunk_bytes()))
        chosen = np.linspace(0, tensor.nnz, count, endpoint=False).astype(np.int64)
        coords = np.array([axis[chosen] for axis in tensor.coords], np.int64)
        return cls(coords.reshape(tensor.ndim, count), np.full(count, nbytes / max(count, 1)))


def balanced_chunks(shape: Shape, samples: Sequence[Sample]) -> Chunks:
    """Cuts the first axis where the entries are, and the next ones while a chunk is too heavy."""
    coords = np.hstack([sample.coords for sample in samples])
    weights = np.hstack([sample.weights for sample in samples])
    chunks: list[Shape] = []
    for axis, extent in enumerate(shape):
        parts = math.ceil(weights.sum() / chunk_bytes())
        if parts <= (2 if any(len(earlier) > 1 for earlier in chunks) else 1):
            chunks.append((extent,))
            continue
        shares = np.arange(1, parts) / parts
        cuts = np.quantile(coords[axis], shares, method="inverted_cdf", weights=weights)
        cuts = np.unique(cuts[cuts > 0])
        chunks.append(_between([0, *cuts.tolist(), extent]))
        slabs = np.searchsorted(cuts, coords[axis], side="right")
        heaviest = slabs == np.bincount(slabs, weights).argmax()
        coords, weights = coords[:, heaviest], weights[heaviest]
    return tuple(chunks)
