"""NumPy's element-wise functions that are not ufuncs."""

from __future__ import annotations

import math
from typing import Any

from fibril import _core
from fibril._adapt.arguments import integer, refuse_out
from fibril._adapt.arrays import Number, core_scalar, view
from fibril._adapt.operands import as_tensor, core_operand, dense_argument
from fibril._typing import Tensor, TensorLike

__all__ = ["angle", "clip", "imag", "interp", "isclose", "nan_to_num", "real", "round"]


def _optional(x: Any) -> Tensor | _core.DenseView | _core.Scalar | None:
    return None if x is None else core_operand(x)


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
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    return _core.clip(as_tensor(a), _optional(low), _optional(high))


def round(a: TensorLike, decimals: int = 0, out: None = None) -> Tensor:
    """Rounds each cell. Halves go to the even neighbour.

    Args:
        a: A tensor, or anything that `asarray` takes.
        decimals: The number of decimal places to keep. A negative number rounds to tens, hundreds
            and so on.
        out: Must be None, since tensors are immutable.

    Examples:
        >>> fb.round(fb.asarray([0, 1.5, 2.5])).todense()
        array([0., 2., 2.])
    """
    refuse_out("round", out)
    return _core.round(as_tensor(a), integer(decimals, "decimals", bits=32))


def real(val: TensorLike) -> Tensor:
    """The real part of each cell.

    Args:
        val: A tensor, or anything that `asarray` takes.

    Examples:
        >>> fb.real(fb.asarray([0, 1 + 2j])).todense()
        array([0., 1.])
    """
    return _core.real(as_tensor(val))


def imag(val: TensorLike) -> Tensor:
    """The imaginary part of each cell.

    Args:
        val: A tensor, or anything that `asarray` takes.

    Examples:
        >>> fb.imag(fb.asarray([0, 1 + 2j])).todense()
        array([0., 2.])
    """
    return _core.imag(as_tensor(val))


def angle(z: TensorLike, deg: bool = False) -> Tensor:
    """The angle of each cell in the complex plane.

    Args:
        z: A tensor, or anything that `asarray` takes.
        deg: Give degrees, and not radians.

    Examples:
        >>> fb.angle(fb.asarray([0, 1j]), deg=True).todense()
        array([ 0., 90.])
    """
    radians = _core.angle(as_tensor(z))
    return (radians * (180 / math.pi)).astype(radians.dtype) if deg else radians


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
        neginf: What replaces negative infinity. By default, the least finite number.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nan_to_num(t).todense()
        array([2., 0., 0., 4.])
    """
    return _core.nan_to_num(as_tensor(x), core_operand(nan), _optional(posinf), _optional(neginf))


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
        b: A tensor, or anything that `asarray` takes.
        rtol: The relative tolerance. It may be an array, and broadcasts.
        atol: The absolute tolerance. It may be an array, and broadcasts.
        equal_nan: Let NaN be close to NaN.

    Raises:
        ValueError: The shapes do not broadcast together.

    Examples:
        >>> fb.isclose(fb.asarray([0, 1.0]), [1e-9, 1.1]).todense()
        array([ True, False])
    """
    first, second, relative, absolute = map(core_operand, (a, b, rtol, atol))
    return _core.isclose(first, second, relative, absolute, bool(equal_nan))


def interp(
    x: TensorLike,
    xp: TensorLike,
    fp: TensorLike,
    left: Number | None = None,
    right: Number | None = None,
    period: float | None = None,
) -> Tensor:
    """Linear interpolation at each cell of `x`, between the points `xp` with the values `fp`.

    Args:
        x: A tensor, or anything that `asarray` takes.
        xp: The points, in ascending order.
        fp: The function's value at each point.
        left: The value before the first point. By default, `fp[0]`.
        right: The value past the last point. By default, `fp[-1]`.
        period: The period of the function, if it repeats.

    Raises:
        ValueError: `xp` and `fp` differ in length.

    Examples:
        >>> fb.interp(fb.asarray([0, 1, 2]), [0, 2], [0, 10]).todense()
        array([ 0.,  5., 10.])
    """
    before, after = (None if end is None else core_scalar(end) for end in (left, right))
    points, values = view(dense_argument(xp), "xp"), view(dense_argument(fp), "fp")
    length = None if period is None else float(period)
    return _core.interp(as_tensor(x), points, values, before, after, length)
