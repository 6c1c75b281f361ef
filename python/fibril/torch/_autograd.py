"""The operators' derivatives and vmap rules, which are built from those same operators.

These are autograd.Functions, since rules registered with an operator reach neither forward mode nor
torch.func. The backward rules are registered too, for exported graphs, which call the operators.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import torch
from torch.autograd import forward_ad

from fibril._interop.frameworks.product import Product, Shape
from fibril.torch import _operators


@dataclass(frozen=True)
class Job:
    """Everything that describes a product, except for its arrays."""

    product: Product
    shape: Shape
    dtype: torch.dtype


def _save(ctx: Any, *tensors: torch.Tensor) -> None:
    ctx.save_for_backward(*tensors)
    ctx.save_for_forward(*tensors)


@contextmanager
def _saved_for_tangents(ctx: Any) -> Iterator[list[torch.Tensor]]:
    """PyTorch turns forward mode off inside a jvp rule, so an outer jvp would take the rule for a
    constant, and give a wrong second derivative. This turns it on, for the outer levels alone."""
    with forward_ad._set_fwd_grad_enabled(True):
        yield [forward_ad.unpack_dual(x).primal for x in ctx.saved_tensors]


def _batch_by_loop(
    function: Callable[..., Any], size: int, axes: Sequence[int | None], arguments: Sequence[Any]
) -> tuple[torch.Tensor, int]:
    def one(pick: Callable[[Any, int], Any]) -> Any:
        pairs = zip(arguments, axes, strict=True)
        return function(*(x if axis is None else pick(x, axis) for x, axis in pairs))

    if size == 0:  # Only the shape is wanted.
        return one(lambda x, axis: x.sum(axis, dtype=x.dtype)).unsqueeze(0)[:0], 0
    return torch.stack([one(partial(torch.select, index=k)) for k in range(size)]), 0


def _gradients(ctx: Any, cotangent: torch.Tensor | None, needed: Sequence[bool]) -> list[Any]:
    """The gradient of a product with respect to each operand."""
    handle, *operands = ctx.saved_tensors

    def gradient(k: int) -> torch.Tensor | None:
        if cotangent is None or not needed[k]:
            return None
        job = replace(ctx.job, product=ctx.job.product.transposed(k), shape=operands[k].shape)
        # Conjugating before and after conjugates every other factor, the pattern included.
        swapped = *operands[:k], cotangent.conj(), *operands[k + 1 :]
        return Multiply.apply(job, handle, *swapped).conj().resolve_conj()

    return list(map(gradient, range(len(operands))))


class Multiply(torch.autograd.Function):
    @staticmethod
    def forward(job: Job, handle: torch.Tensor, *operands: torch.Tensor) -> torch.Tensor:
        return _operators.product(handle, str(job.product), operands, job.shape, job.dtype)

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: torch.Tensor) -> None:
        ctx.job, *tensors = inputs
        _save(ctx, *tensors)
        ctx.set_materialize_grads(False)

    @staticmethod
    def backward(ctx: Any, cotangent: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        return None, None, *_gradients(ctx, cotangent, ctx.needs_input_grad[2:])

    @staticmethod
    def jvp(ctx: Any, _: None, __: None, *tangents: torch.Tensor | None) -> torch.Tensor:
        with _saved_for_tangents(ctx) as (handle, *operands):
            first, *rest = (
                Multiply.apply(ctx.job, handle, *operands[:k], tangent, *operands[k + 1 :])
                for k, tangent in enumerate(tangents)
                if tangent is not None
            )
            return sum(rest, first)

    @staticmethod
    def vmap(info: Any, axes: Sequence[Any], job: Job, *tensors: Any) -> tuple[torch.Tensor, int]:
        if (wider := job.product.batched(axes[2:])) is None:
            return _batch_by_loop(Multiply.apply, info.batch_size, axes, (job, *tensors))
        whole = replace(job, product=wider, shape=(*job.shape, info.batch_size))
        return Multiply.apply(whole, *tensors), len(job.shape)


class _AlongAxis(torch.autograd.Function):
    """An operation on the values along an axis. Its Jacobian is symmetric, so forward and reverse
    mode share one rule: `times_jacobian`, which gets the saved tensors, a change and the axis."""

    @classmethod
    def backward(cls, ctx: Any, cotangent: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, cls.times_jacobian(*ctx.saved_tensors, cotangent, ctx.axis), None

    @classmethod
    def jvp(cls, ctx: Any, _: None, tangent: torch.Tensor, __: None) -> torch.Tensor:
        with _saved_for_tangents(ctx) as saved:
            return cls.times_jacobian(*saved, tangent, ctx.axis)

    @classmethod
    def vmap(cls, info: Any, axes: Sequence[Any], *arguments: Any) -> tuple[torch.Tensor, int]:
        return _batch_by_loop(cls.apply, info.batch_size, axes, arguments)


class _FiberTotals(_AlongAxis):
    """Totals along an axis. The operation is linear, so it is its own Jacobian."""

    @staticmethod
    def forward(handle: torch.Tensor, values: torch.Tensor, axis: int) -> torch.Tensor:
        return _operators.fiber_totals(handle, values, axis)

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: torch.Tensor) -> None:
        handle, _, ctx.axis = inputs
        _save(ctx, handle)

    @staticmethod
    def times_jacobian(handle: Any, change: Any, axis: int) -> torch.Tensor:
        return _FiberTotals.apply(handle, change, axis)


class Softmax(_AlongAxis):
    @staticmethod
    def forward(handle: torch.Tensor, values: torch.Tensor, axis: int) -> torch.Tensor:
        return _operators.softmax(handle, values, axis)

    @staticmethod
    def setup_context(ctx: Any, inputs: Sequence[Any], output: torch.Tensor) -> None:
        handle, _, ctx.axis = inputs
        _save(ctx, handle, output)

    @staticmethod
    def times_jacobian(handle: Any, weights: Any, change: Any, axis: int) -> torch.Tensor:
        return weights * (change - _FiberTotals.apply(handle, weights * change, axis))


def _set_up_product(ctx: Any, inputs: Sequence[Any], output: torch.Tensor) -> None:
    handle, text, operands, shape, dtype = inputs
    ctx.job = Job(Product.parse(text), shape, dtype)
    ctx.save_for_backward(handle, *operands)


def _product_backward(ctx: Any, cotangent: torch.Tensor) -> tuple[Any, ...]:
    # PyTorch takes an empty list for a list of tensors.
    no_shape: Any = None if ctx.job.shape else []
    return None, None, _gradients(ctx, cotangent, ctx.needs_input_grad[2]), no_shape, None


_register = torch.library.register_autograd
_register(_operators.product, _product_backward, setup_context=_set_up_product)
_register(_operators.softmax, Softmax.backward, setup_context=Softmax.setup_context)
_register(_operators.fiber_totals, _FiberTotals.backward, setup_context=_FiberTotals.setup_context)
