"""Labels as the JSON that .fib and Parquet files carry. docs/fib.md specifies it."""

import datetime
import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from fibril._extras import require
from fibril._interop.labels import Labels, is_numbering

_NUMBERS = re.compile(r"bool|u?int(8|16|32|64)|float(32|64)")
_TIMES = re.compile(r"(datetime|timedelta)64\[(s|ms|us|ns)\]")


def encode(labels: Labels) -> str:
    axes = [{"name": _scalar(name, name), **describe(name, x)} for name, x in labels.items()]
    return json.dumps(axes, separators=(",", ":"))


def decode(text: bytes, shape: Sequence[int]) -> Labels:
    axes = json.loads(text)
    if len(axes) != len(shape) or len({axis["name"] for axis in axes}) != len(shape):
        raise ValueError(f"its labels do not name each axis of shape {tuple(shape)} once")
    return {axis["name"]: index_of(axis, extent) for axis, extent in zip(axes, shape, strict=True)}


def describe(name: Any, index: Any) -> dict[str, Any]:
    pandas = require("pandas", extra="pandas")
    if is_numbering(index):
        return {"type": "none"}
    if isinstance(index, pandas.CategoricalIndex):
        index = pandas.Index(np.asarray(index)) if index.hasnans else index.categories[index.codes]
    if isinstance(index, pandas.MultiIndex) or index.hasnans:
        raise ValueError(f"write: each place on axis {name!r} needs one label, and none missing")
    if isinstance(index, pandas.PeriodIndex):
        return {"type": "period", "frequency": index.freqstr, "values": index.asi8.tolist()}
    if isinstance(index, pandas.DatetimeIndex) and index.tz is not None:
        return describe(name, index.tz_convert(None)) | {"zone": _zone_name(name, index)}
    dtype = str(getattr(index.dtype, "numpy_dtype", index.dtype))
    if _TIMES.fullmatch(dtype):
        return {"type": dtype, "values": index.asi8.tolist()}
    if _NUMBERS.fullmatch(dtype):
        return {"type": dtype, "values": index.tolist()}
    if index.inferred_type in ("string", "empty"):
        return {"type": "text", "values": index.tolist()}
    if index.inferred_type == "date" and all(type(day) is datetime.date for day in index):
        return {"type": "date", "values": [day.isoformat() for day in index]}
    return {"type": "mixed", "values": [_scalar(name, label) for label in index]}


def _zone_name(name: Any, index: Any) -> str:
    zone = str(index.tz)
    try:
        index[:0].tz_convert(zone)
    except (KeyError, ValueError):
        raise ValueError(
            f"write: the time zone of axis {name!r} has no standard name; use tz_convert('UTC')"
        ) from None
    return zone


def _scalar(name: Any, label: Any) -> Any:
    if isinstance(label, np.number | np.bool_) and not isinstance(label, np.timedelta64):
        label = label.item()
    if not isinstance(label, str | int | float):
        raise TypeError(
            f"write: a file keeps text, numbers and dates, but axis {name!r} has {label!r}; "
            "convert its labels with astype(str)"
        )
    return label


def index_of(axis: dict[str, Any], extent: int) -> Any:
    pandas = require("pandas", extra="pandas")
    name, kind = axis["name"], axis["type"]
    if kind == "none":
        return pandas.RangeIndex(extent, name=name)
    values = axis["values"]
    if not isinstance(values, list) or len(values) != extent:
        raise ValueError(f"axis {name!r} does not have a label for each of its {extent} places")
    if kind == "period":
        return pandas.PeriodIndex.from_ordinals(values, freq=axis["frequency"], name=name)
    if _TIMES.fullmatch(kind):
        index = pandas.Index(np.array(values, np.int64).view(kind), name=name)
        return index.tz_localize("UTC").tz_convert(axis["zone"]) if "zone" in axis else index
    if _NUMBERS.fullmatch(kind):
        return pandas.Index(np.array(values, kind), name=name)
    if kind == "date":
        return pandas.Index(list(map(datetime.date.fromisoformat, values)), name=name)
    if kind not in ("text", "mixed"):
        raise ValueError(f"axis {name!r} has labels of the unknown type {kind!r}")
    return pandas.Index(values, dtype=str if kind == "text" else object, name=name)
