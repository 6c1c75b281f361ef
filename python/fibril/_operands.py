"""What computing functions take and give."""

from typing import Any

import numpy as np

from fibril import _core
from fibril._arrays import Array, as_array, view
from fibril._core import Tensor
from fibril._hosts import asarray, is_sparse


def as_tensor(x: Any) -> Tensor:
    return x if isinstance(x, Tensor) else asarray(x)


def tensor_or_array(x: Any) -> Tensor | Array:
    return asarray(x) if is_sparse(x) else as_array(x)


def borrowed(array: Array) -> Tensor:
    """A tensor of dense levels, for the length of one call."""
    if np.isfortran(array):
        return _core.borrow_dense(view(array.ravel("F")), array.shape, _core.Order.F)
    return _core.borrow_dense(view(array.ravel()), array.shape, _core.Order.C)


def tensor_or_scalar(tensor: Tensor) -> Any:
    return tensor if tensor.ndim > 0 else tensor[()]


def refuse_out(name: str, out: object) -> None:
    if out is not None:
        raise TypeError(f"{name}: tensors are immutable, so there is no out; use the result")
