"""Converts pandas frames that have a column of labels for each axis, and a column of values."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from fibril._adapt.arrays import Array, Number
from fibril._extras import require
from fibril._interop.labels import is_numbering, labels_for
from fibril._ops.create import from_coords
from fibril._types.format import FormatLike
from fibril._typing import MaybeDtype, Tensor


def from_frame(
    frame: Any,
    axes: Sequence[Hashable],
    values: Hashable | None = None,
    *,
    labels: Mapping[Any, Any] | None = None,
    format: FormatLike = "coo",
    dtype: MaybeDtype = None,
    duplicates: str = "sum",
    fill_value: Number = 0,
) -> tuple[Tensor, dict[Any, Any]]:
    """A tensor with an entry for each row of a pandas frame, and a dict of each axis's labels.

    The dict maps each axis's column name to a pandas index.

    Args:
        frame: A pandas frame.
        axes: For each axis, the name of a column or of a level of the index.
        values: The column of values. Without it, the tensor counts the rows.
        labels: The labels of some axes, by name. By default, an axis's labels are its column's
            categories, or else the column's distinct values in sorted order.
        format: How to store the result.
        dtype: By default, that of the values.
        duplicates: How rows of the same cell are combined, as in `from_coords`.
        fill_value: What the unstored cells hold.

    Raises:
        ValueError: A column is missing or named twice, or a row lacks a label or a value.
        TypeError: The values are not numbers.

    Examples:
        >>> import pandas as pd
        >>> sales = pd.DataFrame({"shop": ["b", "a", "b"], "sold": [1, 5, 2]})
        >>> t, labels = fb.from_frame(sales, ["shop"], "sold")
        >>> t.todense(), list(labels["shop"])
        (array([5, 3]), ['a', 'b'])
    """
    pandas = require("pandas", extra="pandas")
    names: list[Any] = [axes] if isinstance(axes, str) else list(axes)
    levels = [name for name in frame.index.names if name in names and name not in frame.columns]
    frame = frame.reset_index(levels) if levels else frame
    columns = list(frame.columns)
    for name in names if values is None else [*names, values]:
        if columns.count(name) != 1 or names.count(name) > 1:
            raise ValueError(f"from_frame: {name!r} must be named once, and be one of {columns}")
    if strays := [name for name in labels or {} if name not in names]:
        raise ValueError(
            f"from_frame: there are labels for {strays[0]!r}, but the axes are {names}"
        )
    coded = {name: _coded(pandas, frame[name], (labels or {}).get(name)) for name in names}
    data = np.broadcast_to(1, len(frame)) if values is None else _numbers(frame[values])
    tensor = from_coords(
        [codes for codes, _ in coded.values()],
        data,
        [len(index) for _, index in coded.values()],
        format=format,
        dtype=dtype,
        duplicates=duplicates,
        fill_value=fill_value,
    )
    return tensor, {name: index for name, (_, index) in coded.items()}


def _coded(pandas: Any, column: Any, given: Any) -> tuple[Array, Any]:
    if given is not None:
        index = pandas.Index(given)
        if not index.is_unique:
            raise ValueError(f"from_frame: the labels given for {column.name!r} repeat")
        codes = index.get_indexer(column)
    elif isinstance(column.dtype, pandas.CategoricalDtype):
        codes, index = column.cat.codes.to_numpy(), column.cat.categories
    else:
        codes, index = pandas.factorize(column, sort=True)
    if len(codes) > 0 and codes.min() < 0:
        row = codes.argmin()
        raise ValueError(
            f"from_frame: row {column.index[row]} has {column.iloc[row]!r} for {column.name!r}, "
            "which is not a label; drop such rows, or give them one"
        )
    return codes, index.rename(column.name)


def _numbers(column: Any) -> Array:
    # A nullable column has a `numpy_dtype`.
    dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
    if dtype.kind not in "biufc":
        raise TypeError(f"from_frame: the values must be numbers, but {column.name!r} is {dtype}")
    if column.hasnans:
        raise ValueError(
            f"from_frame: {column.name!r} has missing values, the first in row "
            f"{column.isna().idxmax()}; drop or fill them"
        )
    return np.asarray(column.to_numpy(dtype))


def to_frame(tensor: Tensor, labels: Any, name: str) -> Any:
    pandas = require("pandas", extra="pandas")
    labels = labels_for(tensor, labels, "to_frame")
    if name in labels:
        raise ValueError(f"to_frame: an axis is called {name!r}; give the values another name=")
    listed = tensor.asformat("coo")
    columns = {
        axis: codes if is_numbering(index) else index.take(codes)
        for (axis, index), codes in zip(labels.items(), listed.coords, strict=True)
    }
    return pandas.DataFrame(columns | {name: listed.data})
