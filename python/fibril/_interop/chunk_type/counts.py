"""Counts of the cells behind each partial result, which Dask's means and moments need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.mixins import NDArrayOperatorsMixin

from fibril._interop.chunk_type import layers
from fibril._ops.create import full
from fibril._typing import Tensor


def numel(chunk: Tensor, axis: Any = None, keepdims: bool = False, dtype: Any = np.float64) -> Any:
    axes = normalize_axis_tuple(range(chunk.ndim) if axis is None else axis, chunk.ndim)
    shape = [1 if k in axes else n for k, n in enumerate(chunk.shape) if keepdims or k not in axes]
    count = float(math.prod(chunk.shape[k] for k in axes))
    if chunk.size <= layers.FEW_CELLS or not shape:
        return np.full(shape, count, dtype)[()]
    return Counts(full(shape, count))


def nannumel(chunk: Tensor, axis: Any = None, keepdims: bool = False, dtype: Any = None) -> Any:
    are_numbers = chunk == chunk
    if chunk.size <= layers.FEW_CELLS:
        return are_numbers.todense().sum(axis, dtype, keepdims=keepdims)
    return _counts(are_numbers.sum(axis, np.float64, keepdims=keepdims))


def concatenate(arrays: Sequence[Any], axis: int = 0) -> "Counts":
    return Counts(layers.concatenate(list(map(_plain, arrays)), axis))


def _counts(x: Any) -> Any:
    return x if np.isscalar(x) else Counts(x)


def _plain(x: Any) -> Any:
    return x.cells if isinstance(x, Counts) else x


class Counts(NDArrayOperatorsMixin):
    """Wraps a tensor or `Layers` of counts, so that Dask can assign to it.

    Arithmetic among counts and scalars gives `Counts`. With any other array it gives a plain
    result.
    """

    __array_priority__ = layers.Layers.__array_priority__ + 1

    def __init__(self, cells: Any) -> None:
        self.cells = cells

    def __sizeof__(self) -> int:
        return int(self.cells.__sizeof__())

    def astype(self, dtype: Any) -> "Counts":
        """Counts stay floats, since a chunk may have more cells than int64 can count."""
        return self

    def sum(self, **options: Any) -> Any:
        return _counts(self.cells.sum(**options))

    def __setitem__(self, mask: "Counts", value: float) -> None:
        self.cells = np.where(mask.cells, value, self.cells)

    def __rtruediv__(self, totals: Tensor) -> "Means":
        """Dask uses the `/` operator on counts only to compute a chunk's moments."""
        return Means(totals / self.cells)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        result = getattr(ufunc, method)(*map(_plain, inputs), **options)
        are_counts = all(isinstance(x, Counts) or np.isscalar(x) for x in inputs)
        return _counts(result) if are_counts else result

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return self.sum(**kwargs) if function is np.sum else function(*map(_plain, args), **kwargs)


@dataclass(frozen=True)
class Means:
    cells: Tensor

    def __rsub__(self, chunk: Tensor) -> "Deviations":
        return Deviations(chunk, self.cells)


@dataclass(frozen=True)
class Deviations:
    """Stands for `(chunk - means) ** power`, and can only be summed.

    The array itself is never formed, since every row that has an entry would be dense.
    """

    chunk: Tensor
    means: Tensor
    power: int = 1

    def __pow__(self, power: int) -> "Deviations":
        return replace(self, power=self.power * power)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any) -> Any:
        """Complex deviations are always summed by their magnitudes."""
        return self if ufunc is np.absolute else NotImplemented

    def __array_function__(self, total: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if total not in (np.sum, np.nansum):
            return NotImplemented
        chunk, means, axes = self.chunk, self.means, kwargs["axis"]
        is_stored = chunk.pattern
        at_entries = self._raised(chunk.with_fill(0) - np.where(is_stored, means, 0))
        unstored = (~is_stored).sum(axes, np.float64, keepdims=True)
        elsewhere = np.where(unstored > 0, unstored * self._raised(chunk.fill_value - means), 0)
        return total(at_entries, **kwargs) + total(elsewhere, **kwargs)

    def _raised(self, deviations: Any) -> Any:
        return (abs(deviations) if deviations.dtype.kind == "c" else deviations) ** self.power
