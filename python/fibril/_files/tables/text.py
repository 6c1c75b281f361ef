"""What the labels of a text table mean. Nothing is converted unless that loses nothing."""

import unicodedata
from typing import Any, NamedTuple

from fibril._extras import require
from fibril._files.tables.arrow import arrow
from fibril._files.tables.dates import as_dates
from fibril._files.tables.numbers import as_number_labels
from fibril._files.tables.padding import trimmed

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"


class Spelling(NamedTuple):
    day_first: bool | None = None
    decimal: str | None = None
    encoding: str | None = None


def guarded(cells: Any) -> Any:
    """Text that a spreadsheet will not run. `cleaned` undoes it."""
    return arrow("compute").replace_substring_regex(cells, f"^({_FORMULA})", r"'\1")


def cleaned(cells: Any) -> Any:
    """Without padding or guards, and with each accent spelt one way. An empty cell is null."""
    pyarrow, compute = arrow(), arrow("compute")
    cells = trimmed(cells)
    if compute.any(compute.starts_with(cells, "'")).as_py():
        cells = compute.replace_substring_regex(cells, f"^'({_FORMULA})", r"\1")
    if not compute.all(compute.string_is_ascii(cells), min_count=0).as_py():
        composed = [unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()]
        cells = pyarrow.array(composed, cells.type)
    return compute.if_else(compute.equal(cells, ""), None, cells)


def as_labels(cells: Any, name: str, spelling: Spelling) -> Any:
    """A pandas index of numbers, of dates, or else of text."""
    pandas, cells = require("pandas", extra="tables"), cleaned(cells)
    meant = None
    if len(cells) > 0 and cells.null_count == 0:
        meant = as_number_labels(cells, spelling.decimal)
        meant = as_dates(cells, name, spelling.day_first) if meant is None else meant
    return pandas.Index(cells.to_pandas() if meant is None else meant)
