"""Writing CSV and TSV."""

import csv
from pathlib import Path
from typing import Any

from fibril._core import Tensor
from fibril._files.common import Progress, require_no_fill
from fibril._files.tables.arrow import arrow
from fibril._files.tables.columns import (
    batches_of,
    header_for,
)
from fibril._files.tables.text import cleaned, guarded
from fibril._labels import Labels, is_numbering


def write(
    path: Path, tensor: Tensor, labels: Labels | None, separator: str, progress: Progress | None
) -> None:
    pyarrow, writer, compute = arrow(), arrow("csv"), arrow("compute")
    names = header_for(tensor, labels)
    require_no_fill(tensor, "a text table")
    cells = [_cells(*axis) for axis in labels.items()] if labels else [None] * tensor.ndim
    with path.open("w", encoding="utf-8", newline="") as file:
        header = guarded(pyarrow.array(names)).to_pylist()
        csv.writer(file, delimiter=separator, lineterminator="\n").writerow(header)
    # Arrow quotes all text or none.
    special = f'[{separator}"\r\n]'
    needs_quotes = any(
        compute.any(compute.match_substring_regex(x, special)).as_py()
        for x in cells
        if x is not None
    )
    options = writer.WriteOptions(
        include_header=False,
        delimiter=separator,
        quoting_style="needed" if needs_quotes else "none",
    )
    with path.open("ab") as file:
        for *axes, values in batches_of(tensor, cells, 0 if labels else 1, progress):
            writer.write_csv(pyarrow.table([*axes, _spelt(values)], names), file, options)


def _cells(name: Any, index: Any) -> Any:
    """The text of each label."""
    if is_numbering(index):
        return None
    pyarrow = arrow()
    texts = pyarrow.array(index.astype(str).to_numpy(object), pyarrow.string())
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
    pyarrow, compute = arrow(), arrow("compute")
    if not pyarrow.types.is_floating(values.type):
        return values.cast("int8") if pyarrow.types.is_boolean(values.type) else values
    texts = values.cast("string")
    is_whole = compute.ascii_is_decimal(compute.ascii_ltrim(texts, "-"))
    return compute.if_else(is_whole, compute.binary_join_element_wise(texts, ".0", ""), texts)
