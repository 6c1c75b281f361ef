"""Choosing the writer for a file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fibril import _core
from fibril._core import Tensor
from fibril._files import binsparse, h5ad, label_json, npz
from fibril._files.common import Progress, replacing
from fibril._files.places import CORE_TEXT, DELIMITED, FileType, PathLike, packing
from fibril._files.tables import delimited_writer, parquet
from fibril._hosts import asarray
from fibril._labels import Labels, labels_for
from fibril._typing import TensorLike

_KEEP_LABELS = ("fib", "parquet", "h5ad", *DELIMITED)


def write(
    path: PathLike, t: TensorLike, *, labels: Any = None, progress: Progress | None = None
) -> None:
    """Writes a tensor to a file. The old file stays until the new one is whole.

    Args:
        path: Its extension chooses the type of file, and any compression.
        t: A tensor, or anything that `asarray` takes.
        labels: As `from_frame` gives them, or the DataArray that holds `t`. They go into .fib,
            .parquet, .csv, .tsv and .h5ad files.
        progress: A function that is told the share that is written.

    Raises:
        ValueError: The extension is unknown, or such a file cannot hold the tensor or its labels.
        OSError: The file cannot be written.

    Examples:
        >>> fb.write("eye.fib", fb.eye(3))
        >>> fb.read("eye.fib").nnz
        3
    """
    path, tensor = Path(path), asarray(t)
    filetype = FileType.of(path.name).check(str(path))
    if labels is not None:
        if not keeps_labels(path):
            raise ValueError(
                f"write: a .{filetype.kind} file cannot hold labels; leave them out, or write "
                f"one of .{' .'.join(_KEEP_LABELS)}"
            )
        labels = labels_for(tensor, labels, "write")
    if filetype.compression is None or (
        filetype.compression == "gz" and filetype.kind in CORE_TEXT
    ):
        return _write(path, filetype.kind, tensor, labels, progress)
    with packing(path, filetype) as plain:
        _write(plain, filetype.kind, tensor, labels, progress)


def keeps_labels(path: Path) -> bool:
    return FileType.of(path.name).kind in _KEEP_LABELS


def _write(
    path: Path, kind: str, tensor: Tensor, labels: Labels | None, progress: Progress | None
) -> None:
    if kind == "fib" and labels is not None:
        return _core.write_fib(path, tensor, label_json.encode(labels), progress)
    if kind == "fib" or kind in CORE_TEXT:
        return _core.write(path, tensor, progress)
    with replacing(path) as draft:
        if kind in DELIMITED:
            delimited_writer.write(draft, tensor, labels, "," if kind == "csv" else "\t", progress)
        elif kind == "parquet":
            parquet.write(draft, tensor, labels, progress)
        elif kind == "h5ad":
            h5ad.write(draft, tensor, labels)
        else:
            (npz if kind == "npz" else binsparse).write(draft, tensor)
