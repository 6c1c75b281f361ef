"""Finding a text table's header, below any title, and how its columns are separated."""

import codecs
import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fibril._files.tables.arrow import arrow
from fibril._files.tables.columns import (
    folded,
)
from fibril._files.tables.text import cleaned

SEPARATORS = ",;\t|"
_BYTES_SEARCHED = 1 << 20
_ROWS_SEARCHED = 100


class Header(NamedTuple):
    names: list[str]
    separator: str
    lines: int  # Its own, and those above it.
    encoding: str


def find_header(path: Path, wanted: list[str], encoding: str | None) -> Header:
    """The row with the most of the wanted names. Of those, the widest, and then the first."""
    with path.open("rb") as file:
        start = file.read(_BYTES_SEARCHED)
    if encoding is None:
        encoding = "utf-16" if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE) else "utf-8"
    # Columns that nobody asked for may hold anything, so Arrow checks the others.
    text = start.decode(encoding, "replace").removeprefix("\ufeff")
    rows = [row for separator in SEPARATORS for row in _rows_of(text, separator, encoding)]
    if not rows:
        raise ValueError("the file is empty")
    names = set(map(folded, wanted))

    def merit(row: Header) -> tuple[int, ...]:
        found, is_title = names & set(map(folded, row.names)), sum(map(bool, row.names)) == 1
        return len(found), not is_title, len(row.names), -row.lines

    return max(rows, key=merit)


def _rows_of(text: str, separator: str, encoding: str) -> Iterator[Header]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    with suppress(csv.Error):
        for row in islice(reader, _ROWS_SEARCHED):
            if any(map(str.strip, row)):
                names = cleaned(arrow().array(row)).fill_null("").to_pylist()
                yield Header(names, separator, reader.line_num, encoding)
