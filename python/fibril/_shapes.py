"""NumPy's functions that only rearrange axes."""

from __future__ import annotations

from itertools import zip_longest
from typing import SupportsIndex

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from fibril import _core
from fibril._arguments import Integers, as_axes, as_axis, as_shape
from fibril._core import Tensor
from fibril._format import FormatLike, maybe_format
from fibril._hosts import asarray
from fibril._typing import TensorLike


def broadcast_shapes(*shapes: tuple[int, ...]) -> tuple[int, ...]:
    """NumPy's own refuses shapes of more cells than an array can have."""
    by_axis = zip_longest(*map(reversed, shapes), fillvalue=1)
    extents = [set(axis) - {1} or {1} for axis in by_axis]
    if any(len(axis) > 1 for axis in extents):
        raise ValueError(f"shapes {', '.join(map(str, shapes))} do not broadcast together")
    return tuple(axis.pop() for axis in reversed(extents))


def reshape(
    a: TensorLike, shape: Integers, order: str = "C", *, format: FormatLike | None = None
) -> Tensor:
    return asarray(a).reshape(shape, order=order, format=format)


def ravel(a: TensorLike, order: str = "C") -> Tensor:
    return asarray(a).reshape(-1, order=order)


def transpose(
    a: TensorLike, axes: Integers | None = None, *, format: FormatLike | None = None
) -> Tensor:
    return asarray(a).transpose(axes, format=format)


def moveaxis(a: TensorLike, source: Integers, destination: Integers) -> Tensor:
    """A view with these axes in new places, and the others in their order."""
    tensor = asarray(a)
    moved = normalize_axis_tuple(as_axes(source), tensor.ndim, "source")
    places = normalize_axis_tuple(as_axes(destination), tensor.ndim, "destination")
    if len(moved) != len(places):
        raise ValueError(f"moveaxis: axes {moved} need one destination each, not {places}")
    order = [axis for axis in range(tensor.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return tensor.transpose(order)


def swapaxes(a: TensorLike, axis1: SupportsIndex, axis2: SupportsIndex) -> Tensor:
    """A view with two axes swapped."""
    tensor = asarray(a)
    first, second = (normalize_axis_index(as_axis(axis), tensor.ndim) for axis in (axis1, axis2))
    order = list(range(tensor.ndim))
    order[first], order[second] = second, first
    return tensor.transpose(order)


def squeeze(a: TensorLike, axis: Integers | None = None) -> Tensor:
    """Drops axes of extent 1: those given, or else all."""
    tensor = asarray(a)
    units = [k for k, extent in enumerate(tensor.shape) if extent == 1]
    dropped = units if axis is None else normalize_axis_tuple(as_axes(axis), tensor.ndim)
    if not set(dropped) <= set(units):
        raise ValueError(f"squeeze: axes {dropped} of shape {tensor.shape} must have extent 1")
    kept = [extent for k, extent in enumerate(tensor.shape) if k not in dropped]
    return tensor.reshape(kept, format="coo")


def expand_dims(a: TensorLike, axis: Integers) -> Tensor:
    """Adds axes of extent 1, at these places in the result."""
    tensor, added = asarray(a), as_axes(axis)
    shape = list(tensor.shape)
    for place in sorted(normalize_axis_tuple(added, tensor.ndim + len(added))):
        shape.insert(place, 1)
    return tensor.reshape(shape, format="coo")


def fold(
    matrix: TensorLike, axis: SupportsIndex, shape: Integers, *, format: FormatLike | None = None
) -> Tensor:
    """The tensor of `shape` whose `unfold(axis)` is `matrix`."""
    source = asarray(matrix)
    return _core.fold(source, as_axis(axis), as_shape(shape), maybe_format(format))
