"""Tensors modelled on another, and NumPy's rules for a tensor's dtype."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from fibril._adapt.arguments import Integers
from fibril._adapt.arrays import Number
from fibril._interop.hosts import asarray, is_sparse
from fibril._ops.create import eye, full
from fibril._types.format import FormatLike
from fibril._typing import Casting, MaybeDtype, Tensor, TensorLike

__all__ = ["can_cast", "full_like", "ones_like", "zeros_like"]


def full_like(
    a: TensorLike,
    fill_value: Number,
    dtype: MaybeDtype = None,
    *,
    order: str | None = "K",
    shape: Integers | None = None,
    format: FormatLike = "coo",
) -> Tensor:
    """A tensor with no entries, and the shape, dtype and device of `a`.

    Args:
        a: A tensor, or anything that `asarray` takes.
        fill_value: What every cell holds. It is cast as NumPy does.
        dtype: By default, the dtype of `a`.
        order: Accepted as in NumPy, and ignored. `format` says how a tensor is stored.
        shape: By default, the shape of `a`.
        format: How to store the result.

    Raises:
        ValueError: `order` is not one of NumPy's.

    Examples:
        >>> fb.full_like(fb.asarray([0, 2, 0]), 7).todense()
        array([7, 7, 7])
    """
    if order not in (None, "K", "A", "C", "F"):
        raise ValueError(f"full_like: order must be 'K', 'A', 'C' or 'F', not {order!r}")
    model = asarray(a)
    filled = full(model.shape if shape is None else shape, fill_value, format=format)
    return filled.astype(model.dtype if dtype is None else dtype).to_device(model.device)


def zeros_like(
    a: TensorLike,
    dtype: MaybeDtype = None,
    *,
    order: str | None = "K",
    shape: Integers | None = None,
    format: FormatLike = "coo",
) -> Tensor:
    """A tensor like `a` with no entries, whose fill is 0.

    The arguments and errors are as in `full_like`.

    Examples:
        >>> fb.zeros_like(fb.asarray([0, 2, 0])).todense()
        array([0, 0, 0])
    """
    return full_like(a, 0, dtype, order=order, shape=shape, format=format)


def ones_like(
    a: TensorLike,
    dtype: MaybeDtype = None,
    *,
    order: str | None = "K",
    shape: Integers | None = None,
    format: FormatLike = "coo",
) -> Tensor:
    """A tensor like `a` with no entries, whose fill is 1.

    The arguments and errors are as in `full_like`.

    Examples:
        >>> fb.ones_like(fb.asarray([0, 2, 0])).todense()
        array([1, 1, 1])
    """
    return full_like(a, 1, dtype, order=order, shape=shape, format=format)


def can_cast(from_: Tensor | DTypeLike, to: DTypeLike, casting: Casting = "safe") -> bool:
    """Whether a dtype, or a tensor's dtype, can be cast to another under NumPy's casting rule.

    Args:
        from_: A dtype or a tensor.
        to: A dtype.
        casting: "no", "equiv", "safe", "same_kind" or "unsafe".

    Raises:
        ValueError: `casting` is unknown.

    Examples:
        >>> fb.can_cast(fb.eye(2), "float32")
        False
    """
    return np.can_cast(from_.dtype if isinstance(from_, Tensor) else from_, to, casting)


def result_type(*items: Any) -> Any:
    """The dtype that these tensors, dtypes and numbers are promoted to."""
    return np.result_type(*(x.dtype if isinstance(x, Tensor) else x for x in items))


def _array(
    a: Any, dtype: MaybeDtype = None, order: Any = None, *, ndmin: int = 0, **ignored: Any
) -> Tensor:
    tensor = asarray(a if is_sparse(a) else np.asarray(a, dtype), dtype=dtype)
    return tensor[(None,) * (ndmin - tensor.ndim)] if ndmin > tensor.ndim else tensor


def _full(
    shape: Integers, fill_value: Any, dtype: MaybeDtype = None, order: Any = None, **ignored: Any
) -> Tensor:
    cell: Any = np.asarray(fill_value, dtype)
    return full(shape, cell)


def _filled(value: float) -> Callable[..., Tensor]:
    return lambda shape, dtype=None, order=None, device=None: _full(shape, value, dtype)


MAKERS: dict[Any, Callable[..., Tensor]] = {
    np.arange: lambda *args, **options: asarray(np.arange(*args, **options)),
    np.array: _array,
    np.asanyarray: _array,
    np.asarray: _array,
    np.empty: _filled(0.0),
    np.eye: lambda N, M=None, k=0, dtype=float, order=None, device=None: eye(N, M, k, dtype=dtype),
    np.full: _full,
    np.identity: lambda n, dtype=None: eye(n, dtype=dtype or float),
    np.ones: _filled(1.0),
    np.zeros: _filled(0.0),
}
"""What NumPy's functions make when they are given `like=tensor`. NumPy's options for memory layout
are ignored."""
