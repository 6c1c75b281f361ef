"""Splits a CSV or TSV file into cells of text, once it has found the header and the separator."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from statistics import median_high
from typing import Any, NamedTuple

from fibril import _core
from fibril._io.tables import PADDING, arrow, arrow_csv, compute
from fibril._io.tables.columns import folded
from fibril._threads import get_num_threads

SEPARATORS = "\t;|,"
_ROWS_SEARCHED = 100
_NO_HEADER = "if the table has no header, pass header=False"
_NUMBER = re.compile(r"[-+]?[\d.,]*\d\.?([eE][-+]?\d+)?")
_NOT_UTF8 = "it is not UTF-8; save it as that, or pass encoding=, such as cp1252 for Windows"
_BLANK = PADDING + SEPARATORS + '"\x1a'  # DOS ended its files with that byte.
_BYTES_SEARCHED = 1 << 20
_BLOCK_BYTES = 1 << 22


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


class TextFile:
    def __init__(
        self, path: Path, encoding: str | None, separators: str, names: list[str] | None
    ) -> None:
        """The header is the row that has the `names`. With None, there is no header."""
        with path.open("rb") as file:
            start = file.read(_BYTES_SEARCHED)
        is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self._path, self._encoding = path, encoding or ("utf-16" if is_utf16 else "utf-8")
        # Bad bytes are replaced here, since unused columns may hold anything. Arrow checks the
        # columns that are read.
        text = start.decode(self._encoding, "replace").removeprefix("\ufeff")
        self.top = _top_row(text, separators, names)
        if names is not None and "\ufffd" in "".join(self.top.cells):
            raise ValueError(_NOT_UTF8)
        self._lines_skipped = self.top.line - 1 if names is None else self.top.last_line

    def columns(self, places: list[int]) -> Any:
        """An Arrow table of these columns, without the rows that are empty in every column."""
        text = self._checked_text()
        table = self._parse(text, places, check_utf8=True)
        empty = _blank_rows(table, compute.utf8_is_space)
        # A row that has something in another column is not empty, but lacks its labels.
        others = [at for at in range(len(self.top.cells)) if at not in places]
        if empty is not None and others:
            rest = self._parse(text, others, check_utf8=False)
            empty = _blank_rows(rest, compute.ascii_is_space, empty)
        return table if empty is None else table.filter(compute.invert(empty))

    def rows(self) -> Iterator[Row]:
        """The rows that `columns` reads, with their line numbers. This is far slower."""
        with self._path.open(encoding=self._encoding, errors="replace", newline="") as file:
            rows = _rows_of(file, self.top.separator)
            yield from (row for row in rows if row.line > self._lines_skipped)

    def _checked_text(self) -> bytearray | None:
        """The text in UTF-8, with its quotes checked. None if Arrow can read the file as it is."""
        is_utf8 = codecs.lookup(self._encoding).name == "utf-8"
        # Many writers quote only the header. A header on one line cannot have an unclosed quote
        # that swallowed rows, so the search for quotes starts below it.
        above = self._lines_skipped if self.top.line == self.top.last_line else self.top.line - 1
        with self._path.open("rb") as file:
            file.seek(_length_of_lines(file.read(_BLOCK_BYTES), above))
            if is_utf8 and not any(b'"' in x for x in iter(partial(file.read, 1 << 18), b"")):
                return None
        text = bytearray(self._path.read_bytes())
        text = text if is_utf8 else bytearray(text.decode(self._encoding), "utf-8")
        if text.startswith(codecs.BOM_UTF8):
            del text[: len(codecs.BOM_UTF8)]
        start = _length_of_lines(text[:_BLOCK_BYTES], above)
        if (quote := _core.settle_quotes(text, start, self.top.separator)) >= 0:
            line = len(text[: start + quote + 1].splitlines())
            raise ValueError(f"the quote on line {line} is not closed where its cell ends")
        return text

    def _parse(self, text: bytearray | None, places: list[int], check_utf8: bool) -> Any:
        width = len(self.top.cells)
        types = dict.fromkeys(map(str, places), arrow.string())
        converting = arrow_csv.ConvertOptions(check_utf8=check_utf8, column_types=types)
        converting.include_columns = list(types)
        reading = arrow_csv.ReadOptions(block_size=_BLOCK_BYTES, skip_rows=self._lines_skipped)
        reading.column_names = list(map(str, range(width)))
        dialect = {"delimiter": self.top.separator, "newlines_in_values": bool(text)}
        # The second try skips empty rows of another width. It is slower, since it has one thread.
        for judge in None, lambda row: "error" if row.text.strip(_BLANK) else "skip":
            parsing = arrow_csv.ParseOptions(invalid_row_handler=judge, **dialect)
            reading.use_threads = judge is None and get_num_threads() > 1
            try:
                # Arrow prints a traceback if a row that it passes to `judge` is not UTF-8.
                if judge:
                    (text or self._path.read_bytes()).decode()
                with arrow.input_stream(memoryview(text) if text else self._path, None) as file:
                    return arrow_csv.read_csv(file, reading, parsing, converting)
            except (arrow.ArrowInvalid, UnicodeError) as error:
                reason = _NOT_UTF8 if re.search("UTF8|utf-8", str(error)) else str(error)
        if next(self.rows(), None) is None:
            return arrow.schema(types).empty_table()
        if row := next((row for row in self.rows() if len(row.cells) != width), None):
            reason = f"line {row.line} has {len(row.cells)} cells, but should have {width}"
            if row.separator == "," and len(row.cells) > width:
                reason += "; a decimal comma, or one in a label, needs quotes"
        raise ValueError(reason)


def _length_of_lines(text: bytes | bytearray, count: int) -> int:
    return sum(map(len, bytes(text).splitlines(keepends=True)[:count]))


def _blank_rows(table: Any, is_space: Callable[[Any], Any], among: Any = None) -> Any:
    """A mask of the rows that have only blanks, or None if there are none."""
    for column in table.columns:
        blank = compute.or_(compute.equal(column, ""), is_space(column))
        among = blank if among is None else compute.and_(among, blank)
        if not compute.any(among).as_py():
            return None
    return among


def _rows_of(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """The rows that are not empty. This is slow: it finds the header, and the line of an error."""
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " "), 1
    with suppress(csv.Error):  # A cell is longer than this reader allows.
        for cells in reader:
            if filled := [text for cell in cells if (text := cell.strip(PADDING))]:
                yield Row(cells, filled, separator, line, reader.line_num)
            line = reader.line_num + 1


def _top_row(text: str, separators: str, names: list[str] | None) -> Row:
    """The first row that has the `names`, or otherwise the first row of several cells.

    If `names` is None, the table has no header, and the row is its first entry. If separators do
    equally well, the first one wins.
    """
    lines = io.StringIO(text, newline="").readlines()
    samples = [rows for x in separators if (rows := [*islice(_rows_of(lines, x), _ROWS_SEARCHED)])]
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
