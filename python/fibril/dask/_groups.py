"""Reducing groups of slices, first within each chunk and then across them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import Any, SupportsIndex

import dask.array
import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from fibril import _core
from fibril._adapt.arguments import as_axis
from fibril._adapt.arrays import Array, core_scalar
from fibril._interop.hosts import asarray
from fibril._ops import stored
from fibril._ops.create import full
from fibril._ops.join import concatenate
from fibril._typing import Tensor, TensorLike
from fibril.dask._chunks import bounds_of
from fibril.dask._graph import FAN, Graph, meta_of


def reduce_by(
    x: Any,
    keys: TensorLike,
    axis: SupportsIndex,
    *,
    how: str = "sum",
    size: SupportsIndex | None = None,
) -> Any:
    """`fibril.reduce_by` over the chunks of `x`. Only each chunk's results move between workers.

    The arguments and errors are as in `fibril.reduce_by`.

    Examples:
        >>> import fibril.dask as fbd
        >>> x = fbd.from_tensor(fb.asarray([1, 0, 2, 5]), chunks=2)
        >>> fbd.reduce_by(x, [0, 1, 0, 1], 0).compute().todense()
        array([3, 5])
    """
    codes, size = stored.group_keys(keys, size)
    along, groups = normalize_axis_index(as_axis(axis), x.ndim), np.asarray(codes)
    fill = asarray(x._meta).astype(x.dtype).fill_value
    # The operation itself checks the arguments, and settles the dtype.
    trial = stored.reduce_by(full((x.shape[along], 0), fill), groups, 0, how=how, size=size)
    if how == "mean":
        return _mean(x, groups, along, trial)

    slabs = [groups[start:stop] for start, stop in pairwise(bounds_of(x.chunks)[along])]
    present, renumbered = zip(
        *(np.unique(slab, return_inverse=True) for slab in slabs), strict=True
    )
    if how in ("var", "std"):
        variance = _variance(x, along, present, renumbered, trial.shape[0])
        return (np.sqrt(variance) if how == "std" else variance).astype(trial.dtype)

    graph = Graph("reduce_by", x, groups, along, how, trial.shape)
    held = [graph.hold(numbers) for numbers in renumbered]
    bounds = _group_bounds(present, trial.shape[0])
    for column in np.ndindex(*(1 if k == along else n for k, n in enumerate(x.numblocks))):
        places = [_replaced(column, along, k) for k in range(len(slabs))]
        own_fill = graph.add("fill", _fill_of, (x.name, *column))
        tree = _Tree(graph, along, "sum" if how == "count" else how, own_fill)
        within = partial(stored.reduce_by, axis=along, how=how)
        shares = [
            _Share(graph.add("within", within, (x.name, *place), numbers), own)
            for place, numbers, own in zip(places, held, present, strict=True)
        ]
        for k, (start, stop) in enumerate(pairwise(bounds)):
            graph.set_chunk(_replaced(column, along, k), tree.chunk(shares, start, stop))
    chunks = _replaced(x.chunks, along, tuple(stop - start for start, stop in pairwise(bounds)))
    return graph.array(chunks, meta_of(x.ndim, trial.fill_value), x)


def _mean(x: Any, groups: Array, along: int, trial: Tensor) -> Any:
    """Subtracts the fill before summing, and adds it back afterwards. Sums of a nonzero fill would
    differ with the groups' sizes, and so would be dense."""
    wide = x.astype(np.result_type(x.dtype, np.float64))
    fill = _lazy_fill(wide)
    totals = reduce_by(wide - fill, groups, along, size=trial.shape[0])
    sizes = np.bincount(groups, minlength=trial.shape[0]).clip(1)
    return (totals / sizes.reshape(_replaced((1,) * x.ndim, along, -1)) + fill).astype(trial.dtype)


def _variance(
    x: Any, along: int, present: tuple[Array, ...], renumbered: tuple[Array, ...], size: int
) -> Any:
    """A group has a part in each chunk that holds some of its slices. The group's variance is the
    weighted mean, over those parts, of `var(part) + abs(mean(part) - mean(group)) ** 2`."""
    wide = x.astype(np.result_type(x.dtype, np.float64))
    owners, counts = np.concatenate(present), np.concatenate(list(map(np.bincount, renumbered)))
    shares = counts / np.bincount(owners, counts)[owners]
    weights = shares.reshape(_replaced((1,) * x.ndim, along, -1))

    def of_parts(how: str, dtype: Any) -> Any:
        within = partial(_reduce_chunk, renumbered, along, how)
        chunks = _replaced(x.chunks, along, tuple(map(len, present)))
        return wide.map_blocks(within, chunks=chunks, meta=meta_of(x.ndim, dtype.type(0)))

    fill = _lazy_fill(wide)
    means = of_parts("mean", wide.dtype) - fill
    centres = reduce_by(means * weights, owners, along, size=size)
    gaps = means - centres[(*[slice(None)] * along, owners)]
    spreads = of_parts("var", np.dtype(np.float64)) + abs(gaps) ** 2
    return reduce_by(spreads * weights, owners, along, size=size)


def _reduce_chunk(
    keys: tuple[Array, ...], axis: int, how: str, chunk: Any, block_id: tuple[int, ...] = ()
) -> Tensor:
    return stored.reduce_by(chunk, keys[block_id[axis]], axis, how=how)


def _lazy_fill(x: Any) -> Any:
    """The first chunk's fill if that is finite, and else zero, as an array of rank 0."""
    first = x.to_delayed().flat[0]
    return dask.array.from_delayed(dask.delayed(_finite_fill)(first), (), x.dtype)


def _finite_fill(chunk: Any) -> Any:
    return np.nan_to_num(_fill_of(chunk), posinf=0, neginf=0)


def _replaced(items: tuple[Any, ...], axis: int, item: Any) -> tuple[Any, ...]:
    return (*items[:axis], item, *items[axis + 1 :])


def _group_bounds(present: tuple[Array, ...], size: int) -> list[int]:
    """Cuts the result's axis. Each chunk gets as many non-empty groups as the most that occur in
    any one chunk of the source."""
    every = np.unique(np.concatenate(present))
    step = max(*map(len, present), 1)
    return [0, *every[step::step].tolist(), size]


@dataclass(frozen=True)
class _Share:
    """A task's tensor, which has one slice for each of these sorted groups."""

    key: Hashable
    groups: Array


@dataclass(frozen=True)
class _Tree:
    graph: Graph
    axis: int
    how: str
    fill: Hashable

    def chunk(self, shares: list[_Share], start: int, stop: int) -> tuple[Any, ...]:
        """The task that gives the groups `start:stop`. It takes a share even if none has them."""
        near = [x for x in shares if np.ptp(np.searchsorted(x.groups, (start, stop))) > 0]
        near = [self._cut(share, start, stop) for share in near or shares[:1]]
        while len(near) > FAN:
            near = [self._merge(near[k : k + FAN]) for k in range(0, len(near), FAN)]
        groups = np.concatenate([share.groups for share in near])
        return self._across(near, groups - start, stop - start)

    def _cut(self, share: _Share, start: int, stop: int) -> _Share:
        window = slice(*np.searchsorted(share.groups, (start, stop)).tolist())
        cut = itemgetter((*[slice(None)] * self.axis, window))
        return _Share(self.graph.add("cut", cut, share.key), share.groups[window])

    def _merge(self, shares: list[_Share]) -> _Share:
        groups, numbers = np.unique(np.concatenate([x.groups for x in shares]), return_inverse=True)
        return _Share(self.graph.add("across", *self._across(shares, numbers, len(groups))), groups)

    def _across(self, shares: list[_Share], numbers: Array, size: int) -> tuple[Any, ...]:
        function = partial(_reduce_together, numbers, self.axis, self.how, size)
        return function, self.fill, *(share.key for share in shares)


def _fill_of(chunk: Any) -> Any:
    return asarray(chunk).fill_value


def _reduce_together(
    numbers: Array, axis: int, how: str, size: int, fill: Any, *shares: Tensor
) -> Tensor:
    joined = concatenate(shares, axis)
    if how not in ("min", "max"):
        return stored.reduce_by(joined, numbers, axis, how=how, size=size)
    # An empty group must hold the fill, but the fill counts only while some cell holds it. So add
    # one unstored slice as an extra group, and crop that group afterwards.
    grown = _replaced(joined.shape, axis, len(numbers) + 1)
    joined = _core.refill(joined, core_scalar(fill)).with_shape(grown)
    extremes = stored.reduce_by(joined, np.append(numbers, size), axis, how=how, size=size + 1)
    return extremes.with_shape(_replaced(joined.shape, axis, size))
