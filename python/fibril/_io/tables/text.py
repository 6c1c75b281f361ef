"""Interprets a text table's labels. Text becomes numbers or dates only if nothing is lost."""

import unicodedata
from typing import Any

from fibril._io.request import Request
from fibril._io.tables import PADDING, arrow, pandas
from fibril._io.tables.dates import as_dates
from fibril._io.tables.numbers import as_number_labels

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"


def guarded(cells: Any) -> Any:
    """Escapes text that a spreadsheet would run as a formula. `cleaned` undoes the escape."""
    return arrow("compute").replace_substring_regex(cells, f"^({_FORMULA})", r"'\1")


def cleaned(cells: Any) -> Any:
    """Trims padding, undoes `guarded` and normalizes to NFC. An empty cell becomes null."""
    pyarrow, compute = arrow(), arrow("compute")
    cells = compute.utf8_trim(cells, PADDING)
    if compute.any(compute.starts_with(cells, "'")).as_py():
        cells = compute.replace_substring_regex(cells, f"^'({_FORMULA})", r"\1")
    if not compute.all(compute.string_is_ascii(cells), min_count=0).as_py():
        composed = [unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()]
        cells = pyarrow.array(composed, cells.type)
    return compute.if_else(compute.equal(cells, ""), None, cells)


def cleaned_names(cells: list[str]) -> list[str]:
    return list(cleaned(arrow().array(cells)).fill_null("").to_pylist())


def as_labels(cells: Any, name: Any, request: Request) -> Any:
    """A pandas index of numbers or of dates, or else the text as an Arrow array."""
    cells = cleaned(cells)
    meant = None
    if len(cells) > 0 and cells.null_count == 0:
        meant = as_number_labels(cells, request.decimal)
        if meant is None and request.dates:
            meant = as_dates(cells, name, request.day_first)
    return cells if meant is None else pandas().Index(meant)
