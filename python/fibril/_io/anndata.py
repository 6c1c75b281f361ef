"""AnnData's .h5ad and .zarr, through its own readers and writers of elements."""

from pathlib import Path
from typing import Any

import numpy as np

from fibril import _core
from fibril._extras import require
from fibril._interop.hosts.common import require_dtype, require_zero_fill
from fibril._interop.labels import Contents, Labels, labels_for
from fibril._io import hdf5
from fibril._io.common import blaming, check_claim, one_of
from fibril._ops.create import from_dense
from fibril._typing import Tensor

_AXES = {"obs": "cell", "var": "gene"}
_CELLS_AT_A_TIME = 1 << 23

# For each matrix or group of matrices, the frames that label its rows and its columns.
_MATRICES = {"X": ["obs", "var"], "raw/X": ["obs", "raw/var"], "raw.X": ["obs", "raw.var"]}
_GROUPS = {"layers": ["obs", "var"], "obsp": ["obs", "obs"], "varp": ["var", "var"]}
_GROUPS |= {"obsm": ["obs"], "varm": ["var"], "raw/varm": ["raw/var"]}


def _read_element(element: Any) -> Any:
    read_elem = require("anndata.io", extra="single-cell").read_elem
    try:
        return read_elem(element)
    except MemoryError:
        raise
    except Exception as error:  # anndata's error for an unknown encoding has no public type.
        raise ValueError(f"anndata cannot read {element.name}: {error}") from error


def read(path: Path, name: str | None, wants_labels: bool) -> Contents:
    if not path.is_dir():
        with hdf5.reading(path) as file:
            return _contents_of(file, name or "X", wants_labels)
    with blaming(path, OSError, AttributeError, RuntimeError):
        store = require("zarr", extra="single-cell").open_group(path, mode="r")
        return _contents_of(store, name or "X", wants_labels)


def _contents_of(file: Any, name: str, wants_labels: bool) -> Contents:
    frames = {x: _MATRICES[x] for x in _MATRICES if x in file}
    for group, labelling in _GROUPS.items():
        frames |= {f"{group}/{x}": labelling for x in file.get(group, ())}
    if name.startswith("uns/") and name in file:
        frames[name] = []
    meant = [x for x in frames if x in (f"layers/{name}", f"{name}/X", f"{name}.X")]
    place = one_of([*frames], name if name in frames or not meant else None, meant)
    tensor = _matrix(file[place], place)
    if not wants_labels:
        return tensor, None
    indexes = [_index_of(file[frame]) for frame in frames[place]]
    names = [x.name or _AXES[frame[-3:]] for x, frame in zip(indexes, frames[place], strict=True)]
    if len(set(names)) < len(names):
        names = [names[0], f"other_{names[0]}"] if len({*frames[place]}) == 1 else [*_AXES.values()]
    numbered = {f"dim_{axis}": None for axis in range(len(names), tensor.ndim)}
    return tensor, dict(zip(names, indexes, strict=True)) | numbered


def _matrix(element: Any, place: str) -> Tensor:
    if getattr(element, "ndim", None) == 2:
        return _dense_matrix(element, place)
    if hasattr(element, "ndim") or "indptr" not in element:
        raise ValueError(f"{place!r} is not a matrix")
    for member in ("indptr", "indices", "data") if hasattr(element, "file") else ():
        hdf5.affordable(element, member)
    matrix = _read_element(element)
    return hdf5.compressed(matrix.shape, matrix.format, matrix.indptr, matrix.indices, matrix.data)


def _dense_matrix(cells: Any, place: str) -> Tensor:
    """Reads a few rows at a time, since the whole dense matrix may not fit in memory."""
    height, width = cells.shape
    step = max(_CELLS_AT_A_TIME // max(width, 1), 1)
    if hasattr(cells, "file"):
        claimed = min(step, height) * width * cells.dtype.itemsize
        check_claim(place, claimed, cells.file.id.get_filesize())
    rows = range(0, max(height, 1), step)
    return _core.concatenate([from_dense(cells[at : at + step], "csr", None, 0) for at in rows], 0)


def _index_of(element: Any) -> Any:
    frame, pandas = _read_element(element), require("pandas", extra="single-cell")
    if not isinstance(frame, np.ndarray):
        # np.asarray turns categories into plain labels.
        return pandas.Index(np.asarray(frame.index), name=frame.index.name)
    # Before AnnData 0.7, a frame was an array of records whose first field is the index.
    names = frame[frame.dtype.names[0]] if frame.dtype.names else frame
    return pandas.Index(np.strings.decode(names, "utf-8") if names.dtype.kind == "S" else names)


def write(path: Path, tensor: Tensor, labels: Labels | None) -> None:
    if tensor.ndim != 2:
        raise ValueError(f"write: .h5ad holds a matrix, not shape {tensor.shape}; write .fib")
    labels = labels or labels_for(tensor, dict.fromkeys(_AXES.values()), "write")
    _check(tensor, labels)
    io, pandas = (require(module, extra="single-cell") for module in ("anndata.io", "pandas"))
    matrix = (tensor if tensor.format == "csc" else tensor.asformat("csr")).to_scipy()
    with hdf5.writing(path) as file:
        file.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
        io.write_elem(file, "X", matrix)
        for (frame, usual), (name, index) in zip(_AXES.items(), labels.items(), strict=True):
            names = pandas.Index(index.astype(str), object).rename(None if name == usual else name)
            io.write_elem(file, frame, pandas.DataFrame(index=names))


def _check(tensor: Tensor, labels: Labels) -> None:
    require_zero_fill(tensor, "write: .h5ad", "write .fib or .parquet")
    require_dtype(tensor, ".h5ad", lacks=("float16", "bfloat16"))
    if list(labels) == ["gene", "cell"]:
        raise ValueError(
            "write: .h5ad has a row for each cell, but these rows are genes; "
            "read them with axes=['cell', 'gene']"
        )
    for name, index in labels.items():
        if not isinstance(name, str) or "/" in name:
            raise ValueError(f"write: .h5ad cannot call an axis {name!r}; rename it")
        if index.hasnans or index.inferred_type not in ("string", "integer", "empty"):
            raise ValueError(
                f"write: .h5ad names its rows and columns by text, but {name!r} has "
                f"{index.inferred_type} labels; convert them with astype(str), or write .fib"
            )
