"""The kernels as operators of PyTorch's, which its tracers and compilers can see.

Graphs and operators take only tensors and numbers. So a pattern is known by three names, each of
which gives the next:

    address   Its id. torch.compile takes that for a constant, and checks it at each call.
    key       A random number, so that a graph which outlives its pattern finds no other.
    handle    A tensor that holds the key, and keeps the pattern alive for a backward pass.
"""

import secrets
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from fibril import Tensor, _core
from fibril._adapt.arrays import as_dtype
from fibril._adapt.devices import gpu_named
from fibril._interop.frameworks import calls, kernels
from fibril._interop.frameworks.product import Product

_library = torch.library.Library("fibril", "DEF")
_keys: dict[int, int] = {}
_patterns: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()


def _enrol(pattern: Tensor) -> bool:
    if id(pattern) not in _keys:
        key = secrets.randbits(63)
        _patterns[key] = pattern
        _keys[id(pattern)] = key
        weakref.finalize(pattern, _keys.pop, id(pattern), None)
    return True


# torch.compile runs a function that is marked constant while it traces. Such a function can be
# given an object only as `self`, so this one is made a method.
Tensor._enrol = torch.compiler.assume_constant_result(_enrol)  # type: ignore[attr-defined]


def address_of(name: str, pattern: Tensor) -> int:
    calls.check_is_pattern(name, pattern)
    pattern._enrol()  # type: ignore[attr-defined]
    return id(pattern)


def pattern_at(address: int) -> Tensor:
    return _patterns[_keys[address]]


def handle_of(pattern: Tensor) -> torch.Tensor:
    return _handle(_keys[id(pattern)])


def _pattern_of(key: int | torch.Tensor) -> Tensor:
    """Takes a key or a handle."""
    if (pattern := _patterns.get(int(key))) is None:
        raise RuntimeError(
            "the pattern that this graph was traced with is gone; keep it alive, and run the graph "
            "in the process that traced it"
        )
    return pattern


class _Cell(np.ndarray):  # type: ignore[type-arg,unused-ignore]
    pattern: Tensor


def _new_handle(key: int) -> torch.Tensor:
    cell = np.array([key], np.int64).view(_Cell)
    cell.pattern = _pattern_of(key)
    return torch.from_numpy(cell)


def _describe_handle(key: int) -> torch.Tensor:
    return torch.empty(1, dtype=torch.int64, device="cpu")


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
    pattern, held = _pattern_of(handle), as_dtype(str(dtype).removeprefix("torch."))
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
        pattern, out = _pattern_of(handle), describe(handle, values, axis)
        with _in_current_stream(pattern):
            kernel(pattern, _shared(values), axis, _shared(out))
        return out

    return _define(f"{name}(Tensor handle, Tensor values, int axis) -> Tensor", run, describe)


_handle = _define("handle(int key) -> Tensor", _new_handle, _describe_handle)
product = _define(
    "product(Tensor handle, str product, Tensor[] operands, SymInt[] shape, ScalarType dtype)"
    " -> Tensor",
    _multiply,
    _describe_product,
)
softmax = _define_along_axis("softmax", kernels.softmax)
fiber_totals = _define_along_axis("fiber_totals", kernels.fiber_totals)
