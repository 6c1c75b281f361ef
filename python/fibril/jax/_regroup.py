"""Converts coordinates to another shape, with JAX's own operations on integers of one width.

No flat index is formed where it could overflow. Each coordinate is multiplied by its stride, which
is written in the digits of the new shape, and the products are added with carries.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import jax.numpy as jnp


def regroup(columns: Sequence[Any], old: Sequence[int], new: Sequence[int], zero: Any) -> list[Any]:
    """`zero` has the shape and the unsigned dtype of a column. No extent may reach its top bit."""
    result: list[Any] = []
    for source, target in _groups(old, new):
        result += _convert(columns[source], old[source], new[target], zero)
    return result


def _groups(old: Sequence[int], new: Sequence[int]) -> Iterator[tuple[slice, slice]]:
    """Cuts both shapes wherever their running products agree."""
    i = j = 0
    while j < len(new):
        first, j = (i, j), j + 1
        while (left := math.prod(old[:i])) != (right := math.prod(new[:j])):
            i, j = (i + 1, j) if left < right else (i, j + 1)
        yield slice(first[0], i), slice(first[1], j)


def _convert(
    columns: Sequence[Any], old: Sequence[int], new: Sequence[int], zero: Any
) -> list[Any]:
    word = zero.dtype.type
    strides = [math.prod(old[k + 1 :]) for k in range(len(old))]
    if math.prod(old) <= jnp.iinfo(zero.dtype).max:
        flat = sum((x * word(stride) for x, stride in zip(columns, strides, strict=True)), zero)
        return _digits(flat, [word(extent) for extent in new])
    digits = [zero] * len(new)
    for column, stride in zip(columns, strides, strict=True):
        carry = zero  # The carry never exceeds the column.
        for j, factor in reversed(list(enumerate(_digits(stride, new)))):
            extent = word(new[j])
            quotient, remainder = _divide_product(column, factor, new[j], zero)
            quotient += carry // extent
            for addend in (remainder, carry % extent):
                quotient, digits[j] = _settle(quotient, digits[j] + addend, extent)
            carry = quotient
    return digits


def _digits(number: Any, extents: Sequence[Any]) -> list[Any]:
    digits = []
    for extent in reversed(extents[1:]):
        number, digit = divmod(number, extent)
        digits.append(digit)
    return [number, *reversed(digits)]


def _settle(quotient: Any, remainder: Any, divisor: Any) -> tuple[Any, Any]:
    """Corrects a quotient and a remainder, where the remainder may be too large by one divisor."""
    over = remainder >= divisor
    return quotient + over.astype(quotient.dtype), jnp.where(over, remainder - divisor, remainder)


def _divide_product(x: Any, factor: int, divisor: int, zero: Any) -> tuple[Any, Any]:
    """divmod(x * factor, divisor), for a factor below the divisor.

    A fixed-point factor / divisor gives the quotient, or one less. The remainder is then below
    twice the divisor, which fits a word, so the wrapped products give it exactly.
    """
    if factor == 0:
        return zero, zero
    word, bits = zero.dtype.type, 8 * zero.dtype.itemsize
    quotient = _upper_word(x, (factor << bits) // divisor, word, bits // 2)
    return _settle(quotient, x * word(factor) - quotient * word(divisor), word(divisor))


def _upper_word(x: Any, factor: int, word: Any, half: int) -> Any:
    """The upper word of the two-word product `x * factor`, from products of half words."""
    shift, mask = word(half), word((1 << half) - 1)
    high, low = map(word, divmod(factor, 1 << half))
    first = (x >> shift) * low + (((x & mask) * low) >> shift)
    second = (x & mask) * high + (first & mask)
    return (x >> shift) * high + (first >> shift) + (second >> shift)
