"""Choosing the reader for a file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import DTypeLike

from fibril import _core
from fibril._arguments import Integers
from fibril._core import ParseError, Tensor
from fibril._files import binsparse, h5ad, hdf5, label_json, npz, tenx
from fibril._files.common import Progress, blaming, read_options
from fibril._files.places import CORE_TEXT, DELIMITED, FileType, Source, readable
from fibril._files.tables import Request, Spelling, delimited, parquet
from fibril._format import FormatLike
from fibril._labels import Labelled, Labels, labels_for

_TENX_FOLDER = "folder"


def read(
    path: Source,
    *,
    filetype: str | None = None,
    mmap: bool = False,
    format: FormatLike | None = None,
    shape: Integers | None = None,
    dtype: DTypeLike | None = None,
    index_base: int | None = None,
    pattern: bool = False,
    header: bool | None = None,
    progress: Progress | None = None,
) -> Tensor:
    """Reads a tensor from a file.

    It takes .fib, .npz, .h5, .h5ad, .parquet and a 10x Genomics folder, and .mtx, .mm, .ttx, .tns,
    .txt, .csv and .tsv with or without .gz, .bz2 or .xz.

    Args:
        path: A path or an open file.
        filetype: Such as "mtx", in place of the extension.
        mmap: Map a .fib file, and read only what is used.
        format: How to store the result.
        shape: In place of the file's. Every entry must lie inside it.
        dtype: In place of the file's. An integer one must hold every value.
        index_base: For text and tables, whether coordinates start at 0 or 1.
        pattern: For text and tables, that rows have no value.
        header: Whether a .tns file starts with sizes.
        progress: A function that is told the share of a text file that is read.

    Raises:
        ParseError: The file is malformed or ambiguous.
        ValueError: Its type is unknown, or cannot be mapped.
        OSError: It cannot be opened.

    Examples:
        >>> fb.write("eye.mtx", fb.eye(3))
        >>> fb.read("eye.mtx", format="csr")
        <fibril.Tensor shape=(3, 3) dtype=float64 nnz=3 format='csr' fill_value=0.0>
    """
    options = read_options(format, shape, dtype, index_base, pattern, header, progress, mmap)
    with _located(path, filetype, mmap, CORE_TEXT + DELIMITED) as (file, kind):
        if kind == "parquet":
            tensor = parquet.read(file, shape, index_base, pattern)
            return _core.conform(tensor, file, options)
        return _read_tensor(file, kind, options)


def read_labelled(
    path: Source,
    *,
    axes: Sequence[str] | None = None,
    values: str | None = None,
    filetype: str | None = None,
    mmap: bool = False,
    format: FormatLike | None = None,
    dtype: DTypeLike | None = None,
    duplicates: str = "sum",
    day_first: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    shared_labels: Sequence[str] = (),
) -> tuple[Tensor, dict[Any, Any]]:
    """A file's tensor, and each axis's labels as a pandas index, by the axis's name.

    It takes .csv, .tsv and .parquet tables, and files that have their own labels: .fib, .h5ad, and
    10x Genomics' folder or .h5. Axes without labels are numbered from 0.

    Args:
        path: A path or an open file.
        axes: In a table, the column of each axis. In other files, another order for the axes.
        values: In a table, the column of values, without which rows are counted. In an .h5ad file,
            a layer.
        filetype: Such as "csv", in place of the extension.
        mmap: Map a .fib file, and read only what is used.
        format: How to store the result.
        dtype: In place of the file's.
        duplicates: How rows of the same cell are combined, as in `from_coords`.
        day_first: Whether a text file's dates have the day before the month.
        decimal: A text file's decimal mark.
        encoding: A text file's encoding.
        shared_labels: A table's axes that all get the labels that any of them has, as the two ends
            of a graph's edges need.

    Raises:
        ParseError: The file is malformed or ambiguous, or lacks a column or an axis that is named.
        OSError: It cannot be opened.

    Examples:
        >>> fb.write("sales.csv", fb.asarray([5, 3]), labels={"shop": ["a", "b"]})
        >>> t, labels = fb.read_labelled("sales.csv", axes=["shop"], values="value")
        >>> t.todense(), list(labels["shop"])
        (array([5, 3]), ['a', 'b'])
    """
    names = None if axes is None else [axes] if isinstance(axes, str) else list(axes)
    options = read_options(format, dtype=dtype, mmap=mmap)
    with _located(path, filetype, mmap, CORE_TEXT) as (file, kind):
        request = Request(names, values, duplicates, format, dtype, tuple(shared_labels))
        if kind in DELIMITED:
            spelling = Spelling(day_first, decimal, encoding)
            tensor, labels = delimited.read_labelled(file, request, spelling)
        elif kind == "parquet":
            tensor, labels = parquet.read_labelled(file, request)
        elif shared_labels:
            raise ValueError(f"read_labelled: {file} is not a table, so its labels are as they are")
        else:
            tensor, labels = _in_order(*_read_with_labels(file, kind, values, mmap), names, file)
        tensor = _core.conform(tensor, file, options)
    return tensor, labels


def has_labels(path: Path, filetype: str | None) -> bool:
    """Whether a file carries labels of its own."""
    kind = FileType.of(path.name, filetype).kind
    if kind in ("h5", "hdf5"):
        return _has_tenx_counts(path)
    if kind == "fib":
        return bool(_core.read_fib(path, True)[1])
    if kind == "parquet":
        return parquet.has_labels(path)
    return kind == "h5ad" or _is_tenx_folder(path)


@contextmanager
def _located(
    source: Source, filetype: str | None, mmap: bool, gzipped: tuple[str, ...]
) -> Iterator[tuple[Path, str]]:
    if isinstance(source, str | os.PathLike) and _is_tenx_folder(Path(source)) and not mmap:
        yield Path(source), _TENX_FOLDER
        return
    with readable(source, filetype, gzipped) as (path, kind):
        if mmap and kind != "fib":
            raise ValueError(f"read: only a .fib file can be mapped; convert this .{kind} file")
        yield path, kind


def _is_tenx_folder(path: Path) -> bool:
    """A folder that is named like a file is left for the system to refuse."""
    return path.is_dir() and (not path.suffix or any(path.glob("*matrix.mtx*")))


def _read_tensor(path: Path, kind: str, options: _core.ReadOptions) -> Tensor:
    if kind == _TENX_FOLDER:
        return _core.read(tenx.matrix_in(path), options)
    if kind in ("h5", "hdf5"):
        with hdf5.reading(path) as file:
            if tenx.groups_in(file):
                tensor = tenx.counts_of(tenx.group_of(file, None))
            else:
                tensor = binsparse.from_hdf5(file, path)
        return _core.conform(tensor, path, options)
    if kind in ("npz", "h5ad"):
        return _core.conform((npz if kind == "npz" else h5ad).read(path), path, options)
    try:
        return _core.read(path, options)
    except ParseError as error:
        if kind not in DELIMITED or "coordinate" not in str(error):
            raise
        raise ParseError(f"{error}; for a table of labels, use read_labelled with axes=") from None


def _read_with_labels(path: Path, kind: str, values: str | None, mmap: bool) -> Labelled:
    labels: Labels | None = None
    if kind == "h5ad":
        tensor, labels = h5ad.read_labelled(path, values)
    elif kind in ("h5", "hdf5") and _has_tenx_counts(path):
        with hdf5.reading(path) as file:
            group = tenx.group_of(file, values)
            tensor, labels = tenx.counts_of(group), tenx.labels_of(group)
    elif values is not None:
        raise ValueError(f"read_labelled: {path} is not a table, so it has no column {values!r}")
    elif kind == "fib":
        tensor, text = _core.read_fib(path, mmap)
        with blaming(path, AttributeError, RecursionError):
            labels = label_json.decode(text, tensor.shape) if text else None
    else:
        tensor = _read_tensor(path, kind, read_options())
        labels = tenx.labels_in(path) if kind == _TENX_FOLDER else None
    with blaming(path):
        labels = labels_for(tensor, labels, "its labels")
    return tensor, {name: index.rename(name) for name, index in labels.items()}


def _has_tenx_counts(path: Path) -> bool:
    with hdf5.reading(path) as file:
        return bool(tenx.groups_in(file))


def _in_order(tensor: Tensor, labels: Labels, axes: list[str] | None, path: Path) -> Labelled:
    names = list(labels)
    if axes is None or axes == names:
        return tensor, labels
    if len(axes) != len(names) or set(axes) != set(names):
        raise ParseError(f"{path}: its axes are {names}, so axes= must name each once, not {axes}")
    return tensor.transpose([names.index(x) for x in axes]), {x: labels[x] for x in axes}
