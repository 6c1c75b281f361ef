"""Checks a user's call, and turns its subscripts into a Product.

Only the arrays' shapes are read, so all of this can run while a framework traces.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, SupportsIndex

from numpy.lib.array_utils import normalize_axis_index

from fibril import Tensor, _core
from fibril._adapt.arguments import as_axis
from fibril._interop.frameworks.product import ENTRIES, Product, Shape, spare_labels
from fibril._interop.hosts.common import require_zero_fill


class Call(NamedTuple):
    product: Product
    reductions: list[str | None]
    """For each operand, the subscripts that the framework's own einsum must apply first, or None.
    That step takes diagonals, and sums the axes whose labels occur nowhere else."""


def check_is_pattern(name: str, pattern: object) -> None:
    if not isinstance(pattern, Tensor):
        raise TypeError(
            f"{name}: the pattern must be a fibril.Tensor, not {type(pattern).__name__}; "
            "convert it once with fibril.asarray"
        )


def plan_einsum(subscripts: str, t: Tensor, values: Any, dense: Sequence[Any]) -> Call:
    """The product's operands are the values, unless those are None, and then the dense arrays."""
    require_zero_fill(t, "einsum: a differentiable product")
    (pattern, *terms), result, _ = _labelled("einsum", subscripts, [t, *dense])
    kept, reductions = _reduced(terms, pattern + result)
    if values is None:
        return Call(Product(pattern, kept, result), reductions)
    _check_values("einsum", t, values)
    return Call(Product(pattern, (ENTRIES, *kept), result), [None, *reductions])


def plan_sampled(subscripts: str, mask: Tensor, dense: Sequence[Any]) -> Call:
    terms, result, extents = _labelled("sampled", subscripts, dense)
    if (whole := tuple(extents[label] for label in result)) != mask.shape:
        raise ValueError(f"sampled: the product has shape {whole}, but the mask has {mask.shape}")
    kept, reductions = _reduced(terms, result)
    return Call(Product(result, kept, ENTRIES), reductions)


def softmax_axis(t: Tensor, values: Any, axis: SupportsIndex) -> int:
    """Checks that the values fit the pattern, and gives the axis counted from 0."""
    _check_values("softmax", t, values)
    return normalize_axis_index(as_axis(axis), t.ndim, "softmax")


def _check_values(name: str, t: Tensor, values: Any) -> None:
    if (shape := tuple(values.shape)) != (t.nnz,):
        raise ValueError(
            f"{name}: the values must have shape ({t.nnz},), one for each entry, not {shape}; "
            "use vmap for several sets of them"
        )


def _labelled(
    name: str, subscripts: str, arrays: Sequence[Any]
) -> tuple[list[str], str, dict[str, int]]:
    """The labels of each operand, the labels of the result, and the extent of each label.

    Every axis gets a letter. An axis that broadcasts gets a letter that no other axis has.
    """
    if not isinstance(subscripts, str):
        raise TypeError(f"{name}: the subscripts must be a string, not {type(subscripts).__name__}")
    shapes = [tuple(x.shape) for x in arrays]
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
