"""Repeating, inserting and deleting slices. Each entry is sent to its new cells, so that no list
as long as an axis is made."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fibril import _core
from fibril._arguments import Integers, as_axes, as_shape, integers
from fibril._arrays import Array
from fibril._core import Tensor
from fibril._create import from_coords, full
from fibril._devices import refuse_on_gpu
from fibril._hosts import asarray, is_sparse
from fibril._join import concatenate
from fibril._moves import broadcast_to
from fibril._operands import along, dense_argument
from fibril._shapes import expand_dims, moveaxis
from fibril._typing import Axes, Axis, TensorLike


def copies(name: str, counts: Array, bytes_each: int) -> tuple[Array, Array]:
    """For so many copies of each item: whose each copy is, and its number among that item's."""
    needed = float(counts.sum(dtype=np.float64)) * (bytes_each + 24)
    _core.require_memory(int(min(needed, 2**64 - 1)), f"{name}: the result")
    sources = np.repeat(np.arange(len(counts)), counts)
    return sources, np.arange(len(sources)) - (np.cumsum(counts) - counts)[sources]


def _entry_bytes(tensor: Tensor) -> int:
    return 2 * (tensor.dtype.itemsize + 8 * tensor.ndim)


def _coordinates(tensor: Tensor, axis: int) -> Array:
    if tensor.device != "cpu":
        refuse_on_gpu("repeating, inserting or deleting slices")
    return tensor.coords[axis].astype(np.int64)


def _sent(tensor: Tensor, entries: Any, axis: int, coordinates: Array, extent: int) -> Tensor:
    """Some of the entries as COO, with new coordinates on one axis."""
    coords, shape = [column[entries] for column in tensor.coords], list(tensor.shape)
    coords[axis], shape[axis] = coordinates, extent
    return from_coords(coords, tensor.data[entries], shape, fill_value=tensor.fill_value)


def repeat(a: TensorLike, repeats: TensorLike, axis: Axis = None) -> Tensor:
    """Each slice of an axis, so many times in a row.

    Args:
        a: A tensor, or anything that `asarray` takes.
        repeats: One count, or one for each slice.
        axis: Without one, each cell of the flattened tensor is repeated.

    Raises:
        ValueError: A count is negative, or there is not one for each slice.
        TypeError: The counts are not integers.

    Examples:
        >>> fb.repeat(fb.asarray([1, 0, 2]), 2).todense()
        array([1, 1, 0, 0, 2, 2])
    """
    tensor = asarray(a)
    tensor, place = along(tensor.reshape(1) if tensor.ndim == 0 else tensor, axis)
    counts, extent = asarray(repeats, format="coo"), tensor.shape[place]
    if counts.size and counts.dtype.kind not in "biu":
        raise TypeError(f"repeat: repeats must be integers, not {counts.dtype}")
    counts = counts.astype(np.int64)
    if counts.shape not in ((), (1,), (extent,)) or (extent and (counts < 0).any()):
        raise ValueError(f"repeat: give one count or {extent} of them, and none that is negative")
    if counts.size == 1:
        counts = full(extent, counts.item())
    old, usual = _coordinates(tensor, place), int(counts.fill_value)
    extra = counts.data - usual
    total = extent * usual + extra.sum(dtype=object)
    own = counts[old].todense()
    firsts = old * usual + np.append(0, np.cumsum(extra))[counts.coords[0].searchsorted(old)]
    [length] = as_shape(total)
    sources, numbers = copies("repeat", own, _entry_bytes(tensor))
    return _sent(tensor, sources, place, firsts[sources] + numbers, length)


def tile(A: TensorLike, reps: Integers) -> Tensor:
    """The whole tensor, so many times along each axis.

    Args:
        A: A tensor, or anything that `asarray` takes.
        reps: A count for each of the last axes. More counts than axes add axes in front.

    Raises:
        ValueError: A count is negative.

    Examples:
        >>> fb.tile(fb.asarray([1, 0]), 3).todense()
        array([1, 0, 1, 0, 1, 0])
    """
    tensor, counts = asarray(A), integers(reps, "reps")
    shape = [1] * (len(counts) - tensor.ndim) + list(tensor.shape)
    tensor = tensor.reshape(shape, format="coo")
    for axis, count in enumerate(counts, len(shape) - len(counts)):
        if count != 1:
            layers = broadcast_to(expand_dims(tensor, axis), [*shape[:axis], count, *shape[axis:]])
            shape[axis] *= count
            tensor = layers.reshape(shape)
    return tensor


def _positions(name: str, obj: Any, extent: int, last: int) -> Array:
    """Indices or a mask, counted from the front. None may be past `last`."""
    is_mask = isinstance(obj, Tensor) and obj.dtype == bool
    given = obj if is_mask else dense_argument(obj)
    if given.dtype == bool:
        if given.ndim != 1 or (name == "delete" and len(given) != extent):
            raise ValueError(f"{name}: a mask needs {extent} cells, not shape {given.shape}")
        given = np.flatnonzero(given)
    if given.size and (given.dtype.kind not in "iu" or given.min() < -extent or given.max() > last):
        raise IndexError(f"{name}: indices must be integers from {-extent} to {last}, not {obj}")
    places = given.astype(np.int64)
    return np.where(places < 0, places + extent, places)


def delete(arr: TensorLike, obj: slice | TensorLike, axis: Axis = None) -> Tensor:
    """The tensor without some slices of an axis.

    Args:
        arr: A tensor, or anything that `asarray` takes.
        obj: An index, a slice, a list or a mask that names them.
        axis: Without one, the tensor is flattened first.

    Raises:
        IndexError: An index is out of range.
        ValueError: A mask has another length than the axis.

    Examples:
        >>> fb.delete(fb.asarray([1, 0, 2, 3]), [0, 3]).todense()
        array([0, 2])
    """
    tensor, place = along(arr, axis)
    old, extent = _coordinates(tensor, place), tensor.shape[place]
    if isinstance(obj, Tensor) and obj.dtype == bool and obj.fill_value and obj.shape == (extent,):
        return tensor.take(np.flatnonzero(~obj), place).asformat("coo")
    if isinstance(obj, slice):
        gone = range(extent)[obj]
        gone = gone if gone.step > 0 else gone[::-1]
        count, step = len(gone), min(gone.step, max(extent, 1))
        before, through = (np.clip((x - gone.start) // step + 1, 0, count) for x in (old - 1, old))
    else:
        listed = np.unique(_positions("delete", obj, extent, extent - 1))
        count, before, through = (
            len(listed),
            listed.searchsorted(old),
            listed.searchsorted(old, "right"),
        )
    stays = before == through
    return _sent(tensor, stays, place, (old - before)[stays], extent - count)


def insert(
    arr: TensorLike, obj: slice | TensorLike, values: TensorLike, axis: Axis = None
) -> Tensor:
    """The tensor with new slices along an axis.

    Args:
        arr: A tensor, or anything that `asarray` takes.
        obj: An index, a slice or a list that names the slices which they go before.
        values: The new cells. They are cast and broadcast.
        axis: Without one, the tensor is flattened first.

    Raises:
        IndexError: An index is out of range.
        ValueError: `values` does not broadcast to the new slices.

    Examples:
        >>> fb.insert(fb.asarray([1, 0, 2]), 1, 9).todense()
        array([1, 9, 0, 2])
    """
    tensor, place = along(arr, axis)
    extent = tensor.shape[place]
    new = asarray(
        values, dtype=tensor.dtype, fill_value=None if is_sparse(values) else tensor.fill_value
    )
    new = new.reshape((1,) * (tensor.ndim - new.ndim) + new.shape)
    places: Array | range
    if isinstance(obj, slice) and len(range(extent)[obj]) != 1:
        places = range(extent)[obj]
    else:
        given = list(range(extent)[obj]) if isinstance(obj, slice) else obj
        places = _positions("insert", given, extent, extent)
        if places.ndim > 1:
            raise ValueError(f"insert: obj must be one index or a list of them, not {places.shape}")
        if places.ndim == 0:
            new = moveaxis(new, 0, place)
        if places.size == 1:
            return _insert_together(tensor, place, int(places.item()), new)
    both = _joined_with(tensor, place, new, len(places))
    old = _coordinates(both, place)
    is_new = old >= extent
    old[is_new], old[~is_new] = _landings(places, old[is_new] - extent, old[~is_new])
    return _sent(both, slice(None), place, old, both.shape[place])


def _joined_with(tensor: Tensor, axis: int, new: Tensor, count: int) -> Tensor:
    """The tensor, and after it so many new slices."""
    shape = [count if k == axis else n for k, n in enumerate(tensor.shape)]
    return concatenate([tensor, broadcast_to(new, shape)], axis)


def _insert_together(tensor: Tensor, axis: int, place: int, new: Tensor) -> Tensor:
    extent, count = tensor.shape[axis], new.shape[axis]
    both = _joined_with(tensor, axis, new, count)
    old = _coordinates(both, axis)
    moved = np.where(old >= extent, old - extent + place, old + count * (old >= place))
    return _sent(both, slice(None), axis, moved, both.shape[axis])


def _landings(places: Array | range, new: Array, old: Array) -> tuple[Array, Array]:
    """Where some of the new slices end up, and some of the old ones. A range is never listed."""
    if isinstance(places, range):
        rising, count = places if places.step > 0 else places[::-1], len(places)
        first, step = (rising[0], rising.step) if count else (0, 1)
        ranks = new if places.step > 0 else count - 1 - new
        return first + ranks * (step + 1), old + np.clip((old - first) // step + 1, 0, count)
    order = np.argsort(places, kind="stable")
    landings = np.empty_like(places)
    landings[order] = places[order] + np.arange(len(places))
    return landings[new], old + places[order].searchsorted(old, "right")


def sliding_window_view(x: TensorLike, window_shape: Integers, axis: Axes = None) -> Tensor:
    """Every window of that shape, along new last axes. Each stores its own copy of its entries.

    Args:
        x: A tensor, or anything that `asarray` takes.
        window_shape: The width along each axis in `axis`.
        axis: The axes that the window slides along. By default, all.

    Raises:
        ValueError: There is not one width for each axis, or one is wider than its axis.

    Examples:
        >>> fb.sliding_window_view(fb.asarray([1, 0, 2, 0]), 3).todense()
        array([[1, 0, 2],
               [0, 2, 0]])
    """
    tensor, widths = asarray(x, format="coo"), as_shape(window_shape)
    axes = normalize_axis_tuple(
        as_axes(range(tensor.ndim) if axis is None else axis), tensor.ndim, allow_duplicate=True
    )
    if len(axes) != len(widths):
        raise ValueError(f"sliding_window_view: axes {axes} need one width each, not {widths}")
    for place, width in zip(axes, widths, strict=True):
        tensor = _windows(tensor, place, width)
    return tensor


def _windows(tensor: Tensor, axis: int, width: int) -> Tensor:
    coords, shape = list(tensor.coords), list(tensor.shape)
    if not 0 <= width <= shape[axis]:
        raise ValueError(f"sliding_window_view: {shape[axis]} cells have no window of {width}")
    old = _coordinates(tensor, axis)
    first, last = np.maximum(old - width + 1, 0), np.minimum(old, shape[axis] - width)
    sources, numbers = copies("sliding_window_view", last - first + 1, _entry_bytes(tensor) + 16)
    coords = [column[sources] for column in coords]
    coords[axis], shape[axis] = first[sources] + numbers, shape[axis] - width + 1
    coords.append(old[sources] - coords[axis])
    return from_coords(coords, tensor.data[sources], [*shape, width], fill_value=tensor.fill_value)
