"""Joining and moving."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import DTypeLike

from fibril import _core
from fibril._arguments import Integers, as_axes, as_axis, as_shape, integer, integers
from fibril._arrays import Array, core_scalar
from fibril._create import full
from fibril._elementwise import choose_by
from fibril._hosts import asarray
from fibril._operands import handle_of, refuse_out
from fibril._shapes import expand_dims, ravel
from fibril._tensor import Tensor, wrap


def concatenate(
    arrays: Iterable[Any],
    axis: SupportsIndex | None = 0,
    out: None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Joins tensors along an axis. The result has the first's fill."""
    refuse_out("concatenate", out)
    tensors = [asarray(x, dtype=dtype) for x in arrays]
    if axis is None:
        tensors, axis = list(map(ravel, tensors)), 0
    return wrap(_core.concatenate([tensor._handle for tensor in tensors], as_axis(axis)))


def stack(
    arrays: Iterable[Any],
    axis: SupportsIndex = 0,
    out: None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Tensor:
    """Joins tensors of one shape along a new axis. The result has the first's fill."""
    return concatenate([expand_dims(x, axis) for x in arrays], axis, out, dtype=dtype)


def vstack(tup: Iterable[Any], *, dtype: DTypeLike | None = None) -> Tensor:
    """Joins tensors along the first axis. A vector is one row."""
    tensors = map(asarray, tup)
    return concatenate([x if x.ndim > 1 else x.reshape(1, x.size) for x in tensors], dtype=dtype)


def hstack(tup: Iterable[Any], *, dtype: DTypeLike | None = None) -> Tensor:
    """Joins tensors along the second axis, or vectors end to end."""
    tensors = [x if x.ndim > 0 else ravel(x) for x in map(asarray, tup)]
    return concatenate(tensors, int(any(x.ndim > 1 for x in tensors)), dtype=dtype)


def _along(tensor: Tensor, axis: int, index: Any) -> Tensor:
    part: Tensor = tensor[(*[slice(None)] * axis, index)]
    return part


def split(ary: Any, indices_or_sections: Integers, axis: SupportsIndex = 0) -> list[Tensor]:
    """Cuts an axis at these indices, or into that many equal parts."""
    tensor = asarray(ary)
    along = normalize_axis_index(as_axis(axis), tensor.ndim)
    cuts = integers(indices_or_sections, "the cuts")
    if np.ndim(indices_or_sections) == 0:  # type: ignore[arg-type]
        parts, extent = cuts[0], tensor.shape[along]
        if parts <= 0 or extent % parts:
            raise ValueError(f"split: an axis of extent {extent} has no {parts} equal parts")
        cuts = [extent // parts * k for k in range(1, parts)]
    return [_along(tensor, along, slice(*ends)) for ends in pairwise([0, *cuts, None])]


def flip(m: Any, axis: Integers | None = None) -> Tensor:
    tensor = asarray(m)
    axes = range(tensor.ndim) if axis is None else normalize_axis_tuple(as_axes(axis), tensor.ndim)
    steps = [slice(None, None, -1 if k in axes else 1) for k in range(tensor.ndim)]
    return asarray(tensor[(*steps, ...)], format="coo")


def roll(a: Any, shift: Integers, axis: Integers | None = None) -> Tensor:
    """Shifts along axes, or through all cells. What leaves one end enters the other."""
    tensor = asarray(a, format="coo")
    if axis is None:
        return roll(ravel(tensor), shift, 0).reshape(tensor.shape, format="coo")
    for places, given in np.broadcast(np.array(shift, object), as_axes(axis)):
        along = normalize_axis_index(given, tensor.ndim)
        head, tail = split(tensor, [-int(places) % max(tensor.shape[along], 1)], along)
        tensor = concatenate([tail, head], along)
    return tensor


def pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Tensor:
    """Adds cells around a tensor. The mode is "constant", "edge", "wrap", "reflect" or "symmetric".

    The fill stays, so a constant that differs from it is stored.
    """
    tensor = asarray(array, format="coo")
    widths = np.broadcast_to(np.array(pad_width, object), (tensor.ndim, 2))
    values = np.broadcast_to(constant_values, (tensor.ndim, 2))
    for axis, extent in enumerate(tensor.shape):
        before, after = integers(widths[axis], "pad_width")
        if before < 0 or after < 0:
            raise ValueError(f"pad: the widths {before, after} must not be negative; slice instead")
        if mode == "constant":
            first, last = (
                _constant_margin(tensor, axis, width, value)
                for width, value in zip((before, after), values[axis], strict=True)
            )
        else:
            first, last = (
                _along(tensor, axis, _margin_sources(np.arange(*ends), extent, mode))
                for ends in ((-before, 0), (extent, extent + after))
            )
        tensor = concatenate([first, tensor, last], axis)
    return tensor


def _constant_margin(tensor: Tensor, axis: int, width: int, value: Any) -> Tensor:
    cell = _core.refill(full((), value)._handle, core_scalar(tensor.fill_value))
    return broadcast_to(wrap(cell), (*tensor.shape[:axis], width, *tensor.shape[axis + 1 :]))


def _margin_sources(places: Array, extent: int, mode: str) -> Any:
    """The coordinates that these places outside an axis copy."""
    if mode == "edge":
        return np.clip(places, 0, extent - 1)
    if mode == "wrap":
        return places % max(extent, 1)
    if mode not in ("reflect", "symmetric"):
        raise ValueError(f"pad: there is no mode {mode!r} for tensors")
    repeats_edge = mode == "symmetric"
    period = max(2 * (extent - 1 + repeats_edge), 1)
    phase = places % period
    return np.minimum(phase, period - phase - repeats_edge)


def broadcast_to(array: Any, shape: Integers) -> Tensor:
    """Stores each entry as often as it is repeated. Element-wise operations do not need this."""
    return wrap(_core.broadcast_to(handle_of(array), as_shape(shape)))


def diagonal(
    a: Any, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1
) -> Tensor:
    """The two axes go, and their diagonal becomes the last."""
    above = integer(offset, "the offset")
    return wrap(_core.diagonal(handle_of(a), above, as_axis(axis1), as_axis(axis2)))


def tril(m: Any, k: SupportsIndex = 0) -> Tensor:
    """Zero above diagonal `k` of the last two axes. The result's fill is zero."""
    return wrap(_core.tril(handle_of(m), integer(k, "k")))


def triu(m: Any, k: SupportsIndex = 0) -> Tensor:
    """Zero below diagonal `k` of the last two axes. The result's fill is zero."""
    return wrap(_core.triu(handle_of(m), integer(k, "k")))


def kron(a: Any, b: Any) -> Tensor:
    """The Kronecker product."""
    left, right = asarray(a), asarray(b)
    rank = max(left.ndim, right.ndim)
    outer, inner = ((1,) * (rank - x.ndim) + x.shape for x in (left, right))
    left = left.reshape([n for extent in outer for n in (extent, 1)], format="coo")
    right = right.reshape([n for extent in inner for n in (1, extent)], format="coo")
    product: Tensor = left * right
    return product.collapse_shape([(2 * k, 2 * k + 1) for k in range(rank)], format="coo")


def nonzero(a: Any) -> tuple[Array, ...]:
    """The coordinates of the cells that are not zero, row-major, as one int64 array per axis."""
    handle = handle_of(a)
    if handle.ndim == 0:
        raise ValueError("nonzero: a tensor of rank 0 has no coordinates; reshape it to (1,)")
    cells = wrap(_core.refill(handle, core_scalar(False))).asformat("coo", prune=True)
    return tuple(axis.astype(np.int64) for axis in cells.coords)


def where(condition: Any, *choices: Any) -> Any:
    """`where(c, x, y)` takes `x` where `c` holds and else `y`. `where(c)` is `nonzero(c)`."""
    return choose_by(condition, *choices) if choices else nonzero(condition)
