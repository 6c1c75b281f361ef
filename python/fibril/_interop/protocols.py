"""Dispatches NumPy's ufuncs and functions to Fibril's.

A function that Fibril lacks gets tensors of up to one axis as NumPy arrays, and refuses others.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from inspect import getmembers
from math import prod
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fibril import _core
from fibril._adapt.arrays import is_on_gpu
from fibril._adapt.operands import tensor_or_array
from fibril._interop.hosts import Deferred, asarray, is_sparse, pandas
from fibril._ops import like, public, ufunc_methods
from fibril._ops.elementwise import apply, call_ufunc, call_with_numbers
from fibril._typing import Tensor


def _square(x: Any) -> Any:
    """NumPy squares booleans as int8, which a product would not."""
    return _core.try_multiply(x, x) if x.dtype != bool else NotImplemented


def _power(base: Any, exponent: Any) -> Any:
    is_two = type(exponent) in (int, float) and exponent == 2
    keeps_dtype = is_two and (type(exponent) is int or base.dtype.kind == "f")
    return _square(base) if keeps_dtype else NotImplemented


def _on_booleans(function: Callable[..., Any], a: Any, b: Any) -> Any:
    are_masks = all(isinstance(x, Tensor) and x.dtype == bool for x in (a, b))
    return function(a, b) if are_masks else NotImplemented


_DIRECT: dict[np.ufunc, Callable[..., Any]] = {
    **{
        getattr(np, name.removeprefix("try_")): function
        for name, function in vars(_core).items()
        if name.startswith("try_")
    },
    **dict.fromkeys((np.bitwise_and, np.logical_and), partial(_on_booleans, _core.try_multiply)),
    **dict.fromkeys((np.bitwise_or, np.logical_or), partial(_on_booleans, _core.try_add)),
    **dict.fromkeys((np.bitwise_xor, np.logical_xor), partial(_on_booleans, _core.try_not_equal)),
    np.square: _square,
    np.power: _power,
}
"""Ufuncs that go straight to the core. Each gives NotImplemented if operands need converting."""

_NUMPY_UFUNCS = np.ndarray.__array_ufunc__
_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__cuda_array_interface__", "__dlpack__")


def is_operand(x: object) -> bool:
    """Whether Fibril should compute with `x`, which is true of whatever NumPy takes as an array.

    A type with its own `__array_ufunc__` handles the call itself, since it may hold tensors, labels
    or units, as the arrays of xarray, Dask and Pint do. pandas' and GPU arrays are the exceptions.
    """
    if isinstance(x, (Tensor, float, int, complex, np.generic)) or is_sparse(x):
        return not isinstance(x, Deferred)
    if getattr(type(x), "__array_ufunc__", _NUMPY_UFUNCS) is not _NUMPY_UFUNCS:
        return pandas.is_array(x) or is_on_gpu(x)
    if isinstance(x, Sequence):
        return not isinstance(x, str | bytes)
    return any(hasattr(type(x), name) for name in _ARRAY_PROTOCOLS) or is_on_gpu(x)


def _compare(ufunc: np.ufunc, tensor: Tensor, other: Any) -> Any:
    """Computes `==` or `!=` and never declines, since Python would then compare by identity."""
    if is_operand(other):
        return call_ufunc(ufunc, tensor, other)
    name = "__eq__" if ufunc is np.equal else "__ne__"
    if (answer := getattr(type(other), name)(other, tensor)) is not NotImplemented:
        return answer
    boxed = np.empty((), object)
    boxed[()] = other
    return apply(ufunc.__name__, lambda values: ufunc(values, boxed), tensor)


def operate(name: str, *operands: Any) -> Any:
    """Evaluates an operator whose operands need converting before the core can take them."""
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


def _call_on_vectors(function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> Any:
    """Calls a NumPy function that Fibril lacks, with its tensors converted to NumPy arrays.

    Returns NotImplemented if any tensor has more than one axis.
    """
    tensors: list[Tensor] = []

    def converted(x: Any) -> Any:
        if type(x) in (list, tuple):
            return type(x)(map(converted, x))
        if not isinstance(x, Tensor):
            return x
        tensors.append(x)
        if x.ndim > 1:
            return x
        cells = np.asarray(x)
        cells.flags.writeable = False  # Anything written to this copy would be lost.
        return cells

    args, options = converted(tuple(args)), {name: converted(x) for name, x in kwargs.items()}
    if not tensors or any(x.ndim > 1 for x in tensors):
        return NotImplemented
    return function(*args, **options)


def array_ufunc(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    if method == "__call__" and not options:
        result = _DIRECT[ufunc](*inputs) if ufunc in _DIRECT else NotImplemented
        if result is NotImplemented:
            result = call_with_numbers(ufunc, *inputs)
        if result is not NotImplemented:
            return result
    if not all(map(is_operand, (*inputs, *(x for x in options.get("out", ()) if x is not None)))):
        return NotImplemented
    if ufunc is np.matmul and options.keys() <= {"out"}:
        return public.matmul(*inputs, out=options["out"][0] if options else None)
    if ufunc is np.vecdot:
        return public.vecdot(*inputs, **options)
    if method == "__call__" and ufunc.signature is None:
        return call_ufunc(ufunc, *inputs, **options)
    if method == "outer":
        left = asarray(inputs[0]).reshape(np.shape(inputs[0]) + (1,) * np.ndim(inputs[1]))
        return call_ufunc(ufunc, left, asarray(inputs[1]), **options)
    if method in ("accumulate", "reduce", "reduceat"):
        return getattr(ufunc_methods, method)(ufunc, *inputs, **options)
    if method == "at" and isinstance(inputs[0], Tensor):
        return NotImplemented
    return _call_on_vectors(getattr(ufunc, method), inputs, options)


def _at_least(rank: int, *arrays: Any) -> Any:
    """`np.atleast_1d` and `np.atleast_2d`. SciPy's solvers call the second on their matrix."""
    raised = tuple(
        x if x.ndim >= rank else x[(None,) * (rank - x.ndim)] for x in map(tensor_or_array, arrays)
    )
    return raised[0] if len(raised) == 1 else raised


def _size(a: Tensor, axis: Any = None) -> int:
    return a.size if axis is None else prod(a.shape[k] for k in normalize_axis_tuple(axis, a.ndim))


def _where(condition: Any, *choices: Any) -> Any:
    """`np.where`. A choice of dates, strings or objects, which no tensor holds, gives an array."""
    if any(isinstance(x, np.ndarray) and x.dtype.kind in "MmOSTU" for x in choices):
        cells = (x.todense() if isinstance(x, Tensor) else x for x in (condition, *choices))
        return np.where(*cells)
    return public.where(condition, *choices)


def _namesakes(*modules: ModuleType) -> dict[Any, Callable[..., Any]]:
    """For each function of these modules, Fibril's public function of the same name."""
    ours = getmembers(public, callable)
    return {vars(x)[name]: function for x in modules for name, function in ours if name in vars(x)}


# A later entry replaces an earlier one, as where NumPy's function takes other arguments than ours.
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **_namesakes(np, np.linalg, np.lib.stride_tricks),
    np.amax: public.max,
    np.amin: public.min,
    np.around: public.round,
    np.empty_like: public.zeros_like,
    np.where: _where,
    **like.MAKERS,
    np.astype: lambda x, dtype, copy=True: x.astype(dtype),
    np.copy: lambda a, order="K", subok=False: a.copy(),
    np.iscomplexobj: lambda x: x.dtype.kind == "c",
    np.isrealobj: lambda x: x.dtype.kind != "c",
    np.atleast_1d: partial(_at_least, 1),
    np.atleast_2d: partial(_at_least, 2),
    np.linalg.diagonal: lambda x, offset=0: public.diagonal(x, offset, -2, -1),
    np.linalg.matrix_transpose: lambda x: x.mT,
    np.linalg.trace: lambda x, offset=0, dtype=None: public.trace(x, offset, -2, -1, dtype),
    np.matrix_transpose: lambda x: x.mT,
    np.ndim: lambda a: a.ndim,
    np.result_type: like.result_type,
    np.shape: lambda a: a.shape,
    np.size: _size,
}


_WRITTEN_ARGUMENTS: dict[Any, str] = {
    np.copyto: "dst",
    np.fill_diagonal: "a",
    np.place: "arr",
    np.put: "a",
    np.put_along_axis: "arr",
    np.putmask: "a",
}


def wrap_function(function: Any, wrapper: Callable[..., Any]) -> None:
    """Dispatches a NumPy function to `wrapper`, which gets Fibril's version and the arguments."""
    _FUNCTIONS[function] = partial(wrapper, _FUNCTIONS[function])


def takes_tensors(function: object) -> bool:
    """Whether `function` is a ufunc, or a NumPy function that dispatches to one of Fibril's."""
    if not callable(function) or function in like.MAKERS:
        return False
    return isinstance(function, np.ufunc) or function in _FUNCTIONS


def _has_no_functions_of_its_own(kind: Any) -> bool:
    return issubclass(kind, Tensor) or kind.__array_function__ is np.ndarray.__array_function__


def array_function(
    function: Callable[..., Any], types: Collection[type], args: Any, kwargs: Any
) -> Any:
    if not all(map(_has_no_functions_of_its_own, types)):
        return NotImplemented
    if function in _FUNCTIONS:
        return _FUNCTIONS[function](*args, **kwargs)
    written = kwargs.get("out")
    if function in _WRITTEN_ARGUMENTS:
        written = args[0] if args else kwargs.get(_WRITTEN_ARGUMENTS[function])
    if isinstance(written, Tensor):
        raise TypeError(
            f"{function.__name__}: a tensor is immutable; t.at[index].set(value) gives a new one"
        )
    return _call_on_vectors(function, args, kwargs)
