"""Chooses a file's reader or writer. The core handles .fib and the tensor text formats."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from numpy.typing import DTypeLike

from fibril import _core
from fibril._adapt.arguments import Integers
from fibril._interop.hosts import asarray
from fibril._interop.labels import Contents, Labels, labels_for
from fibril._io import anndata, binsparse, hdf5, label_files, label_json, matlab, npz, places, tenx
from fibril._io.common import Progress, blaming, replacing
from fibril._io.places import CORE_TEXT, DELIMITED, TABLES, FileType, PathLike, Source
from fibril._io.request import Column, Request
from fibril._io.tables import delimited, parquet, writing
from fibril._types.format import FormatLike
from fibril._typing import Tensor, TensorLike

_KEEP_LABELS = ("fib", "parquet", "h5ad", *DELIMITED)


def read(
    path: Source,
    *,
    axes: Sequence[Column] | None = None,
    values: Column | None = None,
    header: bool | None = None,
    index_base: int | None = None,
    pattern: bool = False,
    filetype: str | None = None,
    mmap: bool = False,
    format: FormatLike | None = None,
    shape: Integers | None = None,
    dtype: DTypeLike | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    total_row: bool | None = None,
    progress: Progress | None = None,
) -> Tensor:
    """Reads a tensor from a file.

    It takes .fib, .npz, .h5, .h5ad, .zarr, .mat, .parquet and a 10x Genomics folder, and .mtx, .mm,
    .ttx, .tns, .txt, .csv and .tsv with or without .gz, .bz2 or .xz.

    Args:
        path: A path or an open file.
        axes: In a table, the column that holds each axis's coordinates. By default, every column
            except the column of values.
        values: In a table, the column of values, which by default is the one called "value". In a
            file of several matrices, the one to read, such as "obsp/connectivities".
        header: Whether a table's first row holds its column names. If not, columns are given by
            position, and the values default to the last column. For .tns and .txt, whether the file
            starts with its sizes.
        index_base: The first coordinate, 0 or 1. A table needs this argument, unless some
            coordinate is 0 or Fibril wrote the table. Other text files count from 1 by default.
        pattern: If true, the rows of a text file or a table have no value, and every entry is 1.
        filetype: The file's type, such as "mtx". By default, the extension decides.
        mmap: Memory-map a .fib file, so that only the parts that are used get read.
        format: How to store the result.
        shape: A shape to use in place of the file's. Every entry must lie inside this shape.
        dtype: A dtype to use in place of the file's. An integer dtype must hold every value.
        decimal: A text table's decimal mark.
        encoding: A text table's encoding.
        total_row: Whether a text table's last row holds totals, and so is left out.
        progress: A function that is called with the fraction of a text file read so far.

    Raises:
        ParseError: The file is malformed or ambiguous, or of an unknown type.
        ValueError: An option does not suit the file's type.
        OSError: The file cannot be opened.

    Examples:
        >>> fb.write("eye.mtx", fb.eye(3))
        >>> fb.read("eye.mtx", format="csr")
        <fibril.Tensor shape=(3, 3) dtype=float64 nnz=3 format='csr' fill_value=0.0>
    """
    return load(Request(**locals()))[0]


def read_labelled(
    path: Source,
    *,
    axes: Sequence[Column] | None = None,
    values: Column | None = None,
    header: bool = True,
    labels: Mapping[Any, Any] | None = None,
    index_base: int | None = None,
    pattern: bool = False,
    filetype: str | None = None,
    mmap: bool = False,
    format: FormatLike | None = None,
    dtype: DTypeLike | None = None,
    duplicates: str = "sum",
    dates: bool = True,
    day_first: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    total_row: bool | None = None,
    shared_labels: Sequence[Column] = (),
) -> tuple[Tensor, dict[Any, Any]]:
    """Reads a tensor, and a dict that maps each axis's name to a pandas index of its labels.

    It takes .csv, .tsv and .parquet tables, and files that have their own labels: .fib, .h5ad,
    .zarr, and a 10x Genomics folder or .h5. With `labels`, it takes any other file that `read`
    does. Axes without labels are numbered from 0.

    Args:
        path: A path or an open file.
        axes: In a table, the column of each axis. In other files, the axes' names in the order
            wanted.
        values: In a table, the column of values. If only `axes` is given, the tensor counts the
            rows. If neither is given, the column is "value". In a file of several matrices, the
            matrix to read.
        header: Whether a table starts with its columns' names. If not, columns go by position.
        labels: A mapping, in axis order, from each axis's name to a file with one label per line.
            For a file of several columns, give a pair: the path, and a column or a list of columns.
        index_base: As in `read`, for a file of coordinates.
        pattern: As in `read`.
        filetype: The file's type, such as "csv". By default, the extension decides.
        mmap: Memory-map a .fib file, so that only the parts that are used get read.
        format: How to store the result.
        dtype: A dtype to use in place of the file's.
        duplicates: How rows of the same cell are combined, as in `from_coords`.
        dates: Whether labels that are spelt as dates become dates.
        day_first: Whether a text table's dates have the day before the month.
        decimal: A text table's decimal mark.
        encoding: The encoding of a text table, and of files of labels.
        total_row: Whether a text table's last row holds totals, and so is left out.
        shared_labels: Axes of a table that all get the union of their labels, such as the source
            and the target of a graph's edges.

    Raises:
        ParseError: The file is malformed or ambiguous, or lacks a column or an axis that is named.
        OSError: The file cannot be opened.

    Examples:
        >>> fb.write("sales.csv", fb.asarray([5, 3]), labels={"shop": ["a", "b"]})
        >>> t, labels = fb.read_labelled("sales.csv", axes=["shop"], values="value")
        >>> t.todense(), list(labels["shop"])
        (array([5, 3]), ['a', 'b'])
    """
    request = Request(**locals(), labelled=True)
    # header=True is the default here, so it must not be taken to mean that a .tns file starts with
    # its sizes.
    tensor, found = load(request._replace(header=None if header else False))
    return tensor, _named(tensor, found)


def load(request: Request) -> Contents:
    """The tensor, and its labels or None. Labels may be skipped unless they are asked for."""
    if request.axes is not None:
        axes = [request.axes] if isinstance(request.axes, str) else list(request.axes)
        request = request._replace(axes=axes)
    options = request.core_options()
    with places.readable(request.path, request.filetype) as (path, kind):
        if request.mmap and kind != "fib":
            raise ValueError(f"read: only a .fib file can be mapped; convert this .{kind} file")
        tensor, labels = _contents_of(path, kind, request)
        if request.labels is not None:
            labels = label_files.read(request.labels, tensor.shape, request.encoding)
        if request.axes is not None and kind not in TABLES:
            with blaming(path):
                tensor, labels = _in_order(tensor, _named(tensor, labels), list(request.axes))
        tensor = _core.conform(tensor, path, options)
        with blaming(path):
            return tensor, labels and _named(tensor, labels)


def _contents_of(path: Path, kind: str, request: Request) -> Contents:
    if kind in TABLES:
        return (parquet.read if kind == "parquet" else delimited.read)(path, request)
    if request.shared_labels or (request.axes is not None and not request.labelled):
        raise ValueError(f"read: {path} is not a table; to read it as one, pass filetype='csv'")
    wants_labels = request.labelled and request.labels is None
    name = None if request.values is None else str(request.values)
    if kind in ("h5ad", "zarr"):
        return anndata.read(path, name, wants_labels)
    if kind == "mat":
        return matlab.read(path, name), None
    if kind in ("h5", "hdf5"):
        with hdf5.reading(path) as file:
            if tenx.groups_in(file):
                return tenx.from_hdf5(file, name, wants_labels)
            if name is None:
                return binsparse.from_hdf5(file, path), None
    if name is not None:
        raise ValueError(
            f"read: {path} holds one tensor, so it has no {name!r}; if it is a table, pass "
            "filetype='csv'"
        )
    if kind == "npz":
        return npz.read(path), None
    if kind == "fib" and wants_labels:
        tensor, text = _core.read_fib(path, request.mmap)
        with blaming(path, AttributeError, RecursionError):
            return tensor, label_json.decode(text, tensor.shape) if text else None
    if kind != places.TENX_FOLDER:
        return _core.read(path, request.core_options()), None
    tensor = _core.read(tenx.file_in(path, "matrix.mtx"), request.core_options())
    return tensor, tenx.labels_in(path, tensor.shape, request.encoding) if wants_labels else None


def _named(tensor: Tensor, labels: Labels | None) -> Labels:
    return {name: x.rename(name) for name, x in labels_for(tensor, labels, "its labels").items()}


def _in_order(tensor: Tensor, labels: Labels, axes: list[Column]) -> Contents:
    names = list(labels)
    if len(axes) != len(names) or set(axes) != set(names):
        raise ValueError(f"its axes are {names}, so axes= must name each once, not {axes}")
    turned = tensor if axes == names else tensor.transpose([names.index(x) for x in axes])
    return turned, {name: labels[name] for name in axes}


def write(
    path: PathLike, t: TensorLike, *, labels: Any = None, progress: Progress | None = None
) -> None:
    """Writes a tensor to a file. An existing file is replaced only once the new one is complete.

    Args:
        path: The file to write. The extension chooses the type of file, and any compression.
        t: A tensor, or anything that `asarray` takes.
        labels: Each axis's labels, as `from_frame` returns them, or the DataArray that holds `t`.
            Only .fib, .parquet, .csv, .tsv and .h5ad files can hold labels.
        progress: A function that is called with the fraction written so far.

    Raises:
        ValueError: The extension is unknown, or such a file cannot hold the tensor or its labels.
        OSError: The file cannot be written.

    Examples:
        >>> fb.write("eye.fib", fb.eye(3))
        >>> fb.read("eye.fib").nnz
        3
    """
    store(Path(path), asarray(t), labels, progress, _core.MtxStyle())


def store(
    path: Path, tensor: Tensor, labels: Any, progress: Progress | None, style: _core.MtxStyle
) -> None:
    kind, compression = FileType.of(path.name).check(str(path), is_read=False)
    if labels is not None:
        if not keeps_labels(path):
            raise ValueError(
                f"write: a .{kind} file cannot hold labels; leave them out, or write "
                f"one of .{' .'.join(_KEEP_LABELS)}"
            )
        labels = labels_for(tensor, labels, "write")
    compression = None if compression == "gz" and kind in CORE_TEXT else compression
    with places.packing(path, kind, compression) if compression else nullcontext(path) as plain:
        if kind == "fib" and labels is not None:
            return _core.write_fib(plain, tensor, label_json.encode(labels), progress)
        if kind == "fib" or kind in CORE_TEXT:
            return _core.write(plain, tensor, progress, style)
        with replacing(plain) as draft:
            if kind in DELIMITED:
                writing.write_text(draft, tensor, labels, "," if kind == "csv" else "\t", progress)
            elif kind == "parquet":
                writing.write_parquet(draft, tensor, labels, progress)
            elif kind == "h5ad":
                anndata.write(draft, tensor, labels)
            else:
                (npz if kind == "npz" else binsparse).write(draft, tensor)


def keeps_labels(path: Path) -> bool:
    return FileType.of(path.name).kind in _KEEP_LABELS
