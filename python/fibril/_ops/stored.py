"""Work on the stored entries."""

from __future__ import annotations

from typing import Any, SupportsIndex

from fibril import _core
from fibril._adapt.arguments import as_axis, choose, integer
from fibril._adapt.arrays import Array, index_view
from fibril._adapt.devices import handed_over
from fibril._adapt.operands import as_tensor, dense_argument
from fibril._typing import Tensor, TensorLike

__all__ = ["compact", "keep_largest", "normalize", "reduce_by", "softmax", "topk"]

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
    """Keeps the `k` largest entries along an axis. With `axis=1`, each row of a matrix keeps `k`.

    Only stored entries compete. Ties go to the lower coordinate, and NaN is the largest of all.
    The other entries become the fill, which is 0 if `t` stores every cell.

    Args:
        t: A tensor, or anything that `asarray` takes.
        k: How many entries stay.
        axis: The axis along which entries are compared.
        group: If given, each run of `group` cells keeps `k` entries: `k=2, group=4` is 2:4 pruning.
        by: "value" or "magnitude".

    Raises:
        ValueError: `k` is negative, `group` is not positive, `axis` is out of range, `by` is
            unknown, or some cell holds a fill other than 0, NaN or -inf.

    Examples:
        >>> fb.keep_largest(fb.asarray([1, 0, -7, 3]), 2, 0, by="magnitude").todense()
        array([ 0,  0, -7,  3])
    """
    cells = None if group is None else integer(group, "group")
    ranking = choose(_RANKINGS, by, "keep_largest: by")
    return _core.keep_largest(as_tensor(t), integer(k, "k"), as_axis(axis), cells, ranking)


def topk(t: TensorLike, k: SupportsIndex, axis: SupportsIndex = -1) -> tuple[Array, Array]:
    """The `k` largest entries along an axis and their coordinates, as NumPy arrays, largest first.

    The entries are those that `keep_largest` keeps. If a row has fewer than `k` entries, its values
    are padded with the fill, and its coordinates with -1.

    Args:
        t: A tensor, or anything that `asarray` takes.
        k: The extent that `axis` has in both results.
        axis: The axis along which entries are compared.

    Raises:
        ValueError: `k` is negative, there is no such axis, or some cell holds a fill other than 0,
            NaN or -inf.

    Examples:
        >>> fb.topk(fb.asarray([3, 0, 7, 0]), 3)
        (array([7, 3, 0]), array([ 2,  0, -1]))
    """
    tensor, count, place = as_tensor(t), integer(k, "k"), as_axis(axis)
    values, indices = _core.topk(tensor, count, place)
    shape = list(tensor.shape)
    shape[place] = count
    return values.own(shape), indices.own(shape)


def compact(t: TensorLike, axis: SupportsIndex) -> tuple[Tensor, Array]:
    """Drops the slices that store no entry. Also returns the old coordinates of the kept slices.

    Args:
        t: A tensor, or anything that `asarray` takes.
        axis: The axis whose empty slices are dropped.

    Raises:
        ValueError: There is no such axis.

    Examples:
        >>> small, kept = fb.compact(fb.asarray([[0, 2, 0, 0], [0, 1, 0, 4]]), axis=1)
        >>> small.shape, kept
        ((2, 2), array([1, 3]))
    """
    smaller, kept = _core.compact(as_tensor(t), as_axis(axis))
    return smaller, handed_over(kept)


def normalize(t: TensorLike, axis: SupportsIndex, ord: float = 2) -> Tensor:
    """Divides the cells along an axis by their norm. With `axis=1`, each row gets a norm of 1.

    A row of zeros stays zero. The result has the format of `t`.

    Args:
        t: A tensor, or anything that `asarray` takes.
        axis: The axis along which the norms are taken.
        ord: The order of the norm: any positive number, or `inf`.

    Raises:
        ValueError: `ord` is not positive, or there is no such axis.

    Examples:
        >>> fb.normalize(fb.asarray([3, 0, 4]), 0).todense()
        array([0.6, 0. , 0.8])
    """
    return _core.normalize(as_tensor(t), as_axis(axis), float(ord))


def softmax(t: TensorLike, axis: SupportsIndex) -> Tensor:
    """`exp(x) / sum(exp(x))` along an axis, over the stored entries alone. The others become 0.

    The result has the entries and the format of `t`. Integers and booleans give float64.

    Args:
        t: A tensor, or anything that `asarray` takes.
        axis: The axis along which the result's entries sum to 1.

    Raises:
        ValueError: There is no such axis, or some cell holds a fill other than 0, NaN or -inf.

    Examples:
        >>> fb.softmax(fb.asarray([3, 0, 3]), 0).todense()
        array([0.5, 0. , 0.5])
    """
    return _core.softmax(as_tensor(t), as_axis(axis))


def reduce_by(
    t: TensorLike,
    keys: TensorLike,
    axis: SupportsIndex,
    *,
    how: str = "sum",
    size: SupportsIndex | None = None,
) -> Tensor:
    """Reduces groups of slices: slice i of `axis` goes to slice `keys[i]` of the result.

    A group without slices has the fill as its mean and its extremes, and a variance of 0.

    Args:
        t: A tensor, or anything that `asarray` takes.
        keys: A non-negative integer for each slice, or a pandas categorical.
        axis: The axis whose slices are grouped.
        how: "sum", "prod", "mean", "min", "max", "var" or "std", which count the unstored cells, or
            "count", which counts the entries.
        size: The number of groups. By default, the number of categories, or for integer keys one
            more than the greatest key.

    Raises:
        ValueError: There is not one key for each slice, a category is missing, or `how` is unknown.
        IndexError: A key is negative, or not below `size`.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.reduce_by(t, [0, 1, 0], axis=1).todense()
        array([[0, 2],
               [5, 0]])
    """
    codes, extent = group_keys(keys, size)
    aggregate = choose(_AGGREGATES, how, "reduce_by: how")
    groups = index_view(codes, "the keys")
    return _core.reduce_by(as_tensor(t), groups, as_axis(axis), aggregate, extent)


def group_keys(keys: Any, size: SupportsIndex | None) -> tuple[Any, int | None]:
    """The keys as integers, and the number of groups if that is known."""
    extent = None if size is None else integer(size, "size")
    if getattr(getattr(keys, "dtype", None), "name", None) != "category":
        return dense_argument(keys) if isinstance(keys, Tensor) else keys, extent
    categorical = getattr(keys, "array", keys)
    if (missing := int((categorical.codes < 0).sum())) > 0:
        raise ValueError(
            f"reduce_by: {missing} of the keys have no category; "
            "give them one of their own, or leave their slices out"
        )
    return categorical.codes, len(categorical.categories) if extent is None else extent
