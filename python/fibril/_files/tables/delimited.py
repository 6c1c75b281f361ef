"""Reading CSV and TSV."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np

from fibril._arrays import Array
from fibril._files.common import blaming
from fibril._files.tables.arrow import arrow
from fibril._files.tables.coding import Coded, encode_text
from fibril._files.tables.columns import (
    Request,
    in_parallel,
    tensor_of,
)
from fibril._files.tables.header import SEPARATORS, Header, find_header
from fibril._files.tables.numbers import as_values, refuse_doubtful_points
from fibril._files.tables.text import Spelling, as_labels
from fibril._labels import Labelled
from fibril._threads import get_num_threads

_BLOCK_BYTES = 1 << 22


def read_labelled(path: Path, request: Request, spelling: Spelling) -> Labelled:
    if spelling.decimal not in (None, ".", ","):
        raise ValueError(f"read_labelled: decimal must be '.' or ',', not {spelling.decimal!r}")
    with blaming(path, csv.Error, LookupError):
        header = find_header(path, request.named(), spelling.encoding)
        axes, values = request.find(header.names)
        used = [*axes.values(), *([] if values is None else [values])]
        rows = _Rows(path, header)
        cells = rows.columns(used)
        jobs: list[Callable[[], Any]]
        jobs = [partial(_labels, cells, at, name, spelling) for name, at in axes.items()]
        if values is not None:
            name = header.names[values]
            if header.separator == ";" and spelling.decimal is None:
                refuse_doubtful_points(cells[values], name)
            jobs.append(lambda: as_values(cells.pop(values), name, spelling.decimal))
        columns = in_parallel(jobs)
        numbers = None if values is None else columns.pop()
        coded = dict(zip(axes, columns, strict=True))
        if numbers is not None:
            _refuse_total(coded, numbers)
        elif all((coded[name].index == header.names[at]).any() for name, at in axes.items()):
            rows.refuse_second_header()
        return tensor_of(coded, numbers, request)


def _labels(cells: dict[int, Any], place: int, name: str, spelling: Spelling) -> Coded:
    """Takes the column out of `cells`, so that its text is freed as soon as it is coded."""
    rows, interpret = len(cells[place]), partial(as_labels, name=name, spelling=spelling)
    coded = encode_text(_consumed(cells.pop(place).chunks), rows, interpret)
    if (row := coded.first_missing()) is not None:
        raise ValueError(
            f"row {row + 1} below the header has no label for {name!r}; "
            "drop it if it is a total or a note, or else give it one"
        )
    return coded


def _consumed(chunks: list[Any]) -> Iterator[Any]:
    chunks.reverse()
    while chunks:
        yield chunks.pop()


def _refuse_total(axes: dict[str, Coded], values: Array) -> None:
    for axis in axes.values() if len(values) > 2 else ():
        label = str(axis.index[axis.codes[-1]])
        if re.fullmatch("(grand )?totals?:?|sum", label.lower()) and np.isclose(
            values[:-1].sum(), values[-1]
        ):
            raise ValueError(f"the last row, {label!r}, is the sum of the others; drop it")


class _Rows:
    """The rows below a header."""

    def __init__(self, path: Path, header: Header) -> None:
        self._path, self._header = path, header
        self._quotes = self._count_quotes()
        self._ragged: Any = None

    def columns(self, places: list[int]) -> dict[int, Any]:
        """The text of these columns, without the rows that are empty in every column."""
        if self._quotes % 2 == 1:
            self._check_quotes()
        table = self._parse(places, "string")
        if (empty := _empty_rows(table.columns)) is not None:
            # A row that has something in another column is not empty, but lacks its labels.
            others = [at for at in range(len(self._header.names)) if at not in places]
            if others:
                empty = _empty_rows(self._parse(others, "binary").columns, empty)
            table = table if empty is None else table.filter(arrow("compute").invert(empty))
        return dict(zip(places, table.columns, strict=True))

    def refuse_second_header(self) -> None:
        """Files that were joined have several, and where rows are counted no number shows it."""
        compute, names = arrow("compute"), self._header.names
        table = self._parse(list(range(len(names))), "binary")
        pairs = zip(table.columns, names, strict=True)
        is_header = reduce(compute.and_, (compute.equal(x, name.encode()) for x, name in pairs))
        if len(names) > 1 and (row := is_header.index(True).as_py()) >= 0:
            raise ValueError(f"row {row + 1} below the header repeats the header; drop it")

    def _count_quotes(self) -> int:
        with self._path.open("rb") as file:
            blocks = iter(partial(file.read, 1 << 18), b"")
            return sum(block.count(b'"') for block in blocks if b'"' in block)

    def _check_quotes(self) -> None:
        """Arrow would take all the rows after a quote that is never closed for one cell."""
        with self._path.open(encoding=self._header.encoding, errors="replace", newline="") as file:
            reader, line = csv.reader(file, delimiter=self._header.separator, strict=True), 0
            try:
                for _ in reader:
                    line = reader.line_num
            except csv.Error:
                raise ValueError(
                    f"a quote on line {line + 1} is not closed where its cell ends"
                ) from None

    def _parse(self, places: list[int], cell_type: str) -> Any:
        pyarrow = arrow()
        types = dict.fromkeys(map(str, places), pyarrow.type_for_alias(cell_type))
        with suppress(pyarrow.ArrowInvalid):
            return self._parse_as(types, judge=None)
        try:
            return self._parse_as(types, self._judge)
        except pyarrow.ArrowInvalid as error:
            if self._ragged is None and self._has_no_rows():
                return pyarrow.schema(types).empty_table()
            raise ValueError(self._reason_for(error)) from error

    def _parse_as(self, types: dict[str, Any], judge: Callable[[Any], str] | None) -> Any:
        """`judge` sees each row of another width. It is slower, since it keeps to one thread."""
        parser, header = arrow("csv"), self._header
        reading = parser.ReadOptions(
            use_threads=judge is None and get_num_threads() > 1,
            block_size=_BLOCK_BYTES,
            skip_rows=header.lines,
            column_names=list(map(str, range(len(header.names)))),
            encoding=header.encoding,
        )
        parsing = parser.ParseOptions(
            delimiter=header.separator,
            newlines_in_values=self._quotes > 0,
            invalid_row_handler=judge,
        )
        converting = parser.ConvertOptions(column_types=types, include_columns=list(types))
        with arrow().OSFile(str(self._path)) as file:
            return parser.read_csv(file, reading, parsing, converting)

    def _judge(self, row: Any) -> str:
        if not row.text.strip(f'{SEPARATORS} "\x1a'):
            return "skip"
        self._ragged = row
        return "error"

    def _has_no_rows(self) -> bool:
        with self._path.open(encoding=self._header.encoding, errors="replace") as file:
            return not any(x.strip() for at, x in enumerate(file) if at >= self._header.lines)

    def _reason_for(self, error: Exception) -> str:
        if (row := self._ragged) is not None:
            is_comma = self._header.separator == "," and row.actual_columns > row.expected_columns
            advice = "; a decimal comma, or one in a label, needs quotes" if is_comma else ""
            return (
                f"the row {row.text[:200]!r} has {row.actual_columns} columns, but the header has "
                f"{row.expected_columns}{advice}"
            )
        if "UTF8" in str(error):
            return "it is not UTF-8; save it as that, or pass encoding=, such as cp1252 for Windows"
        return str(error)


def _empty_rows(columns: Iterable[Any], among: Any = None) -> Any:
    """A mask of the rows that have only blanks, or None if there are none."""
    compute = arrow("compute")
    for column in columns:
        text = column.cast(options=compute.CastOptions.unsafe("string"))
        blank = compute.or_(compute.equal(text, ""), compute.ascii_is_space(text))
        among = blank if among is None else compute.and_(among, blank)
        if not compute.any(among).as_py():
            return None
    return among
