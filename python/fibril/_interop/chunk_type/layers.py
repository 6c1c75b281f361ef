"""The partial results of a reduction, side by side but not joined.

Dask concatenates its chunks' results, and then reduces the concatenation. But if the fill is 1,
sums over 3 and over 5 cells have fills of 3 and 5. One tensor that held both results would have to
store every cell of one of them.
"""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partialmethod, reduce
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.mixins import NDArrayOperatorsMixin

from fibril._adapt.arrays import same_value, without_repeats
from fibril._interop.hosts import Deferred, asarray
from fibril._interop.workarounds import is_joining_chunks
from fibril._ops import join, nonzero
from fibril._ops.create import full
from fibril._ops.ufunc_methods import REDUCTIONS
from fibril._typing import Tensor

FEW_CELLS = 4096
"""An array of up to this many cells costs less to store densely than a task costs to run."""

_FOLDS: dict[Any, np.ufunc] = {getattr(np, f.__name__): ufunc for ufunc, f in REDUCTIONS.items()}
"""For each of NumPy's reductions, the ufunc that combines two partial results."""
_FOLDS |= {np.nansum: np.add, np.nanprod: np.multiply}
_EXTREMES: dict[Any, np.ufunc] = {
    np.argmax: np.maximum,
    np.argmin: np.minimum,
    np.nanargmax: np.fmax,
    np.nanargmin: np.fmin,
}


def concatenate(arrays: Sequence[Any], axis: int = 0) -> Any:
    """Joins arrays, but gives `Layers` if joining a reduction's results would make them dense."""
    arrays = list(map(_unrepeated, arrays))
    is_thin = all(x.shape[axis] == 1 and x.size > FEW_CELLS for x in arrays)
    if is_thin and not _share_a_fill(arrays) and not is_joining_chunks():
        return Layers(arrays, axis)
    return join.concatenate(arrays, axis)


def _unrepeated(x: Any) -> Any:
    """Turns a constant chunk, which Dask broadcasts from one NumPy cell, into an empty tensor."""
    is_constant = type(x) is np.ndarray and x.size > FEW_CELLS and without_repeats(x).size == 1
    return full(x.shape, x.flat[0]) if is_constant else x


def _share_a_fill(arrays: Sequence[Any]) -> bool:
    if any(isinstance(x, Layers) for x in arrays):
        return False
    fills = [x.fill_value for x in arrays if isinstance(x, Tensor)]
    return all(same_value(fill, fills[0]) for fill in fills)


def _joined(x: Any) -> Any:
    if isinstance(x, list | tuple):
        return type(x)(map(_joined, x))
    return x.tensor() if isinstance(x, Layers) else x


class Layers(Deferred, NDArrayOperatorsMixin):
    """Stands for the concatenation of arrays, or of other `Layers`, of extent 1 along `axis`.

    Reductions and element-wise functions run layer by layer. Any other use joins the layers.
    """

    # This exceeds a tensor's priority, since Dask picks an implementation by priority.
    __array_priority__ = 13.0

    def __init__(self, layers: Sequence[Any], axis: int) -> None:
        self.layers, self.axis = list(layers), axis
        first = self.layers[0]
        self.shape = (*first.shape[:axis], len(self.layers), *first.shape[axis + 1 :])
        self.ndim, self.size, self.dtype = first.ndim, math.prod(self.shape), first.dtype

    def tensor(self) -> Tensor:
        return join.concatenate(self.layers, self.axis)

    def __sizeof__(self) -> int:
        return sum(map(sys.getsizeof, self.layers))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(getattr(x, "__array_priority__", 0) > self.__array_priority__ for x in inputs):
            return NotImplemented
        if method == "__call__" and ufunc.signature is None and ufunc.nout == 1:
            return self._map(ufunc, inputs, options)
        return getattr(ufunc, method)(*_joined(inputs), **options)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function in _FOLDS and len(args) == 1:
            return self._reduce(function, **kwargs)
        if function is np.where and len(args) == 3:
            return self._map(function, args, kwargs)
        return function(*_joined(args), **{name: _joined(x) for name, x in kwargs.items()})

    def __getitem__(self, key: Any) -> Any:
        match key:
            case (first, int()) if first is ... and self.axis < self.ndim - 1:
                return Layers([layer[key] for layer in self.layers], self.axis)
        return self.tensor()[key]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(full((), 0), name):
            raise AttributeError(name)
        return getattr(self.tensor(), name)

    def _map(self, function: Callable[..., Any], operands: Sequence[Any], options: Any) -> Any:
        if not all(map(self._lines_up_with, operands)):
            return function(*_joined(operands), **options)
        places = range(len(self.layers))
        layers = [function(*(_layer(x, self.axis, k) for x in operands), **options) for k in places]
        return Layers(layers, self.axis)

    def _lines_up_with(self, x: Any) -> bool:
        if getattr(x, "ndim", None) != self.ndim:
            return np.isscalar(x)
        return x.shape[self.axis] in (1, len(self.layers))

    def _reduce(
        self, function: Any, axis: Any = None, keepdims: bool = False, **options: Any
    ) -> Any:
        axes = normalize_axis_tuple(range(self.ndim) if axis is None else axis, self.ndim)
        if self.axis not in axes or options.keys() - {"dtype"}:
            return function(self.tensor(), axis=axis, keepdims=keepdims, **options)
        parts = (function(x, axis=axes, keepdims=keepdims, **options) for x in self.layers)
        return reduce(_FOLDS[function], parts)

    sum = partialmethod(_reduce, np.sum)


def _layer(x: Any, axis: int, k: int) -> Any:
    """The slice of an operand at index `k` of `axis`, after broadcasting."""
    if getattr(x, "ndim", 0) == 0 or x.shape[axis] == 1:
        return x.layers[0] if isinstance(x, Layers) and x.axis == axis else x
    if not isinstance(x, Layers):
        return x[(*[slice(None)] * axis, slice(k, k + 1))]
    if x.axis == axis:
        return x.layers[k]
    return Layers([_layer(one, axis, k) for one in x.layers], x.axis)


class Candidates(dict[str, Any]):
    """A chunk's extremes and their positions, where NumPy would use a structured array."""


def empty_like(function: Callable[..., Any], a: Any, *args: Any, **options: Any) -> Any:
    fields = options.get("dtype")
    if isinstance(fields, list) and [field[0] for field in fields] == ["vals", "arg"]:
        return Candidates()
    return function(a, *args, **options)


def concatenate_candidates(arrays: Sequence[Any], axis: int = 0) -> Any:
    return join.concatenate(arrays, axis) if arrays[0].size <= 1 else _Rivals(arrays, axis)


@dataclass(frozen=True)
class _Choice:
    are_best: list[Tensor]
    """For each layer, a mask of the cells in which that layer holds the extreme."""
    shape = (0,)
    """Dask builds an index range for each extent of this shape. None is needed, so it is empty."""


class _Rivals(Layers):
    """The layers of Dask's `argmin`, `argmax` and their relatives.

    Dask concatenates the chunks' extremes, and also their positions. It finds the best extremes,
    and selects them with index arrays that cover every cell. Here `where` selects between the
    layers instead.
    """

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        best = reduce(_EXTREMES[function], self.layers)
        return _Choice([(x == best) | ((x != x) & (best != best)) for x in self.layers])

    def __getitem__(self, key: tuple[Any, ...]) -> Any:
        [choice] = (item for item in key if isinstance(item, _Choice))
        chosen = self.layers[-1]
        for is_best, layer in zip(choice.are_best[-2::-1], self.layers[-2::-1], strict=True):
            chosen = nonzero.where(is_best, layer, chosen)
        return asarray(chosen).squeeze(self.axis)
