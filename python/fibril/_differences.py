"""Differences between neighbouring cells."""

from __future__ import annotations

from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fibril._arguments import as_axes, integer
from fibril._arrays import Array
from fibril._core import Tensor
from fibril._create import full
from fibril._elementwise import apply
from fibril._hosts import asarray
from fibril._join import concatenate
from fibril._operands import along, dense_argument
from fibril._typing import Axes, TensorLike


def _part(tensor: Tensor, axis: int, start: int | None, stop: int | None) -> Tensor:
    part: Tensor = tensor[(*[slice(None)] * axis, slice(start, stop))]
    return part


def diff(
    a: TensorLike,
    n: SupportsIndex = 1,
    axis: SupportsIndex = -1,
    prepend: TensorLike | None = None,
    append: TensorLike | None = None,
) -> Tensor:
    """Each cell less the one before it. Booleans give whether the two differ.

    Args:
        a: A tensor, or anything that `asarray` takes.
        n: How many times over.
        axis: The axis to go along.
        prepend: Cells to join in front first.
        append: Cells to join behind first.

    Raises:
        ValueError: `n` is negative, or there is no such axis.

    Examples:
        >>> fb.diff(fb.asarray([0, 0, 5, 5])).todense()
        array([0, 5, 0])
    """
    if (order := integer(n, "n")) < 0:
        raise ValueError(f"diff: n must not be negative, but is {order}")
    if order == 0:
        return asarray(a)
    tensor, place = along(a, axis)
    if prepend is not None or append is not None:
        edge = [1 if k == place else extent for k, extent in enumerate(tensor.shape)]
        parts = [asarray(x) for x in (prepend, tensor, append) if x is not None]
        tensor = concatenate([x if x.ndim else full(edge, x[()]) for x in parts], place)
    for _ in range(min(order, tensor.shape[place])):
        later, earlier = _part(tensor, place, 1, None), _part(tensor, place, None, -1)
        tensor = later != earlier if tensor.dtype == bool else later - earlier
    return tensor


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
        *varargs: A spacing for all axes, or for each a spacing or its cells' positions.
        axis: The axis or axes to go along. By default, all.
        edge_order: The order of the differences at the ends: 1 or 2.

    Raises:
        ValueError: `edge_order` is neither, an axis is too short for it, or positions do not fit.
        TypeError: There is not one spacing for each axis.

    Examples:
        >>> fb.gradient(fb.asarray([0, 0, 4, 0, 0])).todense()
        array([ 0.,  2.,  0., -2.,  0.])
    """
    tensor = asarray(f)
    tensor = tensor.astype(np.float64) if tensor.dtype.kind in "iu" else tensor
    axes = normalize_axis_tuple(as_axes(range(tensor.ndim) if axis is None else axis), tensor.ndim)
    spacings = [dense_argument(x).astype(np.float64) for x in varargs or [1]]
    if len(spacings) == 1 and spacings[0].ndim == 0:
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(axes)} axes need one spacing each, not {len(spacings)}")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order must be 1 or 2, not {edge_order}")
    slopes = [_slope(tensor, *pair, edge_order) for pair in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


def _slope(tensor: Tensor, axis: int, spacing: Array, edge_order: int) -> Tensor:
    extent = tensor.shape[axis]
    if extent <= edge_order or spacing.shape not in ((), (extent,)):
        raise ValueError(
            f"gradient: axis {axis} has {extent} cells; it needs more than {edge_order}, "
            "and one spacing or a position for each"
        )
    steps = np.diff(spacing) if spacing.ndim else spacing
    if steps.ndim and (steps == steps[0]).all():
        steps = steps[0]

    def end(first: int, which: int) -> Tensor:
        """NumPy differentiates the few slices there, cell by cell."""
        cells = range(first, first + edge_order + 1)
        local = spacing[list(cells)] if steps.ndim else steps

        def one_sided(*slices: Array) -> Any:
            stacked = np.stack(np.broadcast_arrays(*slices))
            return np.gradient(stacked, local, axis=0, edge_order=edge_order)[which]  # type: ignore[call-overload]

        return apply("gradient", one_sided, *(_part(tensor, axis, k, k + 1) for k in cells))

    before, after = _part(tensor, axis, None, -2), _part(tensor, axis, 2, None)
    if steps.ndim == 0:
        middle = (after - before) / (2 * float(steps))
    else:
        steps = steps.reshape(-1, *[1] * (tensor.ndim - axis - 1))
        here = _part(tensor, axis, 1, -1)
        middle = apply("gradient", _uneven_slope, before, here, after, steps[:-1], steps[1:])
    parts = end(0, 0), middle, end(extent - edge_order - 1, -1)
    return concatenate(parts, axis, dtype=tensor.dtype).prune()


def _uneven_slope(before: Array, here: Array, after: Array, back: Array, on: Array) -> Any:
    """The slope of the parabola through three points, which is exactly zero if they are level."""
    return ((here - before) * (on / back) + (after - here) * (back / on)) / (back + on)
