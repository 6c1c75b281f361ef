"""A layer of tasks, and the array that it makes."""

from collections.abc import Callable, Hashable
from typing import Any

import dask.array
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from fibril import Tensor, full
from fibril.dask._chunks import Chunks

FAN = 8
"""The most results that one task of a stage feeds, or gathers."""


class Graph:
    def __init__(self, operation: str, *inputs: Any) -> None:
        self._token = tokenize(operation, *inputs)
        self.name = f"{operation}-{self._token}"
        self._tasks: dict[Hashable, Any] = {}

    def add(self, step: str, function: Callable[..., Any], *keys: Hashable) -> Hashable:
        """A task that takes the results of `keys`. Bind any other argument to the function."""
        key = (f"{step}-{self._token}", len(self._tasks))
        self._tasks[key] = (function, *keys)
        return key

    def hold(self, value: Any) -> Hashable:
        key = (f"data-{self._token}", len(self._tasks))
        self._tasks[key] = value
        return key

    def set_chunk(self, place: tuple[int, ...], task: Any) -> None:
        self._tasks[self.name, *place] = task

    def array(self, chunks: Chunks, meta: Any, *sources: Any) -> Any:
        graph = HighLevelGraph.from_collections(self.name, self._tasks, sources)
        return dask.array.Array(graph, self.name, chunks, meta=meta)


def meta_of(ndim: int, fill: Any) -> Tensor:
    """An empty tensor, on which Dask tries operations to learn the type of their results."""
    return full((0,) * ndim, fill)
