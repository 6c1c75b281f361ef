"""The public functions.

torch.compile cannot look inside a Fibril tensor. So each function hands its pattern's address to a
second function, which the compiler puts in its graph whole.
"""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any, SupportsIndex

import torch

from fibril import Tensor
from fibril._interop.frameworks import calls
from fibril.torch._autograd import Job, Multiply, Softmax
from fibril.torch._operators import address_of, handle_of, pattern_at

_HALVES = ("float16", "bfloat16")
_INTEGERS = ("bool", "uint8", "int8", "int16", "int32", "int64")
_DTYPES = (*_INTEGERS, *_HALVES, "float32", "float64", "complex64", "complex128")


def einsum(
    subscripts: str, t: Tensor, *dense: torch.Tensor, values: torch.Tensor | None = None
) -> torch.Tensor:
    """The dense product of a Fibril tensor and dense PyTorch tensors, with gradients.

    Args:
        subscripts: As in `fibril.einsum`. The first operand's subscripts name the axes of `t`.
        t: A Fibril tensor.
        *dense: The other operands.
        values: Values to use in place of `t.data`. Their gradient also has one value per entry.

    Raises:
        TypeError: `t` is not a Fibril tensor, or another operand is sparse.
        ValueError: The subscripts do not fit the operands, an unstored cell is not zero, or there
            is not one value for each entry.

    Examples:
        >>> import torch
        >>> import fibril.torch as fbt
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]], dtype="float32")
        >>> fbt.einsum("ij,j->i", t, torch.tensor([1.0, 1.0, 1.0])).tolist()
        [2.0, 5.0]
    """
    return _einsum(subscripts, address_of("einsum", t), values, *dense)


def sampled(subscripts: str, *dense: torch.Tensor, mask: Tensor) -> torch.Tensor:
    """The product of the dense tensors at each entry of `mask`, in the order of `mask.data`.

    Args:
        subscripts: As in `fibril.einsum`. The result's subscripts name the axes of `mask`.
        *dense: The operands.
        mask: A Fibril tensor, whose values are ignored.

    Raises:
        TypeError: `mask` is not a Fibril tensor, or an operand is sparse.
        ValueError: The subscripts do not fit the operands and the mask.

    Examples:
        >>> import torch
        >>> import fibril.torch as fbt
        >>> x = torch.tensor([2.0, 3.0])
        >>> fbt.sampled("i,j->ij", x, x, mask=fb.eye(2)).tolist()
        [4.0, 9.0]
    """
    return _sampled(subscripts, address_of("sampled", mask), *dense)


def softmax(t: Tensor, values: torch.Tensor, axis: SupportsIndex) -> torch.Tensor:
    """The softmax of `values` along an axis of `t`, over the stored entries alone.

    Args:
        t: A Fibril tensor, whose values are ignored.
        values: One value for each entry, in the order of `t.data`.
        axis: The axis along which the results sum to 1.

    Raises:
        TypeError: `t` is not a Fibril tensor, or the values are not floating-point.
        ValueError: There is not one value for each entry, or no such axis.

    Examples:
        >>> import torch
        >>> import fibril.torch as fbt
        >>> t = fb.asarray([[0, 1, 0], [1, 0, 1]])
        >>> fbt.softmax(t, torch.tensor([7.0, 3.0, 3.0]), axis=1).tolist()
        [1.0, 0.5, 0.5]
    """
    return _softmax(address_of("softmax", t), values, operator.index(axis))


@torch.compiler.allow_in_graph
def _einsum(subscripts: str, address: int, values: Any, *dense: Any) -> Any:
    t = pattern_at(address)
    arrays = dense if values is None else (values, *dense)
    dtypes = [_checked_dtype("einsum", x, t) for x in arrays]
    if not arrays and t.device != "cpu":  # A compiler finds the result's device by an operand's.
        raise ValueError("einsum: on the GPU, give values or a dense operand")
    if values is None:
        dtypes.append(_dtype_in_torch(t))
    return _multiply(calls.plan_einsum(subscripts, t, values, dense), t, arrays, dtypes)


@torch.compiler.allow_in_graph
def _sampled(subscripts: str, address: int, *dense: Any) -> Any:
    mask = pattern_at(address)
    dtypes = [_checked_dtype("sampled", x, mask) for x in dense]
    return _multiply(calls.plan_sampled(subscripts, mask, dense), mask, dense, dtypes)


@torch.compiler.allow_in_graph
def _softmax(address: int, values: Any, axis: int) -> Any:
    t = pattern_at(address)
    dtype = _checked_dtype("softmax", values, t)
    along = calls.softmax_axis(t, values, axis)
    if not dtype.is_floating_point:
        raise TypeError(f"softmax: the values are {dtype}; convert them with float()")
    return Softmax.apply(handle_of(t), values.to(_computed(dtype)), along).to(dtype)


def _dtype_in_torch(t: Tensor) -> torch.dtype:
    if t.dtype.name not in _DTYPES:
        raise TypeError(f"einsum: PyTorch does not compute in {t.dtype}; call the pattern's astype")
    return getattr(torch, t.dtype.name)


def _checked_dtype(name: str, x: Any, pattern: Tensor) -> torch.dtype:
    if not isinstance(x, torch.Tensor):
        raise TypeError(
            f"{name}: all but the pattern must be dense tensors of PyTorch's, not "
            f"{type(x).__module__}.{type(x).__name__}; convert it with torch.as_tensor"
        )
    if x.layout != torch.strided or x.is_nested:
        raise TypeError(
            f"{name}: an operand is {'nested' if x.is_nested else x.layout}; make it the pattern "
            "with fibril.asarray, and pass its values, or convert it with to_dense()"
        )
    if str(x.device).removesuffix(":0") != pattern.device:
        raise ValueError(
            f"{name}: the pattern is on {pattern.device}, and an operand is on {x.device}; "
            "use cpu() or cuda(), or the pattern's to_device"
        )
    if str(x.dtype).removeprefix("torch.") not in _DTYPES:
        raise TypeError(f"{name}: no kernel takes {x.dtype}; convert it with to(torch.float32)")
    return x.dtype


def _computed(dtype: torch.dtype) -> torch.dtype:
    return torch.float32 if str(dtype).removeprefix("torch.") in _HALVES else dtype


def _multiply(
    call: calls.Call, t: Tensor, arrays: Sequence[torch.Tensor], dtypes: Sequence[torch.dtype]
) -> torch.Tensor:
    dtype = reduce(torch.promote_types, dtypes)
    computed = _computed(dtype)
    operands = [
        x.to(computed) if step is None else torch.einsum(step, x.to(computed)).to(computed)
        for x, step in zip(arrays, call.reductions, strict=True)
    ]
    shape = call.product.result_shape(t.shape, t.nnz, [x.shape for x in operands])
    return Multiply.apply(Job(call.product, shape, computed), handle_of(t), *operands).to(dtype)
