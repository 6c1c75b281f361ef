"""AnnData's .h5ad: a matrix of cells by genes, and their names."""

from pathlib import Path
from typing import Any

import numpy as np

from fibril import _core
from fibril._core import Tensor
from fibril._create import from_dense
from fibril._extras import require
from fibril._files import hdf5
from fibril._files.common import check_claim, require_no_fill
from fibril._hosts import scipy
from fibril._hosts.common import require_dtype
from fibril._labels import Labelled, Labels, labels_for

_AXES = {"obs": "cell", "var": "gene"}
_UNNAMED = "_index"
_CELLS_AT_A_TIME = 1 << 23


def read(path: Path) -> Tensor:
    with hdf5.reading(path) as file:
        return _matrix(file, None)


def read_labelled(path: Path, layer: str | None) -> Labelled:
    with hdf5.reading(path) as file:
        tensor = _matrix(file, layer)
        genes = file["raw"] if _place_of(file, layer) == "raw/X" else file
        rows, columns = _names(file, "obs"), _names(genes, "var")
    if rows.name == columns.name:
        rows.name, columns.name = _AXES.values()
    return tensor, {rows.name: rows, columns.name: columns}


def _place_of(file: Any, layer: str | None) -> str:
    places = {"X": "X", "raw": "raw/X"} | {x: f"layers/{x}" for x in file.get("layers", ())}
    found = [name for name, place in places.items() if place in file]
    if (wanted := layer or "X") not in found:
        raise ValueError(
            f"it has no matrix {wanted!r}, but {found}; name one with values= of read_labelled"
        )
    return places[wanted]


def _matrix(file: Any, layer: str | None) -> Tensor:
    matrix = file[_place_of(file, layer)]
    if hasattr(matrix, "dtype"):
        return _dense_matrix(matrix)
    notes = matrix.attrs
    if "h5sparse_format" in notes:  # Before AnnData 0.7.
        kind, shape = notes["h5sparse_format"], notes["h5sparse_shape"]
    else:
        kind, shape = notes["encoding-type"], notes["shape"]
    format = np.asarray(kind).astype(str).item().removesuffix("_matrix")
    if format not in ("csr", "csc"):
        raise ValueError(f"the matrix is encoded as {kind!r}, and not as CSR or CSC")
    return hdf5.compressed_matrix(matrix, shape, format)


def _dense_matrix(cells: Any) -> Tensor:
    """A few rows at a time, since the zeros of them all may not fit in memory."""
    height, width = cells.shape
    step = max(_CELLS_AT_A_TIME // max(width, 1), 1)
    check_claim("X", min(step, height) * width * cells.dtype.itemsize, cells.file.id.get_filesize())
    rows = range(0, max(height, 1), step)
    return _core.concatenate([from_dense(cells[at : at + step], "csr", None, 0) for at in rows], 0)


def _names(file: Any, frame: str) -> Any:
    pandas = require("pandas", extra="single-cell")
    columns = hdf5.member_of(file, frame)
    if hasattr(columns, "dtype"):  # Before AnnData 0.7, an array of records.
        names = hdf5.array_of(file, frame)[columns.dtype.names[0]].astype(bytes)
        return pandas.Index(np.strings.decode(names, "utf-8"), name=_AXES[frame])
    key = np.asarray(columns.attrs["_index"]).astype(str).item()
    return pandas.Index(_column(columns, key), name=_AXES[frame] if key == _UNNAMED else key)


def _column(group: Any, key: str) -> Any:
    column = hdf5.member_of(group, key)
    if hasattr(column, "dtype"):
        return (hdf5.texts_of if column.dtype.kind in "OS" else hdf5.array_of)(group, key)
    if "codes" in column:
        codes = hdf5.array_of(column, "codes")
        values, missing = _column(column, "categories")[codes], codes < 0
    else:
        values, missing = _column(column, "values"), hdf5.array_of(column, "mask")
    if missing.any():
        raise ValueError(f"{column.name} has no name at place {missing.argmax()}")
    return values


def write(path: Path, tensor: Tensor, labels: Labels | None) -> None:
    if tensor.ndim != 2:
        raise ValueError(f"write: .h5ad holds a matrix, not shape {tensor.shape}; write .fib")
    labels = labels or labels_for(tensor, dict.fromkeys(_AXES.values()), "write")
    _check(tensor, labels)
    format, arrays = scipy.members_of(tensor if tensor.format == "csc" else tensor.asformat("csr"))
    with hdf5.writing(path) as file:
        _mark(file, "anndata", "0.1.0")
        matrix = _mark(file.create_group("X"), f"{format}_matrix", "0.1.0")
        matrix.attrs["shape"] = tensor.shape
        matrix.update(arrays)
        for frame, (name, index) in zip(_AXES, labels.items(), strict=True):
            _write_names(
                file.create_group(frame), _UNNAMED if name == _AXES[frame] else name, index
            )


def _check(tensor: Tensor, labels: Labels) -> None:
    require_no_fill(tensor, ".h5ad")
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


def _write_names(group: Any, key: str, index: Any) -> None:
    text = require("h5py", extra="hdf5").string_dtype()
    _mark(group, "dataframe", "0.2.0").attrs.update({"_index": key, "column-order": []})
    names = group.create_dataset(key, data=index.astype(str).to_numpy(object), dtype=text)
    _mark(names, "string-array", "0.2.0")


def _mark(element: Any, encoding: str, version: str) -> Any:
    element.attrs.update({"encoding-type": encoding, "encoding-version": version})
    return element
