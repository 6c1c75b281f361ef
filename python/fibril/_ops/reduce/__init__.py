"""Reductions. Each gives a tensor, or a NumPy scalar when no axis is left."""

from fibril._ops.reduce.equality import allclose, array_equal
from fibril._ops.reduce.extremes import (
    argmax,
    argmin,
    max,
    min,
    nanargmax,
    nanargmin,
    nanmax,
    nanmin,
)
from fibril._ops.reduce.moments import mean, nanmean, nanstd, nanvar, std, var
from fibril._ops.reduce.norms import matrix_norm, norm, vector_norm
from fibril._ops.reduce.totals import all, any, count_nonzero, nanprod, nansum, prod, sum

__all__ = [
    "all",
    "allclose",
    "any",
    "argmax",
    "argmin",
    "array_equal",
    "count_nonzero",
    "matrix_norm",
    "max",
    "mean",
    "min",
    "nanargmax",
    "nanargmin",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
    "norm",
    "prod",
    "std",
    "sum",
    "var",
    "vector_norm",
]
