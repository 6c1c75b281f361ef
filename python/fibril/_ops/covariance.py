"""Covariances and correlations, from one sparse product of rows that are never made dense."""

from __future__ import annotations

from typing import Any

from fibril import _core
from fibril._adapt.arrays import Array, view
from fibril._adapt.devices import handed_over
from fibril._adapt.operands import as_tensor, dense_argument
from fibril._ops.join import vstack
from fibril._typing import MaybeDtype, Tensor, TensorLike

__all__ = ["corrcoef", "cov"]


def _variables(first: Any, second: Any, rowvar: bool) -> Tensor:
    """A matrix with a row for each variable."""
    given = [as_tensor(x) for x in (first, second) if x is not None]
    return vstack(x if rowvar else x.T for x in given)


def _as_array(matrix: Tensor, dtype: MaybeDtype) -> Array:
    cells = handed_over(_core.values_of(matrix), matrix.shape)
    return cells.astype(dtype or cells.dtype, copy=False).squeeze()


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
        y: More variables, laid out like `m`.
        rowvar: If false, the columns are the variables.
        bias: Divide by the number of observations, and not by one less.
        ddof: If given, the divisor is the number of observations minus `ddof`, and `bias` is
            ignored.
        fweights: How often each observation occurred.
        aweights: How much each observation counts.
        dtype: By default float64, or complex128.

    Raises:
        ValueError: An operand has more than two axes, or there is not one non-negative weight for
            each observation.
        MemoryError: The result does not fit in memory.

    Examples:
        >>> fb.cov(fb.asarray([[0, 0, 3], [3, 0, 0]]))
        array([[ 3. , -1.5],
               [-1.5,  3. ]])
    """
    lost = (0 if bias else 1) if ddof is None else float(ddof)
    counts, shares = (
        None if x is None else view(dense_argument(x), "the weights") for x in (fweights, aweights)
    )
    return _as_array(_core.cov(_variables(m, y, rowvar), lost, counts, shares), dtype)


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
    return _as_array(_core.corrcoef(_variables(x, y, rowvar)), dtype)
