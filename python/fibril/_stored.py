"""Work on the stored entries."""

from __future__ import annotations

from typing import SupportsIndex

from fibril import _core
from fibril._arguments import as_axis, choose, integer
from fibril._arrays import index_view
from fibril._core import Tensor
from fibril._operands import as_tensor, dense_argument
from fibril._typing import TensorLike

_RANKINGS = {"value": _core.RankBy.by_value, "magnitude": _core.RankBy.by_magnitude}
_AGGREGATES = dict(_core.Aggregate.__members__)


def keep_largest(
    t: TensorLike,
    k: SupportsIndex,
    axis: SupportsIndex,
    *,
    group: SupportsIndex | None = None,
    by: str = "value",
) -> Tensor:
    """The `k` largest entries of each fiber along `axis`, by "value" or by "magnitude".

    With `group`, each run of that many cells keeps its own: `k=2, group=4` is 2:4 pruning. Only
    stored entries compete. Ties go to the lower coordinate, and NaN is the largest of all.
    """
    cells = None if group is None else integer(group, "group")
    ranking = choose(_RANKINGS, by, "keep_largest: by")
    return _core.keep_largest(as_tensor(t), integer(k, "k"), as_axis(axis), cells, ranking)


def normalize(t: TensorLike, axis: SupportsIndex, ord: float = 2) -> Tensor:
    """Divides each fiber along `axis` by its norm, of any positive order or `inf`.

    A fiber of zeros stays as it is, and so does the format.
    """
    return _core.normalize(as_tensor(t), as_axis(axis), float(ord))


def reduce_by(
    t: TensorLike,
    keys: TensorLike,
    axis: SupportsIndex,
    *,
    how: str = "sum",
    size: SupportsIndex | None = None,
) -> Tensor:
    """Slice i of `axis` goes to slice `keys[i]` of the result, which has `size` of them.

    `how` is "sum", "prod", "mean", "min" or "max", which count the unstored cells, or "count",
    which counts the entries. The mean or the extreme of a group without slices is the fill.
    """
    groups = index_view(dense_argument(keys) if isinstance(keys, Tensor) else keys, "the keys")
    aggregate = choose(_AGGREGATES, how, "reduce_by: how")
    extent = None if size is None else integer(size, "size")
    return _core.reduce_by(as_tensor(t), groups, as_axis(axis), aggregate, extent)
