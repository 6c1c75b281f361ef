"""Sending the entries of some tensors to the chunks of a grid, in a graph that stays small."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, product
from operator import itemgetter
from typing import Any, TypeAlias

from fibril import Tensor, _core
from fibril._adapt.arrays import core_scalar
from fibril.dask._chunks import Chunks, Sample, Shape, bounds_of
from fibril.dask._graph import FAN, Graph

Box: TypeAlias = tuple[range, ...]
"""Some neighbouring chunks, as a range of them on each axis."""


@dataclass(frozen=True)
class Piece:
    """A task's tensor, whose entries lie from flat index `first` to `last` of the whole array."""

    key: Hashable
    first: int
    last: int
    sample: Sample | None = None
    """A sample of the entries, with their coordinates in the whole array."""


def flat_index(cell: Sequence[int], shape: Shape) -> int:
    index = 0
    for coordinate, extent in zip(cell, shape, strict=True):
        index = index * extent + int(coordinate)
    return index


def placed(shape: Shape, corner: Shape, fill: Any, *tensors: Tensor) -> Tensor:
    """A COO tensor of `shape` that holds the sum of the tensors' entries, offset by `corner`."""
    return _core.place(tensors, [corner] * len(tensors), shape, core_scalar(fill))


class Router:
    """Where pieces overlap few chunks, each chunk is cut straight from them. Otherwise the grid is
    divided a few ways at each stage, and the pieces of each part are merged a few at a time. So n
    pieces reach n chunks in about n log n tasks."""

    def __init__(self, graph: Graph, chunks: Chunks, fill: Hashable) -> None:
        self._graph, self._fill = graph, fill
        self._bounds = bounds_of(chunks)
        self._shape = tuple(bounds[-1] for bounds in self._bounds)

    def route(self, pieces: list[Piece]) -> None:
        whole = tuple(range(len(bounds) - 1) for bounds in self._bounds)
        self._route(pieces, whole, max((p.sample.nbytes for p in pieces if p.sample), default=0))

    def _route(self, pieces: list[Piece], box: Box, heaviest: float) -> None:
        """The pieces are tensors of the box's shape."""
        hulls = [self._hull(tuple(range(k, k + 1) for k in place)) for place in product(*box)]
        firsts, lasts = map(sorted, zip(*hulls, strict=True))
        links = sum(bisect_right(firsts, p.last) - bisect_left(lasts, p.first) for p in pieces)
        if links <= FAN * max(len(pieces), len(hulls)):
            return self._connect(pieces, box, box)
        parts = list(_divided(box))
        for part in parts:
            groups = self._groups(self._near(pieces, part), part, len(parts), heaviest)
            self._route([self._merged(group, box, part) for group in groups], part, heaviest)

    def _groups(
        self, pieces: list[Piece], part: Box, ways: int, heaviest: float
    ) -> Iterator[list[Piece]]:
        """Groups consecutive pieces, so that each group has about `heaviest` bytes inside `part`.

        A piece without a sample is assumed to spread evenly over all `ways` parts.
        """
        group: list[Piece] = []
        filled = 0.0
        for piece in pieces:
            sample = piece.sample and piece.sample.inside(*self._corners(part))
            share = sample.nbytes / heaviest if sample and heaviest else 1 / ways
            if group and (filled + share / 2 > 1 or len(group) == 2 * ways):
                yield group
                group, filled = [], 0
            group.append(replace(piece, sample=sample))
            filled += share
        if group:
            yield group

    def _merged(self, pieces: list[Piece], source: Box, part: Box) -> Piece:
        key = self._graph.add("merge", *self._gathering(pieces, source, part))
        samples = [piece.sample for piece in pieces if piece.sample]
        ends = min(piece.first for piece in pieces), max(piece.last for piece in pieces)
        return Piece(key, *ends, Sample.joined(samples) if samples else None)

    def _connect(self, pieces: list[Piece], source: Box, box: Box) -> None:
        near = self._near(pieces, box)
        if all(len(axis) == 1 for axis in box):
            place = tuple(axis.start for axis in box)
            return self._graph.set_chunk(place, self._gathering(near, source, box))
        for part in _divided(box):
            self._connect(near, source, part)

    def _gathering(self, pieces: list[Piece], source: Box, box: Box) -> tuple[Any, ...]:
        """Each cut is a task of its own, so it runs beside its piece and only the cut is sent."""
        (origin, _), (starts, stops) = self._corners(source), self._corners(box)
        window = tuple(slice(a - o, b - o) for o, a, b in zip(origin, starts, stops, strict=True))
        cuts = [self._graph.add("cut", itemgetter((*window, ...)), piece.key) for piece in pieces]
        shape = tuple(axis.stop - axis.start for axis in window)
        return partial(placed, shape, (0,) * len(shape)), self._fill, *cuts

    def _corners(self, box: Box) -> tuple[list[int], list[int]]:
        axes = list(zip(self._bounds, box, strict=True))
        return [at[axis.start] for at, axis in axes], [at[axis.stop] for at, axis in axes]

    def _hull(self, box: Box) -> tuple[int, int]:
        starts, stops = self._corners(box)
        return flat_index(starts, self._shape), flat_index([n - 1 for n in stops], self._shape)

    def _near(self, pieces: list[Piece], box: Box) -> list[Piece]:
        first, last = self._hull(box)
        return [piece for piece in pieces if piece.first <= last and piece.last >= first]


def _divided(box: Box) -> Iterator[Box]:
    """Divides a box into at most FAN parts, along the first axis that has several chunks."""
    axis = next(k for k, chunks in enumerate(box) if len(chunks) > 1)
    chunks = box[axis]
    parts = min(len(chunks), FAN)
    for start, stop in pairwise(len(chunks) * k // parts for k in range(parts + 1)):
        yield (*box[:axis], chunks[start:stop], *box[axis + 1 :])
