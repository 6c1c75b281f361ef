"""Covariances and correlations, from one sparse product of rows that are never made dense."""

from __future__ import annotations

from typing import Any

import numpy as np

from fibril import _core
from fibril._arrays import Array, core_scalar
from fibril._core import Tensor
from fibril._elementwise import choose_by
from fibril._hosts import asarray
from fibril._join import concatenate
from fibril._operands import dense_argument
from fibril._typing import MaybeDtype, TensorLike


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


def _are_finite(rows: Tensor) -> Array:
    """Whether each row is finite throughout."""
    return np.asarray(np.isfinite(rows).all(1))


def _weighted_sums(rows: Tensor, weights: Array | None) -> Array:
    return rows.sum(1).todense() if weights is None else rows @ weights


def _moments(rows: Tensor, weights: Array | None) -> tuple[Array, Array]:
    """The rows' weighted means, and the weighted sums of products of the distances from them.

    Each row is first shifted, which changes no distance, so that its mean is small beside its
    spread. If most of a row's weight is unstored, its fill is shift enough, and keeps it sparse.
    """
    count, observations = rows.shape
    total = np.float64(observations if weights is None else weights.sum())
    is_crowded = _weighted_sums(rows.pattern, weights) > total / 2
    if weights is not None and int(is_crowded.sum()) * observations > 4 * rows.nnz + observations:
        return _moments_of_halves(rows, weights)

    shifts = np.where(is_crowded, _weighted_sums(rows, weights) / total, rows.fill_value)
    near = _core.refill(rows - shifts.reshape(count, 1), core_scalar(rows.dtype.type(0)))
    near = near.asformat("coo", prune=True)
    sums = _weighted_sums(near, weights)
    products: Array = ((near if weights is None else near * weights) @ near.conj().T).todense()
    products -= np.outer(sums, sums.conj() / total)
    return shifts + sums / total, products


def _moments_of_halves(rows: Tensor, weights: Array) -> tuple[Array, Array]:
    """The moments of the heavy and the light observations, merged as Chan, Golub and LeVeque do.

    Where a few observations have most of the weight, shifting the rows that store them would make
    those rows dense.
    """
    is_heavy = weights > np.sqrt(weights.min()) * np.sqrt(weights.max())
    heavy, light = weights[is_heavy], weights[~is_heavy]
    means, products = _moments(rows[:, is_heavy], heavy)
    other_means, other_products = _moments(rows[:, ~is_heavy], light)
    gaps, share = other_means - means, light.sum() / weights.sum()
    products += other_products
    products += np.outer(gaps, gaps.conj() * heavy.sum() * share)
    return means + gaps * share, products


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
    rows = rows.astype(wide, copy=False)
    # A row with a NaN or an infinity has no covariance, so it may as well be empty.
    are_finite = _are_finite(rows)
    if not np.isfinite(rows.fill_value):
        rows = rows.with_fill(0)
    if not are_finite.all():
        rows = choose_by(are_finite.reshape(count, 1), rows, rows.fill_value)

    lost = (0 if bias else 1) if ddof is None else ddof
    given = [_observation_weights(x, observations) for x in (fweights, aweights) if x is not None]
    weights = np.prod(given, axis=0) if given else None
    with np.errstate(all="ignore"):
        if weights is None:
            freedom, (_, products) = observations - lost, _moments(rows, None)
        else:
            total = weights.sum()
            freedom = total - lost * (1 if aweights is None else weights @ given[-1] / total)
            _, products = _moments(rows[:, weights > 0], weights[weights > 0])
        products /= np.float64(max(freedom, 0))
    products[~are_finite] = products[:, ~are_finite] = np.nan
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
