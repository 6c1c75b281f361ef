"""Sorting, and order statistics. Their cost follows the entries, however many cells are counted."""

# A number is array-like too, so the overloads for numbers come first.
# mypy: disable-error-code="overload-overlap"

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from fibril import _core
from fibril._arguments import Integers, as_axes, choose
from fibril._arrays import Array, Number, as_array, core_dtype
from fibril._core import Tensor
from fibril._elementwise import apply
from fibril._hosts import asarray
from fibril._indexing import take
from fibril._operands import along, as_tensor, dense_argument, refuse_out, tensor_or_scalar
from fibril._typing import Axes, Axis, Scalar, TensorLike, TensorOrScalar

_METHODS = dict(_core.QuantileMethod.__members__)


def sort(
    a: TensorLike,
    axis: Axis = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
) -> Tensor:
    """Sorts each fiber, with NaN as the largest. It is always stable, whatever `kind` says."""
    return _core.sort(*along(a, axis), bool(descending))


def argsort(
    a: TensorLike,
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


# fmt: off
@overload
def searchsorted(a: TensorLike, v: Number, side: Literal["left", "right"] = ...,
                 sorter: TensorLike | None = ...) -> np.int64: ...
@overload
def searchsorted(a: TensorLike, v: TensorLike,
                 side: Literal["left", "right"] = ...,
                 sorter: TensorLike | None = ...) -> Tensor: ...
# fmt: on
def searchsorted(
    a: TensorLike,
    v: TensorLike,
    side: Literal["left", "right"] = "left",
    sorter: TensorLike | None = None,
) -> TensorOrScalar:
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


# fmt: off
@overload
def median(a: TensorLike, axis: None = ..., out: None = ..., overwrite_input: bool = ...,
           keepdims: Literal[False] = ...) -> Scalar: ...
@overload
def median(a: TensorLike, axis: Integers, out: None = ..., overwrite_input: bool = ...,
           keepdims: bool = ...) -> Tensor: ...
@overload
def median(a: TensorLike, axis: Axes = ..., out: None = ..., overwrite_input: bool = ..., *,
           keepdims: Literal[True]) -> Tensor: ...
@overload
def median(a: TensorLike, axis: Axes = ..., out: None = ..., overwrite_input: bool = ...,
           keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def median(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> TensorOrScalar:
    """The middle cell, or the mean of the middle two. Unstored cells count."""
    return _median("median", a, axis, out, keepdims)


# fmt: off
@overload
def nanmedian(a: TensorLike, axis: None = ..., out: None = ..., overwrite_input: bool = ...,
              keepdims: Literal[False] = ...) -> Scalar: ...
@overload
def nanmedian(a: TensorLike, axis: Integers, out: None = ..., overwrite_input: bool = ...,
              keepdims: bool = ...) -> Tensor: ...
@overload
def nanmedian(a: TensorLike, axis: Axes = ..., out: None = ..., overwrite_input: bool = ..., *,
              keepdims: Literal[True]) -> Tensor: ...
@overload
def nanmedian(a: TensorLike, axis: Axes = ..., out: None = ..., overwrite_input: bool = ...,
              keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def nanmedian(
    a: TensorLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> TensorOrScalar:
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


# fmt: off
@overload
def quantile(a: TensorLike, q: float, axis: None = ..., out: None = ...,
             overwrite_input: bool = ..., method: str = ...,
             keepdims: Literal[False] = ...) -> Scalar: ...
@overload
def quantile(a: TensorLike, q: float, axis: Integers, out: None = ..., overwrite_input: bool = ...,
             method: str = ..., keepdims: bool = ...) -> Tensor: ...
@overload
def quantile(a: TensorLike, q: float, axis: Axes = ..., out: None = ...,
             overwrite_input: bool = ..., method: str = ..., *,
             keepdims: Literal[True]) -> Tensor: ...
@overload
def quantile(a: TensorLike, q: Sequence[float] | Array, axis: Axes = ..., out: None = ...,
             overwrite_input: bool = ..., method: str = ..., keepdims: bool = ...) -> Tensor: ...
@overload
def quantile(a: TensorLike, q: Number, axis: Axes = ..., out: None = ...,
             overwrite_input: bool = ..., method: str = ...,
             keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def quantile(
    a: TensorLike,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> TensorOrScalar:
    """The value below which a share `q` of the cells lie, by any of NumPy's methods."""
    return _quantile("quantile", a, q, axis, out, method, keepdims)


# fmt: off
@overload
def nanquantile(a: TensorLike, q: float, axis: None = ..., out: None = ...,
                overwrite_input: bool = ..., method: str = ...,
                keepdims: Literal[False] = ...) -> Scalar: ...
@overload
def nanquantile(a: TensorLike, q: float, axis: Integers, out: None = ...,
                overwrite_input: bool = ..., method: str = ..., keepdims: bool = ...) -> Tensor: ...
@overload
def nanquantile(a: TensorLike, q: float, axis: Axes = ..., out: None = ...,
                overwrite_input: bool = ..., method: str = ..., *,
                keepdims: Literal[True]) -> Tensor: ...
@overload
def nanquantile(a: TensorLike, q: Sequence[float] | Array, axis: Axes = ..., out: None = ...,
                overwrite_input: bool = ..., method: str = ..., keepdims: bool = ...) -> Tensor: ...
@overload
def nanquantile(a: TensorLike, q: Number, axis: Axes = ..., out: None = ...,
                overwrite_input: bool = ..., method: str = ...,
                keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def nanquantile(
    a: TensorLike,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> TensorOrScalar:
    """The quantiles of the cells that are not NaN."""
    return _quantile("nanquantile", a, q, axis, out, method, keepdims)


# fmt: off
@overload
def percentile(a: TensorLike, q: float, axis: None = ..., out: None = ...,
               overwrite_input: bool = ..., method: str = ...,
               keepdims: Literal[False] = ...) -> Scalar: ...
@overload
def percentile(a: TensorLike, q: float, axis: Integers, out: None = ...,
               overwrite_input: bool = ..., method: str = ..., keepdims: bool = ...) -> Tensor: ...
@overload
def percentile(a: TensorLike, q: float, axis: Axes = ..., out: None = ...,
               overwrite_input: bool = ..., method: str = ..., *,
               keepdims: Literal[True]) -> Tensor: ...
@overload
def percentile(a: TensorLike, q: Sequence[float] | Array, axis: Axes = ..., out: None = ...,
               overwrite_input: bool = ..., method: str = ..., keepdims: bool = ...) -> Tensor: ...
@overload
def percentile(a: TensorLike, q: Number, axis: Axes = ..., out: None = ...,
               overwrite_input: bool = ..., method: str = ...,
               keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def percentile(
    a: TensorLike,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> TensorOrScalar:
    """As `quantile`, with `q` from 0 to 100."""
    return _quantile("percentile", a, q, axis, out, method, keepdims)


# fmt: off
@overload
def nanpercentile(a: TensorLike, q: float, axis: None = ..., out: None = ...,
                  overwrite_input: bool = ..., method: str = ...,
                  keepdims: Literal[False] = ...) -> Scalar: ...
@overload
def nanpercentile(a: TensorLike, q: float, axis: Integers, out: None = ...,
                  overwrite_input: bool = ..., method: str = ...,
                  keepdims: bool = ...) -> Tensor: ...
@overload
def nanpercentile(a: TensorLike, q: float, axis: Axes = ..., out: None = ...,
                  overwrite_input: bool = ..., method: str = ..., *,
                  keepdims: Literal[True]) -> Tensor: ...
@overload
def nanpercentile(a: TensorLike, q: Sequence[float] | Array, axis: Axes = ..., out: None = ...,
                  overwrite_input: bool = ..., method: str = ...,
                  keepdims: bool = ...) -> Tensor: ...
@overload
def nanpercentile(a: TensorLike, q: Number, axis: Axes = ..., out: None = ...,
                  overwrite_input: bool = ..., method: str = ...,
                  keepdims: bool = ...) -> TensorOrScalar: ...
# fmt: on
def nanpercentile(
    a: TensorLike,
    q: ArrayLike,
    axis: Axes = None,
    out: None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> TensorOrScalar:
    """The percentiles of the cells that are not NaN."""
    return _quantile("nanpercentile", a, q, axis, out, method, keepdims)
