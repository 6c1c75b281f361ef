"""Reshaping a BCOO array exactly. It is all JAX's own operations, so it runs on any device."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.sparse import BCOO

from fibril import zeros
from fibril._adapt.arguments import Integers, as_axes
from fibril.jax._regroup import regroup


def reshape(
    bcoo: BCOO,
    shape: Integers | None = None,
    dimensions: Sequence[int] | None = None,
    *,
    new_sizes: Integers | None = None,
) -> BCOO:
    """JAX's `bcoo_reshape`, for any number of cells.

    Batch, sparse and dense axes are reshaped separately, and cannot be mixed. The entries keep
    their places in `data`, and padding stays padding.

    Args:
        bcoo: A BCOO array.
        shape: The extents, of which one may be -1.
        dimensions: A permutation of the axes, which is applied first.
        new_sizes: JAX's name for `shape`.

    Raises:
        TypeError: `bcoo` is not a BCOO array, or the shape is not given exactly once.
        ValueError: The shape has another number of cells.

    Examples:
        >>> import fibril.jax as fbj
        >>> fbj.reshape(fb.eye(4, dtype="float32").to_jax(), (2, -1))
        BCOO(float32[2, 8], nse=4)
    """
    if not isinstance(bcoo, BCOO):
        raise TypeError(
            f"reshape: this takes a BCOO, not {type(bcoo).__name__}; convert it with to_bcoo() or "
            "BCOO.fromdense"
        )
    wanted = new_sizes if shape is None else shape
    if wanted is None or not (shape is None or new_sizes is None):
        raise TypeError("reshape: give the new shape once")
    sizes = zeros(bcoo.shape).reshape(wanted).shape
    batch_order, sparse_order, dense_order = _orders(bcoo, dimensions)
    batch, sparse, dense = _split(sizes, bcoo)

    def rebatched(array: Any, order: Sequence[int], tail: Sequence[int]) -> Any:
        """Reshapes the batch axes. An array that all batches share stays a single copy."""
        own, full = array.shape[: bcoo.n_batch], bcoo.shape[: bcoo.n_batch]
        is_shared = own != full and math.prod(own) == 1
        if not is_shared:
            array = jnp.broadcast_to(array, full + array.shape[bcoo.n_batch :])
        front = (1,) * len(batch) if is_shared else batch
        return array.transpose(*batch_order, bcoo.n_batch, *order).reshape(*front, bcoo.nse, *tail)

    data = rebatched(bcoo.data, [axis - bcoo.n_sparse + 1 for axis in dense_order], dense)
    indices = rebatched(bcoo.indices, [bcoo.n_batch + 1], [bcoo.n_sparse])
    columns = [indices[..., axis - bcoo.n_batch] for axis in sparse_order]
    old = [bcoo.shape[axis] for axis in sparse_order]
    moved, inside = _moved(columns, old, sparse, indices)
    if columns and not sparse:  # No index is left to mark the padding.
        data = jnp.where(inside.reshape(inside.shape + (1,) * len(dense)), data, data.dtype.type(0))
    return BCOO((data, moved), shape=sizes)


def _orders(bcoo: BCOO, dimensions: Sequence[int] | None) -> list[Sequence[int]]:
    """The batch, the sparse and the dense axes, each in their new order."""
    axes = list(range(bcoo.ndim))
    order = axes if dimensions is None or len(dimensions) == 0 else as_axes(dimensions)
    ends = bcoo.n_batch, bcoo.n_batch + bcoo.n_sparse
    if list(map(sorted, _cut(order, *ends))) != _cut(axes, *ends):
        raise ValueError(
            f"reshape: dimensions {tuple(order)} must permute the {bcoo.n_batch} batch, "
            f"{bcoo.n_sparse} sparse and {bcoo.n_dense} dense axes, each among themselves"
        )
    return _cut(order, *ends)


def _split(sizes: tuple[int, ...], bcoo: BCOO) -> list[Sequence[int]]:
    """The new batch, sparse and dense extents. As in JAX, a 1 joins the axes before it."""
    ends = bcoo.n_batch, bcoo.n_batch + bcoo.n_sparse
    cells = [math.prod(bcoo.shape[:end]) for end in ends]
    old = [math.prod(part) for part in _cut(bcoo.shape, *ends)]
    running = [math.prod(sizes[:k]) for k in range(len(sizes) + 1)]
    cuts = [[k for k, count in enumerate(running) if count == wanted][::-1] for wanted in cells]
    for first, second in product(*cuts):
        parts = _cut(sizes, first, second)
        if first <= second and [math.prod(part) for part in parts] == old:
            return parts
    raise ValueError(
        f"reshape: shape {sizes} mixes the {bcoo.n_batch} batch, {bcoo.n_sparse} sparse and "
        f"{bcoo.n_dense} dense axes of {bcoo.shape}; call update_layout(n_batch=0, n_dense=0) first"
    )


def _cut(items: Sequence[int], first: int, second: int) -> list[Sequence[int]]:
    return [items[:first], items[first:second], items[second:]]


def _moved(
    columns: Sequence[Any], old: Sequence[int], new: Sequence[int], indices: Any
) -> tuple[Any, Any]:
    """The new indices, and which of the entries are not padding."""
    signed = _index_dtype(max((*old, *new), default=0))
    if indices.dtype.itemsize > signed.itemsize:
        signed = np.dtype(np.int64)
    word = np.dtype(f"u{signed.itemsize}")
    zero = jnp.zeros(indices.shape[:-1], word)
    inside, words = zero == 0, []
    for column, extent in zip(columns, old, strict=True):
        # As JAX's todense does, count a negative index from the end.
        unsigned = column.astype(signed).astype(word)
        words.append(jnp.where(column < 0, unsigned + word.type(extent), unsigned))
        inside &= words[-1] < word.type(extent)

    longest = max(new, default=0)
    dtype = indices.dtype if longest <= jnp.iinfo(indices.dtype).max else _index_dtype(longest)
    if not new:
        return jnp.zeros((*zero.shape, 0), dtype), inside
    digits = regroup(words, old, new, zero) if math.prod(new) > 0 else [zero] * len(new)
    padded = [jnp.where(inside, x, word.type(n)) for x, n in zip(digits, new, strict=True)]
    return jnp.stack(padded, axis=-1).astype(dtype), inside


def _index_dtype(extent: int) -> np.dtype[Any]:
    """The narrowest index dtype that holds `extent` itself, since that value marks padding."""
    dtype: np.dtype[Any] = np.dtype("int32" if extent < 2**31 else "int64")
    if extent >= 2**63 or jax.dtypes.canonicalize_dtype(dtype) != dtype:
        way_out = "turn on jax_enable_x64, or " * (extent < 2**63) + "split that axis"
        raise OverflowError(f"reshape: JAX's indices cannot hold an extent of {extent}; {way_out}")
    return dtype
