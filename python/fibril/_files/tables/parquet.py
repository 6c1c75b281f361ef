"""Parquet. Fibril's own files note what the rows cannot say: the shape, fill and unused labels."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fibril import _core
from fibril._arguments import Integers, as_shape
from fibril._arrays import Array
from fibril._core import Tensor
from fibril._create import from_coords
from fibril._extras import require
from fibril._files import label_json
from fibril._files.common import Progress, blaming
from fibril._files.tables.arrow import arrow
from fibril._files.tables.coding import Coded, encode_other, encode_text, is_text
from fibril._files.tables.columns import (
    Request,
    batches_of,
    header_for,
    in_parallel,
    one_ahead,
    tensor_of,
)
from fibril._labels import Labelled, Labels, is_numbering

_NOTE = b"fibril"
_LARGEST_NOTE = 2**31 - 1
_SAMPLE_ROWS = 1 << 16


class _Table:
    def __init__(self, path: Path) -> None:
        self._open = partial(
            arrow("parquet").ParquetFile,
            path,
            thrift_string_size_limit=_LARGEST_NOTE,
            page_checksum_verification=True,
        )
        with self._open() as file:
            self._metadata, self._schema = file.metadata, file.schema_arrow
        # pandas puts a frame's index last, and an index without a name only numbers the rows.
        index = (self._schema.pandas_metadata or {}).get("index_columns", [])
        names = sorted(self._schema.names, key=lambda name: name not in index)
        # Of an index that is evenly spaced it keeps only the ends.
        self._ranges = {
            x["name"]: x
            for x in index
            if isinstance(x, dict) and x["name"] is not None and x["name"] not in names
        }
        self.names = [*self._ranges, *(x for x in names if not x.startswith("__index_level_"))]
        note = json.loads((self._metadata.metadata or {}).get(_NOTE, "{}"))
        # Another program may have changed the columns, and kept the note.
        self.note: dict[str, Any] = note if note.get("columns") == self.names else {}

    def column(self, name: str) -> Any:
        """Each call has its own reader, so that threads can share the columns out."""
        if ends := self._ranges.get(name):
            numbers = range(ends["start"], ends["stop"], ends["step"])
            if len(numbers) != self._metadata.num_rows:
                raise ValueError(f"the index {name!r} that pandas noted does not fit the rows")
            return arrow().chunked_array([np.arange(numbers.start, numbers.stop, numbers.step)])
        with self._open(metadata=self._metadata) as file:
            return file.read([name], use_threads=False).column(0)

    def _repeats_often(self, name: str) -> bool:
        """By a sample, since Arrow ends the process on a column's metadata if it is damaged."""
        with self._open(metadata=self._metadata) as file:
            batch = next(file.iter_batches(_SAMPLE_ROWS, columns=[name], use_threads=False), None)
        return batch is not None and 4 * len(batch.column(0).unique()) < 3 * len(batch)

    def _text_chunks(self, name: str) -> Iterator[Any]:
        """The file has codes for text that repeats often. Arrow is slow to make any others."""
        coded = [name] if self._repeats_often(name) else None
        with self._open(metadata=self._metadata, read_dictionary=coded) as file:
            read = partial(file.read_row_group, columns=[name], use_threads=False)
            for group in one_ahead(read, file.num_row_groups):
                yield from group.column(0).chunks

    def _encoded(self, name: str) -> Coded:
        pandas, types = require("pandas", extra="tables"), arrow().types
        cell_type = arrow().int64() if name in self._ranges else self._schema.field(name).type
        is_categories = types.is_dictionary(cell_type)
        if is_text(cell_type.value_type if is_categories else cell_type):
            return encode_text(
                self._text_chunks(name),
                self._metadata.num_rows,
                lambda words: pandas.Index(words.to_pandas()),
                sort=not is_categories,
            )
        if types.is_nested(cell_type):
            raise ValueError(f"column {name!r} holds {cell_type}, which cannot be labels")
        column = self.column(name)
        return encode_other(column.cast(cell_type.value_type) if is_categories else column)

    def numbers(self, name: str) -> Array:
        types, column = arrow().types, self.column(name)
        if types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if types.is_decimal(column.type):
            column = column.cast("string").cast("float64" if column.type.scale else "int64")
        if not any(x(column.type) for x in (types.is_integer, types.is_floating, types.is_boolean)):
            raise ValueError(
                f"column {name!r} holds {column.type}, not numbers; "
                "for a table of labels, use read_labelled with axes="
            )
        if column.null_count > 0:
            row = column.is_null().index(True).as_py()
            raise ValueError(f"row {row + 1} has no value for {name!r}; drop or fill such rows")
        return np.asarray(column.to_numpy())

    def labels(self, name: str) -> Coded:
        coded = self._encoded(name)
        if (row := coded.first_missing()) is not None:
            raise ValueError(
                f"row {row + 1} has no label for {name!r}; drop such rows, or give them one"
            )
        if (noted := self.note.get("labels", {}).get(name)) is None:
            return coded
        index = label_json.index_of(
            noted | {"name": name}, self.note["shape"][self.names.index(name)]
        )
        if not index.is_unique:
            raise ValueError(f"the labels that it notes for {name!r} repeat")
        places = index.get_indexer(coded.index)
        # Rows may have been added since, with new labels.
        return coded if (places < 0).any() else Coded(places[coded.codes], index)

    def with_noted_fill(self, tensor: Tensor) -> Tensor:
        return tensor.with_fill(self.note["fill"]) if self.note else tensor


@contextmanager
def _reading(path: Path) -> Iterator[_Table]:
    pyarrow = arrow()
    path.open("rb").close()  # Has the system, and not Arrow, say why a file cannot be opened.
    with blaming(path, OSError, AttributeError, pyarrow.ArrowNotImplementedError):
        yield _Table(path)


def has_labels(path: Path) -> bool:
    with _reading(path) as table:
        return "labels" in table.note


def read_labelled(path: Path, request: Request) -> Labelled:
    with _reading(path) as table:
        return _labelled(table, request)


def _labelled(table: _Table, request: Request) -> Labelled:
    axes, values = request.find(table.names)
    jobs = [partial(table.labels, table.names[at]) for at in axes.values()]
    columns = in_parallel(
        jobs if values is None else [*jobs, partial(table.numbers, table.names[values])]
    )
    numbers = None if values is None else columns.pop()
    tensor, labels = tensor_of(dict(zip(axes, columns, strict=True)), numbers, request)
    if values != len(table.names) - 1:
        return tensor, labels
    if len(axes) != values and table.note.get("fill", 0) != 0:
        raise ValueError(
            f"its fill is {table.note['fill']}, so axes= must name all {table.names[:-1]}"
        )
    return table.with_noted_fill(tensor), labels


def read(path: Path, shape: Integers | None, index_base: int | None, pattern: bool) -> Tensor:
    """A table of coordinates, and last the values."""
    if index_base not in (None, 0, 1):
        raise ValueError(f"read: index_base must be 0 or 1, not {index_base}")
    with _reading(path) as table:
        if "labels" in table.note:
            return _labelled(table, Request())[0]
        columns = in_parallel([partial(table.numbers, name) for name in table.names])
        values = 1.0 if pattern else columns.pop()
        base = 1 if index_base is None else index_base
        coords = [
            _coordinates(x, name, base) for x, name in zip(columns, table.names, strict=False)
        ]
        known = table.note.get("shape", shape) if not pattern else shape
        tensor = from_coords(coords, values, None if known is None else as_shape(known))
        if known is None and not pattern and _may_be_edges(tensor, np.asarray(values), table.names):
            raise ValueError(
                "this may be a list of edges; if no row has a value, pass pattern=True, "
                "and if the last column is the value, pass shape="
            )
        return tensor if pattern else table.with_noted_fill(tensor)


def _coordinates(column: Array, name: str, base: int) -> Array:
    with np.errstate(invalid="ignore"):
        whole = column.astype(np.int64)
    is_exact = column.dtype.kind != "f" or np.abs(column) < 2 ** (np.finfo(column.dtype).nmant + 1)
    if (wrong := (whole != column) | (whole < base) | ~np.asarray(is_exact)).any():
        row = int(wrong.argmax())
        advice = "; pass index_base=0 if they count from 0" if column[row] == 0 else ""
        raise ValueError(f"row {row + 1} has {column[row]} for {name!r}, not a coordinate{advice}")
    return whole - base


def _may_be_edges(tensor: Tensor, values: Array, names: list[str]) -> bool:
    """By the signs that make a .tns file ambiguous."""
    if values.dtype.kind not in "iu" or values.min(initial=0) < 0:
        return False
    has_repeats = tensor.ndim == 1 and tensor.nnz < len(values)
    return has_repeats or _core.names_ends_of_edge([name.lower() for name in names])


def write(path: Path, tensor: Tensor, labels: Labels | None, progress: Progress | None) -> None:
    pyarrow, names = arrow(), header_for(tensor, labels)
    note: dict[str, object] = {
        "columns": names,
        "shape": tensor.shape,
        "fill": tensor.fill_value.item(),
    }
    cells: list[Any] = [None] * tensor.ndim
    if labels:
        note["labels"] = {str(name): label_json.describe(name, x) for name, x in labels.items()}
        cells = [_cells(name, index) for name, index in labels.items()]
    batches = batches_of(tensor, cells, 0 if labels else 1, progress)
    tables = (pyarrow.table(columns, names) for columns in batches)
    first = next(tables)
    writer = arrow("parquet").ParquetWriter(path, first.schema, write_page_checksum=True)
    with writer:
        for table in chain([first], tables):
            writer.write_table(table)
        writer.add_key_value_metadata({_NOTE: json.dumps(note)})


def _cells(name: Any, index: Any) -> Any:
    if is_numbering(index):
        return None
    if index.inferred_type.startswith("mixed"):
        raise ValueError(f"write: the labels of {name!r} must be of one type; or write .fib")
    return arrow().array(index.categories[index.codes] if hasattr(index, "codes") else index)
