"""The cells of a CSV or TSV file as text, which Arrow parses."""

import codecs
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from fibril import _core
from fibril._io.tables import PADDING, arrow
from fibril._io.tables.header import SEPARATORS, Row, rows_of, top_row
from fibril._threads import get_num_threads

_NOT_UTF8 = "it is not UTF-8; save it as that, or pass encoding=, such as cp1252 for Windows"
_BLANK = PADDING + SEPARATORS + '"\x1a'  # DOS ended its files with that byte.
_BYTES_SEARCHED = 1 << 20
_BLOCK_BYTES = 1 << 22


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
        self.top = top_row(text, separators, names)
        if names is not None and "\ufffd" in "".join(self.top.cells):
            raise ValueError(_NOT_UTF8)
        self._lines_skipped = self.top.line - 1 if names is None else self.top.last_line

    def columns(self, places: list[int]) -> Any:
        """An Arrow table of these columns, without the rows that are empty in every column."""
        text, compute = self._checked_text(), arrow("compute")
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
            rows = rows_of(file, self.top.separator)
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
        pyarrow, csv, width = arrow(), arrow("csv"), len(self.top.cells)
        types = dict.fromkeys(map(str, places), pyarrow.string())
        converting = csv.ConvertOptions(check_utf8=check_utf8, column_types=types)
        converting.include_columns = list(types)
        reading = csv.ReadOptions(block_size=_BLOCK_BYTES, skip_rows=self._lines_skipped)
        reading.column_names = list(map(str, range(width)))
        dialect = {"delimiter": self.top.separator, "newlines_in_values": bool(text)}
        # The second try skips empty rows of another width. It is slower, since it has one thread.
        for judge in None, lambda row: "error" if row.text.strip(_BLANK) else "skip":
            parsing = csv.ParseOptions(invalid_row_handler=judge, **dialect)
            reading.use_threads = judge is None and get_num_threads() > 1
            try:
                # Arrow prints a traceback if a row that it passes to `judge` is not UTF-8.
                if judge:
                    (text or self._path.read_bytes()).decode()
                with pyarrow.input_stream(memoryview(text) if text else self._path, None) as file:
                    return csv.read_csv(file, reading, parsing, converting)
            except (pyarrow.ArrowInvalid, UnicodeError) as error:
                reason = _NOT_UTF8 if re.search("UTF8|utf-8", str(error)) else str(error)
        if next(self.rows(), None) is None:
            return pyarrow.schema(types).empty_table()
        if row := next((row for row in self.rows() if len(row.cells) != width), None):
            reason = f"line {row.line} has {len(row.cells)} cells, but should have {width}"
            if row.separator == "," and len(row.cells) > width:
                reason += "; a decimal comma, or one in a label, needs quotes"
        raise ValueError(reason)


def _length_of_lines(text: bytes | bytearray, count: int) -> int:
    return sum(map(len, bytes(text).splitlines(keepends=True)[:count]))


def _blank_rows(table: Any, is_space: Callable[[Any], Any], among: Any = None) -> Any:
    """A mask of the rows that have only blanks, or None if there are none."""
    compute = arrow("compute")
    for column in table.columns:
        blank = compute.or_(compute.equal(column, ""), is_space(column))
        among = blank if among is None else compute.and_(among, blank)
        if not compute.any(among).as_py():
            return None
    return among
