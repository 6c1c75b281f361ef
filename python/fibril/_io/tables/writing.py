"""Writing a tensor's entries as the rows of CSV, TSV or Parquet."""

import csv
import json
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fibril._interop.hosts.common import require_dtype, require_zero_fill
from fibril._interop.labels import Labels, is_numbering
from fibril._io import label_json
from fibril._io.common import Progress
from fibril._io.tables import arrow, arrow_csv, arrow_parquet, compute
from fibril._io.tables.cells import cleaned, guarded
from fibril._io.tables.columns import VALUE, folded
from fibril._io.tables.delimited import RANGED
from fibril._io.tables.parquet import NOTE
from fibril._typing import Tensor

_ROWS_AT_A_TIME = 1 << 20


def write_text(
    path: Path, tensor: Tensor, labels: Labels | None, separator: str, progress: Progress | None
) -> None:
    names = _names(tensor, labels)
    require_zero_fill(tensor, "write: a text table", "write .fib or .parquet")
    if ranged := next(filter(RANGED.fullmatch, names), None):
        raise ValueError(f"write: a column called {ranged!r} would read back as coordinates")
    if not labels:
        for axis, extent in enumerate(tensor.shape):
            names[axis] += f"[1..{extent}]"
        # The file reads back as float64, where a float32's shortest digits give another value.
        tensor = tensor.astype("float64") if tensor.dtype == "float32" else tensor
    cells = [_texts(*axis) for axis in labels.items()] if labels else None
    with path.open("w", encoding="utf-8", newline="") as file:
        header = guarded(arrow.array(names)).to_pylist()
        csv.writer(file, delimiter=separator, lineterminator="\n").writerow(header)
    # Arrow quotes all text or none.
    special = (compute.match_substring_regex(x, f'[{separator}"\r\n]') for x in cells or () if x)
    quoting = "needed" if any(compute.any(x).as_py() for x in special) else "none"
    style = arrow_csv.WriteOptions(include_header=False, delimiter=separator, quoting_style=quoting)
    with path.open("ab") as file:
        for *axes, values in _batches(tensor, cells, progress):
            arrow_csv.write_csv(arrow.table([*axes, _spelt(values)], names), file, style)


def write_parquet(
    path: Path, tensor: Tensor, labels: Labels | None, progress: Progress | None
) -> None:
    names = _names(tensor, labels)
    note: Any = {"columns": names, "shape": tensor.shape, "fill": tensor.fill_value.item()}
    if labels:
        note["labels"] = {str(name): label_json.describe(name, x) for name, x in labels.items()}
    cells = [_typed(*axis) for axis in labels.items()] if labels else None
    tables = (arrow.table(columns, names) for columns in _batches(tensor, cells, progress))
    first = next(tables)
    with arrow_parquet.ParquetWriter(path, first.schema, write_page_checksum=True) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
        writer.add_key_value_metadata({NOTE: json.dumps(note)})


def _batches(
    tensor: Tensor, labels: Sequence[Any] | None, progress: Progress | None
) -> Iterator[list[Any]]:
    """The entries' columns, a few rows at a time.

    Coordinates count from 1. In a labelled table, an axis without labels counts from 0.
    """
    listed, first = tensor.asformat("coo"), 0 if labels else 1
    axes, data = list(zip(labels or [None] * tensor.ndim, listed.coords, strict=True)), listed.data
    for start in range(0, max(listed.nnz, 1), _ROWS_AT_A_TIME):
        rows = slice(start, start + _ROWS_AT_A_TIME)
        columns = [
            codes[rows].astype(np.int64) + first if cells is None else cells.take(codes[rows])
            for cells, codes in axes
        ]
        yield [*columns, arrow.array(data[rows])]
        if progress:
            progress(min(rows.stop / max(listed.nnz, 1), 1.0))


def _names(tensor: Tensor, labels: Labels | None) -> list[str]:
    """The columns' names, for a tensor that a table can hold."""
    require_dtype(tensor, "a table", lacks=("float16", "bfloat16", "complex64", "complex128"))
    if tensor.ndim == 0:
        raise ValueError("write: a table needs an axis; reshape the tensor to (1,)")
    names = [*map(str, labels or (f"dim_{axis}" for axis in range(tensor.ndim))), VALUE]
    if len(set(map(folded, names)) - {""}) < len(names):
        raise ValueError(f"write: the columns {names} need names that differ in more than case")
    for name, index in (labels or {}).items():
        if not index.is_unique or index.nlevels > 1 or (not is_numbering(index) and index.hasnans):
            raise ValueError(
                f"write: a table needs one distinct label for each place, but those of {name!r} "
                "repeat, or are missing or nested; change them, or write .fib"
            )
    return names


def _texts(name: Any, index: Any) -> Any:
    """The text of each label."""
    if is_numbering(index):
        return None
    texts = arrow.array(index.astype(str).to_numpy(object), arrow.string())
    if index.dtype.kind in "iuf":  # A negative number is no formula.
        return texts
    cells = guarded(texts)
    if not (back := cleaned(cells)).equals(texts) or len(texts.unique()) < len(texts):
        pairs = zip(texts.to_pylist(), back.to_pylist(), strict=True)
        example = next((repr(text) for text, read in pairs if text != read), "a label")
        raise ValueError(
            f"write: {example} of axis {name!r} would not read back from text, where labels are "
            "trimmed, their accents composed, and none is empty; change it, or write .parquet"
        )
    return cells


def _spelt(values: Any) -> Any:
    """Floats keep a point, so that they read back as floats."""
    if not arrow.types.is_floating(values.type):
        return values.cast("int8") if arrow.types.is_boolean(values.type) else values
    texts = values.cast("string")
    is_whole = compute.ascii_is_decimal(compute.ascii_ltrim(texts, "-"))
    return compute.if_else(is_whole, compute.binary_join_element_wise(texts, ".0", ""), texts)


def _typed(name: Any, index: Any) -> Any:
    if is_numbering(index):
        return None
    if index.inferred_type.startswith("mixed"):
        raise ValueError(f"write: the labels of {name!r} must be of one type; or write .fib")
    return arrow.array(index.categories[index.codes] if hasattr(index, "codes") else index)
