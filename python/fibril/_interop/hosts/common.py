"""Casts and checks that the hosts share."""

import math
from collections.abc import Collection

from fibril._adapt.arrays import Array, as_dtype
from fibril._typing import MaybeDtype, Tensor

_STORE_ALL = "todense() gives every cell, and asformat('dense') a tensor that stores them all"


def cast(values: Array, dtype: MaybeDtype) -> Array:
    """Call this before duplicates are summed, so that a wider dtype can hold their total."""
    return values if dtype is None else values.astype(as_dtype(dtype), copy=False)


def require_flat_index(tensor: Tensor, host: str) -> None:
    if math.prod(filter(None, tensor.shape)) >= 2**63:
        raise ValueError(
            f"{host} holds fewer than 2^63 cells, and shape {tensor.shape} has {tensor.size}; "
            "hand it the coords and data, or a slice"
        )


def require_zero_fill(tensor: Tensor, host: str, way_out: str = _STORE_ALL) -> None:
    """Raises if the fill is not zero, unless the tensor stores every cell."""
    if tensor.fill_value != 0 and tensor.nnz != tensor.size:
        raise ValueError(
            f"{host} has no fill but 0, and this tensor's fill value is {tensor.fill_value}; "
            f"{way_out}"
        )


def require_dtype(
    tensor: Tensor, host: str, *, lacks: Collection[str], takes_gpu: bool = False
) -> None:
    if tensor.dtype.type.__name__ in lacks:
        raise ValueError(f"{host} cannot hold {tensor.dtype}; use astype to widen the values")
    if tensor.device != "cpu" and not takes_gpu:
        raise ValueError(f"a tensor goes to {host} from the CPU; call to_device('cpu') first")
