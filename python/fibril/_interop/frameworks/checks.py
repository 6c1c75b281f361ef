"""Checks that need no values, and so can be made while a framework traces."""

from fibril._interop.frameworks.product import Shape
from fibril._interop.hosts.common import require_zero_fill
from fibril._typing import Tensor


def check_is_pattern(name: str, pattern: object) -> None:
    if not isinstance(pattern, Tensor):
        raise TypeError(
            f"{name}: the pattern must be a fibril.Tensor, not {type(pattern).__name__}; "
            "convert it once with fibril.asarray"
        )


def check_on_cpu(name: str, pattern: Tensor) -> None:
    if pattern.device != "cpu":
        raise ValueError(f"{name}: this runs on the CPU; call the pattern's to_device('cpu') first")


def check_multipliable(pattern: Tensor) -> None:
    require_zero_fill(pattern, "einsum: a differentiable product")


def check_values(name: str, shape: Shape, nnz: int) -> None:
    if shape != (nnz,):
        raise ValueError(
            f"{name}: the values must have shape ({nnz},), one for each entry, not {shape}; "
            "use vmap for several sets of them"
        )


def checked_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise ValueError(f"softmax: axis {axis} is out of range for a pattern of rank {rank}")
    return axis % rank
