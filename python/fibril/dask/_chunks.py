"""Choosing a grid of chunks: as the user gives it, or from a sample of where the entries lie."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise, product
from typing import Any, TypeAlias

import dask
import numpy as np
from dask.array.core import normalize_chunks
from dask.utils import parse_bytes

from fibril import Tensor
from fibril._adapt.arrays import Array

Shape: TypeAlias = tuple[int, ...]
Chunks: TypeAlias = tuple[Shape, ...]
"""For each axis, the extents of its chunks."""

MOST_CHUNKS = 1_000_000
_SAMPLED_PER_CHUNK = 512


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


@dataclass(frozen=True)
class Sample:
    """Some entries' coordinates, a row for each axis, and the bytes that each stands for."""

    coords: Array
    weights: Array

    @classmethod
    def of(cls, tensor: Tensor, shape: Shape | None = None) -> "Sample":
        """Weights are the entries' bytes in a COO tensor of `shape`, by default the tensor's."""
        widths = [4 if extent <= 2**31 else 8 for extent in shape or tensor.shape]
        nbytes = tensor.nnz * (tensor.dtype.itemsize + sum(widths))
        count = min(tensor.nnz, _SAMPLED_PER_CHUNK * (1 + nbytes // chunk_bytes()))
        # Pick one entry at random from each run, since a fixed stride could match a pattern in the
        # data.
        places = np.arange(count) + np.random.default_rng(0).random(count)
        chosen = (places * tensor.nnz / max(count, 1)).astype(np.int64).clip(max=tensor.nnz - 1)
        coords = np.array([axis[chosen] for axis in tensor.coords], np.int64)
        return cls(coords.reshape(tensor.ndim, count), np.full(count, nbytes / max(count, 1)))

    @classmethod
    def joined(cls, samples: Sequence["Sample"]) -> "Sample":
        return cls(np.hstack([x.coords for x in samples]), np.hstack([x.weights for x in samples]))

    @property
    def nbytes(self) -> float:
        return float(self.weights.sum())

    def inside(self, starts: Sequence[int], stops: Sequence[int]) -> "Sample":
        cells = self.coords.T
        kept = ((cells >= starts) & (cells < stops)).all(axis=1)
        return Sample(self.coords[:, kept], self.weights[kept])


def balanced_chunks(shape: Shape, sample: Sample, most_bytes: float) -> Chunks:
    """A grid in which no chunk has more than `most_bytes`, judged by the sample.

    The axes are cut from last to first, each only as finely as a single slice of the earlier axes
    needs. So with evenly spread entries, only the first axis is cut.
    """
    chunks: list[Shape] = []
    slabs = np.zeros(len(sample.weights), np.int64)
    for axis, slices in reversed(list(enumerate(_slice_numbers(sample.coords)))):
        along = sample.coords[axis]
        cuts = _cuts(along, _numbered(slices, slabs), sample.weights, most_bytes, shape[axis])
        chunks.append(between([0, *cuts, shape[axis]]))
        slabs = _numbered(slabs, np.searchsorted(cuts, along, side="right"))
    return tuple(reversed(chunks))


def _numbered(major: Array, minor: Array) -> Array:
    """Equal pairs get equal numbers, which are below the count of pairs."""
    ranks = np.unique(minor, return_inverse=True)[1]
    return np.unique(major * len(major) + ranks, return_inverse=True)[1]


def _slice_numbers(coords: Array) -> list[Array]:
    """For each axis, numbers the entries so that equal coordinates on all earlier axes match."""
    numbers = [np.zeros(coords.shape[1], np.int64)]
    for along in coords[:-1]:
        numbers.append(_numbered(numbers[-1], along))
    return numbers[: len(coords)]


def _cuts(along: Array, groups: Array, weights: Array, most: float, extent: int) -> list[int]:
    """The fewest cuts of an axis that leave no group heavier than `most` between two of them."""
    order = np.lexsort((along, groups))
    along, groups, weights = along[order], groups[order], weights[order]
    totals = np.cumsum(weights)
    # The chunk that holds an entry must end before the later entry that takes its group past
    # `most`.
    past = np.searchsorted(totals, totals - weights + most, side="right")
    bound = np.flatnonzero(past < len(totals))
    bound = bound[groups[past[bound]] == groups[bound]]
    bound = bound[np.argsort(along[bound])]
    starts, ends = along[bound], np.maximum(along[past[bound]], along[bound] + 1)
    nearest_ends = np.minimum.accumulate(ends[::-1])[::-1]

    cuts, next_entry = [], 0
    while next_entry < len(starts) and nearest_ends[next_entry] < extent:
        cuts.append(int(nearest_ends[next_entry]))
        next_entry = int(np.searchsorted(starts, cuts[-1]))
    return cuts
