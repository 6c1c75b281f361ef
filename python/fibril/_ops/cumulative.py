"""Running totals. Most results store far more than their operand, and may not fit in memory."""

from __future__ import annotations

from typing import Any

import numpy as np

from fibril import _core
from fibril._adapt.arguments import refuse_out
from fibril._adapt.arrays import maybe_dtype
from fibril._adapt.operands import along, as_tensor
from fibril._typing import Axis, MaybeDtype, Tensor, TensorLike

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum", "nancumprod", "nancumsum"]


def _running(
    name: str, a: Any, axis: Axis, dtype: MaybeDtype, out: None, include_initial: bool = False
) -> Tensor:
    refuse_out(name, out)
    tensor, plain = as_tensor(a), name.removeprefix("nan")
    line = along(tensor.reshape(1) if tensor.ndim == 0 else tensor, axis)
    totals: Tensor = getattr(_core, plain)(
        *line, maybe_dtype(dtype), plain != name, include_initial
    )
    return totals


def cumsum(a: TensorLike, axis: Axis = None, dtype: MaybeDtype = None, out: None = None) -> Tensor:
    """The running sum. The result stores each total that is not the fill, which may be most cells.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axis: The axis to run along. By default it runs through all cells, row-major.
        dtype: The result's dtype. By default, the one that NumPy would give.
        out: Must be None, since tensors are immutable.

    Raises:
        ValueError: There is no such axis.
        MemoryError: The result does not fit in memory.

    Examples:
        >>> fb.cumsum(fb.asarray([0, 1, 0, 2])).todense()
        array([0, 1, 1, 3])
    """
    return _running("cumsum", a, axis, dtype, out)


def cumprod(a: TensorLike, axis: Axis = None, dtype: MaybeDtype = None, out: None = None) -> Tensor:
    """The running product along an axis, or through all cells.

    The arguments and errors are as in `cumsum`.

    Examples:
        >>> fb.cumprod(fb.asarray([2, 3, 0, 4])).todense()
        array([2, 6, 0, 0])
    """
    return _running("cumprod", a, axis, dtype, out)


def nancumsum(
    a: TensorLike, axis: Axis = None, dtype: MaybeDtype = None, out: None = None
) -> Tensor:
    """The running sum, with NaN as 0.

    The arguments and errors are as in `cumsum`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nancumsum(t).todense()
        array([2., 2., 2., 6.])
    """
    return _running("nancumsum", a, axis, dtype, out)


def nancumprod(
    a: TensorLike, axis: Axis = None, dtype: MaybeDtype = None, out: None = None
) -> Tensor:
    """The running product, with NaN as 1.

    The arguments and errors are as in `cumsum`.

    Examples:
        >>> fb.nancumprod(fb.asarray([2, np.nan, 4])).todense()
        array([2., 2., 8.])
    """
    return _running("nancumprod", a, axis, dtype, out)


def _cumulative(fold: str, x: Any, axis: Axis, dtype: MaybeDtype, include_initial: bool) -> Tensor:
    if axis is None and np.ndim(x) > 1:
        raise ValueError(f"cumulative_{fold}: a tensor of shape {np.shape(x)} needs an axis")
    return _running(f"cum{fold}", x, axis, dtype, None, bool(include_initial))


def cumulative_sum(
    x: TensorLike, *, axis: Axis = None, dtype: MaybeDtype = None, include_initial: bool = False
) -> Tensor:
    """The running sum, as the Array API standard has it.

    Args:
        x: A tensor, or anything that `asarray` takes.
        axis: The axis to run along. It may be left out only for a vector.
        dtype: The result's dtype. By default, the one that NumPy would give.
        include_initial: Put a 0 first, which makes the axis one cell longer.

    Raises:
        ValueError: The axis is missing, or out of range.
        MemoryError: The result does not fit in memory.

    Examples:
        >>> fb.cumulative_sum(fb.asarray([1, 0, 2]), include_initial=True).todense()
        array([0, 1, 1, 3])
    """
    return _cumulative("sum", x, axis, dtype, include_initial)


def cumulative_prod(
    x: TensorLike, *, axis: Axis = None, dtype: MaybeDtype = None, include_initial: bool = False
) -> Tensor:
    """The running product. `include_initial` puts a 1 first, which makes the axis one cell longer.

    The arguments and errors are as in `cumulative_sum`.

    Examples:
        >>> fb.cumulative_prod(fb.asarray([2, 3, 0]), include_initial=True).todense()
        array([1, 2, 6, 0])
    """
    return _cumulative("prod", x, axis, dtype, include_initial)
