"""Whether two tensors hold the same cells."""

from __future__ import annotations

from fibril import _core
from fibril._adapt.operands import core_operand
from fibril._ops.cell_functions import isclose
from fibril._ops.reduce.totals import all
from fibril._typing import TensorLike

__all__ = ["allclose", "array_equal"]


def allclose(
    a: TensorLike,
    b: TensorLike,
    rtol: TensorLike = 1e-5,
    atol: TensorLike = 1e-8,
    equal_nan: bool = False,
) -> bool:
    """Whether every cell of `a` is close to that of `b`.

    The arguments and errors are as in `isclose`.

    Examples:
        >>> fb.allclose(fb.eye(2), fb.eye(2) + 1e-9)
        True
    """
    return bool(all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: TensorLike, a2: TensorLike, equal_nan: bool = False) -> bool:
    """Whether two tensors have the same shape and cells, whatever their formats and fills.

    Args:
        a1: A tensor, or anything that `asarray` takes.
        a2: A tensor, or anything that `asarray` takes.
        equal_nan: Let NaN equal NaN.

    Examples:
        >>> fb.array_equal(fb.eye(2, format="csr"), np.eye(2))
        True
    """
    return _core.array_equal(core_operand(a1), core_operand(a2), bool(equal_nan))
