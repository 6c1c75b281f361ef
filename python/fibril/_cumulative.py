"""Running totals. Most store far more than their operand, and are refused if that cannot fit."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from fibril import _core
from fibril._arrays import core_dtype
from fibril._core import Tensor
from fibril._elementwise import apply
from fibril._join import pad
from fibril._operands import along, as_tensor, refuse_out
from fibril._typing import Axis, MaybeDtype, TensorLike


def _running(
    function: Callable[..., Tensor], a: Any, axis: Axis, dtype: MaybeDtype, out: None
) -> Tensor:
    refuse_out(function.__name__, out)
    tensor = as_tensor(a)
    line = tensor.reshape(1) if tensor.ndim == 0 else tensor
    return function(*along(line, axis), None if dtype is None else core_dtype(dtype))


def cumsum(a: TensorLike, axis: Axis = None, dtype: MaybeDtype = None, out: None = None) -> Tensor:
    """The running sum along an axis, or through all cells. It stores each that is not the fill."""
    return _running(_core.cumsum, a, axis, dtype, out)


def cumprod(a: TensorLike, axis: Axis = None, dtype: MaybeDtype = None, out: None = None) -> Tensor:
    """The running product along an axis, or through all cells."""
    return _running(_core.cumprod, a, axis, dtype, out)


def _without_nan(a: Any, neutral: int) -> Tensor:
    return apply("nan", lambda x: np.where(np.isnan(x), x.dtype.type(neutral), x), as_tensor(a))


def nancumsum(
    a: TensorLike, axis: Axis = None, dtype: MaybeDtype = None, out: None = None
) -> Tensor:
    """`cumsum` with NaN as 0."""
    return cumsum(_without_nan(a, 0), axis, dtype, out)


def nancumprod(
    a: TensorLike, axis: Axis = None, dtype: MaybeDtype = None, out: None = None
) -> Tensor:
    """`cumprod` with NaN as 1."""
    return cumprod(_without_nan(a, 1), axis, dtype, out)


def _cumulative(
    function: Callable[..., Tensor], x: Any, axis: Axis, dtype: MaybeDtype, initial: int | None
) -> Tensor:
    if axis is None and np.ndim(x) > 1:
        raise ValueError(f"{function.__name__}: a tensor of shape {np.shape(x)} needs an axis")
    totals, place = along(function(x, axis, dtype), axis)
    return totals if initial is None else pad(totals, {place: (1, 0)}, constant_values=initial)


def cumulative_sum(
    x: TensorLike, *, axis: Axis = None, dtype: MaybeDtype = None, include_initial: bool = False
) -> Tensor:
    """`cumsum`, which with `include_initial` starts from a 0 of its own."""
    return _cumulative(cumsum, x, axis, dtype, 0 if include_initial else None)


def cumulative_prod(
    x: TensorLike, *, axis: Axis = None, dtype: MaybeDtype = None, include_initial: bool = False
) -> Tensor:
    """`cumprod`, which with `include_initial` starts from a 1 of its own."""
    return _cumulative(cumprod, x, axis, dtype, 1 if include_initial else None)
