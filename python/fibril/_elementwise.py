"""Element-wise operations. The core finds the cells and lines up their values for NumPy."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from fibril import _core
from fibril._arrays import Array, Number, core_dtype, core_scalar, view, without_repeats
from fibril._core import Tensor
from fibril._devices import GpuOperand
from fibril._gpu_ufuncs import call_on_gpu
from fibril._hosts import asarray
from fibril._into_arrays import call_into_arrays
from fibril._operands import borrowed, dense_argument, operand, refuse_out
from fibril._typing import TensorLike


def _argument(x: Tensor | Array | GpuOperand) -> Tensor | _core.DenseArray:
    if isinstance(x, Tensor):
        return x
    cells = x if isinstance(x, GpuOperand) else without_repeats(x)
    return _core.DenseArray(borrowed(cells), x.shape)


def _operands(given: Sequence[Any]) -> list[Any]:
    return [
        x if isinstance(x, Tensor) or x is None or np.isscalar(x) else operand(x) for x in given
    ]


def _has_cells(x: Any) -> bool:
    return isinstance(x, (Tensor, GpuOperand)) or (isinstance(x, np.ndarray) and x.ndim > 0)


def _mask(name: str, where: Any) -> Tensor | _core.DenseArray | None:
    if where is True:
        return None
    mask = operand(where)
    if mask.dtype != bool:
        raise TypeError(
            f"{name}: where must be boolean, not {mask.dtype}; "
            "compare it with 0, or give a tensor's pattern"
        )
    return _argument(mask)


def _apply(
    name: str, function: Callable[..., Any], operands: Sequence[Any], where: Any
) -> tuple[Tensor, bool]:
    """The result, and whether NumPy would warn of a NaN that it has in an unstored cell."""
    given, mask = _operands(operands), _mask(name, where)
    if mask is None and not any(isinstance(x, Tensor) for x in given):
        return asarray(function(*given)), False
    places = [k for k, x in enumerate(given) if _has_cells(x)]

    def call(arrays: Sequence[_core.Array]) -> _core.View:
        lined_up = list(given)
        for place, array in zip(places, arrays, strict=True):
            lined_up[place] = array.shared()
        return view(np.ascontiguousarray(function(*lined_up)))

    return _run(name, call, [_argument(given[k]) for k in places], mask)


def _run(
    name: str, call: Callable[..., _core.View], arguments: list[Any], mask: Any
) -> tuple[Tensor, bool]:
    # The function also meets fills that no cell holds, so its own warnings would mislead.
    complaints: list[str] = []
    with np.errstate(all="ignore", invalid="call", call=lambda kind, _: complaints.append(kind)):
        result, makes_nan = _core.apply(name, call, arguments, mask)
    return result, makes_nan and bool(complaints)


def call_unary(ufunc: np.ufunc, tensor: Tensor) -> Any:
    """A ufunc of one tensor, which has no operands to adapt. A GPU has functions of its own."""
    if tensor.device != "cpu":
        return NotImplemented
    name = ufunc.__name__
    result, makes_nan = _run(name, lambda one: view(ufunc(one[0].shared())), [tensor], None)
    if makes_nan:
        report_nan(name)
    return result


def apply(name: str, function: Callable[..., Any], *operands: Any) -> Tensor:
    """`function` works on NumPy arrays, cell by cell. Numbers and None reach it as they are."""
    return _apply(name, function, operands, True)[0]


def _apply_and_report(
    name: str, function: Callable[..., Any], operands: Sequence[Any], where: Any
) -> Tensor:
    result, makes_nan = _apply(name, function, operands, where)
    if makes_nan:
        report_nan(name)
    return result


def report_nan(name: str) -> None:
    """Does what `np.errstate` asks for an invalid value, which has come of unstored cells."""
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
        function: It is called several times, on fills and on vectors of cells. So it must treat
            each cell on its own, and give the same dtype each time.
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
    return _apply_and_report("elemwise", function, operands, where)


def interp(
    x: TensorLike,
    xp: TensorLike,
    fp: TensorLike,
    left: Number | None = None,
    right: Number | None = None,
    period: float | None = None,
) -> Tensor:
    """Each cell of `x` through the piecewise linear function that has the values `fp` at `xp`.

    Args:
        x: A tensor, or anything that `asarray` takes.
        xp: The points, in ascending order.
        fp: The value at each.
        left: The value before the first point. By default, `fp[0]`.
        right: The value past the last. By default, `fp[-1]`.
        period: The period of the function, if it repeats.

    Raises:
        ValueError: `xp` and `fp` differ in length.

    Examples:
        >>> fb.interp(fb.asarray([0, 1, 2]), [0, 2], [0, 10]).todense()
        array([ 0.,  5., 10.])
    """
    curve: tuple[Any, ...] = dense_argument(xp), dense_argument(fp), left, right, period
    return apply("interp", lambda cells: np.interp(cells, *curve), x)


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
        return _apply_and_report(name, function, operands, where)

    def output(index: int, *arrays: Any) -> Any:
        return function(*arrays)[index]

    return tuple(
        _apply_and_report(name, partial(output, k), operands, where) for k in range(ufunc.nout)
    )


def choose_by(condition: Any, x: Any, y: Any) -> Tensor:
    condition, x, y = _operands((condition, x, y))
    if not any(isinstance(one, Tensor) for one in (condition, x, y)):
        return asarray(np.where(condition, x, y))
    # NumPy settles the dtype, and what becomes of a number in it.
    samples = [np.zeros((), one.dtype) if _has_cells(one) else one for one in (x, y)]
    numbers: list[Any] = [np.asarray(_has_cells(condition) or bool(condition))]
    numbers += [np.where(first, *samples) for first in (True, False)]
    first, second, third = (
        _argument(one) if _has_cells(one) else core_scalar(number[()])
        for one, number in zip((condition, x, y), numbers, strict=True)
    )
    return _core.choose(first, second, third, core_dtype(numbers[1].dtype))


def clip(
    a: TensorLike,
    a_min: TensorLike | None = None,
    a_max: TensorLike | None = None,
    out: None = None,
    *,
    min: TensorLike | None = None,
    max: TensorLike | None = None,
) -> Tensor:
    """Limits each cell to a range. Either end may be None, a number, an array or a tensor.

    Args:
        a: A tensor, or anything that `asarray` takes.
        a_min: The lower end.
        a_max: The upper end.
        out: Must be None, since tensors are immutable.
        min: Another name for `a_min`.
        max: Another name for `a_max`.

    Raises:
        ValueError: The shapes do not broadcast together.

    Examples:
        >>> fb.clip(fb.asarray([-3, 0, 9]), 0, 5).todense()
        array([0, 0, 5])
    """
    refuse_out("clip", out)
    a, low, high = _operands((a, min if a_min is None else a_min, max if a_max is None else a_max))
    if isinstance(a, Tensor) and _has_cells(low) and _has_cells(high) and low.shape != high.shape:
        # One end at a time, so that a column and a row are not tried in every pair.
        dtype = np.result_type(a.dtype, low.dtype, high.dtype)
        raised = apply("clip", partial(np.maximum, dtype=dtype), a, low)
        return apply("clip", np.minimum, raised, high)
    return apply("clip", np.clip, a, low, high)


def round(a: TensorLike, decimals: int = 0, out: None = None) -> Tensor:
    """Rounds each cell. Halves go to the even neighbour.

    Args:
        a: A tensor, or anything that `asarray` takes.
        decimals: The places to keep. Negative ones lie before the point.
        out: Must be None, since tensors are immutable.

    Examples:
        >>> fb.round(fb.asarray([0, 1.5, 2.5])).todense()
        array([0., 2., 2.])
    """
    refuse_out("round", out)
    return apply("round", partial(np.round, decimals=decimals), a)


def real(val: TensorLike) -> Tensor:
    """The real part of each cell.

    Args:
        val: A tensor, or anything that `asarray` takes.

    Examples:
        >>> fb.real(fb.asarray([0, 1 + 2j])).todense()
        array([0., 1.])
    """
    return apply("real", np.real, val)


def imag(val: TensorLike) -> Tensor:
    """The imaginary part of each cell.

    Args:
        val: A tensor, or anything that `asarray` takes.

    Examples:
        >>> fb.imag(fb.asarray([0, 1 + 2j])).todense()
        array([0., 2.])
    """
    return apply("imag", np.imag, val)


def angle(z: TensorLike, deg: bool = False) -> Tensor:
    """The angle of each cell in the complex plane.

    Args:
        z: A tensor, or anything that `asarray` takes.
        deg: Give degrees, and not radians.

    Examples:
        >>> fb.angle(fb.asarray([0, 1j]), deg=True).todense()
        array([ 0., 90.])
    """
    return apply("angle", partial(np.angle, deg=deg), z)


def nan_to_num(
    x: TensorLike,
    copy: bool = True,
    nan: TensorLike = 0.0,
    posinf: TensorLike | None = None,
    neginf: TensorLike | None = None,
) -> Tensor:
    """Replaces NaN and the infinities.

    Args:
        x: A tensor, or anything that `asarray` takes.
        copy: Ignored: the result is a new tensor.
        nan: What replaces NaN.
        posinf: What replaces infinity. By default, the greatest finite number.
        neginf: What replaces its negative. By default, the least.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nan_to_num(t).todense()
        array([2., 0., 0., 4.])
    """

    def replace(values: Any, *stand_ins: Any) -> Any:
        if any(map(np.ndim, stand_ins)):
            values = np.broadcast_arrays(values, *filter(np.ndim, stand_ins))[0]
        return np.nan_to_num(values, True, *stand_ins)

    return apply("nan_to_num", replace, x, nan, posinf, neginf)


def isclose(
    a: TensorLike,
    b: TensorLike,
    rtol: TensorLike = 1e-5,
    atol: TensorLike = 1e-8,
    equal_nan: bool = False,
) -> Tensor:
    """Whether `abs(a - b) <= atol + rtol * abs(b)`, cell by cell.

    Args:
        a: A tensor, or anything that `asarray` takes.
        b: Another.
        rtol: The relative tolerance. It may be an array, and broadcasts.
        atol: The absolute tolerance, likewise.
        equal_nan: Let NaN be close to NaN.

    Raises:
        ValueError: The shapes do not broadcast together.

    Examples:
        >>> fb.isclose(fb.asarray([0, 1.0]), [1e-9, 1.1]).todense()
        array([ True, False])
    """
    return apply("isclose", partial(np.isclose, equal_nan=equal_nan), a, b, rtol, atol)
