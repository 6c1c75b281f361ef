"""Samples where the entries lie, and chooses a grid of chunks to match."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fibril._adapt.arrays import Array
from fibril._typing import Tensor
from fibril.dask._chunks import Chunks, Shape, between, chunk_bytes

_PER_CHUNK = 512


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
        count = min(tensor.nnz, _PER_CHUNK * (1 + nbytes // chunk_bytes()))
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
