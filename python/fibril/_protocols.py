"""How NumPy's own functions reach Fibril's. What is not listed raises TypeError."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from fibril import _core, _reduce
from fibril._core import Tensor
from fibril._elementwise import apply, call_ufunc
from fibril._hosts import asarray, is_sparse, pandas
from fibril._products import matmul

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


_DIRECT = {
    getattr(np, name.removeprefix("try_")): function
    for name, function in vars(_core).items()
    if name.startswith("try_")
}
"""The core's own operators, which say NotImplemented to an operand that needs adapting."""

_NUMPY_UFUNCS = np.ndarray.__array_ufunc__
_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__cuda_array_interface__", "__dlpack__")


def is_operand(x: object) -> bool:
    """Whatever NumPy takes as an array is one. But a type with ufuncs of its own gets its turn,
    since it may hold tensors, labels or units, as xarray's, Dask's and Pint's do."""
    if isinstance(x, (Tensor, float, int, complex, np.generic)) or is_sparse(x):
        return True
    if getattr(type(x), "__array_ufunc__", _NUMPY_UFUNCS) is not _NUMPY_UFUNCS:
        return pandas.is_array(x)
    if isinstance(x, Sequence):
        return not isinstance(x, str | bytes)
    return any(hasattr(type(x), name) for name in _ARRAY_PROTOCOLS)


def _compare(ufunc: np.ufunc, tensor: Tensor, other: Any) -> Any:
    """`==` and `!=`. Where both sides decline, Python would answer by their identity."""
    if is_operand(other):
        return call_ufunc(ufunc, tensor, other)
    name = "__eq__" if ufunc is np.equal else "__ne__"
    if (answer := getattr(type(other), name)(other, tensor)) is not NotImplemented:
        return answer
    boxed = np.empty((), object)
    boxed[()] = other
    return apply(ufunc.__name__, lambda values: ufunc(values, boxed), tensor)


def operate(name: str, *operands: Any) -> Any:
    """An operator whose operands the core does not take as they are."""
    ufunc = getattr(np, name)
    if ufunc in (np.equal, np.not_equal):
        return _compare(ufunc, *operands)
    return array_ufunc(ufunc, "__call__", *operands)


def in_place(ufunc: np.ufunc, tensor: Tensor, other: Any) -> Any:
    """`t *= x` keeps the dtype wherever NumPy would allow that cast."""
    result = array_ufunc(ufunc, "__call__", tensor, other)
    if getattr(result, "dtype", tensor.dtype) == tensor.dtype:
        return result
    if not np.can_cast(result.dtype, tensor.dtype, "same_kind"):
        return result
    narrowed = result.astype(tensor.dtype)
    return narrowed.prune() if isinstance(narrowed, Tensor) else narrowed


def array_ufunc(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    direct = _DIRECT.get(ufunc) if method == "__call__" and not options else None
    if direct and (result := direct(*inputs)) is not NotImplemented:
        return result
    if not all(map(is_operand, (*inputs, *(x for x in options.get("out", ()) if x is not None)))):
        return NotImplemented
    if ufunc is np.matmul and options.keys() <= {"out"}:
        return matmul(*inputs, out=options["out"][0] if options else None)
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


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.astype: lambda x, dtype, copy=True: x.astype(dtype),
    np.copy: lambda a, order="K", subok=False: a,
    np.iscomplexobj: lambda x: x.dtype.kind == "c",
    np.isrealobj: lambda x: x.dtype.kind != "c",
    np.linalg.norm: _reduce.norm,
    np.matrix_transpose: lambda x: x.mT,
    np.ndim: lambda a: a.ndim,
    np.result_type: _result_type,
    np.shape: lambda a: a.shape,
    np.size: lambda a, axis=None: a.size if axis is None else a.shape[axis],
}


def stand_in_for_numpy(public: Mapping[str, Any]) -> None:
    """Has each of NumPy's functions reach the public one of its name."""
    # These take other arguments than NumPy's, or would hide a request for a dense array.
    unlike = ("asarray", "eye", "full", "random", "zeros")
    aliases = {"amax": "max", "amin": "min", "around": "round", "empty_like": "zeros_like"}
    for name in (*public, *aliases):
        if callable(getattr(np, name, None)) and name not in unlike:
            _FUNCTIONS[getattr(np, name)] = public[aliases.get(name, name)]


def _has_no_functions_of_its_own(kind: Any) -> bool:
    return issubclass(kind, Tensor) or kind.__array_function__ is np.ndarray.__array_function__


def array_function(
    function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
) -> Any:
    if function not in _FUNCTIONS or not all(map(_has_no_functions_of_its_own, types)):
        return NotImplemented
    return _FUNCTIONS[function](*args, **kwargs)
