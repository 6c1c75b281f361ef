"""The core's kernels, on a framework's buffers: NumPy's views of them, or arrays on a GPU."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fibril import Tensor, _core, einsum, full
from fibril._adapt.arrays import Array, Dtype, is_on_gpu
from fibril._adapt.devices import handed_over, refuse_on_gpu, view_anywhere
from fibril._interop.frameworks.product import ENTRIES, Product, spare_labels


def multiply(
    product: Product,
    pattern: Tensor,
    operands: Sequence[Any],
    dtype: Dtype,
    out: Array | None = None,
) -> Any:
    """All operands have `dtype`. Without `out`, the result is a new row-major array."""
    terms = [term for term in product.operands if term != ENTRIES]
    dense = [x for x, term in zip(operands, product.operands, strict=True) if term != ENTRIES]
    if product.result == ENTRIES:
        result = _sample(pattern, product.pattern, terms, dense, dtype)
    else:
        if ENTRIES in product.operands:
            values = operands[product.operands.index(ENTRIES)]
            sparse = _core.borrow_values(pattern, _entries(values))
        else:
            sparse = pattern.astype(dtype)
        subscripts = f"{','.join([product.pattern, *terms])}->{product.result}"
        cells = einsum(subscripts, sparse, *dense, format="dense")
        is_fresh = dense and cells.ndim > 0
        result = handed_over(_core.values_of(cells), cells.shape) if is_fresh else cells.todense()
    if out is None:
        return result
    out[...] = result
    return out


def _entries(values: Any) -> _core.View:
    return view_anywhere(values if is_on_gpu(values) else np.ascontiguousarray(values))


def _sample(pattern: Tensor, labels: str, terms: list[str], dense: list[Any], dtype: Dtype) -> Any:
    """The product of the dense operands at each entry of the pattern.

    In a derivative, a label may repeat in the pattern, or may occur in no dense operand.
    """
    spare = spare_labels(labels + "".join(terms))
    repeats = [axis for axis, label in enumerate(labels) if labels.index(label) < axis]
    distinct = "".join(next(spare) if k in repeats else label for k, label in enumerate(labels))
    factors = list(dense)
    on_gpu = pattern.device != "cpu"
    if repeats and on_gpu:
        refuse_on_gpu("einsum: a label that repeats in the pattern")
    if on_gpu:  # The GPU kernel takes only dense factors, and needs at least two.
        for label, extent in zip(distinct, pattern.shape, strict=True):
            if len(terms) < 2 or label not in "".join(terms):
                terms = [*terms, label]
                factors.append(full(extent, 1, dtype=dtype).to_device(pattern.device).todense())
    elif not terms or not set(distinct) <= set("".join(terms)):
        terms = [*terms, distinct]
        factors.append(pattern.pattern.astype(dtype))
    # A boolean mask would mean its true cells, and not its entries.
    mask = pattern.pattern if pattern.dtype == bool else pattern
    sampled = einsum(f"{','.join(terms)}->{distinct}", *factors, mask=mask)
    values = handed_over(_core.data_of(sampled), (pattern.nnz,))
    if not on_gpu and any(np.may_share_memory(values, x) for x in dense):
        values = values.copy()
    for axis in repeats:
        coords = pattern.coords
        values[coords[axis] != coords[labels.index(labels[axis])]] = 0
    return values


def softmax(pattern: Tensor, values: Any, axis: int, out: Any) -> None:
    _core.softmax_into(pattern, axis, _entries(values), view_anywhere(out))


def fiber_totals(pattern: Tensor, values: Any, axis: int, out: Any) -> None:
    """For each entry, the sum of the entries that share all its coordinates except on `axis`."""
    _core.fiber_totals_into(pattern, axis, _entries(values), view_anywhere(out))
