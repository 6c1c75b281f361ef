"""NumPy's indexing, in terms of the core's: one index per axis, with the arrays' axis first."""

import math
from dataclasses import dataclass
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from fibril import _core
from fibril._arguments import as_axis
from fibril._arrays import Array, as_array, core_scalar, index_view, numpy_scalar
from fibril._format import core_format
from fibril._hosts import asarray, is_sparse
from fibril._join import nonzero
from fibril._operands import refuse_out
from fibril._shapes import expand_dims, moveaxis, ravel
from fibril._tensor import Tensor, wrap

_WHOLE = _core.Slice(None, None, 1)


def _as_item(item: Any) -> Any:
    """None, an ellipsis, a slice, an int, an array of integers, or a mask."""
    if item is None or item is ... or isinstance(item, slice) or type(item) is int:
        return item
    array = asarray(item) if is_sparse(item) else np.asarray(item)
    if array.dtype == bool:
        return array
    if array.dtype.kind not in "iu" and (array.size > 0 or hasattr(item, "dtype")):
        raise IndexError(f"indices must be integers, slices, None, ... or masks, not {array.dtype}")
    array = array.todense() if isinstance(array, Tensor) else array
    return array if array.ndim > 0 else int(array)


def _is_mask(item: Any) -> bool:
    return getattr(item, "dtype", None) == np.dtype(bool)


def _core_slice(coordinates: range) -> _core.Slice:
    if len(coordinates) <= 1:
        return _core.Slice(coordinates.start, coordinates.start + len(coordinates), 1)
    stop = coordinates[-1] + (1 if coordinates.step > 0 else -1)
    return _core.Slice(coordinates.start, stop if stop >= 0 else None, coordinates.step)


class _Selection:
    """A parsed index."""

    def __init__(self, tensor: Tensor, key: Any) -> None:
        self.tensor = tensor
        self.indices: list[Any] = []  # By axis: a number, or a slice that is whole for an array.
        self.arrays: dict[int, Array] = {}
        self.sliced: list[int] = []  # The extents that slices leave.
        self.shape: list[int] = []

        items = list(map(_as_item, key if isinstance(key, tuple) else (key,)))
        named = sum(x.ndim if _is_mask(x) else x is not None and x is not ... for x in items)
        ellipses = sum(item is ... for item in items)
        if named > tensor.ndim or ellipses > 1:
            raise IndexError(f"there are too many indices for shape {tensor.shape}")
        self.is_cell = len(items) == tensor.ndim and all(type(item) is int for item in items)

        # As in NumPy, the arrays' axes stay in place unless something stands between them.
        picks = [k for k, x in enumerate(items) if not (x is None or x is ... or type(x) is slice)]
        place, self.sliced_before = 0, 0
        for k, item in enumerate(items if ellipses else [*items, ...]):
            if picks and k == picks[0] == picks[-1] - len(picks) + 1:
                place, self.sliced_before = len(self.shape), len(self.sliced)
            for one in [slice(None)] * (tensor.ndim - named) if item is ... else [item]:
                self._add(one)
        try:
            self.picked = np.broadcast_shapes(*(array.shape for array in self.arrays.values()))
        except ValueError as error:
            raise IndexError(f"the arrays of an index must broadcast together: {error}") from None
        self.shape[place:place] = self.picked

    def _add(self, item: Any) -> None:
        axis = len(self.indices)
        if item is None:
            self.shape.append(1)
        elif isinstance(item, slice):
            coordinates = range(self.tensor.shape[axis])[item] or range(0)
            self.indices.append(_core_slice(coordinates))
            self.sliced.append(len(coordinates))
            self.shape.append(len(coordinates))
        elif isinstance(item, int):
            if not -(extent := self.tensor.shape[axis]) <= item < extent:
                raise IndexError(f"index {item} is out of range for axis {axis} of extent {extent}")
            self.indices.append(item)
        elif not _is_mask(item):
            self.arrays[axis] = item
            self.indices.append(_WHOLE)
        elif item.shape != self.tensor.shape[axis : axis + item.ndim]:
            raise IndexError(
                f"a mask of shape {item.shape} does not fit {self.tensor.shape} at axis {axis}"
            )
        else:
            if item.ndim == 0:
                self.tensor, item = expand_dims(self.tensor, axis), item.reshape(1)
            for array in nonzero(item):
                self._add(array)

    def flat_arrays(self, axes: list[int], shape: list[int]) -> dict[int, _core.View]:
        arrays = {axis: np.broadcast_to(self.arrays[axis], shape).ravel() for axis in axes}
        return {axis: index_view(array, "indices") for axis, array in arrays.items()}

    def independent_groups(self) -> list[tuple[list[int], list[int]]]:
        """The axes whose arrays vary together, each with the picked dimensions they vary along.

        Taking one group at a time spares listing every cell of an `np.ix_` grid.
        """
        groups: list[tuple[list[int], list[int]]] = []
        for axis, array in self.arrays.items():
            first = len(self.picked) - array.ndim
            axes, dims = [axis], {k for k, n in enumerate(array.shape, first) if n != 1}
            for other in [group for group in groups if dims.intersection(group[1])]:
                groups.remove(other)
                axes, dims = other[0] + axes, dims.union(other[1])
            groups.append((axes, sorted(dims)))
        return groups

    def read(self, format: _core.Format) -> _core.Tensor:
        handle, coo = self.tensor._handle, core_format("coo")
        if not self.arrays:
            direct = self.shape == self.sliced
            handle = _core.index(handle, self.indices, format if direct else coo)
            return _core.reshape(handle, self.shape, _core.Order.C, format)

        # Each group's axis goes to the front. `left` has the source axis of each one after those.
        indices, left = self.indices, list(range(len(self.indices)))
        order: list[int] = []
        for done, (axes, dims) in enumerate(self.independent_groups()):
            shape = [n if k in dims else 1 for k, n in enumerate(self.picked)]
            arrays = self.flat_arrays(axes, shape)
            own = [arrays.get(axis, indices[axis]) for axis in left]
            handle = _core.index(handle, [_WHOLE] * done + own, coo)
            left = [axis for axis, one in zip(left, own, strict=True) if type(one) is _core.Slice]
            indices, order = [_WHOLE] * len(indices), dims + order

        split = wrap(handle).reshape([self.picked[k] for k in order] + self.sliced, format="coo")
        places = [self.sliced_before + sorted(order).index(k) for k in order]
        moved = moveaxis(split, range(len(order)), places)
        return _core.reshape(moved._handle, self.shape, _core.Order.C, format)

    def write(self, value: Tensor) -> _core.Tensor:
        while value.ndim > len(self.shape) and value.shape[0] == 1:
            value = value.reshape(value.shape[1:])
        fill = core_scalar(self.tensor.fill_value)
        stored = _core.prune(_core.refill(value._handle, fill))
        before, rank = self.sliced_before, len(self.picked)
        cells = wrap(_core.broadcast_to(stored, self.shape))
        cells = cells.reshape([*self.sliced[:before], *self.picked, *self.sliced[before:]])
        cells = moveaxis(cells, range(before, before + rank), range(rank))
        cells = cells.reshape([math.prod(self.picked)] * bool(self.arrays) + self.sliced)
        arrays = self.flat_arrays(list(self.arrays), list(self.picked))
        indices = [arrays.get(axis, one) for axis, one in enumerate(self.indices)]
        return _core.assign(self.tensor._handle, indices, cells._handle)


def get(tensor: Tensor, key: Any) -> Any:
    selection = _Selection(tensor, key)
    if selection.is_cell:
        return numpy_scalar(_core.at(tensor._handle, selection.indices))
    return wrap(selection.read(_core.kept_format(tensor._handle, selection.shape)))


def take(a: Any, indices: Any, axis: SupportsIndex | None = None, out: None = None) -> Any:
    """The slices of one axis at these indices. Without an axis, they count through all cells."""
    refuse_out("take", out)
    tensor = ravel(a) if axis is None else asarray(a)
    along = 0 if axis is None else normalize_axis_index(as_axis(axis), tensor.ndim)
    item = _as_item(indices)
    return tensor[(*[slice(None)] * along, item.astype(np.int64) if _is_mask(item) else item)]


@dataclass(frozen=True)
class At:
    """What `tensor.at` and `tensor.at[index]` are."""

    _tensor: Tensor
    _key: Any = ...

    def __getitem__(self, key: Any) -> "At":
        return At(self._tensor, key)

    def set(self, value: Any) -> Tensor:
        """The tensor with `value`, cast and broadcast, at the index. Of repeats, the last wins."""
        tensor = self._tensor
        if not is_sparse(value):
            cells = as_array(value, tensor.dtype)
            value = asarray(cells, dtype=tensor.dtype, fill_value=tensor.fill_value)
        changed = _Selection(tensor, self._key).write(asarray(value))
        format = _core.kept_format(tensor._handle, tensor.shape)
        return wrap(_core.reshape(changed, tensor.shape, _core.Order.C, format))
