""".h5ad and 10x Genomics' files."""

import gzip
from importlib.metadata import version

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support import assert_cells

import fibril as fb

BANNER = "%%MatrixMarket matrix coordinate integer general\n"
COUNTS = np.float32([[0, 2, 0], [1, 0, 3]])
NAMES = {"cell": ["AAAC-1", "AAAG-1"], "gene": ["TP53", "Béta", "CD4"]}


def listed(labels):
    return {name: index.tolist() for name, index in labels.items()}


def annotated(matrix):
    obs, var = (pd.DataFrame(index=names) for names in NAMES.values())
    return anndata.AnnData(matrix, obs, var)


@pytest.mark.parametrize("kind", [scipy.sparse.csr_matrix, scipy.sparse.csc_matrix, np.array])
def test_h5ad_comes_from_anndata(tmp_path, kind):
    cells = annotated(kind(COUNTS))
    cells.raw = cells
    cells = cells[:, :2].copy()
    cells.layers["twice"] = 2 * cells.X
    cells.write_h5ad(tmp_path / "a.h5ad", compression="gzip")
    assert_cells(fb.read(tmp_path / "a.h5ad"), COUNTS[:, :2])
    assert_cells(fb.read_labelled(tmp_path / "a.h5ad", values="twice")[0], 2 * COUNTS[:, :2])
    tensor, labels = fb.read_labelled(tmp_path / "a.h5ad", values="raw")
    assert_cells(tensor, COUNTS)
    assert (tensor.nnz, listed(labels)) == (3, NAMES)
    with pytest.raises(fb.ParseError, match=r"no matrix 'thrice', but .*'twice'"):
        fb.read_labelled(tmp_path / "a.h5ad", values="thrice")


@pytest.mark.parametrize("format", ["coo", "csc"])
def test_h5ad_goes_to_anndata(tmp_path, format):
    labels = {"cell": NAMES["cell"], "symbol": NAMES["gene"]}
    fb.write(tmp_path / "a.h5ad", fb.asarray(COUNTS, format=format), labels=labels)
    cells = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert cells.X.toarray().tolist() == COUNTS.tolist()
    assert [list(cells.obs_names), list(cells.var_names)] == list(labels.values())
    assert listed(fb.read_labelled(tmp_path / "a.h5ad")[1]) == labels


def test_unsorted_indices_are_sorted_and_wrong_ones_refused(tmp_path):
    fb.write(tmp_path / "a.h5ad", fb.asarray(COUNTS))
    with h5py.File(tmp_path / "a.h5ad", "a") as file:
        file["X/indices"][:] = [1, 2, 0]
    assert_cells(fb.read(tmp_path / "a.h5ad"), np.float32([[0, 2, 0], [3, 0, 1]]))
    with h5py.File(tmp_path / "a.h5ad", "a") as file:
        file["X/indices"][0] = 3
    with pytest.raises(fb.ParseError, match=r"a\.h5ad: .*must lie in"):
        fb.read(tmp_path / "a.h5ad")


def write_folder(folder, prefix="", features="features.tsv", pack=False):
    files = {
        "matrix.mtx": BANNER + "3 2 3\n2 1 2\n1 2 1\n3 2 3",
        features: "".join(f"ENSG{n}\t{gene}\tGene\r\n" for n, gene in enumerate(NAMES["gene"])),
        "barcodes.tsv": "\n".join(NAMES["cell"]),
    }
    for name, text in files.items():
        data = gzip.compress(text.encode()) if pack else text.encode()
        (folder / f"{prefix}{name}{'.gz' * pack}").write_bytes(data)
    return folder


def write_h5(folder, group, genes):
    matrix = scipy.sparse.csc_array(COUNTS.T.astype(np.int64))
    with h5py.File(folder / "counts.h5", "w") as file:
        for name in "data", "indices", "indptr", "shape":
            file[f"{group}/{name}"] = getattr(matrix, name)
        for name, names in zip(("barcodes", genes), NAMES.values(), strict=True):
            file[f"{group}/{name}"] = np.strings.encode(names, "utf-8")
    return folder / "counts.h5"


@pytest.mark.parametrize(
    "write",
    [
        lambda folder: write_folder(folder, pack=True),
        lambda folder: write_folder(folder, "GSM1_", "genes.tsv"),
        lambda folder: write_h5(folder, "matrix", "features/name"),
        lambda folder: write_h5(folder, "GRCh38", "gene_names"),
    ],
    ids=["folder", "older folder", "h5", "older h5"],
)
def test_10x_is_genes_by_cells_unless_asked(tmp_path, write):
    path = write(tmp_path)
    assert_cells(fb.read(path), COUNTS.T.astype(np.int64))
    tensor, labels = fb.read_labelled(path, axes=["cell", "gene"])
    assert_cells(tensor, COUNTS.astype(np.int64))
    assert list(listed(labels).items()) == list(NAMES.items())
    tensor, labels = fb.read_labelled(path)
    with pytest.raises(ValueError, match="rows are genes"):
        fb.write(tmp_path / "a.h5ad", tensor, labels=labels)


def test_a_10x_folder_must_be_whole(tmp_path):
    (write_folder(tmp_path) / "barcodes.tsv").write_text("AAAC-1\n")
    with pytest.raises(fb.ParseError, match="one label for each place"):
        fb.read_labelled(tmp_path)
    (tmp_path / "barcodes.tsv").unlink()
    with pytest.raises(fb.ParseError, match=r"one barcodes\.tsv"):
        fb.read_labelled(tmp_path)


@pytest.mark.skipif(not hasattr(fb.Tensor, "__array_namespace__"), reason="AnnData asks for it")
@pytest.mark.skipif(version("anndata").startswith("0.12"), reason="AnnData allows it from 0.13 on")
def test_a_tensor_sits_in_anndata():
    tensor = fb.asarray(COUNTS, format="csr")
    cells = annotated(tensor)
    cells.layers["twice"], cells.obsp["near"] = 2 * tensor, fb.eye(2)
    some = cells[[1, 0], ["CD4", "TP53"]].copy()
    assert_cells(some.layers["twice"], np.float32([[6, 2], [0, 0]]))
    assert_cells(anndata.concat([cells, cells], index_unique="-").X, np.vstack([COUNTS] * 2))
