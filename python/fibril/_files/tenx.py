"""The counts that 10x Genomics' Cell Ranger writes, genes by cells: a folder, or one .h5 file."""

import gzip
import zlib
from pathlib import Path
from typing import Any

from fibril._core import ParseError, Tensor
from fibril._extras import require
from fibril._files import hdf5
from fibril._files.common import blaming
from fibril._labels import Labels


def groups_in(file: Any) -> list[Any]:
    """`matrix`, or before Cell Ranger 3 a group for each genome."""
    if "binsparse" in file.attrs:
        return []
    groups = (x for x in file.values() if hasattr(x, "keys") and "binsparse" not in x.attrs)
    return [group for group in groups if "barcodes" in group and "indptr" in group]


def group_of(file: Any, genome: str | None) -> Any:
    groups = {group.name[1:]: group for group in groups_in(file)}
    if genome is None and len(groups) == 1:
        return next(iter(groups.values()))
    if genome not in groups:
        raise ValueError(
            f"it has the matrices {list(groups)}; name one with values= of read_labelled"
        )
    return groups[genome]


def counts_of(group: Any) -> Tensor:
    return hdf5.compressed_matrix(group, hdf5.array_of(group, "shape"), "csc")


def labels_of(group: Any) -> Labels:
    places = [name for name in ("features/name", "gene_names", "genes") if name in group]
    genes = hdf5.texts_of(group, places[0]) if places else range(hdf5.array_of(group, "shape")[0])
    return _labels(genes, hdf5.texts_of(group, "barcodes"))


def matrix_in(folder: Path) -> Path:
    return _file_in(folder, "matrix.mtx")


def labels_in(folder: Path) -> Labels:
    features = _rows_of(_file_in(folder, "features.tsv", "genes.tsv"))
    barcodes = _rows_of(_file_in(folder, "barcodes.tsv"))
    # A feature's row is its id, and then its name if it has one.
    return _labels([row[:2][-1] for row in features], [row[0] for row in barcodes])


def _labels(genes: Any, cells: Any) -> Labels:
    pandas = require("pandas", extra="single-cell")
    return {"gene": pandas.Index(genes, name="gene"), "cell": pandas.Index(cells, name="cell")}


def _file_in(folder: Path, *names: str) -> Path:
    """Archives such as GEO put the sample's name in front. An unpacked copy may lie beside it."""
    found = {
        path.name.removesuffix(".gz"): path
        for path in sorted(folder.iterdir(), reverse=True)
        if path.name.lower().removesuffix(".gz").endswith(names) and not path.name.startswith(".")
    }
    if len(found) != 1:
        raise ParseError(
            f"{folder}: a 10x Genomics folder has one {' or '.join(names)}, with or without .gz, "
            f"but this has {sorted(found) or 'none'}"
        )
    return next(iter(found.values()))


def _rows_of(path: Path) -> list[list[str]]:
    data = path.read_bytes()
    with blaming(path, OSError, EOFError, zlib.error):
        text = (gzip.decompress(data) if path.suffix.lower() == ".gz" else data).decode("utf-8-sig")
    return [line.split("\t") for line in text.splitlines() if line.strip()]
