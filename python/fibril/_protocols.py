"""How NumPy's own functions reach Fibril's. What is not listed raises TypeError."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Any

import numpy as np

import fibril
from fibril import _reduce
from fibril._arrays import is_torch
from fibril._elementwise import call_ufunc
from fibril._hosts import asarray, is_sparse
from fibril._products import matmul
from fibril._tensor import Tensor

_REDUCTIONS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: _reduce.sum,
    np.multiply: _reduce.prod,
    np.minimum: _reduce.min,
    np.maximum: _reduce.max,
    np.fmin: _reduce.nanmin,
    np.fmax: _reduce.nanmax,
    np.logical_or: _reduce.any,
    np.logical_and: _reduce.all,
}


def is_operand(x: object) -> bool:
    """Other kinds of array, such as xarray's and Dask's, get their turn: they may hold tensors."""
    known = (Tensor, complex, float, int, np.ndarray, np.generic, list, tuple)
    return isinstance(x, known) or is_sparse(x) or is_torch(x)


def array_ufunc(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    if not all(map(is_operand, inputs)):
        return NotImplemented
    if ufunc is np.matmul and not options:
        return matmul(*inputs)
    if method == "__call__" and ufunc.signature is None:
        return call_ufunc(ufunc, *inputs, **options)
    if method == "outer":
        left = asarray(inputs[0]).reshape(np.shape(inputs[0]) + (1,) * np.ndim(inputs[1]))
        return call_ufunc(ufunc, left, asarray(inputs[1]), **options)
    if method == "reduce" and ufunc in _REDUCTIONS:
        given = {name: value for name, value in options.items() if value is not None}
        return _REDUCTIONS[ufunc](*inputs, **given | {"axis": options.get("axis", 0)})
    return NotImplemented


def _result_type(*items: Any) -> Any:
    return np.result_type(*(x.dtype if isinstance(x, Tensor) else x for x in items))


@cache
def _functions() -> dict[Any, Callable[..., Any]]:
    # These take other arguments than NumPy's, or would hide a request for a dense array.
    unlike = ("asarray", "eye", "full", "random", "zeros")
    same = {
        getattr(np, name): getattr(fibril, name)
        for name in fibril.__all__
        if callable(getattr(np, name, None)) and name not in unlike
    }
    return same | {
        np.amax: fibril.max,
        np.amin: fibril.min,
        np.around: fibril.round,
        np.astype: lambda x, dtype, copy=True: x.astype(dtype),
        np.copy: lambda a, order="K", subok=False: a,
        np.empty_like: fibril.zeros_like,
        np.iscomplexobj: lambda x: x.dtype.kind == "c",
        np.isrealobj: lambda x: x.dtype.kind != "c",
        np.linalg.norm: fibril.norm,
        np.matrix_transpose: lambda x: x.mT,
        np.ndim: lambda a: a.ndim,
        np.result_type: _result_type,
        np.shape: lambda a: a.shape,
        np.size: lambda a, axis=None: a.size if axis is None else a.shape[axis],
    }


def array_function(
    function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
) -> Any:
    if function not in _functions() or not all(issubclass(t, Tensor | np.ndarray) for t in types):
        return NotImplemented
    return _functions()[function](*args, **kwargs)
