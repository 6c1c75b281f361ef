"""The kernels as operators of PyTorch's, which its tracers and compilers can see."""

from collections.abc import Callable
from typing import Any

import torch

from fibril._arrays import Array, as_dtype
from fibril._core import Tensor
from fibril._frameworks import kernels
from fibril._frameworks.product import Product
from fibril.torch._handles import handle_for, pattern_of

_library = torch.library.Library("fibril", "DEF")


def _define(schema: str, run: Callable[..., Any], describe: Callable[..., Any]) -> Any:
    name = _library.define(schema)
    _library.impl(name, run, "CompositeExplicitAutograd")
    torch.library.register_fake(f"fibril::{name}", describe, lib=_library)
    return getattr(torch.ops.fibril, name).default


def _shared(x: torch.Tensor) -> Array:
    array: Array = x.detach().resolve_conj().resolve_neg().numpy()
    return array


def _multiply(
    handle: torch.Tensor, text: str, operands: list[torch.Tensor], _: list[int], dtype: torch.dtype
) -> torch.Tensor:
    arrays, held = [_shared(x) for x in operands], as_dtype(str(dtype).removeprefix("torch."))
    return torch.from_numpy(kernels.multiply(Product.parse(text), pattern_of(handle), arrays, held))


def _define_along_axis(name: str, kernel: Callable[[Tensor, Array, int, Array], None]) -> Any:
    def describe(_: torch.Tensor, values: torch.Tensor, __: int) -> torch.Tensor:
        return values.new_empty(values.shape)

    def run(handle: torch.Tensor, values: torch.Tensor, axis: int) -> torch.Tensor:
        out = describe(handle, values, axis)
        kernel(pattern_of(handle), _shared(values), axis, _shared(out))
        return out

    return _define(f"{name}(Tensor handle, Tensor values, int axis) -> Tensor", run, describe)


handle = _define(
    "handle(int key) -> Tensor",
    handle_for,
    lambda _: torch.empty(1, dtype=torch.int64, device="cpu"),
)
product = _define(
    "product(Tensor handle, str product, Tensor[] operands, SymInt[] shape, ScalarType dtype)"
    " -> Tensor",
    _multiply,
    lambda handle, _, __, shape, dtype: handle.new_empty(shape, dtype=dtype),
)
softmax = _define_along_axis("softmax", kernels.softmax)
fiber_totals = _define_along_axis("fiber_totals", kernels.fiber_totals)
