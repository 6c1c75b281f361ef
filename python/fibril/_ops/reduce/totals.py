"""Sums, products and counts."""

from __future__ import annotations

from fibril._adapt.arrays import Number
from fibril._ops.reduce.common import fold, reduce
from fibril._ops.reduce.overloads import reduces_to_integer, reduces_to_number, reduces_to_truth
from fibril._typing import Axes, MaybeDtype, TensorLike, TensorOrScalar

__all__ = ["all", "any", "count_nonzero", "nanprod", "nansum", "prod", "sum"]


@reduces_to_truth
def any(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
) -> TensorOrScalar:
    """Whether some cell is not zero.

    The arguments and errors are as in `sum`.

    Examples:
        >>> fb.any(fb.asarray([[0, 0], [1, 0]]), axis=1).todense()
        array([False,  True])
    """
    return reduce("any", a, axis, out, keepdims, where)


@reduces_to_truth
def all(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: TensorLike = True,
) -> TensorOrScalar:
    """Whether no cell is zero.

    The arguments and errors are as in `sum`.

    Examples:
        >>> fb.all(fb.asarray([[3, 2], [1, 0]]), axis=1).todense()
        array([ True, False])
    """
    return reduce("all", a, axis, out, keepdims, where)


@reduces_to_integer
def count_nonzero(a: TensorLike, axis: Axes = None, *, keepdims: bool = False) -> TensorOrScalar:
    """How many cells are not zero, stored or not.

    The arguments and errors are as in `sum`.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.count_nonzero(t, axis=1).todense()
        array([1, 2])
    """
    return reduce("count_nonzero", a, axis, None, keepdims, True)


@reduces_to_number
def sum(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The sum of the cells: a tensor, or a NumPy scalar when no axis is left.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axis: The axis or axes to reduce. By default, all.
        dtype: The result's dtype. By default, the one that NumPy would give.
        out: Must be None, since tensors are immutable.
        keepdims: Keep the reduced axes, with extent 1.
        initial: A value that takes part in every result.
        where: A boolean mask of the cells that take part, which broadcasts. With `a.pattern`, only
            the stored entries take part.

    Raises:
        ValueError: An axis is out of range or repeats, or `where` does not broadcast to `a`.
        TypeError: `out` is given, or `where` is not boolean.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> t.sum()
        np.int64(7)
        >>> fb.sum(t, axis=0).todense()
        array([1, 2, 4])
    """
    return fold("sum", a, axis, dtype, out, keepdims, initial, where)


@reduces_to_number
def nansum(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The sum of the cells that are not NaN.

    The arguments and errors are as in `sum`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nansum(t)
        np.float64(6.0)
    """
    return fold("nansum", a, axis, dtype, out, keepdims, initial, where)


@reduces_to_number
def prod(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The product of the cells. With `where=a.pattern`, only the stored entries count.

    The arguments and errors are as in `sum`.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.prod(t), fb.prod(t, where=t.pattern)
        (np.int64(0), np.int64(8))
    """
    return fold("prod", a, axis, dtype, out, keepdims, initial, where)


@reduces_to_number
def nanprod(
    a: TensorLike,
    axis: Axes = None,
    dtype: MaybeDtype = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The product of the cells that are not NaN.

    The arguments and errors are as in `sum`.

    Examples:
        >>> fb.nanprod(fb.asarray([2, np.nan, 4]))
        np.float64(8.0)
    """
    return fold("nanprod", a, axis, dtype, out, keepdims, initial, where)
