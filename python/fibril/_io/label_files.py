"""Files beside a matrix that list the labels of its axes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fibril._core import ParseError
from fibril._interop.labels import Labels
from fibril._io.common import blaming
from fibril._io.places import FileType, PathLike, readable
from fibril._io.request import Column
from fibril._io.tables import as_index
from fibril._io.tables.cells import cleaned, cleaned_names
from fibril._io.tables.columns import place_of
from fibril._io.tables.text_file import TextFile


def read(files: Mapping[Any, Any], shape: Sequence[int], encoding: str | None) -> Labels:
    """`files` has for each axis a path, or a path and its columns, or None for no labels."""
    if not isinstance(files, Mapping) or len(files) != len(shape):
        raise ValueError(f"read_labelled: shape {shape} needs labels= for each axis, not {files}")
    pairs = zip(files.items(), shape, strict=True)
    return {name: None if x is None else _labels_in(x, size, encoding) for (name, x), size in pairs}


def _labels_in(file: Any, extent: int, encoding: str | None) -> Any:
    path, chosen = file if isinstance(file, tuple) else (file, [])
    chosen = [chosen] if isinstance(chosen, str | int) else chosen
    first, *others = columns_of(path, chosen, extent, encoding)
    if not chosen and any(any(column) for column in others):
        raise ParseError(f"{path}: it has several columns; choose as in labels={{axis: (path, 0)}}")
    return first.str.cat(others, ":") if len(chosen) > 1 else first


def columns_of(path: PathLike, chosen: list[Column], rows: int, encoding: str | None) -> list[Any]:
    """The text of the chosen columns, or of all columns, as pandas indexes.

    If any column is chosen by name, the file must have a header.
    """
    names = [column for column in chosen if isinstance(column, str)]
    separator = "," if FileType.of(Path(path).name).kind == "csv" else "\t"
    with readable(path, "tsv") as (plain, _), blaming(plain, LookupError):
        file = TextFile(plain, encoding, separator, names or None)
        top = file.top.cells
        header: Sequence[Any] = cleaned_names(top) if names else range(len(top))
        table = file.columns([place_of(column, header) for column in chosen or header])
        if len(table) != rows:
            raise ValueError(
                f"it has {len(table)} labels for an axis of {rows}; check the order of the axes, "
                "or if it has a header, name a column, as in labels={axis: (path, name)}"
            )
    return [as_index(cleaned(x.combine_chunks()).fill_null("")) for x in table]
