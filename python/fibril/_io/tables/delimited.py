"""Reading a table in CSV or TSV."""

import re
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from fibril._adapt.arrays import Array, as_dtype
from fibril._interop.labels import Contents
from fibril._io.common import blaming
from fibril._io.request import Request
from fibril._io.tables import PADDING, cells, compute
from fibril._io.tables.coding import Coded, encode_text
from fibril._io.tables.columns import FOR_LABELS, chosen, contents_of, values_wanted
from fibril._io.tables.text_file import SEPARATORS, TextFile

# Matches the name of a column of coordinates that states its range, such as `dim_0[1..5]`.
RANGED = re.compile(r"(.+)\[1\.\.(\d+)\]")

_TOTAL_OR_EMPTY = re.compile(r"((grand |sub-?)?totals?:?|sum:?)?", re.IGNORECASE)


def read(path: Path, request: Request) -> Contents:
    with blaming(path, LookupError):
        table = _Delimited(path, request)
        contents = contents_of(table, table.axes, table.values, request)
    if request.progress:
        request.progress(1.0)
    return contents


class _Delimited:
    """A `Table` of the columns that a request chooses."""

    def __init__(self, path: Path, request: Request) -> None:
        has_header, wanted = request.header is not False, values_wanted(request)
        names = [name for name in (*(request.axes or ()), wanted) if isinstance(name, str)]
        # A file of one column has no separator to detect, so the extension's separator is tried
        # first.
        separators = ("\t" if path.suffix.lower() == ".tsv" else ",") + SEPARATORS + " "
        file = TextFile(path, request.encoding, separators, names if has_header else None)
        self._file, self._request = file, request
        self.ranges: dict[int, range] = {}
        top = cells.cleaned_names(file.top.cells)
        if has_header:
            self.names: list[Any] = [self._plain_name(*column) for column in enumerate(top)]
            unnamed = [at for at, name in enumerate(self.names) if not name]
        else:  # Each row may end in separators.
            rows = (row.cells[: len(top)] for row in islice(file.rows(), 2))
            width = 1 + max(at for row in rows for at, x in enumerate(row) if x.strip(PADDING))
            self.names = list(range(width))
            unnamed = list(range(len(self.names), len(top)))
        self.axes, self.values = chosen(self.names, request)
        unnamed = unnamed if request.axes is None or wanted == -1 else []
        places = [at for at in (*self.axes.values(), self.values, *unnamed) if at is not None]
        table = file.columns(places)[: -1 if request.total_row else None]
        self._cells = {at: table[str(at)] for at in places}
        if request.total_row is None and len(table) > 1:
            self._refuse_totals(len(table) - 1)
        if has_header and self.values is None and len(top) > 1:
            self._refuse_second_header()
        for place in unnamed:
            _refuse_to_ignore(cells.cleaned(self._cells.pop(place).combine_chunks()), place)

    def _plain_name(self, place: int, name: str) -> str:
        if ranged := RANGED.fullmatch(name):
            name, self.ranges[place] = ranged[1], range(1, int(ranged[2]) + 1)
        # pandas gives this name to a column that had none.
        return "" if name.startswith("Unnamed: ") else name

    def _refuse_totals(self, last: int) -> None:
        for at in self.axes.values():
            if _TOTAL_OR_EMPTY.fullmatch(label := self._cells[at][last].as_py().strip(PADDING)):
                raise ValueError(
                    f"{self.where(last)} has {repr(label) if label else 'no label'} for "
                    f"{self.names[at]!r}, so it may be a row of totals; pass total_row=True to "
                    "leave it out, or total_row=False if it is an entry"
                )

    def _refuse_second_header(self) -> None:
        """Concatenated files repeat their header. Without a column of values, no failure to parse a
        number would reveal the repeat."""
        top = self._file.top
        if all(self._cells[at].index(top.cells[at]).as_py() >= 0 for at in self.axes.values()):
            for row in (row for row in self._file.rows() if row.filled == top.filled):
                raise ValueError(f"line {row.line} repeats the header; drop it")

    def where(self, row: int) -> str:
        found = next(islice(self._file.rows(), row, None), None)
        return f"line {found.line}" if found else f"row {row + 1}"

    def numbers(self, place: int, is_axis: bool) -> Array:
        texts, name, decimal = self._cells.pop(place), self.names[place], self._request.decimal
        advice = FOR_LABELS if is_axis else "correct it, or drop the row"
        numbers = cells.as_numbers(texts, name, decimal, self.where, advice)
        if numbers.dtype.kind != "f":
            return numbers
        if decimal is None and (is_axis or self._file.top.separator == ";"):
            cells.refuse_doubtful_points(texts, name)
        if is_axis:
            cells.refuse_rounded(texts, name, self.where)
        elif as_dtype(self._request.dtype or float).kind in "iu" and (abs(numbers) >= 2**53).any():
            raise ValueError(f"{name!r} has integers too large for floats; write all as integers")
        return numbers

    def labels(self, place: int) -> Coded:
        """The column's text is freed as soon as it is coded."""
        rows, chunks = len(self._cells[place]), self._cells.pop(place).chunks[::-1]
        interpret = partial(cells.as_labels, name=self.names[place], request=self._request)
        return encode_text((chunks.pop() for _ in range(len(chunks))), rows, interpret)


def _refuse_to_ignore(texts: Any, place: int) -> None:
    """Raises unless an unnamed column is empty or holds row numbers, and so can be ignored."""
    is_digits = compute.all(compute.ascii_is_decimal(texts), skip_nulls=False).as_py()
    if texts.null_count < len(texts) and not (is_digits and len(texts.unique()) == len(texts)):
        raise ValueError(
            f"column {place} has no name, and holds more than row numbers; name it in the file, or "
            "name the columns to read with axes= and values="
        )
