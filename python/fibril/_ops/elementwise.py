"""Element-wise operations. The core finds the cells and lines up their values for NumPy."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from fibril import _core
from fibril._adapt.arguments import refuse_out
from fibril._adapt.arrays import NUMBERS, core_dtype, core_scalar, view
from fibril._adapt.devices import GpuOperand
from fibril._adapt.operands import core_operand, operand
from fibril._interop.hosts import asarray
from fibril._ops.gpu_ufuncs import call_on_gpu
from fibril._ops.into_arrays import call_into_arrays
from fibril._typing import Tensor, TensorLike

__all__ = ["elemwise"]


def _operands(given: Sequence[Any]) -> list[Any]:
    return [
        x if isinstance(x, Tensor) or x is None or np.isscalar(x) else operand(x) for x in given
    ]


def _has_cells(x: Any) -> bool:
    return isinstance(x, (Tensor, GpuOperand)) or (isinstance(x, np.ndarray) and x.ndim > 0)


def apply(
    name: str, function: Callable[..., Any], *operands: Any, where: Any = True, warns: bool = False
) -> Tensor:
    """`function` works on NumPy arrays, cell by cell. Numbers and None reach it as they are.

    With `warns`, it reports unstored cells that become NaN in a way that NumPy would warn of.
    """
    given, mask = _operands(operands), None if where is True else core_operand(operand(where))
    if mask is None and not any(isinstance(x, Tensor) for x in given):
        return asarray(function(*given))
    places = [k for k, x in enumerate(given) if _has_cells(x)]

    def call(arrays: Sequence[_core.Array]) -> _core.View:
        lined_up = list(given)
        for place, array in zip(places, arrays, strict=True):
            lined_up[place] = array.shared()
        return view(np.ascontiguousarray(function(*lined_up)))

    return _run(name, call, [core_operand(given[k]) for k in places], mask, warns)


def _run(
    name: str, call: Callable[..., _core.View], arguments: list[Any], mask: Any, warns: bool
) -> Tensor:
    # The function is also called on fills that no cell holds, so its own warnings would mislead.
    complaints: list[str] = []
    with np.errstate(all="ignore", invalid="call", call=lambda kind, _: complaints.append(kind)):
        result, makes_nan = _core.apply(name, call, arguments, mask)
    if warns and makes_nan and complaints:
        report_nan(name)
    return result


def call_with_numbers(ufunc: np.ufunc, *operands: Any) -> Any:
    """Applies a ufunc to one tensor on the CPU, and to Python's numbers. Else NotImplemented."""
    place = 1 if type(operands[0]) in NUMBERS else 0
    before, (tensor, *after) = operands[:place], operands[place:]
    if not isinstance(tensor, Tensor) or tensor.device != "cpu":
        return NotImplemented
    if ufunc.nout > 1 or ufunc.signature or not NUMBERS.issuperset(map(type, after)):
        return NotImplemented

    def call(arrays: Sequence[_core.Array]) -> _core.View:
        return view(ufunc(*before, arrays[0].shared(), *after))

    return _run(ufunc.__name__, call, [tensor], None, True)


def report_nan(name: str) -> None:
    """Reports that unstored cells became NaN, in the way that `np.errstate` asks for "invalid"."""
    message = (
        f"invalid value encountered in {name}: unstored cells became NaN; "
        "where= computes only the cells of a mask, as in np.divide(t, totals, where=t.pattern)"
    )
    action = np.geterr()["invalid"]
    if action == "raise":
        raise FloatingPointError(message)
    if action == "warn":
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    else:
        np.divide(0.0, 0.0)  # NumPy prints, logs, calls back or ignores it.


def elemwise(
    function: Callable[..., Any], *operands: TensorLike | None, where: TensorLike = True
) -> Tensor:
    """Applies a function of NumPy arrays to the operands, and stays sparse as a ufunc does.

    Args:
        function: A function of NumPy arrays. It is called several times, on fills and on vectors of
            cells, so it must treat each cell independently and always give the same dtype.
        *operands: Tensors, arrays or numbers, which broadcast.
        where: Booleans, which broadcast too. Only the true cells are computed, and the rest are 0.

    Raises:
        ValueError: The shapes do not broadcast together.
        TypeError: `where` is not boolean.

    Examples:
        >>> t = fb.asarray([0, 3])
        >>> fb.elemwise(lambda x, y: x * x + y, t, 1).todense()
        array([ 1, 10])
        >>> fb.elemwise(lambda x, y: x * x + y, t, 1, where=t.pattern).todense()
        array([ 0, 10])
    """
    return apply("elemwise", function, *operands, where=where, warns=True)


def call_ufunc(ufunc: np.ufunc, *operands: Any, **options: Any) -> Any:
    name = ufunc.__name__
    outs = options.pop("out", None)
    if outs is not None and all(isinstance(out, np.ndarray) for out in outs):
        return call_into_arrays(ufunc, _operands(operands), outs, options)
    if outs is not None and "where" in options:
        raise TypeError(
            f"{name}: tensors are immutable, so there is no out; without it, "
            "the cells outside where are 0, and np.where gives them other values"
        )
    refuse_out(name, outs)
    where = options.pop("where", True)
    if any(isinstance(x, Tensor) and x.device != "cpu" for x in (*operands, where)):
        asked = options if where is True else {"where": where}
        return call_on_gpu(ufunc, _operands(operands), asked)
    function = partial(ufunc, **options) if options else ufunc
    if ufunc.nout == 1:
        return apply(name, function, *operands, where=where, warns=True)

    def output(k: int) -> Tensor:
        return apply(name, lambda *cells: function(*cells)[k], *operands, where=where, warns=True)

    return tuple(map(output, range(ufunc.nout)))


def choose_by(condition: Any, x: Any, y: Any) -> Tensor:
    condition, x, y = _operands((condition, x, y))
    if not any(isinstance(one, Tensor) for one in (condition, x, y)):
        return asarray(np.where(condition, x, y))
    # NumPy decides the result's dtype, and how a plain number is cast to that dtype.
    samples = [np.zeros((), one.dtype) if _has_cells(one) else one for one in (x, y)]
    numbers: list[Any] = [np.asarray(_has_cells(condition) or bool(condition))]
    numbers += [np.where(first, *samples) for first in (True, False)]
    first, second, third = (
        core_operand(one) if _has_cells(one) else core_scalar(number[()])
        for one, number in zip((condition, x, y), numbers, strict=True)
    )
    return _core.choose(first, second, third, core_dtype(numbers[1].dtype))
