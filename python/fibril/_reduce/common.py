"""What all reductions share."""

from __future__ import annotations

from typing import Any

from fibril import _core
from fibril._arguments import as_axes
from fibril._arrays import Number, core_dtype
from fibril._operands import as_tensor, refuse_out, tensor_or_scalar
from fibril._selection import Selection
from fibril._typing import Axes, MaybeDtype


def reduce(
    name: str,
    a: Any,
    axis: Axes,
    out: None,
    keepdims: bool,
    *more: Any,
    where: Any = True,
    initial: Number | None = None,
) -> Any:
    refuse_out(name, out)
    axes = None if axis is None else as_axes(axis)
    if where is True and initial is None:
        return tensor_or_scalar(getattr(_core, name)(as_tensor(a), axes, bool(keepdims), *more))
    selection = Selection(name, as_tensor(a), axes, where, *more)
    return tensor_or_scalar(selection.reduce(initial, bool(keepdims)))


def maybe_dtype(dtype: MaybeDtype) -> _core.Dtype | None:
    return None if dtype is None else core_dtype(dtype)
