"""What the exports share."""

from collections.abc import Collection

from numpy.typing import DTypeLike

from fibril._arrays import Array
from fibril._tensor import Tensor


def require_zero_fill(tensor: Tensor, host: str) -> None:
    if tensor.fill_value != 0:
        raise ValueError(
            f"{host} has no fill but 0, and this tensor's is {tensor.fill_value}; "
            "with_fill(0) gives the stored entries alone"
        )


def require_dtype(tensor: Tensor, host: str, *, lacks: Collection[str]) -> None:
    if tensor.dtype.name in lacks:
        raise ValueError(f"{host} cannot hold {tensor.dtype}; use astype to widen the values")


def compressed_arrays(tensor: Tensor, index: DTypeLike) -> tuple[Array, Array]:
    """The positions and coordinates of level 1, which must be compressed."""
    positions, coordinates = tensor.storage.positions(1), tensor.storage.coordinates(1)
    assert positions is not None
    assert coordinates is not None
    return positions.astype(index, copy=False), coordinates.astype(index, copy=False)
