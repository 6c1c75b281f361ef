"""Finding the cells that are not zero, and choosing by them."""

from __future__ import annotations

from typing import overload

from fibril import _core
from fibril._adapt.arrays import Array
from fibril._adapt.devices import handed_over
from fibril._adapt.operands import as_tensor
from fibril._ops.elementwise import choose_by
from fibril._typing import Tensor, TensorLike

__all__ = ["argwhere", "flatnonzero", "nonzero", "where"]


def nonzero(a: TensorLike) -> tuple[Array, ...]:
    """The coordinates of the cells that are not zero, row-major, as one int64 array per axis.

    Args:
        a: A tensor, or anything that `asarray` takes.

    Raises:
        MemoryError: The fill is not zero, and the coordinates do not fit in memory.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.nonzero(t)
        (array([0, 1, 1]), array([1, 0, 2]))
    """
    return tuple(map(handed_over, _core.nonzero(as_tensor(a))))


def argwhere(a: TensorLike) -> Array:
    """The coordinates of the cells that are not zero, with a row for each cell.

    The arguments and errors are as in `nonzero`.

    Examples:
        >>> fb.argwhere(fb.asarray([[0, 2], [1, 0]]))
        array([[0, 1],
               [1, 0]])
    """
    tensor = as_tensor(a)
    cells = _core.argwhere(tensor)
    count = cells.size // tensor.ndim if tensor.ndim else int(bool(tensor))
    return handed_over(cells, (count, tensor.ndim))


def flatnonzero(a: TensorLike) -> Array:
    """The row-major positions of the cells that are not zero.

    Args:
        a: A tensor, or anything that `asarray` takes.

    Raises:
        OverflowError: There are more than 2^63 - 1 cells.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.flatnonzero(t)
        array([1, 3, 5])
    """
    return handed_over(_core.flatnonzero(as_tensor(a)))


# fmt: off
@overload
def where(condition: TensorLike) -> tuple[Array, ...]: ...
@overload
def where(condition: TensorLike, x: TensorLike, y: TensorLike, /) -> Tensor: ...
# fmt: on
def where(condition: TensorLike, *choices: TensorLike) -> Tensor | tuple[Array, ...]:
    """`where(c, x, y)` takes `x` where `c` holds and else `y`. `where(c)` is `nonzero(c)`.

    Args:
        condition: A tensor or an array.
        *choices: `x` and `y`, or neither. They are numbers, arrays or tensors, and broadcast.

    Raises:
        ValueError: Only one of `x` and `y` is given, or the shapes do not broadcast together.

    Examples:
        >>> t = fb.asarray([1, 0, 5])
        >>> fb.where(t > 2, t, 0).todense()
        array([0, 0, 5])
    """
    if len(choices) not in (0, 2):
        raise ValueError(f"where: give both x and y, or neither, not {len(choices)} choices")
    return choose_by(condition, *choices) if choices else nonzero(condition)
