"""pandas' sparse arrays, and the series and frames that hold them."""

import sys
from typing import Any

import numpy as np

from fibril import _core
from fibril._ops.create import from_coords, from_dense
from fibril._typing import MaybeDtype, Tensor


def is_array(x: object) -> bool:
    """Whether `x` is any pandas container or array, sparse or not."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(
        x, pandas.Series | pandas.DataFrame | pandas.Index | pandas.api.extensions.ExtensionArray
    )


def _is_sparse(dtype: object) -> bool:
    return isinstance(dtype, sys.modules["pandas"].SparseDtype)


def owns(x: Any) -> bool:
    return is_array(x) and any(map(_is_sparse, x.dtypes if x.ndim == 2 else [x.dtype]))


def load(x: Any, dtype: MaybeDtype = None) -> Tensor:
    if x.ndim == 1:
        return _load_column(getattr(x, "array", x), dtype)
    # Dense columns take the first sparse column's fill, since the fills of the parts decide the
    # fill of a join.
    fill = _load_column(x.iloc[:0, list(map(_is_sparse, x.dtypes)).index(True)].array).fill_value
    columns = [
        _load_column(column.array, dtype)
        if _is_sparse(column.dtype)
        else from_dense(column, "coo", dtype or np.result_type(np.asarray(column), fill), fill)
        for _, column in x.items()
    ]
    return _core.stack(columns, 1)


def _load_column(array: Any, dtype: MaybeDtype = None) -> Tensor:
    fill = np.nan if array.fill_value is sys.modules["pandas"].NA else array.fill_value
    if dtype is None:  # Integers may have a fill of NaN.
        dtype = np.result_type(array.sp_values, fill) if fill != fill else array.sp_values.dtype
    places = array.sp_index.to_int_index().indices
    return from_coords([places], array.sp_values, len(array), dtype=dtype, fill_value=fill)
