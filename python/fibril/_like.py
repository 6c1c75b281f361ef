"""Tensors without entries, modelled on another."""

from typing import Any

from numpy.typing import DTypeLike

from fibril._arguments import Integers
from fibril._arrays import Number
from fibril._core import Tensor
from fibril._create import full
from fibril._format import FormatLike
from fibril._hosts import asarray


def full_like(
    a: Any,
    fill_value: Number,
    dtype: DTypeLike | None = None,
    *,
    shape: Integers | None = None,
    format: FormatLike = "coo",
) -> Tensor:
    """A tensor with the shape and dtype of `a`, whose fill is `fill_value`, cast as NumPy does."""
    model = asarray(a)
    filled = full(model.shape if shape is None else shape, fill_value, format=format)
    return filled.astype(model.dtype if dtype is None else dtype)


def zeros_like(
    a: Any,
    dtype: DTypeLike | None = None,
    *,
    shape: Integers | None = None,
    format: FormatLike = "coo",
) -> Tensor:
    return full_like(a, 0, dtype, shape=shape, format=format)


def ones_like(
    a: Any,
    dtype: DTypeLike | None = None,
    *,
    shape: Integers | None = None,
    format: FormatLike = "coo",
) -> Tensor:
    return full_like(a, 1, dtype, shape=shape, format=format)
