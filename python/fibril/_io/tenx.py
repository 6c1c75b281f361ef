"""The counts that 10x Genomics' Cell Ranger writes, genes by cells: a folder, or one .h5 file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fibril._core import ParseError
from fibril._interop.labels import Contents, Labels
from fibril._io import hdf5
from fibril._io.common import one_of
from fibril._io.label_files import columns_of


def groups_in(file: Any) -> list[Any]:
    """The groups that hold counts: `matrix`, or before Cell Ranger 3 a group for each genome."""
    if "binsparse" in file.attrs:
        return []
    groups = (x for x in file.values() if hasattr(x, "keys") and "binsparse" not in x.attrs)
    return [group for group in groups if "barcodes" in group and "indptr" in group]


def from_hdf5(file: Any, genome: str | None, wants_labels: bool) -> Contents:
    genomes = [group.name[1:] for group in groups_in(file)]
    group = file[one_of(genomes, genome, genomes)]
    shape, *arrays = (hdf5.array_of(group, x) for x in ("shape", "indptr", "indices", "data"))
    counts = hdf5.compressed(shape, "csc", *arrays)
    if not wants_labels:
        return counts, None
    places = [name for name in ("features/name", "gene_names", "genes") if name in group]
    genes = hdf5.texts_of(group, places[0]) if places else None
    return counts, {"gene": genes, "cell": hdf5.texts_of(group, "barcodes")}


def labels_in(folder: Path, shape: Sequence[int], encoding: str | None) -> Labels:
    """The gene and cell labels. A row of the features file has an id, and then perhaps a name."""
    features = file_in(folder, "features.tsv", "genes.tsv")
    genes = columns_of(features, [], shape[0], encoding)[:2][-1]
    if genes.str.isdigit().all():
        raise ParseError(
            f"{features}: it has numbers where 10x Genomics has the genes' names; choose its "
            "columns, as in labels={axis: (path, [0, 1, 2])}"
        )
    [cells] = columns_of(file_in(folder, "barcodes.tsv"), [0], shape[-1], encoding)
    return {"gene": genes, "cell": cells}


def file_in(folder: Path, *names: str) -> Path:
    """Finds the file whose name ends in one of `names`, since archives such as GEO add a prefix.

    If there is both a gzipped and an unpacked copy, the unpacked copy is chosen.
    """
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
