"""Where a text table starts, below any title, and what separates its columns."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from statistics import median_high
from typing import NamedTuple

from fibril._io.tables import PADDING
from fibril._io.tables.columns import folded

SEPARATORS = "\t;|,"
_ROWS_SEARCHED = 100
_NO_HEADER = "if the table has no header, pass header=False"
_NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?")


class Row(NamedTuple):
    cells: list[str]
    filled: list[str]  # The cells that are not blank, without their padding.
    separator: str
    line: int
    last_line: int  # A quoted cell may have line breaks.

    def is_comment(self) -> bool:
        """Excel's line `sep=;` counts as one too."""
        return (self.separator.join(self.cells) + " ").startswith(("# ", "% ", "sep="))

    def has_number(self) -> bool:
        return any(map(_NUMBER.fullmatch, self.filled))


def rows_of(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that are not empty. This is slow: it finds the header, and the line of an error."""
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " "), 1
    with suppress(csv.Error):  # A cell is longer than this reader allows.
        for cells in reader:
            if filled := [text for cell in cells if (text := cell.strip(PADDING))]:
                yield Row(cells, filled, separator, line, reader.line_num)
            line = reader.line_num + 1


def top_row(text: str, separators: str, names: list[str] | None) -> Row:
    """The first row that has the `names`, or otherwise the first row of several cells.

    If `names` is None, the table has no header, and the row is its first entry. If separators do
    equally well, the first one wins.
    """
    lines = io.StringIO(text, newline="").readlines()
    samples = [rows for x in separators if (rows := [*islice(rows_of(lines, x), _ROWS_SEARCHED)])]
    if not samples:
        raise ValueError("the file is empty")
    top = _row_with(names or [], samples) or _first_row(max(samples, key=_width), names is not None)
    if names is not None and (all if names else any)(map(_NUMBER.fullmatch, top.filled)):
        raise ValueError(f"line {top.line} has numbers in place of names; {_NO_HEADER}")
    return top


def _row_with(names: list[str], samples: list[list[Row]]) -> Row | None:
    """The row that best matches `names`, or None if no row has any of them.

    Only titles may lie above that row: comments, shorter rows, and text that an empty row follows.
    """

    def merit(row: Row) -> tuple[int, ...]:
        found = {*map(folded, names)} & {folded(cell) for cell in row.filled}
        return len(found), row.separator != " ", len(row.filled) > 1, -row.line, len(row.cells)

    rows = max(samples, key=lambda rows: max(map(merit, rows)))
    top = max(rows, key=merit)
    if merit(top)[0] == 0:
        return None
    above = rows[: rows.index(top)]
    for row in above:
        is_set_apart = above[-1].last_line + 1 < top.line and not row.has_number()
        if len(row.filled) >= len(top.filled) and not row.is_comment() and not is_set_apart:
            raise ValueError(
                f"line {row.line} has as many cells as the header on line {top.line}; if it is a "
                f"title, start it with '# ', and {_NO_HEADER}"
            )
    return top


def _width(rows: list[Row]) -> tuple[int, ...]:
    """How well a separator splits the rows. Text has spaces and commas, and rarely has tabs."""
    width, separator = median_high(len(row.cells) for row in rows), rows[0].separator
    if width == 1 or (separator == " " and not all(map(_NUMBER.fullmatch, rows[-1].filled))):
        return ()
    return separator == "\t", width, separator != ","


def _first_row(rows: list[Row], is_header: bool) -> Row:
    """The first row below any titles. A title has one cell, and in a table without a header, an
    empty row must follow it."""
    last = rows[-1]
    for row, below in pairwise(rows):
        is_lone = len(row.filled) == 1 < len(last.filled)
        is_like_last = len(row.filled) == len(last.filled) and row.has_number() == last.has_number()
        if is_lone and (is_header or below.line > row.last_line + 1):
            continue
        if row.is_comment() and (is_header or not is_like_last):
            continue
        if row.is_comment() or (is_lone and len(row.cells) < len(last.cells)):
            raise ValueError(f"line {row.line} may be an entry; if it is a title, drop it")
        return row
    return last
