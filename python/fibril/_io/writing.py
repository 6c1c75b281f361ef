"""Choosing the writer for a file."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from fibril import _core
from fibril._interop.hosts import asarray
from fibril._interop.labels import labels_for
from fibril._io import anndata, binsparse, label_json, npz
from fibril._io.common import Progress, replacing
from fibril._io.places import CORE_TEXT, DELIMITED, FileType, PathLike, packing
from fibril._io.tables.writing import write_parquet, write_text
from fibril._typing import Tensor, TensorLike

_KEEP_LABELS = ("fib", "parquet", "h5ad", *DELIMITED)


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
    with packing(path, kind, compression) if compression else nullcontext(path) as plain:
        if kind == "fib" and labels is not None:
            return _core.write_fib(plain, tensor, label_json.encode(labels), progress)
        if kind == "fib" or kind in CORE_TEXT:
            return _core.write(plain, tensor, progress, style)
        with replacing(plain) as draft:
            if kind in DELIMITED:
                write_text(draft, tensor, labels, "," if kind == "csv" else "\t", progress)
            elif kind == "parquet":
                write_parquet(draft, tensor, labels, progress)
            elif kind == "h5ad":
                anndata.write(draft, tensor, labels)
            else:
                (npz if kind == "npz" else binsparse).write(draft, tensor)


def keeps_labels(path: Path) -> bool:
    return FileType.of(path.name).kind in _KEEP_LABELS
