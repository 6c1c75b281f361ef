"""What all reductions share."""

from typing import Any

from fibril import _core
from fibril._adapt.arguments import as_axes, refuse_out
from fibril._adapt.arrays import Number, core_scalar, maybe_dtype
from fibril._adapt.operands import as_tensor, tensor_or_scalar
from fibril._typing import Axes, MaybeDtype


def reduce(
    name: str, a: Any, axis: Axes, out: None, keepdims: bool, where: Any, *options: Any
) -> Any:
    """Calls the core's reduction of that name, which takes its own options last."""
    refuse_out(name, out)
    axes = None if axis is None else as_axes(axis)
    mask = None if where is True else as_tensor(where)
    result = getattr(_core, name)(as_tensor(a), axes, bool(keepdims), mask, *options)
    return tensor_or_scalar(result)


def fold(
    name: str,
    a: Any,
    axis: Axes,
    dtype: MaybeDtype,
    out: None,
    keepdims: bool,
    initial: Number | None,
    where: Any,
) -> Any:
    """Calls sum, prod, mean, min or max by name, or the variant of one that skips NaN."""
    plain = name.removeprefix("nan")
    start = None if initial is None else core_scalar(initial)
    return reduce(plain, a, axis, out, keepdims, where, maybe_dtype(dtype), plain != name, start)
