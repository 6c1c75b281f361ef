"""The softmax of the stored entries."""

from __future__ import annotations

from typing import SupportsIndex

from fibril import _core
from fibril._adapt.arguments import as_axis
from fibril._adapt.operands import as_tensor
from fibril._typing import Tensor, TensorLike


def softmax(t: TensorLike, axis: SupportsIndex) -> Tensor:
    """`exp(x) / sum(exp(x))` along an axis, over the stored entries alone. The others become 0.

    The result has the entries and the format of `t`. Integers and booleans give float64.

    Args:
        t: A tensor, or anything that `asarray` takes.
        axis: The axis along which the result's entries sum to 1.

    Raises:
        ValueError: There is no such axis, or some cell holds a fill other than 0, NaN or -inf.

    Examples:
        >>> fb.softmax(fb.asarray([3, 0, 3]), 0).todense()
        array([0.5, 0. , 0.5])
    """
    return _core.softmax(as_tensor(t), as_axis(axis))
