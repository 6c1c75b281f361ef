"""Statistics that are made of reductions."""

from __future__ import annotations

import math
from typing import Any, Literal, overload

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fibril import _reduce
from fibril._arguments import Integers, as_axes
from fibril._core import Tensor
from fibril._create import full
from fibril._hosts import asarray
from fibril._moves import broadcast_to
from fibril._operands import refuse_out
from fibril._typing import Axes, Scalar, TensorLike, TensorOrScalar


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
    """The greatest cell less the least.

    The arguments and errors are as in `max`.

    Examples:
        >>> fb.ptp(fb.asarray([3, 0, -1]))
        np.int64(4)
    """
    refuse_out("ptp", out)
    tensor = asarray(a)
    with np.errstate(all="ignore"):
        return np.subtract(tensor.max(axis, keepdims=keepdims), tensor.min(axis, keepdims=keepdims))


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
        weights: They have the tensor's shape, or that of the axes in `axis`.
        returned: Also give the sum of the weights.
        keepdims: Keep the reduced axes, with extent 1.

    Raises:
        ZeroDivisionError: The weights sum to zero.
        TypeError: They have another shape than the tensor, and there is no axis.
        ValueError: They do not fit the axes.

    Examples:
        >>> fb.average(fb.asarray([4, 0]), weights=[3, 1])
        np.float64(3.0)
    """
    tensor = asarray(a)
    axes = normalize_axis_tuple(as_axes(range(tensor.ndim) if axis is None else axis), tensor.ndim)
    if weights is None:
        mean = tensor.mean(axes, keepdims=keepdims)
        scale: Any = mean.dtype.type(math.prod(tensor.shape[k] for k in axes))
    else:
        masses = _lined_up(asarray(weights), tensor.shape, None if axis is None else axes)
        dtype = np.result_type(tensor.dtype, masses.dtype, *["f8"] * (tensor.dtype.kind in "biu"))
        scale = masses.sum(axes, dtype, keepdims=keepdims)
        if _reduce.any(scale == 0):
            raise ZeroDivisionError("average: the weights sum to zero")
        with np.errstate(all="ignore"):
            mean = (tensor.astype(dtype) * masses.astype(dtype)).sum(
                axes, keepdims=keepdims
            ) / scale
    if not returned:
        return mean
    if np.size(scale) == 1 and mean.ndim > 0:
        return mean, full(mean.shape, asarray(scale).reshape(())[()])
    return mean, broadcast_to(scale, mean.shape) if mean.ndim > 0 else scale


def _lined_up(weights: Tensor, shape: tuple[int, ...], axes: tuple[int, ...] | None) -> Tensor:
    if weights.shape == shape:
        return weights
    if axes is None:
        raise TypeError(f"average: weights of shape {weights.shape}, not {shape}, need an axis")
    if weights.shape != tuple(shape[k] for k in axes):
        raise ValueError(
            f"average: weights of shape {weights.shape} do not fit axes {axes} of {shape}"
        )
    ordered = weights.transpose(np.argsort(axes))
    return ordered.reshape([n if k in axes else 1 for k, n in enumerate(shape)])
