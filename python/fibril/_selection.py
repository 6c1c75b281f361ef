"""Reductions over the cells that a mask selects.

The selected entries are reduced, and the selected cells that are not stored are only counted. So a
mask that is broadcast, or true nearly everywhere, costs no more than its own entries.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fibril import _core
from fibril._arrays import Array, Dtype, Number, core_dtype, numpy_dtype
from fibril._core import Tensor
from fibril._create import full
from fibril._elementwise import apply, choose_by
from fibril._hosts import asarray
from fibril._shapes import broadcast_shapes


class Selection:
    """Its results keep the reduced axes until the end."""

    def __init__(
        self,
        name: str,
        tensor: Tensor,
        axes: list[int] | None,
        where: Any,
        dtype: _core.Dtype | None = None,
        skip_nan: bool = False,
        ddof: float = 0,
    ) -> None:
        self.name, self.skip_nan, self.ddof = name, skip_nan, ddof
        self.axes = list(
            normalize_axis_tuple(range(tensor.ndim) if axes is None else axes, tensor.ndim)
        )
        self.dtype = None if dtype is None else numpy_dtype(dtype)
        self.tensor = tensor.astype(bool) if name in ("any", "all") else tensor

        mask = _checked_mask(name, where, tensor.shape)
        self.entries = _core.pattern(tensor) & mask
        # How many cells of each result are selected, and how many of those are stored.
        self.selected = self._count(mask)
        self.stored = self._count(self.entries)
        if skip_nan and tensor.dtype.kind not in "biu":
            self.entries &= ~np.isnan(tensor)
            stored = self._count(self.entries)
            self.selected = (
                stored if np.isnan(tensor.fill_value) else self.selected - (self.stored - stored)
            )
            self.stored = stored

    def reduce(self, initial: Number | None, keepdims: bool) -> Tensor:
        if self.name == "sum":
            result = self._sum(self.tensor, self.dtype, initial)
        elif self.name == "prod":
            result = self._prod(initial)
        elif self.name in ("any", "all"):
            result = self._extreme("max" if self.name == "any" else "min", self.name == "all")
        elif self.name in ("min", "max"):
            result = self._extreme(self.name, initial)
        else:
            result = self._moment()
        kept = [n for axis, n in enumerate(self.tensor.shape) if axis not in self.axes]
        return (result if keepdims else result.reshape(kept)).asformat("coo", prune=True)

    def _count(self, mask: Tensor) -> Tensor:
        shape = self.tensor.shape
        is_vast = math.prod(shape[axis] for axis in self.axes) >= 2**63
        dtype = np.dtype(np.float64 if is_vast else np.int64)
        repeats = math.prod(shape[axis] for axis in self.axes if mask.shape[axis] == 1)
        if is_vast:
            counts = _core.sum(mask, self.axes, True, core_dtype(dtype), False)
        else:
            counts = _core.count_nonzero(mask, self.axes, True)
        return counts if repeats == 1 else counts * dtype.type(repeats)

    def _chosen(self, tensor: Tensor, neutral: Any) -> Tensor:
        """The selected entries, and a value that changes no result everywhere else."""
        entries = self.entries
        if entries.nnz == tensor.nnz and not entries.fill_value and entries.data.all():
            return tensor.with_fill(neutral)
        return choose_by(self.entries, tensor, neutral)

    def _with_unstored(self, part: Tensor, combine: Callable[[Array, Array], Any]) -> Tensor:
        """`combine(part, how many)` is the result wherever unstored cells are selected."""

        def finish(own: Array, selected: Array, stored: Array) -> Array:
            return np.where(
                selected > stored, combine(own, selected - stored).astype(own.dtype), own
            )

        return apply(self.name, finish, part, self.selected, self.stored)

    def _widened(self, tensor: Tensor, dtype: Dtype | None) -> tuple[Tensor, Dtype]:
        """The tensor in the dtype that its totals are kept in, and the dtype of the result."""
        result = np.zeros(1, tensor.dtype).sum(dtype=dtype).dtype
        wide = result if result.kind in "biu" else np.result_type(result, np.float64)
        return tensor.astype(result, copy=False).astype(wide, copy=False), result

    def _sum(self, tensor: Tensor, dtype: Dtype | None, initial: Any = None) -> Tensor:
        wide, result = self._widened(tensor, dtype)
        chosen, fill = self._chosen(wide, wide.dtype.type(0)), wide.fill_value
        total = _core.sum(chosen, self.axes, True, core_dtype(wide.dtype), False)

        def with_fills(own: Array, count: Array) -> Any:
            if fill.dtype.kind not in "iu":
                return own + fill * count.astype(np.float64)
            # Integers wrap alike at any width.
            return own + (fill.astype(np.uint64) * count.astype(np.uint64)).astype(own.dtype)

        if fill != 0:
            total = self._with_unstored(total, with_fills)
        if initial is not None:
            total = apply("sum", np.add, total, result.type(initial))
        return total.astype(result)

    def _prod(self, initial: Any) -> Tensor:
        """The core multiplies entries and fills together, so that neither overflows alone."""
        wide, result = self._widened(self.tensor, self.dtype)
        chosen = _core.erase(
            wide, (_core.pattern(wide) & ~self.entries).asformat("coo", prune=True)
        )
        kept = [axis for axis in range(wide.ndim) if axis not in self.axes]
        counts: Any = np.minimum(self.selected, 2**62)
        cells = counts.astype(np.int64).squeeze(tuple(self.axes))
        ordered = chosen.transpose(kept + self.axes)
        total = _core.ragged_prod(ordered, len(kept), cells, core_dtype(wide.dtype))
        if initial is not None:
            total = apply("prod", np.multiply, total, result.type(initial))
        return total.astype(result).reshape(
            [n if k in kept else 1 for k, n in enumerate(wide.shape)]
        )

    def _extreme(self, name: str, initial: Number | None) -> Tensor:
        if initial is None:
            raise ValueError(f"{name}: where may select no cell, so give an initial value too")
        tensor, start = self.tensor, self.tensor.dtype.type(initial)
        if tensor.size == 0:
            return full([1 if k in self.axes else n for k, n in enumerate(tensor.shape)], start)
        better = getattr(np, f"f{name}" if self.skip_nan else f"{name}imum")
        chosen = self._chosen(tensor, start)
        part = apply(
            name, better, getattr(_core, name)(chosen, self.axes, True, None, self.skip_nan), start
        )
        return self._with_unstored(part, lambda own, _: better(own, tensor.fill_value))

    def _moment(self) -> Tensor:
        own = self.tensor.dtype
        usual = np.dtype(np.float64) if own.kind in "biu" else own
        tensor = self.tensor.astype(np.complex128 if own.kind == "c" else np.float64)
        mean = apply(self.name, np.divide, self._sum(tensor, None), self.selected)
        if self.name == "mean":
            return mean.astype(self.dtype or usual)

        def square(is_chosen: Array, value: Array | np.generic, middle: Array) -> Array:
            return np.where(is_chosen, abs(value - middle) ** 2, 0)

        def spread(squares: Array, middle: Array, selected: Array, stored: Array) -> Array:
            total = squares + square(selected > stored, tensor.fill_value, middle) * (
                selected - stored
            )
            freedom = np.maximum(selected - self.ddof, 0)
            variance = np.where(self.skip_nan & (freedom == 0), np.nan, total / freedom)
            return np.sqrt(variance) if self.name == "std" else variance

        squares = _core.sum(
            apply(self.name, square, self.entries, tensor, mean), self.axes, True, None, False
        )
        result = apply(self.name, spread, squares, mean, self.selected, self.stored)
        return result.astype(self.dtype or usual.type(0).real.dtype)


def _checked_mask(name: str, where: Any, shape: tuple[int, ...]) -> Tensor:
    """With the rank of that shape."""
    mask = asarray(where)
    if mask.dtype != bool:
        raise TypeError(f"{name}: where must be boolean, not {mask.dtype}; compare it with 0")
    if broadcast_shapes(mask.shape, shape) != shape:
        raise ValueError(f"{name}: where has shape {mask.shape}, which is larger than {shape}")
    missing = (1,) * (len(shape) - mask.ndim)
    return mask.reshape(missing + mask.shape) if missing else mask
