"""Statistics that are made of reductions."""

from __future__ import annotations

import math
from typing import Any, Literal, overload

from fibril import _core
from fibril._adapt.arguments import Integers, as_axes
from fibril._adapt.operands import as_tensor, tensor_or_scalar
from fibril._ops.create import full
from fibril._ops.moves import broadcast_to
from fibril._ops.reduce.common import reduce
from fibril._typing import Axes, Scalar, Tensor, TensorLike, TensorOrScalar


# fmt: off
@overload
def ptp(a: TensorLike, axis: None = ..., out: None = ...,
        keepdims: Literal[False] = ...) -> Scalar: ...
@overload
def ptp(a: TensorLike, axis: Integers, out: None = ..., keepdims: bool = ...) -> Tensor: ...
@overload
def ptp(a: TensorLike, axis: Axes = ..., out: None = ..., *, keepdims: Literal[True]) -> Tensor: ...
@overload
def ptp(a: TensorLike, axis: Axes = ..., out: None = ...,
        keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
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


# fmt: off
@overload
def average(a: TensorLike, axis: None = ..., weights: TensorLike | None = ...,
            returned: Literal[False] = ..., *, keepdims: Literal[False] = ...) -> Scalar: ...
@overload
def average(a: TensorLike, axis: Integers, weights: TensorLike | None = ...,
            returned: Literal[False] = ..., *, keepdims: bool = ...) -> Tensor: ...
@overload
def average(a: TensorLike, axis: Axes = ..., weights: TensorLike | None = ...,
            returned: Literal[False] = ..., *, keepdims: Literal[True]) -> Tensor: ...
@overload
def average(a: TensorLike, axis: Axes = ..., weights: TensorLike | None = ..., returned: bool = ...,
            *, keepdims: bool = ...) -> Any: ...
# fmt: on
def average(
    a: TensorLike,
    axis: Axes = None,
    weights: TensorLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean.

    Args:
        a: A tensor, or anything that `asarray` takes.
        axis: The axis or axes to reduce. By default, all.
        weights: An array with the tensor's shape, or with the shape of the axes in `axis`.
        returned: Also give the sum of the weights.
        keepdims: Keep the reduced axes, with extent 1.

    Raises:
        ZeroDivisionError: The weights sum to zero.
        TypeError: The weights' shape is not the tensor's, and `axis` is not given.
        ValueError: The weights do not fit the axes in `axis`.

    Examples:
        >>> fb.average(fb.asarray([4, 0]), weights=[3, 1])
        np.float64(3.0)
    """
    tensor, axes = as_tensor(a), None if axis is None else as_axes(axis)
    if weights is None:
        means = _core.mean(tensor, axes, bool(keepdims), None, None, False, None)
        extents = tensor.shape if axes is None else [tensor.shape[k] for k in axes]
        totals = full((), means.dtype.type(math.prod(extents)))
    else:
        means, totals = _core.average(tensor, as_tensor(weights), axes, bool(keepdims))
    if not returned:
        return tensor_or_scalar(means)
    if totals.size == 1:
        totals = full(means.shape, totals[(0,) * totals.ndim])
    return tensor_or_scalar(means), tensor_or_scalar(broadcast_to(totals, means.shape))
