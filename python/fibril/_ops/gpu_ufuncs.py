"""NumPy's ufuncs on a GPU, where only the core's own functions can run."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fibril import _core
from fibril._adapt.arrays import core_dtype, core_scalar
from fibril._adapt.devices import GpuOperand, refuse_on_gpu
from fibril._adapt.operands import borrowed
from fibril._typing import Tensor

_UNARY = dict(_core.Unary.__members__)
_BINARY = dict(_core.Binary.__members__)


def _binary(name: str, a: Any, b: Any) -> Tensor:
    def argument(x: Any, other: Any) -> Tensor | _core.DenseView | _core.Scalar:
        if isinstance(x, Tensor):
            return x
        if isinstance(x, GpuOperand) or np.ndim(x) > 0:
            return _core.DenseView(borrowed(x), x.shape)
        if hasattr(x, "dtype"):
            return core_scalar(x[()])
        return _core.number_beside(core_scalar(x), core_dtype(other.dtype), _BINARY[name])

    return _core.apply_binary(name, _BINARY[name], argument(a, b), argument(b, a))


def _truth(x: Any) -> Any:
    return x.astype(bool) if hasattr(x, "astype") else bool(x)


def _logical(name: str, a: Any, b: Any) -> Tensor:
    return _binary(name, _truth(a), _truth(b))


def _of_booleans(ufunc: np.ufunc, *operands: Any) -> Tensor:
    if any(np.result_type(getattr(x, "dtype", x)).kind != "b" for x in operands):
        refuse_on_gpu("a bitwise operation on integers")
    return _COMPOSED[ufunc](*operands)


def _power(base: Any, exponent: Any) -> Tensor:
    if type(exponent) is int and exponent == 2 and base.dtype != bool:
        return _binary("multiply", base, base)
    if type(exponent) is float and exponent == 0.5 and base.dtype.kind == "f":
        return _core.apply_unary("sqrt", _UNARY["sqrt"], base)
    refuse_on_gpu("a power other than 2, or 0.5 of floats,")


_COMPOSED: dict[np.ufunc, Callable[..., Tensor]] = {
    np.greater: lambda a, b: _binary("less", b, a),
    np.greater_equal: lambda a, b: _binary("less_equal", b, a),
    np.positive: lambda a: a,
    np.square: lambda a: _power(a, 2),
    np.power: _power,
    np.isnan: lambda a: _binary("not_equal", a, a),
    np.logical_and: partial(_logical, "minimum"),
    np.logical_or: partial(_logical, "maximum"),
    np.logical_xor: partial(_logical, "not_equal"),
    np.logical_not: lambda a: _logical("equal", a, False),
    np.bitwise_and: partial(_of_booleans, np.logical_and),
    np.bitwise_or: partial(_of_booleans, np.logical_or),
    np.bitwise_xor: partial(_of_booleans, np.logical_xor),
    np.invert: partial(_of_booleans, np.logical_not),
}


def call_on_gpu(ufunc: np.ufunc, operands: list[Any], options: dict[str, Any]) -> Tensor:
    name = ufunc.__name__
    if options:
        refuse_on_gpu(f"{name}: {next(iter(options))}=")
    if name in _UNARY:
        return _core.apply_unary(name, _UNARY[name], operands[0])
    if name in _BINARY:
        return _binary(name, *operands)
    if ufunc not in _COMPOSED:
        refuse_on_gpu(f"{name}: this")
    return _COMPOSED[ufunc](*operands)
