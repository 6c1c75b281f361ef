"""Ufuncs whose `out` is a NumPy array, as in `array += tensor`."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fibril._adapt.arrays import Array
from fibril._adapt.operands import tensor_or_array
from fibril._typing import Tensor

_SLAB_CELLS = 2**20


def call_into_arrays(
    ufunc: np.ufunc, operands: Sequence[Any], outs: Sequence[Array], options: dict[str, Any]
) -> Any:
    """Makes tensor operands dense one slab at a time, except in two cases. `array += tensor` and
    `-=` touch only the tensor's entries, and a sparse `where` touches only its true cells."""
    out, shape = outs[0], outs[0].shape
    mask = tensor_or_array(options.pop("where")) if "where" in options else True
    shapes = [np.shape(x) for x in (*operands, mask, *outs)]
    if np.broadcast_shapes(*shapes) != shape or any(one.shape != shape for one in outs):
        raise ValueError(f"{ufunc.__name__}: shapes {shapes} do not broadcast to out's, {shape}")

    if mask is True and _adds_entries(ufunc, operands, out):
        tensor = operands[1]
        cells = out[tensor.coords]
        out[tensor.coords] = ufunc(cells, tensor.data, out=cells, **options)
    elif isinstance(mask, Tensor) and _lists_true_cells(mask, shape):
        chosen = mask.nonzero()
        results = tuple(one[chosen] for one in outs)
        ufunc(*(_cells_at(x, chosen) for x in operands), out=results, **options)
        for one, result in zip(outs, results, strict=True):
            one[chosen] = result
    else:
        inputs = [_safe_from(outs, x) for x in (*operands, mask)]
        for slab in _slabs(shape):
            *parts, where = (_part(x, slab, len(shape)) for x in inputs)
            index: Any = (*slab, ...)
            ufunc(*parts, out=tuple(one[index] for one in outs), where=where, **options)
    return out if len(outs) == 1 else tuple(outs)


def _adds_entries(ufunc: np.ufunc, operands: Sequence[Any], out: Array) -> bool:
    if ufunc not in (np.add, np.subtract) or operands[0] is not out or out.ndim == 0:
        return False
    tensor = operands[1]
    return isinstance(tensor, Tensor) and tensor.shape == out.shape and tensor.fill_value == 0


def _lists_true_cells(mask: Tensor, shape: tuple[int, ...]) -> bool:
    return mask.dtype == bool and not mask.fill_value and mask.shape == shape and mask.ndim > 0


def _cells_at(x: Any, coords: tuple[Array, ...]) -> Any:
    """What an operand holds at these cells, once it is broadcast."""
    if np.ndim(x) > 0:
        own = zip(coords[-x.ndim :], x.shape, strict=True)
        x = x[tuple(column if extent > 1 else 0 * column for column, extent in own)]
    return x.todense() if isinstance(x, Tensor) else x


def _safe_from(outs: Sequence[Array], x: Any) -> Any:
    """Copies `x` if it overlaps an output, so that writing a slab cannot change later input."""
    if not isinstance(x, np.ndarray):
        return x
    return x.copy() if any(x is not out and np.may_share_memory(x, out) for out in outs) else x


def _slabs(shape: tuple[int, ...]) -> Iterator[tuple[slice, ...]]:
    if math.prod(shape) <= _SLAB_CELLS:
        yield ()
        return
    step = max(_SLAB_CELLS // math.prod(shape[1:]), 1)
    for start in range(0, shape[0], step):
        for rest in _slabs(shape[1:]):
            yield (slice(start, start + step), *rest)


def _part(x: Any, slab: tuple[slice, ...], rank: int) -> Any:
    if np.ndim(x) > 0:
        own = zip(slab[rank - x.ndim :], x.shape, strict=False)
        x = x[tuple(part if extent > 1 else slice(None) for part, extent in own)]
    return x.todense() if isinstance(x, Tensor) else x
