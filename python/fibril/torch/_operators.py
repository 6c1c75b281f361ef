"""The kernels as operators of PyTorch's, which its tracers and compilers can see."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch

from fibril import _core
from fibril._adapt.arrays import as_dtype
from fibril._adapt.devices import gpu_named
from fibril._interop.frameworks import kernels
from fibril._interop.frameworks.product import Product
from fibril._typing import Tensor
from fibril.torch._handles import handle_for, pattern_of

_library = torch.library.Library("fibril", "DEF")


def _define(schema: str, run: Callable[..., Any], describe: Callable[..., Any]) -> Any:
    name = _library.define(schema)
    _library.impl(name, run, "CompositeExplicitAutograd")
    torch.library.register_fake(f"fibril::{name}", describe, lib=_library)
    return getattr(torch.ops.fibril, name).default


def _shared(x: torch.Tensor) -> Any:
    resolved = x.detach().resolve_conj().resolve_neg()
    return resolved.contiguous() if x.is_cuda else resolved.numpy()


@contextmanager
def _in_current_stream(pattern: Tensor) -> Iterator[None]:
    """On a GPU, queues Fibril's work on PyTorch's current stream without waiting for it."""
    if (gpu := gpu_named(pattern.device)) is None:
        yield
        return
    with torch.cuda.device(gpu), _core.QueuedStream(torch.cuda.current_stream(gpu).cuda_stream):
        yield


def _multiply(
    handle: torch.Tensor, text: str, operands: list[torch.Tensor], _: list[int], dtype: torch.dtype
) -> torch.Tensor:
    pattern, held = pattern_of(handle), as_dtype(str(dtype).removeprefix("torch."))
    with _in_current_stream(pattern):
        result = kernels.multiply(Product.parse(text), pattern, list(map(_shared, operands)), held)
        return torch.from_numpy(result) if pattern.device == "cpu" else torch.from_dlpack(result)


def _describe_product(
    handle: torch.Tensor, _: str, operands: list[torch.Tensor], shape: list[int], dtype: torch.dtype
) -> torch.Tensor:
    return (*operands, handle)[0].new_empty(shape, dtype=dtype)


def _define_along_axis(name: str, kernel: Callable[[Tensor, Any, int, Any], None]) -> Any:
    def describe(_: torch.Tensor, values: torch.Tensor, __: int) -> torch.Tensor:
        return values.new_empty(values.shape)

    def run(handle: torch.Tensor, values: torch.Tensor, axis: int) -> torch.Tensor:
        pattern, out = pattern_of(handle), describe(handle, values, axis)
        with _in_current_stream(pattern):
            kernel(pattern, _shared(values), axis, _shared(out))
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
    _describe_product,
)
softmax = _define_along_axis("softmax", kernels.softmax)
fiber_totals = _define_along_axis("fiber_totals", kernels.fiber_totals)
