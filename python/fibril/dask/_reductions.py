"""Reductions along an axis, which run first within each chunk and then across the chunks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import Any, SupportsIndex

import dask.array
import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from fibril import Tensor, _core, asarray, concatenate, einsum, full
from fibril._adapt.arguments import as_axis
from fibril._adapt.arrays import Array, core_scalar
from fibril._ops import stored
from fibril._typing import TensorLike
from fibril.dask._chunks import between, bounds_of, boxes_of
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
    present, renumbered = zip(*(np.unique(s, return_inverse=True) for s in slabs), strict=True)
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
    chunks = _replaced(x.chunks, along, between(bounds))
    return graph.array(chunks, meta_of(x.ndim, trial.fill_value), x)


def _mean(x: Any, groups: Array, along: int, trial: Tensor) -> Any:
    """Subtracts the fill before summing, and adds it back afterwards. Sums of a nonzero fill would
    differ with the groups' sizes, and so would be dense."""
    wide, fill = _widened(x)
    totals = reduce_by(wide - fill, groups, along, size=trial.shape[0])
    sizes = np.bincount(groups, minlength=trial.shape[0]).clip(1)
    return (totals / sizes.reshape(_replaced((1,) * x.ndim, along, -1)) + fill).astype(trial.dtype)


def _variance(
    x: Any, along: int, present: tuple[Array, ...], renumbered: tuple[Array, ...], size: int
) -> Any:
    """A group has a part in each chunk that holds some of its slices. The group's variance is the
    weighted mean, over those parts, of `var(part) + abs(mean(part) - mean(group)) ** 2`."""
    wide, fill = _widened(x)
    owners, counts = np.concatenate(present), np.concatenate(list(map(np.bincount, renumbered)))
    shares = counts / np.bincount(owners, counts)[owners]
    weights = shares.reshape(_replaced((1,) * x.ndim, along, -1))

    def of_parts(how: str, dtype: Any) -> Any:
        within = partial(_reduce_chunk, renumbered, along, how)
        chunks = _replaced(x.chunks, along, tuple(map(len, present)))
        return wide.map_blocks(within, chunks=chunks, meta=meta_of(x.ndim, dtype.type(0)))

    means = of_parts("mean", wide.dtype) - fill
    centres = reduce_by(means * weights, owners, along, size=size)
    gaps = means - centres[(*[slice(None)] * along, owners)]
    spreads = of_parts("var", np.dtype(np.float64)) + abs(gaps) ** 2
    return reduce_by(spreads * weights, owners, along, size=size)


def _reduce_chunk(
    keys: tuple[Array, ...], axis: int, how: str, chunk: Any, block_id: tuple[int, ...] = ()
) -> Tensor:
    return stored.reduce_by(chunk, keys[block_id[axis]], axis, how=how)


def _widened(x: Any) -> tuple[Any, Any]:
    """`x` in double precision, and as an array of rank 0 its first chunk's fill, if that is finite.
    Any other fill is given as zero."""
    wide = x.astype(np.result_type(x.dtype, np.float64))
    fill = dask.delayed(_finite_fill)(wide.to_delayed().flat[0])
    return wide, dask.array.from_delayed(fill, (), wide.dtype)


def _finite_fill(chunk: Any) -> Any:
    return np.nan_to_num(_fill_of(chunk), posinf=0, neginf=0)


def _replaced(items: tuple[Any, ...], axis: int, item: Any) -> tuple[Any, ...]:
    return (*items[:axis], item, *items[axis + 1 :])


def _fans(items: list[Any]) -> list[list[Any]]:
    """Splits one stage's results among the tasks of the next stage."""
    return [items[k : k + FAN] for k in range(0, len(items), FAN)]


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
            near = list(map(self._merge, _fans(near)))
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


def mttkrp(x: Any, factors: Sequence[Any], axis: SupportsIndex) -> Any:
    """The unfolding along `axis` times the Khatri-Rao product of the other axes' factors.

    Each chunk is sent only the rows of the factors that it needs. The result is a dense Dask array.

    Args:
        x: A Dask array of tensors.
        factors: A NumPy matrix for each axis. The matrix for `axis` is ignored.
        axis: The axis that becomes the result's rows.

    Raises:
        ValueError: The factors do not fit the axes, or differ in width.

    Examples:
        >>> import fibril.dask as fbd
        >>> x = fbd.from_tensor(fb.from_coords([[0, 1], [0, 1], [1, 1]], [2.0, 3.0]))
        >>> fbd.mttkrp(x, [np.ones((2, 1))] * 3, 0).compute()
        array([[2.],
               [3.]])
    """
    along = normalize_axis_index(as_axis(axis), x.ndim)
    others = {k: np.asarray(factor) for k, factor in enumerate(factors) if k != along}
    widths = {factor.shape[1:] for factor in others.values()}
    fits = all(factor.shape[:1] == x.shape[k : k + 1] for k, factor in others.items())
    if len(factors) != x.ndim or not fits or len(widths) != 1 or len(width := widths.pop()) != 1:
        raise ValueError(f"mttkrp: shape {x.shape} needs a matrix for each axis, all of one width")

    graph, bounds = Graph("mttkrp", x, others), bounds_of(x.chunks)
    rows = {k: [graph.hold(f[a:b]) for a, b in pairwise(bounds[k])] for k, f in others.items()}
    shares: dict[int, list[Hashable]] = defaultdict(list)
    for place, _ in boxes_of(x.chunks):
        needed = [rows[k][place[k]] for k in others]
        key = graph.add("product", partial(_product, along), (x.name, *place), *needed)
        shares[place[along]].append(key)
    for block, keys in shares.items():
        while len(keys) > FAN:
            keys = [graph.add("total", _total, *few) for few in _fans(keys)]
        graph.set_chunk((block, 0), (_total, *keys))
    meta = np.empty((0, 0), np.result_type(x.dtype, *others.values()))
    return graph.array((x.chunks[along], width), meta, x)


def _product(along: int, chunk: Any, *factors: Array) -> Any:
    axes, rank = range(chunk.ndim), chunk.ndim
    labels = [[axis, rank] for axis in axes if axis != along]
    operands = [item for pair in zip(factors, labels, strict=True) for item in pair]
    return einsum(chunk, axes, *operands, [along, rank])


def _total(first: Array, *others: Array) -> Any:
    return sum(others, first)
