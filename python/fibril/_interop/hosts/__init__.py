"""Imports and exports the arrays of other libraries, called hosts. Each is imported on use."""

from __future__ import annotations

from typing import Any

import numpy as np

from fibril import _core
from fibril._adapt.arrays import Number, core_scalar, same_value
from fibril._interop.hosts import cupy, jax, pandas, pydata, scipy, torch
from fibril._ops.create import from_dense
from fibril._types.format import FormatLike
from fibril._typing import MaybeDtype, Tensor, TensorLike

__all__ = ["Deferred", "asarray", "cupy", "is_sparse", "jax", "pandas", "pydata", "scipy", "torch"]

_HOSTS = (scipy, pydata, torch, jax, cupy, pandas)


class Deferred:
    """Fibril's own placeholder for a tensor that is not made until it is needed."""

    def tensor(self) -> Tensor:
        raise NotImplementedError


def asarray(
    x: TensorLike,
    *,
    format: FormatLike | None = None,
    dtype: MaybeDtype = None,
    fill_value: Number | None = None,
) -> Tensor:
    """A tensor of a dense array's cells that differ from the fill, or of a sparse array's entries.

    A sparse array keeps its format where Fibril has one like it, and its fill.

    Args:
        x: A tensor, nested lists, a number, or a dense or sparse array of another library.
        format: How to store it. A dense array gives "coo" by default.
        dtype: By default, that of `x`.
        fill_value: What the unstored cells hold. A dense array gives 0 by default.

    Raises:
        ValueError: `x` is sparse and its fill is not `fill_value`, or `x` is a PyTorch tensor that
            requires grad.
        TypeError: A tensor cannot hold the dtype of `x`, or `x` has a mask or a unit.

    Examples:
        >>> fb.asarray([[0, 2, 0], [1, 0, 4]], format="csr")
        <fibril.Tensor shape=(2, 3) dtype=int64 nnz=3 format='csr' fill_value=0>
    """
    tensor = x if isinstance(x, Tensor) else _from_host(x, dtype)
    if tensor is None:
        fill = 0 if fill_value is None else fill_value
        return from_dense(x, "coo" if format is None else format, dtype, fill)
    if dtype is not None:
        tensor = tensor.astype(dtype)
    if fill_value is not None and not same_value(fill_value, tensor.fill_value):
        if tensor.nnz != tensor.size and not pandas.owns(x):
            raise ValueError(
                f"asarray: the unstored cells hold {tensor.fill_value}, not {fill_value}; "
                "leave fill_value out, or start from todense()"
            )
        fill = tensor.with_fill(fill_value).fill_value
        tensor = _core.refill(tensor, core_scalar(fill)).asformat("coo", prune=True)
    return tensor if format is None else tensor.asformat(format)


def is_sparse(x: object) -> bool:
    """Whether `x` is a tensor, or a sparse array of another library."""
    if type(x) is np.ndarray:
        return False
    return isinstance(x, (Tensor, Deferred)) or any(host.owns(x) for host in _HOSTS)


def _from_host(x: Any, dtype: MaybeDtype) -> Tensor | None:
    if type(x) is np.ndarray:
        return None
    if isinstance(x, Deferred):
        return x.tensor()
    if isinstance(x, list | tuple) and x and is_sparse(x[0]):
        return _core.stack([asarray(layer, dtype=dtype) for layer in x], 0)
    return next((host.load(x, dtype) for host in _HOSTS if host.owns(x)), None)
