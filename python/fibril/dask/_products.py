"""Products over chunks."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from fibril._adapt.arguments import as_axis
from fibril._adapt.arrays import Array
from fibril._ops.products import einsum
from fibril.dask._chunks import bounds_of, boxes_of
from fibril.dask._graph import FAN, Graph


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
    fits = len(factors) == x.ndim and all(
        f.shape[:1] == x.shape[k : k + 1] for k, f in others.items()
    )
    if not fits or len(widths) != 1 or len(width := widths.pop()) != 1:
        raise ValueError(f"mttkrp: shape {x.shape} needs a matrix for each axis, all of one width")

    graph, bounds = Graph("mttkrp", x, others), bounds_of(x.chunks)
    rows = {k: [graph.hold(f[a:b]) for a, b in pairwise(bounds[k])] for k, f in others.items()}
    shares: dict[int, list[Hashable]] = defaultdict(list)
    for place, _ in boxes_of(x.chunks):
        needed = [rows[k][place[k]] for k in others]
        shares[place[along]].append(
            graph.add("product", partial(_product, along), (x.name, *place), *needed)
        )
    for block, keys in shares.items():
        while len(keys) > FAN:
            keys = [
                graph.add("total", _total, *keys[k : k + FAN]) for k in range(0, len(keys), FAN)
            ]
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
