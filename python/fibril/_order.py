"""Sorting, and order statistics. Their cost follows the entries, however many cells are counted."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fibril import _core
from fibril._arguments import as_axes, choose
from fibril._arrays import as_array, core_dtype
from fibril._core import Tensor
from fibril._elementwise import apply
from fibril._hosts import asarray
from fibril._indexing import take
from fibril._operands import along, as_tensor, dense_argument, refuse_out, tensor_or_scalar
from fibril._reduce import Axes, Axis

_METHODS = dict(_core.QuantileMethod.__members__)


def sort(
    a: Any,
    axis: Axis = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Tensor:
    """Sorts each fiber, with NaN as the largest. It is always stable, whatever `kind` says."""
    return _core.sort(*along(a, axis), bool(descending))


def argsort(
    a: Any,
    axis: Axis = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Tensor:
    """Where each cell of `sort`'s result came from. It stores every cell, in the "dense" format."""
    tensor = as_tensor(a)
    return _core.argsort(
        *along(tensor.reshape(1) if tensor.ndim == 0 else tensor, axis), bool(descending)
    )


def searchsorted(a: Any, v: Any, side: Any = "left", sorter: Any = None) -> Any:
    """Where each cell of `v` would go in the sorted vector `a`."""
    line = as_tensor(a)
    if line.ndim != 1:
        raise ValueError(f"searchsorted: a must be a vector, but has shape {line.shape}")
    line = (line if sorter is None else take(line, sorter)).asformat("coo")
    fill, unstored = np.atleast_1d(line.fill_value), line.size - line.nnz

    def place(values: Any) -> Any:
        is_past_fill = np.searchsorted(fill, values, side)
        return np.searchsorted(line.data, values, side) + is_past_fill * unstored

    return tensor_or_scalar(apply("searchsorted", place, v))


def _all_or(axis: Axes, tensor: Tensor) -> list[int]:
    return as_axes(range(tensor.ndim) if axis is None else axis)


def _median(name: str, a: Any, axis: Axes, out: None, keepdims: bool) -> Any:
    refuse_out(name, out)
    tensor, skip_nan = as_tensor(a), name.startswith("nan")
    return tensor_or_scalar(_core.median(tensor, _all_or(axis, tensor), bool(keepdims), skip_nan))


def median(
    a: Any,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Any:
    """The middle cell, or the mean of the middle two. Unstored cells count."""
    return _median("median", a, axis, out, keepdims)


def nanmedian(
    a: Any,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Any:
    """The median of the cells that are not NaN. With NaN as the fill, that of the entries."""
    return _median("nanmedian", a, axis, out, keepdims)


def _quantile(name: str, a: Any, q: Any, axis: Axes, out: None, method: str, keepdims: bool) -> Any:
    refuse_out(name, out)
    tensor, rule = as_tensor(a), choose(_METHODS, method, f"{name}: method")
    given: Any = q if np.isscalar(q) else dense_argument(q)
    # NumPy checks q, and settles the dtype.
    usual = getattr(np, name.removeprefix("nan"))
    dtype = usual(np.zeros(1, tensor.dtype), given, method=method).dtype
    if dtype.kind in "biu" and method == "linear":  # Whole numbers ask for the ends, exactly.
        rule = _core.QuantileMethod.lower
    shares = as_array(given).astype(np.float64) / (100 if usual is np.percentile else 1)
    options = _all_or(axis, tensor), bool(keepdims), name.startswith("nan"), rule, core_dtype(dtype)
    results = _core.quantile(tensor, shares.ravel().tolist() or [0], *options)
    if shares.ndim == 0:
        return tensor_or_scalar(results[0])
    return asarray(results)[: shares.size].reshape(shares.shape + results[0].shape)


def quantile(
    a: Any,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Any:
    """The value below which a share `q` of the cells lie, by any of NumPy's methods."""
    return _quantile("quantile", a, q, axis, out, method, keepdims)


def nanquantile(
    a: Any,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Any:
    """The quantiles of the cells that are not NaN."""
    return _quantile("nanquantile", a, q, axis, out, method, keepdims)


def percentile(
    a: Any,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Any:
    """As `quantile`, with `q` from 0 to 100."""
    return _quantile("percentile", a, q, axis, out, method, keepdims)


def nanpercentile(
    a: Any,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Any:
    """The percentiles of the cells that are not NaN."""
    return _quantile("nanpercentile", a, q, axis, out, method, keepdims)
