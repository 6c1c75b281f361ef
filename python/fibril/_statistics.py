"""Statistics that are made of reductions and products."""

from __future__ import annotations

import math
from typing import Any, Literal, overload

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from fibril import _core, _reduce
from fibril._arguments import Integers, as_axes
from fibril._arrays import Array, core_scalar
from fibril._core import Tensor
from fibril._create import full
from fibril._elementwise import choose_by
from fibril._hosts import asarray
from fibril._join import concatenate
from fibril._moves import broadcast_to
from fibril._operands import dense_argument, refuse_out
from fibril._typing import Axes, MaybeDtype, Scalar, TensorLike, TensorOrScalar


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


def _variables(x: Any, rowvar: bool) -> Tensor:
    """With a row for each."""
    tensor = asarray(x)
    if tensor.ndim > 2:
        raise ValueError(f"cov: the observations must be a matrix, not of shape {tensor.shape}")
    if tensor.ndim < 2:
        return tensor.reshape(1, tensor.size)
    return tensor if rowvar else tensor.T


def _observation_weights(given: Any, count: int) -> Array:
    weights = dense_argument(given).astype(np.float64)
    if weights.shape != (count,) or (weights < 0).any():
        raise ValueError(f"cov: {count} observations need one weight each, and none below zero")
    return weights


def _near_zero(rows: Tensor) -> Tensor:
    """Shifts each row, which changes no covariance, so that the fill is zero and the mean is small
    beside the spread. A row that is mostly unstored has such a mean already."""
    if rows.fill_value != 0:
        is_usable = rows.nnz < rows.size and np.isfinite(rows.fill_value)
        rows = rows - rows.fill_value if is_usable else asarray(rows.todense())
    is_crowded = _reduce.count_nonzero(rows, 1, keepdims=True) > rows.shape[1] // 2
    shifts = choose_by(is_crowded, rows.mean(1, keepdims=True), 0)
    return _core.refill(rows - shifts, core_scalar(rows.dtype.type(0)))


def cov(
    m: TensorLike,
    y: TensorLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: TensorLike | None = None,
    aweights: TensorLike | None = None,
    *,
    dtype: MaybeDtype = None,
) -> Array:
    """The covariance of each pair of rows, in a NumPy array. The rows are never made dense.

    Args:
        m: A row for each variable, and a column for each observation.
        y: More variables.
        rowvar: If false, the columns are the variables.
        bias: Divide by the number of observations, and not by one less.
        ddof: Divide by that number less this, whatever `bias` says.
        fweights: How often each observation occurred.
        aweights: How much each observation counts.
        dtype: By default float64, or complex128.

    Raises:
        ValueError: There are more than two axes, or not one weight from 0 for each observation.
        MemoryError: The result cannot fit.

    Examples:
        >>> fb.cov(fb.asarray([[0, 0, 3], [3, 0, 0]]))
        array([[ 3. , -1.5],
               [-1.5,  3. ]])
    """
    rows = concatenate([_variables(x, rowvar) for x in (m, y) if x is not None])
    wide = np.result_type(rows.dtype, np.float64)
    count, observations = rows.shape
    _core.require_memory(min(3 * count**2 * wide.itemsize, 2**64 - 1), "cov: the result")
    rows = _near_zero(rows.astype(wide))

    lost = (0 if bias else 1) if ddof is None else ddof
    given = [_observation_weights(x, observations) for x in (fweights, aweights) if x is not None]
    weights = np.prod(given, axis=0)
    total = weights.sum() if given else np.float64(observations)
    weighted = rows * weights if given else rows
    with np.errstate(all="ignore"):
        freedom = total - lost * (1 if aweights is None else (weights * given[-1]).sum() / total)
        sums = weighted.sum(1).todense()
        products: Array = (weighted @ rows.conj().T).todense()
        products -= np.outer(sums, sums.conj() / total)
        products /= max(freedom, 0)
    return products.astype(dtype or wide, copy=False).squeeze()


def corrcoef(
    x: TensorLike, y: TensorLike | None = None, rowvar: bool = True, *, dtype: MaybeDtype = None
) -> Array:
    """Pearson's correlation of each pair of rows of `x`, in a NumPy array.

    The arguments and errors are as in `cov`.

    Examples:
        >>> fb.corrcoef(fb.asarray([[0, 0, 3], [3, 0, 0]]))
        array([[ 1. , -0.5],
               [-0.5,  1. ]])
    """
    covariance = cov(x, y, rowvar, dtype=dtype)
    with np.errstate(all="ignore"):
        if covariance.ndim == 0:
            return covariance / covariance
        spreads = np.sqrt(covariance.diagonal().real)
        covariance /= spreads[:, None]
        covariance /= spreads
    parts = covariance.view(spreads.dtype)
    np.clip(parts, -1, 1, out=parts)  # Rounding may have passed these.
    return covariance
