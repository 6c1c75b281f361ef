"""Converts the operands and the results of the computing functions."""

from __future__ import annotations

from typing import Any, SupportsIndex

from numpy.lib.array_utils import normalize_axis_index

from fibril import _core
from fibril._adapt.arguments import as_axis
from fibril._adapt.arrays import (
    NUMBERS,
    Array,
    as_array,
    core_scalar,
    is_on_gpu,
    view,
    without_repeats,
)
from fibril._adapt.devices import GpuOperand
from fibril._interop.hosts import asarray, is_sparse
from fibril._typing import Tensor, TensorLike


def as_tensor(x: TensorLike) -> Tensor:
    return x if isinstance(x, Tensor) else asarray(x)


def tensor_or_array(x: TensorLike) -> Tensor | Array:
    return asarray(x) if is_sparse(x) else as_array(x)


def operand(x: Any) -> Tensor | Array | GpuOperand:
    """Like `tensor_or_array`, for an operation that also takes dense arrays on a GPU."""
    if isinstance(x, (Tensor, GpuOperand)) or _core.is_plain_array(x):
        return x  # type: ignore[no-any-return]
    if is_sparse(x):
        return asarray(x)
    return GpuOperand.of(x) if is_on_gpu(x) else as_array(x)


def dense_argument(x: TensorLike) -> Array:
    """A NumPy array of an argument that is needed dense, such as keys, weights or bin edges."""
    return asarray(x).todense() if is_sparse(x) else as_array(x)


def along(a: TensorLike, axis: SupportsIndex | None) -> tuple[Tensor, int]:
    """The tensor and a non-negative axis. If `axis` is None, the flattened tensor and axis 0."""
    tensor = as_tensor(a)
    if axis is None:
        return (tensor if tensor.ndim == 1 else tensor.reshape(-1)), 0
    return tensor, normalize_axis_index(as_axis(axis), tensor.ndim)


def borrowed(array: Array | GpuOperand) -> Tensor:
    """Wraps an array as a tensor in the dense format, which is valid for the length of one call."""
    if isinstance(array, GpuOperand):
        return array.tensor
    if array.flags.fnc:
        return _core.borrow_dense(view(array.ravel("F")), array.shape, _core.Order.F)
    return _core.borrow_dense(view(array.ravel()), array.shape, _core.Order.C)


def tensor_or_scalar(tensor: Tensor) -> Any:
    return tensor if tensor.ndim > 0 else tensor[()]


def core_operand(x: Any) -> Tensor | _core.DenseView | _core.Scalar:
    """An operand of an element-wise function. NumPy's scalars keep their dtypes, as arrays do."""
    if type(x) in NUMBERS:
        return core_scalar(x)
    given = operand(x)
    if isinstance(given, Tensor):
        return given
    cells = given if isinstance(given, GpuOperand) or given.ndim == 0 else without_repeats(given)
    return _core.DenseView(borrowed(cells), given.shape)


def cells_of(x: TensorLike) -> Tensor:
    """`x` as a tensor for the length of one call. A dense array is borrowed, and stays dense."""
    return asarray(x) if is_sparse(x) else borrowed(as_array(x))
