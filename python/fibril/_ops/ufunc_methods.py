"""A ufunc's `reduce`, `reduceat` and `accumulate`."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fibril import _core
from fibril._adapt.arguments import as_axes, refuse_out
from fibril._adapt.arrays import Array, Dtype, core_dtype
from fibril._adapt.operands import along, dense_argument, tensor_or_scalar
from fibril._interop.hosts import asarray
from fibril._ops import public
from fibril._ops.elementwise import apply, choose_by
from fibril._ops.public import from_coords, full, moveaxis, squeeze
from fibril._typing import Axes, MaybeDtype, Tensor

REDUCTIONS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: public.sum,
    np.multiply: public.prod,
    np.minimum: public.min,
    np.maximum: public.max,
    np.fmin: public.nanmin,
    np.fmax: public.nanmax,
    np.logical_or: public.any,
    np.logical_and: public.all,
}

_RUNNING: dict[np.ufunc, Callable[..., Tensor]] = {
    np.add: _core.cumsum,
    np.multiply: _core.cumprod,
    np.minimum: _core.cummin,
    np.maximum: _core.cummax,
    np.logical_or: _core.cummax,
    np.logical_and: _core.cummin,
}


def _result_dtype(ufunc: np.ufunc, tensor: Tensor, dtype: MaybeDtype) -> Dtype:
    result: Dtype = ufunc.accumulate(np.zeros(1, tensor.dtype), dtype=dtype).dtype
    return result


def _require_any_order(ufunc: np.ufunc, dtype: Dtype) -> None:
    try:
        ufunc.reduce(np.zeros((1, 1), dtype), axis=None)
    except ValueError:
        raise TypeError(
            f"{ufunc.__name__}: its reduction depends on the order of the cells, so it would visit "
            "them all; call it on todense()"
        ) from None


def reduce(
    ufunc: np.ufunc, array: Any, axis: Axes = 0, dtype: MaybeDtype = None, **options: Any
) -> Any:
    tensor = asarray(array)
    refuse_out(ufunc.__name__, options.pop("out", None))
    axis = None if tensor.ndim == 0 and axis in (0, -1) else axis
    if dtype is not None:
        tensor = tensor.astype(dtype)
    if ufunc in (np.logical_or, np.logical_and) and "initial" in options:
        initial = bool(options.pop("initial"))
        return ufunc(reduce(ufunc, tensor, axis, **options), initial)
    if ufunc in REDUCTIONS:
        totals = {"dtype": dtype} if ufunc in (np.add, np.multiply) else {}
        return REDUCTIONS[ufunc](tensor, axis, **totals, **options)
    axes = normalize_axis_tuple(as_axes(range(tensor.ndim) if axis is None else axis), tensor.ndim)
    return _reduce_any(ufunc, tensor.astype(_result_dtype(ufunc, tensor, dtype)), axes, **options)


def _reduce_any(
    ufunc: np.ufunc,
    tensor: Tensor,
    axes: tuple[int, ...],
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    _require_any_order(ufunc, tensor.dtype)

    def identity() -> Any:
        return ufunc.reduce(np.zeros(0, tensor.dtype))

    if where is not True:
        tensor = choose_by(where, tensor, identity())
    for axis in axes:
        if tensor.shape[axis] == 0:
            tensor = full([1 if k == axis else n for k, n in enumerate(tensor.shape)], identity())
        else:
            tensor = _fold_stretches(
                ufunc, tensor, axis, np.array([0]), np.array([tensor.shape[axis]])
            )
    if initial is not None or ufunc.identity is not None:
        start = identity() if initial is None else tensor.dtype.type(initial)
        tensor = apply(ufunc.__name__, ufunc, start, tensor)
    return tensor_or_scalar(tensor if keepdims else squeeze(tensor, axes))


def reduceat(
    ufunc: np.ufunc,
    array: Any,
    indices: Any,
    axis: int = 0,
    dtype: MaybeDtype = None,
    out: None = None,
) -> Any:
    refuse_out(ufunc.__name__, out)
    if not isinstance(array, Tensor):
        return ufunc.reduceat(array, dense_argument(indices), axis, dtype)
    tensor, place = along(array, axis)
    held, extent = _result_dtype(ufunc, tensor, dtype), tensor.shape[place]
    _require_any_order(ufunc, held)
    begins = dense_argument(indices)
    if begins.ndim != 1 or (begins.size and begins.dtype.kind not in "iu"):
        raise TypeError(f"reduceat: indices must be a list of integers, not {indices}")
    if begins.size and not 0 <= begins.min() <= begins.max() < extent:
        raise IndexError(f"reduceat: indices must be from 0 to {extent - 1}, not {indices}")
    begins = begins.astype(np.int64)
    ends = np.maximum(np.append(begins, extent)[1:], begins + 1)
    return _fold_stretches(ufunc, tensor.astype(held), place, begins, ends)


def _repeated(ufunc: np.ufunc, value: Any, counts: Array) -> Array:
    """For each count above zero, the reduction of that many copies of `value`, by doubling."""
    distinct, inverse = np.unique(np.maximum(counts, 1) - 1, return_inverse=True)
    totals = np.full(len(distinct), value)
    while distinct.any():
        ufunc(totals, value, out=totals, where=distinct % 2 == 1)
        distinct, value = distinct // 2, ufunc(value, value)
    result: Array = totals[inverse]
    return result


def _copies(name: str, counts: Array, bytes_each: int) -> tuple[Array, Array]:
    """For `counts[i]` copies of each item i: each copy's item, and its number within that item."""
    needed = float(counts.sum(dtype=np.float64)) * (bytes_each + 24)
    _core.require_memory(int(min(needed, 2**64 - 1)), f"{name}: the result")
    sources = np.repeat(np.arange(len(counts)), counts)
    return sources, np.arange(len(sources)) - (np.cumsum(counts) - counts)[sources]


def _fold_stretches(
    ufunc: np.ufunc, tensor: Tensor, axis: int, begins: Array, ends: Array
) -> Tensor:
    """Slice k of the result reduces the slices `begins[k]:ends[k]`. The ranges may overlap."""
    dtype = tensor.dtype
    wide = dtype if dtype.kind in "biu" else np.result_type(dtype, np.float64)
    slices = moveaxis(tensor.astype(wide), axis, 0).asformat("coo")
    old, *others = slices.coords
    first, last = old.searchsorted(begins), old.searchsorted(ends)
    stretches, numbers = _copies(ufunc.__name__, last - first, 16 * (tensor.ndim + 2))
    chosen = first[stretches] + numbers
    # With the old coordinate last, the entries of each result are neighbours.
    shape = (len(begins), *slices.shape[1:])
    coords = stretches, *(column[chosen] for column in (*others, old))
    runs = from_coords(coords, slices.data[chosen], (*shape, slices.shape[0]))
    if ufunc is np.multiply:  # The core's product avoids overflow in intermediate results.
        counts = asarray((ends - begins).reshape(-1, *[1] * len(others)))
        filled = runs.with_fill(slices.fill_value)
        result = _core.ragged_prod(filled, len(shape), counts, core_dtype(wide))
    else:
        result = _fold_runs(ufunc, runs, slices.fill_value, ends - begins)
    return moveaxis(result.astype(dtype), 0, axis).asformat("coo", prune=True)


def _fold_runs(ufunc: np.ufunc, runs: Tensor, fill: Any, counts: Array) -> Tensor:
    """Reduces the last axis of a COO tensor. In `runs[k]`, it stands for `counts[k]` cells."""
    is_head = np.arange(runs.nnz) == 0
    for column in runs.coords[:-1]:
        is_head[1:] |= column[1:] != column[:-1]
    heads = np.flatnonzero(is_head)
    cells = [column[heads] for column in runs.coords[:-1]]

    with np.errstate(all="ignore"):
        stored = ufunc.reduceat(runs.data, heads, dtype=runs.dtype)
        unstored = counts[cells[0]] - np.diff(heads, append=runs.nnz)
        ufunc(stored, _repeated(ufunc, fill, unstored), out=stored, where=unstored > 0)
        empty = _repeated(ufunc, fill, counts)
    folded = from_coords(cells, stored, runs.shape[:-1])
    return choose_by(_core.pattern(folded), folded, empty.reshape(-1, *[1] * (folded.ndim - 1)))


def accumulate(
    ufunc: np.ufunc, array: Any, axis: int = 0, dtype: MaybeDtype = None, out: None = None
) -> Tensor:
    refuse_out(ufunc.__name__, out)
    tensor, place = along(array, axis)
    held = _result_dtype(ufunc, tensor, dtype)
    if ufunc in _RUNNING:
        return _RUNNING[ufunc](tensor, place, core_dtype(held), False, False)
    # Any other ufunc may give every cell a different result, so it runs on the dense array.
    needed = tensor.size * (2 * held.itemsize + 8 * tensor.ndim)
    _core.require_memory(min(needed, 2**64 - 1), f"{ufunc.__name__}.accumulate of every cell")
    with np.errstate(all="ignore"):
        return asarray(ufunc.accumulate(tensor.astype(held).todense(), place, held))
