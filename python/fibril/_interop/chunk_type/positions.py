"""Dask's `argmin`, `argmax` and their relatives.

Each chunk gives its extremes and their positions. Dask concatenates each of the two, finds the best
extremes, and selects them with index arrays that cover every cell. Here `where` selects between the
layers instead.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from fibril._interop.chunk_type.layers import Layers
from fibril._interop.hosts import asarray
from fibril._ops import join, nonzero
from fibril._typing import Tensor

EXTREMES: dict[Any, np.ufunc] = {
    np.argmax: np.maximum,
    np.argmin: np.minimum,
    np.nanargmax: np.fmax,
    np.nanargmin: np.fmin,
}


class Candidates(dict[str, Any]):
    """The extremes and their positions, where NumPy would use a structured array."""


def empty_like(function: Callable[..., Any], a: Any, *args: Any, **options: Any) -> Any:
    fields = options.get("dtype")
    if isinstance(fields, list) and [field[0] for field in fields] == ["vals", "arg"]:
        return Candidates()
    return function(a, *args, **options)


def concatenate(arrays: Sequence[Any], axis: int = 0) -> Any:
    return join.concatenate(arrays, axis) if arrays[0].size <= 1 else _Rivals(arrays, axis)


@dataclass(frozen=True)
class _Choice:
    are_best: list[Tensor]
    """For each layer, a mask of the cells in which that layer holds the extreme."""
    shape = (0,)
    """Dask builds an index range for each extent of this shape. None is needed, so it is empty."""


class _Rivals(Layers):
    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        best = reduce(EXTREMES[function], self.layers)
        return _Choice([(x == best) | ((x != x) & (best != best)) for x in self.layers])

    def __getitem__(self, key: tuple[Any, ...]) -> Any:
        [choice] = (item for item in key if isinstance(item, _Choice))
        chosen = self.layers[-1]
        for is_best, layer in zip(choice.are_best[-2::-1], self.layers[-2::-1], strict=True):
            chosen = nonzero.where(is_best, layer, chosen)
        return asarray(chosen).squeeze(self.axis)
