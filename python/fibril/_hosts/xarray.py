"""Keeps xarray's pointwise indexing, as in `a.isel(x=points, y=points)`, working on tensors.

xarray refuses it for any array that has `__array_namespace__`, and offers no way to opt back in. It
looks for that attribute just before it indexes, so that is when its adapter learns of tensors.
"""

import sys
from collections.abc import Callable
from typing import Any

from fibril._core import Tensor


class NamespaceMethod:
    """`__array_namespace__`, as a method that notices when it is looked up."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, tensor: Tensor | None, owner: type | None = None) -> Any:
        _allow_pointwise_indexing()
        return self._method.__get__(tensor, owner)


def _allow_pointwise_indexing() -> None:
    indexing: Any = sys.modules.get("xarray.core.indexing")
    standard: Any = getattr(indexing, "ArrayApiIndexingAdapter", None)
    like_numpy = getattr(indexing, "NdArrayLikeIndexingAdapter", None)
    original = getattr(standard, "_vindex_get", None)
    if original is None or like_numpy is None or hasattr(standard, "_takes_fibril"):
        return

    def get(adapter: Any, indexer: Any) -> Any:
        if isinstance(adapter.array, Tensor):
            return like_numpy(adapter.array).vindex[indexer]
        return original(adapter, indexer)

    standard._vindex_get, standard._takes_fibril = get, True
