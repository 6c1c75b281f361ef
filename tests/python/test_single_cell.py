"""AnnData's and 10x Genomics' files, and files of labels."""

import gzip
from importlib.metadata import version
from pathlib import Path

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
    with pytest.raises(fb.ParseError, match=r"no matrix 'thrice', but .*'layers/twice'"):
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


@pytest.mark.filterwarnings("ignore:.*(zarr|consolidated)")
@pytest.mark.parametrize("kind", ["h5ad", "zarr"])
def test_any_matrix_of_anndata_can_be_named(tmp_path, kind):
    cells, near = annotated(scipy.sparse.csr_matrix(COUNTS)), np.array([[0, 0.5], [0.25, 0]])
    cells.layers["X"], cells.obsp["near"] = 100 * COUNTS, scipy.sparse.csr_matrix(near)
    cells.varm["pcs"], cells.obsm["cube"] = COUNTS.T, np.ones((2, 2, 2))
    getattr(cells, f"write_{kind}")(path := tmp_path / f"a.{kind}")
    for name, matrix, labels in (
        (None, COUNTS, NAMES),
        ("layers/X", 100 * COUNTS, NAMES),
        ("obsp/near", near, {"cell": NAMES["cell"], "other_cell": NAMES["cell"]}),
        ("varm/pcs", COUNTS.T, {"gene": NAMES["gene"], "dim_1": [0, 1]}),
    ):
        assert_cells(fb.read(path, values=name), matrix)
        assert listed(fb.read_labelled(path, values=name)[1]) == labels
    with pytest.raises(fb.ParseError, match="'obsm/cube' is not a matrix"):
        fb.read(path, values="obsm/cube")


def test_a_backed_matrix_comes_in(tmp_path):
    annotated(scipy.sparse.csc_matrix(COUNTS)).write_h5ad(tmp_path / "a.h5ad")
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    assert_cells(fb.asarray(backed.X), COUNTS)
    backed.file.close()


@pytest.mark.filterwarnings("ignore::anndata.OldFormatWarning")
def test_the_encodings_of_old_versions_of_anndata(tmp_path):
    fb.write(path := tmp_path / "a.h5ad", fb.asarray(COUNTS), labels=NAMES)
    with h5py.File(path, "a") as file:
        del file["var/_index"]
        file["var"].attrs["encoding-version"] = "0.1.0"
        file["var/__categories/_index"] = np.array(["a", "b", "c"], h5py.string_dtype())
        file["var/_index"] = np.int8([2, 0, 1])
        file["var/_index"].attrs["categories"] = file["var/__categories/_index"].ref
        file["raw.X/data"], file["raw.X/indices"], file["raw.X/indptr"] = [5], [1], [0, 0, 1]
        file["raw.X"].attrs.update(h5sparse_format="csr", h5sparse_shape=(2, 2))
        file["raw.var"] = np.array([(b"x",), (b"y",)], [("index", "S4")])
    assert fb.read_labelled(path)[1]["gene"].tolist() == ["c", "a", "b"]
    tensor, labels = fb.read_labelled(path, values="raw")
    assert (tensor[1, 1], labels["gene"].tolist()) == (5, ["x", "y"])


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
    with pytest.raises(fb.ParseError, match=r"barcodes\.tsv: it has 1 labels for an axis of 2"):
        fb.read_labelled(tmp_path)
    (tmp_path / "barcodes.tsv").unlink()
    with pytest.raises(fb.ParseError, match=r"one barcodes\.tsv"):
        fb.read_labelled(tmp_path)


def test_a_folders_names_lose_their_quotes_and_numbers_are_no_names(tmp_path):
    (write_folder(tmp_path) / "barcodes.tsv").write_text('"AAAC-1"\n"AAAG-1"\n')
    assert listed(fb.read_labelled(tmp_path)[1]) == NAMES
    (tmp_path / "features.tsv").write_text("chr3\t12\t19\nchr3\t12\t24\nchr5\t12\t17\n")
    with pytest.raises(fb.ParseError, match=r"features\.tsv: it has numbers"):
        fb.read_labelled(tmp_path)
    files = {"junction": (tmp_path / "features.tsv", [0, 1, 2]), "cell": None}
    junctions = fb.read_labelled(tmp_path, labels=files)[1]["junction"]
    assert junctions.tolist() == ["chr3:12:19", "chr3:12:24", "chr5:12:17"]


@pytest.mark.parametrize("matrix", ["m.mtx.gz", "m.npz", "m.csv", "m.parquet"])
def test_any_matrix_takes_files_of_labels(tmp_path, monkeypatch, matrix):
    monkeypatch.chdir(tmp_path)
    fb.write(matrix, fb.asarray(COUNTS))
    Path("cells.txt.gz").write_bytes(gzip.compress(b"007\t\r\nb, c\t\r\n\r\n"))
    Path("genes.csv").write_text("id,Name\n1,z\n2,a\n3,z\n")
    files = {"cell": "cells.txt.gz", "gene": ("genes.csv", "name")}
    tensor, labels = fb.read_labelled(matrix, labels=files)
    assert tensor.todense().tolist() == COUNTS.tolist()
    assert listed(labels) == {"cell": ["007", "b, c"], "gene": ["z", "a", "z"]}
    with pytest.raises(fb.ParseError, match=r"genes\.csv: it has 4 labels .*header"):
        fb.read_labelled(matrix, labels=files | {"gene": ("genes.csv", 1)})
    Path("genes.csv").write_text("1,z\n2,a\n3,z\n")
    with pytest.raises(fb.ParseError, match="several columns"):
        fb.read_labelled(matrix, labels=files | {"gene": "genes.csv"})


@pytest.mark.skipif(not hasattr(fb.Tensor, "__array_namespace__"), reason="AnnData asks for it")
@pytest.mark.skipif(version("anndata").startswith("0.12"), reason="AnnData allows it from 0.13 on")
def test_a_tensor_sits_in_anndata():
    tensor = fb.asarray(COUNTS, format="csr")
    cells = annotated(tensor)
    cells.layers["twice"], cells.obsp["near"] = 2 * tensor, fb.eye(2)
    some = cells[[1, 0], ["CD4", "TP53"]].copy()
    assert_cells(some.layers["twice"], np.float32([[6, 2], [0, 0]]))
    assert_cells(anndata.concat([cells, cells], index_unique="-").X, np.vstack([COUNTS] * 2))
