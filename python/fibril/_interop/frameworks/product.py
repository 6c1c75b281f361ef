"""Describes a product over a pattern's entries, in a form that describes its derivatives too."""

from __future__ import annotations

import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

Shape: TypeAlias = tuple[int, ...]

ENTRIES = "*"
"""In place of labels, this marks an array with one value for each of the pattern's entries."""


@dataclass(frozen=True)
class Product:
    """Sums, over the pattern's entries and over the other labels, the product of the operands.

    At most one of the operands and the result is ENTRIES. If none is, the pattern's own values are
    a factor. No dense operand repeats a label, broadcasts, or has a label that occurs nowhere else.
    So the product is linear in each operand, and its transpose in any operand is a `Product` too.
    """

    pattern: str
    operands: tuple[str, ...]
    result: str

    def __str__(self) -> str:
        return f"{self.pattern}:{','.join((*self.operands, self.result))}"

    @classmethod
    def parse(cls, text: str) -> Product:
        pattern, terms = text.split(":")
        *operands, result = terms.split(",")
        return cls(pattern, tuple(operands), result)

    def transposed(self, k: int) -> Product:
        """The product that maps the result's cotangent, given as operand `k`, to that operand's."""
        operands = (*self.operands[:k], self.result, *self.operands[k + 1 :])
        return replace(self, operands=operands, result=self.operands[k])

    def batched(self, axes: Sequence[int | None]) -> Product | None:
        """The product with a batch label added, at `axes` in the operands and last in the result.

        None if an ENTRIES array would need the label. The caller must then loop over the batch.
        """
        varying = [term for term, k in zip(self.operands, axes, strict=True) if k is not None]
        if ENTRIES in (*varying, self.result):
            return None
        label = next(spare_labels(str(self)))
        operands = tuple(
            term if k is None else term[:k] + label + term[k:]
            for term, k in zip(self.operands, axes, strict=True)
        )
        return replace(self, operands=operands, result=self.result + label)

    def result_shape(self, shape: Sequence[int], nnz: int, operands: Sequence[Shape]) -> Shape:
        """The result's shape, for a pattern of `shape` that has `nnz` entries."""
        extents = dict(zip(self.pattern + ENTRIES, (*shape, nnz), strict=True))
        for term, own in zip(self.operands, operands, strict=True):
            extents.update(zip(term, own, strict=True))
        return tuple(extents[label] for label in self.result)


def spare_labels(used: str) -> Iterator[str]:
    yield from (letter for letter in string.ascii_letters if letter not in used)
    raise ValueError(f"a product has at most {len(string.ascii_letters)} labels; merge some axes")
