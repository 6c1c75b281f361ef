"""Reading Parquet: one file, or a folder of them as Spark, Dask and pandas write it."""

import json
import re
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from fibril._adapt.arrays import Array
from fibril._interop.labels import Contents
from fibril._io import label_json
from fibril._io.common import blaming
from fibril._io.request import Request
from fibril._io.tables import arrow, arrow_dataset, arrow_parquet, pandas
from fibril._io.tables.cells import as_labels, as_numbers
from fibril._io.tables.coding import Coded, encode_other, encode_text
from fibril._io.tables.columns import FOR_LABELS, chosen, contents_of

# The metadata key under which Fibril records the shape, the fill and any unused labels.
NOTE = b"fibril"

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_LARGEST_NOTE = 2**31 - 1
_SAMPLE_ROWS, _FEW_DISTINCT = 65_536, 49_152
_BATCHES = {"batch_size": 1 << 20, "batch_readahead": 1, "fragment_readahead": 1}


def read(path: Path, request: Request) -> Contents:
    # Arrow registers pandas' period and interval types only when it first converts such an array.
    arrow.array(pandas.array([], "period[D]"))
    if not path.is_dir():
        path.open("rb").close()  # Has the system, and not Arrow, say why the file cannot be opened.
    with blaming(path, OSError, AttributeError, arrow.ArrowNotImplementedError):
        table = _Parquet(path, request)
        if "labels" in table.note:
            request = request._replace(labelled=True, labels=None, index_base=None)
        axes, values = chosen(table.names, request)
        tensor, labels = contents_of(table, axes, values, request)
        if not table.note or values != len(table.names) - 1:
            return tensor, labels
        if len(axes) != values and (fill := table.note["fill"]) != 0:
            raise ValueError(f"its fill is {fill}, so axes= must name all {table.names[:-1]}")
        return tensor.with_fill(table.note["fill"]), labels


def _dataset(path: Path, coded: tuple[str, ...] = (), unit: str = "us", **options: Any) -> Any:
    """The `coded` columns keep the file's dictionary encoding. INT96 times are read in `unit`."""
    format = arrow_dataset.ParquetFileFormat(
        dictionary_columns=coded,
        coerce_int96_timestamp_unit=unit,
        page_checksum_verification=True,
        thrift_string_size_limit=_LARGEST_NOTE,
    )
    return arrow_dataset.dataset(path.absolute(), format=format, **options)


class _Parquet:
    """A `Table` in one or more Parquet files."""

    def __init__(self, path: Path, request: Request) -> None:
        self._request = request
        found = _dataset(path, partitioning="hive" if path.is_dir() else None)
        files = list(found.get_fragments())
        if not files or (path / "_delta_log").exists():
            raise ValueError("it has no Parquet files, or is a Delta table, which keeps old rows")
        self._metadata = files[0].metadata
        self._rows = sum(file.metadata.num_rows for file in files)
        schemas = [file.physical_schema for file in files]
        stored = arrow.unify_schemas(schemas, promote_options="permissive")
        # A folder such as year=2026 adds a column to its rows, which is parsed like a CSV column.
        keys = arrow.schema((x, "string") for x in found.schema.names if x not in stored.names)
        partitions = arrow_dataset.partitioning(keys, flavor="hive")
        self._open = partial(_dataset, path, partitioning=partitions)
        self._keys, self._schema = keys.names, arrow.unify_schemas([stored, keys])
        self._data = self._open(schema=self._schema)
        # pandas stores a frame's index last. For a RangeIndex it records only the start, stop and
        # step.
        index = (stored.pandas_metadata or {}).get("index_columns", [])
        names = sorted(self._schema.names, key=lambda name: name not in index)
        spaced = (x for x in index if isinstance(x, dict) and x["name"] not in (None, *names))
        self._spaced = {x["name"]: range(x["start"], x["stop"], x["step"]) for x in spaced}
        # An index of whole numbers that has one level and no name only numbers the rows.
        if index == names[:1] != [] and _UNNAMED_INDEX.fullmatch(names[0]):
            names = names[1:] if arrow.types.is_integer(stored.field(names[0]).type) else names
        self._columns = [*self._spaced, *names]
        positions = range(len(self._columns))
        self.names: list[Any] = list(positions if request.header is False else self._columns)
        notes = {(file.metadata.metadata or {}).get(NOTE, "{}") for file in files}
        note = json.loads(notes.pop())
        # Another program may have changed the columns, and kept the note.
        self.note: dict[str, Any] = note if note.get("columns") == names and not notes else {}
        extents = [] if "labels" in self.note else self.note.get("shape", [])
        self.ranges = {at: range(1, extent + 1) for at, extent in enumerate(extents)}

    def where(self, row: int) -> str:
        return f"row {row + 1}"

    def _column(self, name: str) -> Any:
        if (numbers := self._spaced.get(name)) is not None:
            if len(numbers) != self._rows or len(self._data.files) > 1:
                raise ValueError(f"the index {name!r} that pandas noted does not fit the rows")
            return arrow.chunked_array([np.arange(numbers.start, numbers.stop, numbers.step)])
        column = self._data.to_table([name], use_threads=False, **_BATCHES)[0]
        # INT96 times have nanoseconds, but in that unit the years after 2262 would wrap.
        if (name, "INT96") in ((x.name, x.physical_type) for x in self._metadata.schema):
            with suppress(arrow.ArrowInvalid):
                column.cast("timestamp[ns]")
                column = self._open(unit="ns").to_table([name])[0]
        return column.cast(getattr(column.type, "value_type", column.type))

    def numbers(self, place: int, is_axis: bool) -> Array:
        types, name = arrow.types, self._columns[place]
        column, advice = self._column(name), FOR_LABELS if is_axis else "name another with values="
        if column.null_count > 0:
            row = column.is_null().index(True).as_py()
            raise ValueError(f"{self.where(row)} has no value for {name!r}; drop or fill such rows")
        if types.is_decimal(column.type) or name in self._keys:
            return as_numbers(column.cast("string"), name, None, self.where, advice)
        if not any(x(column.type) for x in (types.is_integer, types.is_floating, types.is_boolean)):
            raise ValueError(f"column {name!r} holds {column.type}, not numbers; {advice}")
        return np.asarray(column.to_numpy())

    def labels(self, place: int) -> Coded:
        name = self._columns[place]
        coded, noted = self._encoded(name), self.note.get("labels", {}).get(name)
        if noted is None or coded.first_missing() is not None:
            return coded
        index = label_json.index_of(noted | {"name": name}, self.note["shape"][place])
        if not index.is_unique:
            raise ValueError(f"the labels that it notes for {name!r} repeat")
        places = index.get_indexer(coded.labels)
        # Rows may have been added since, with new labels.
        return coded if (places < 0).any() else Coded(places[coded.codes], index)

    def _encoded(self, name: str) -> Coded:
        data = self._data
        cell_type = arrow.int64() if name in self._spaced else self._schema.field(name).type
        if arrow.types.is_nested(cell_type):
            raise ValueError(f"column {name!r} holds {cell_type}, which cannot be labels")
        if getattr(cell_type, "value_type", cell_type) not in ("string", "large_string"):
            return encode_other(self._column(name))
        is_categories = arrow.types.is_dictionary(cell_type)
        # A file dictionary-encodes text that repeats often, so for a single file reuse that
        # encoding. Arrow is slow to make a dictionary in any other case.
        if len(data.files) == 1 and self._rows > _SAMPLE_ROWS and name not in self._keys:
            with arrow_parquet.ParquetFile(data.files[0], metadata=self._metadata) as file:
                for batch in islice(file.iter_batches(_SAMPLE_ROWS, columns=[name]), 1):
                    data = self._open((name,)) if len(batch[0].unique()) < _FEW_DISTINCT else data
        chunks = (batch[0] for batch in data.to_batches([name], use_threads=False, **_BATCHES))
        as_key = partial(as_labels, name=name, request=self._request)
        meaning = as_key if name in self._keys else lambda words: words
        return encode_text(chunks, self._rows, meaning, sort=not is_categories)
