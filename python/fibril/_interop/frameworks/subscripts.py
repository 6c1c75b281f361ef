"""Turns a user's einsum subscripts into a Product."""

from collections.abc import Sequence
from typing import NamedTuple

from fibril import _core
from fibril._interop.frameworks.product import ENTRIES, Product, Shape, spare_labels


class Call(NamedTuple):
    product: Product
    reductions: list[str | None]
    """For each dense operand, the subscripts that the framework's own einsum must apply first, or
    None. That step takes diagonals, and sums the axes whose labels occur nowhere else."""


def plan_einsum(subscripts: str, shape: Shape, dense: Sequence[Shape], has_values: bool) -> Call:
    """The product's operands are the values, if there are any, and then the dense arrays."""
    (pattern, *terms), result, _ = _labelled("einsum", subscripts, [shape, *dense])
    kept, reductions = _reduced(terms, pattern + result)
    return Call(Product(pattern, (ENTRIES,) * has_values + kept, result), reductions)


def plan_sampled(subscripts: str, shape: Shape, dense: Sequence[Shape]) -> Call:
    terms, result, extents = _labelled("sampled", subscripts, dense)
    if (whole := tuple(extents[label] for label in result)) != shape:
        raise ValueError(f"sampled: the product has shape {whole}, but the mask has {shape}")
    kept, reductions = _reduced(terms, result)
    return Call(Product(result, kept, ENTRIES), reductions)


def _labelled(
    name: str, subscripts: str, shapes: Sequence[Shape]
) -> tuple[list[str], str, dict[str, int]]:
    """The labels of each operand, the labels of the result, and the extent of each label.

    Every axis gets a letter. An axis that broadcasts gets a letter that no other axis has.
    """
    if not isinstance(subscripts, str):
        raise TypeError(f"{name}: the subscripts must be a string, not {type(subscripts).__name__}")
    try:
        operands, result = _core.einsum_labels(subscripts, [len(shape) for shape in shapes])
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    spare = spare_labels(subscripts)
    letters = {  # A letter's label is its code, and those under an ellipsis are past ASCII.
        label: chr(label) if label < 128 else next(spare)
        for label in sorted({label for labels in operands for label in labels})
    }
    terms = ["".join(letters[label] for label in labels) for labels in operands]
    extents = _extents(name, terms, shapes)
    unbroadcast = [
        "".join(x if n == extents[x] else next(spare) for x, n in zip(term, shape, strict=True))
        for term, shape in zip(terms, shapes, strict=True)
    ]
    return unbroadcast, "".join(letters[label] for label in result), extents


def _extents(name: str, terms: Sequence[str], shapes: Sequence[Shape]) -> dict[str, int]:
    extents: dict[str, int] = {}
    for k, (term, shape) in enumerate(zip(terms, shapes, strict=True)):
        for label, extent in zip(term, shape, strict=True):
            if extents.get(label, 1) == 1:
                extents[label] = extent
            before = extents[label] if extent != 1 else 1
            if extent == before:
                before = shape[term.index(label)]  # A diagonal does not broadcast.
            if extent != before:
                raise ValueError(
                    f"{name}: '{label}' has extent {extent} in operand {k} of shape {shape}, "
                    f"but {before} before that"
                )
    return extents


def _reduced(terms: Sequence[str], needed: str) -> tuple[tuple[str, ...], list[str | None]]:
    kept = []
    for k, term in enumerate(terms):
        elsewhere = "".join((needed, *terms[:k], *terms[k + 1 :]))
        kept.append("".join(label for label in dict.fromkeys(term) if label in elsewhere))
    pairs = zip(terms, kept, strict=True)
    return tuple(kept), [None if old == new else f"{old}->{new}" for old, new in pairs]
