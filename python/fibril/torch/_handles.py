"""Patterns as arguments of PyTorch's graphs and operators, which take only tensors and numbers.

A pattern is known by three names, each of which gives the next:

    address   Its id. torch.compile takes that for a constant, and checks it at each call.
    key       A random number, so that a graph which outlives its pattern finds no other.
    handle    A tensor that holds the key, and keeps the pattern alive for a backward pass.
"""

import secrets
import weakref

import numpy as np
import torch

from fibril._typing import Tensor

_keys: dict[int, int] = {}
_patterns: weakref.WeakValueDictionary[int, Tensor] = weakref.WeakValueDictionary()


def _enrol_with_torch(pattern: Tensor) -> bool:
    if id(pattern) not in _keys:
        key = secrets.randbits(63)
        _patterns[key] = pattern
        _keys[id(pattern)] = key
        weakref.finalize(pattern, _keys.pop, id(pattern), None)
    return True


# torch.compile runs a function that is marked constant while it traces. Such a function can be
# given an object only as `self`, so this one is made a method.
setattr(
    Tensor, _enrol_with_torch.__name__, torch.compiler.assume_constant_result(_enrol_with_torch)
)


def address_of(pattern: Tensor) -> int:
    pattern._enrol_with_torch()  # type: ignore[attr-defined]
    return id(pattern)


def key_at(address: int) -> int:
    return _keys[address]


def pattern_of(key: int | torch.Tensor) -> Tensor:
    """Takes a key or a handle."""
    if (pattern := _patterns.get(int(key))) is None:
        raise RuntimeError(
            "the pattern that this graph was traced with is gone; keep it alive, and run the graph "
            "in the process that traced it"
        )
    return pattern


class _Cell(np.ndarray):  # type: ignore[type-arg,unused-ignore]
    pattern: Tensor


def handle_for(key: int) -> torch.Tensor:
    cell = np.array([key], np.int64).view(_Cell)
    cell.pattern = pattern_of(key)
    return torch.from_numpy(cell)
