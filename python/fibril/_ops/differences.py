"""Differences between neighbouring cells."""

from __future__ import annotations

from typing import Any, SupportsIndex, overload

from numpy.lib.array_utils import normalize_axis_tuple

from fibril import _core
from fibril._adapt.arguments import as_axes, as_axis, integer
from fibril._adapt.arrays import Array, view
from fibril._adapt.operands import as_tensor, dense_argument
from fibril._typing import Axes, Tensor, TensorLike

__all__ = ["diff", "gradient"]


def diff(
    a: TensorLike,
    n: SupportsIndex = 1,
    axis: SupportsIndex = -1,
    prepend: TensorLike | None = None,
    append: TensorLike | None = None,
) -> Tensor:
    """Each cell minus the cell before it along an axis. For booleans, whether the two differ.

    Args:
        a: A tensor, or anything that `asarray` takes.
        n: How many times to take the differences.
        axis: The axis to go along.
        prepend: Values to put before `a` along the axis, before the differences are taken.
        append: Values to put after `a` along the axis, before the differences are taken.

    Raises:
        ValueError: `n` is negative, or there is no such axis.

    Examples:
        >>> fb.diff(fb.asarray([0, 0, 5, 5])).todense()
        array([0, 5, 0])
    """
    before, after = (None if x is None else as_tensor(x) for x in (prepend, append))
    return _core.diff(as_tensor(a), integer(n, "n"), as_axis(axis), before, after)


# fmt: off
@overload
def gradient(f: TensorLike, *varargs: TensorLike, axis: SupportsIndex,
             edge_order: int = ...) -> Tensor: ...
@overload
def gradient(f: TensorLike, *varargs: TensorLike, axis: Axes = ...,
             edge_order: int = ...) -> Any: ...
# fmt: on
def gradient(f: TensorLike, *varargs: TensorLike, axis: Axes = None, edge_order: int = 1) -> Any:
    """Central differences, and one-sided ones at the ends. Several axes give a tuple of tensors.

    Args:
        f: A tensor, or anything that `asarray` takes.
        *varargs: One spacing for all axes, or for each axis a spacing or an array of positions.
        axis: The axis or axes to go along. By default, all.
        edge_order: The order of the differences at the ends: 1 or 2.

    Raises:
        ValueError: `edge_order` is not 1 or 2, an axis is too short for that order, or the
            positions do not fit their axis.
        TypeError: There is not one spacing for each axis.

    Examples:
        >>> fb.gradient(fb.asarray([0, 0, 4, 0, 0])).todense()
        array([ 0.,  2.,  0., -2.,  0.])
    """
    tensor = as_tensor(f)
    axes = normalize_axis_tuple(as_axes(range(tensor.ndim) if axis is None else axis), tensor.ndim)
    spacings = [dense_argument(x) for x in varargs or [1]]
    if len(spacings) == 1 and spacings[0].ndim == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(axes)} axes need one spacing each, not {len(spacings)}")
    order = integer(edge_order, "edge_order", bits=32)
    slopes = [_slope(tensor, *pair, order) for pair in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def _slope(tensor: Tensor, axis: int, spacing: Array, edge_order: int) -> Tensor:
    if spacing.ndim == 0:
        return _core.gradient(tensor, axis, float(spacing), None, edge_order)
    return _core.gradient(tensor, axis, 1, view(spacing, "the positions"), edge_order)
