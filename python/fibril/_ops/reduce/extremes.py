"""The least and the greatest cells, and where they are."""

from __future__ import annotations

from typing import Any

from fibril import _core
from fibril._adapt.arguments import as_axis, refuse_out
from fibril._adapt.arrays import Number
from fibril._adapt.operands import as_tensor, tensor_or_scalar
from fibril._ops.reduce.common import fold, reduce
from fibril._ops.reduce.overloads import reduces_to_integer, reduces_to_number
from fibril._typing import Axes, Axis, TensorLike, TensorOrScalar

__all__ = ["argmax", "argmin", "max", "min", "nanargmax", "nanargmin", "nanmax", "nanmin", "ptp"]


@reduces_to_number
def min(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The least cell.

    The arguments and errors are as in `max`.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.min(t), fb.min(t, where=t.pattern, initial=9)
        (np.int64(0), np.int64(1))
    """
    return fold("min", a, axis, None, out, keepdims, initial, where)


@reduces_to_number
def nanmin(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The least of the cells that are not NaN.

    The arguments and errors are as in `max`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanmin(t)
        np.float64(0.0)
    """
    return fold("nanmin", a, axis, None, out, keepdims, initial, where)


@reduces_to_number
def max(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The greatest cell.

    The arguments and the other errors are as in `sum`.

    Raises:
        ValueError: `initial` is missing, and `where` is given or a reduced axis is empty.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.max(t, axis=1).todense()
        array([2, 4])
    """
    return fold("max", a, axis, None, out, keepdims, initial, where)


@reduces_to_number
def nanmax(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    keepdims: bool = False,
    initial: Number | None = None,
    where: TensorLike = True,
) -> TensorOrScalar:
    """The greatest of the cells that are not NaN.

    The arguments and errors are as in `max`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanmax(t)
        np.float64(4.0)
    """
    return fold("nanmax", a, axis, None, out, keepdims, initial, where)


@reduces_to_number
def ptp(
    a: TensorLike, axis: Axes = None, out: None = None, keepdims: bool = False
) -> TensorOrScalar:
    """The range of the cells: the maximum minus the minimum.

    The arguments and errors are as in `max`.

    Examples:
        >>> fb.ptp(fb.asarray([3, 0, -1]))
        np.int64(4)
    """
    return reduce("ptp", a, axis, out, keepdims, True)


def _position(name: str, a: Any, axis: Axis, out: None, keepdims: bool) -> Any:
    refuse_out(name, out)
    along, plain = None if axis is None else as_axis(axis), name.removeprefix("nan")
    return tensor_or_scalar(
        getattr(_core, plain)(as_tensor(a), along, bool(keepdims), plain != name)
    )


@reduces_to_integer
def argmin(
    a: TensorLike, axis: Axis = None, out: None = None, *, keepdims: bool = False
) -> TensorOrScalar:
    """The position of the least cell, stored or not. Ties go to the first position.

    The arguments and errors are as in `argmax`.

    Examples:
        >>> fb.argmin(fb.asarray([3, 0, 1, 0]))
        np.int64(1)
    """
    return _position("argmin", a, axis, out, keepdims)


@reduces_to_integer
def nanargmin(
    a: TensorLike, axis: Axis = None, out: None = None, *, keepdims: bool = False
) -> TensorOrScalar:
    """The position of the least cell that is not NaN.

    The arguments and errors are as in `nanargmax`.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanargmin(t)
        np.int64(2)
    """
    return _position("nanargmin", a, axis, out, keepdims)


@reduces_to_integer
def argmax(
    a: TensorLike, axis: Axis = None, out: None = None, *, keepdims: bool = False
) -> TensorOrScalar:
    """The position of the greatest cell, stored or not. Ties go to the first position.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axis: The axis to search along. By default, the result is a position in the flattened
            tensor.
        out: Must be None, since tensors are immutable.
        keepdims: Keep the reduced axes, with extent 1.

    Raises:
        ValueError: The axis is out of range, or empty.

    Examples:
        >>> t = fb.asarray([[0, 2, 0], [1, 0, 4]])
        >>> fb.argmax(t, axis=1).todense()
        array([1, 2])
    """
    return _position("argmax", a, axis, out, keepdims)


@reduces_to_integer
def nanargmax(
    a: TensorLike, axis: Axis = None, out: None = None, *, keepdims: bool = False
) -> TensorOrScalar:
    """The position of the greatest cell that is not NaN.

    The arguments and the other errors are as in `argmax`.

    Raises:
        ValueError: A slice holds nothing but NaN.

    Examples:
        >>> t = fb.asarray([2, np.nan, 0, 4])
        >>> fb.nanargmax(t)
        np.int64(3)
    """
    return _position("nanargmax", a, axis, out, keepdims)
