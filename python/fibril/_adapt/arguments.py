"""Converts shapes, axes and named options to the types that the core takes."""

from collections.abc import Iterable, Mapping, Set
from operator import index
from typing import Any, SupportsIndex, TypeAlias, TypeVar

from fibril import _core

Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex]
Choice = TypeVar("Choice")

_ORDERS = dict(_core.Order.__members__)
_PRECISIONS = dict(_core.Precision.__members__)
_DUPLICATES = dict(_core.Duplicates.__members__)


def integers(items: Integers, name: str, *, bits: int = 64) -> list[int]:
    """One integer or several, as a list."""
    if type(items) is int and items.bit_length() < bits:
        return [items]
    several: Any = items if type(items) in (tuple, list, range) or _is_sequence(items) else (items,)
    try:
        numbers = list(map(index, several))
    except TypeError:
        raise TypeError(
            f"{name} must be an integer or a sequence of integers, but is {items!r}"
        ) from None
    for number in numbers:
        if number.bit_length() >= bits:
            raise ValueError(f"{name} holds {number}, past the limit of 2^{bits - 1} - 1")
    return numbers


def _is_sequence(items: object) -> bool:
    # A set or a mapping has no meaningful order, and bytes would iterate as numbers.
    if isinstance(items, Set | Mapping | bytes):
        return False
    return isinstance(items, Iterable) and getattr(items, "ndim", 1) > 0


def integer(number: SupportsIndex, name: str, *, bits: int = 64) -> int:
    whole = index(number)
    return whole if whole.bit_length() < bits else integers(whole, name, bits=bits)[0]


def as_shape(shape: Integers) -> list[int]:
    return integers(shape, "the shape")


def as_axes(axes: Integers) -> list[int]:
    return integers(axes, "the list of axes", bits=32)


def as_axis(axis: SupportsIndex) -> int:
    whole = index(axis)
    return whole if whole.bit_length() < 32 else integer(whole, "the axis", bits=32)


def unpacked(arguments: tuple[Any, ...]) -> Any:
    """Lets a method take `f(2, 3)` as well as `f((2, 3))`."""
    return arguments[0] if len(arguments) == 1 else arguments


def choose(choices: Mapping[str, Choice], key: str, name: str) -> Choice:
    if key not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {key!r}")
    return choices[key]


def as_order(order: str) -> _core.Order:
    return choose(_ORDERS, order, "order")


def as_duplicates(rule: str) -> _core.Duplicates:
    return choose(_DUPLICATES, rule, "duplicates")


def as_precision(precision: str) -> _core.Precision:
    return choose(_PRECISIONS, precision, "precision")


def refuse_out(name: str, out: object) -> None:
    if out is not None:
        raise TypeError(f"{name}: tensors are immutable, so there is no out; use the result")
