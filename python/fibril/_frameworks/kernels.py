"""The core's kernels, on NumPy's views of a framework's buffers."""

from collections.abc import Sequence

import numpy as np

from fibril import _core
from fibril._arrays import Array, Dtype, view
from fibril._core import Tensor
from fibril._frameworks.product import ENTRIES, Product, spare_labels
from fibril._products import einsum


def multiply(
    product: Product,
    pattern: Tensor,
    operands: Sequence[Array],
    dtype: Dtype,
    out: Array | None = None,
) -> Array:
    """The operands have that dtype. Without `out`, the result is a new row-major array."""
    given = dict(enumerate(product.operands))
    terms = [term for term in given.values() if term != ENTRIES]
    dense = [operands[k] for k, term in given.items() if term != ENTRIES]
    if product.result == ENTRIES:
        result = _sample(pattern, product.pattern, terms, dense, dtype)
    else:
        if ENTRIES in product.operands:
            sparse = _with_values(pattern, operands[product.operands.index(ENTRIES)])
        else:
            sparse = pattern.astype(dtype)
        subscripts = f"{','.join([product.pattern, *terms])}->{product.result}"
        if dense:
            result = np.asarray(einsum(subscripts, sparse, *dense))
        else:
            result = np.asarray(einsum(subscripts, sparse, format="dense").todense())
    if out is None:
        return result
    out[...] = result
    return out


def _with_values(pattern: Tensor, values: Array) -> Tensor:
    return _core.borrow_values(pattern, view(np.ascontiguousarray(values)))


def _sample(
    pattern: Tensor, labels: str, terms: list[str], dense: list[Array], dtype: Dtype
) -> Array:
    """A label may repeat in the pattern, or be there alone, where this is a derivative."""
    spare = spare_labels(labels + "".join(terms))
    repeats = [axis for axis, label in enumerate(labels) if labels.index(label) < axis]
    distinct = "".join(next(spare) if k in repeats else label for k, label in enumerate(labels))
    factors: list[Array | Tensor] = list(dense)
    if not terms or not set(distinct) <= set("".join(terms)):
        terms = [*terms, distinct]
        factors.append(_with_values(pattern, np.ones(pattern.nnz, dtype)))
    sampled = einsum(f"{','.join(terms)}->{distinct}", *factors, mask=pattern)
    values: Array = _core.data_of(sampled).own((pattern.nnz,))
    if any(np.may_share_memory(values, x) for x in dense):
        values = values.copy()
    for axis in repeats:
        coords = pattern.coords
        values[coords[axis] != coords[labels.index(labels[axis])]] = 0
    return values


def softmax(pattern: Tensor, values: Array, axis: int, out: Array) -> None:
    _core.softmax_into(pattern, axis, view(np.ascontiguousarray(values)), out.view(np.uint8))


def fiber_totals(pattern: Tensor, values: Array, axis: int, out: Array) -> None:
    """For each entry, the sum of those that differ from it only on that axis."""
    _core.fiber_totals_into(pattern, axis, view(np.ascontiguousarray(values)), out.view(np.uint8))
