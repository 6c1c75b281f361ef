"""Whatever a release stored still opens. Only ever add to tests/python/stored."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from support import assert_same

import fibril as fb
import fibril.dask as fbd

STORED = Path(__file__).with_name("stored")
CELLS = np.array([[0, 1, 0, 2], [0, 0, 0, 0], [3, 0, 4, 0]])
FORMATS = {
    "coo": ("coo", "float64", np.nan),
    "csf": ("csf", "complex64", 0),
    "csr": ("csr, posWidth = 8, crdWidth = 16", "int8", 0),
    "csc": ("csc, posWidth = 64, crdWidth = 64", "bfloat16", 0),
    "dcsc": ("dcsc", "uint64", 3),
    "bsr": ("bsr(2,3)", "float16", 0),
    "dense": ("dense", "bool", 0),
    "loose": ("dense,loose_compressed", "int32", 0),
    "structured": ("dense,structured[2,4]", "float32", 0),
}

# With these, the files hold every dtype's code.
ONLY_FILES = {
    "blocks.v1": ("(i, j) -> (j floordiv 2 : compressed, i : dense, j mod 2 : compressed)", "h", 0),
    "narrow.v1": ("dense,structured[2,4], crdWidth = 8", "uint32", 0),
    "rows.v1": ("compressed,dense", "complex128", 0),
    "packed.v2": ("dense,structured[2,4], crdWidth = 2", "float16", 0),
    "labelled.v3": ("csr", "int16", 0),
}


def stored_tensor(name):
    format, dtype, fill = (FORMATS | ONLY_FILES)[name]
    return fb.asarray(CELLS, format=format, dtype=dtype, fill_value=fill)


@pytest.mark.parametrize("name", FORMATS)
def test_files_and_pickles_of_version_1_open_whole(name):
    pickled = pickle.loads((STORED / f"{name}.v1.pickle").read_bytes())
    expected = stored_tensor(name)
    for tensor in (fb.read(STORED / f"{name}.v1.fib"), pickled[0]):
        assert_same(tensor, expected)
        assert str(tensor.format) == str(pickled[1]) == str(expected.format)


@pytest.mark.parametrize("name", ONLY_FILES)
def test_files_of_every_dtype_and_version_open_whole(name):
    tensor, expected = fb.read(STORED / f"{name}.fib"), stored_tensor(name)
    assert_same(tensor, expected)
    assert str(tensor.format) == str(expected.format)


def test_labels_of_version_3_open_whole():
    _, labels = fb.read_labelled(STORED / "labelled.v3.fib", mmap=True)
    assert labels["shop"].tolist() == ["007", "zoë", "b", "a"]
    assert labels["day"].astype(str).tolist() == [f"2026-01-0{n} 00:00:00+00:00" for n in (3, 1, 2)]


@pytest.mark.parametrize("kind", ["csv", "tsv", "parquet", "tns", "mtx", "h5ad"])
def test_other_files_of_the_first_release_open_whole(kind):
    options = {"index_base": 1} if kind in ("csv", "tsv") else {}
    assert_same(fb.read(STORED / f"plain.v1.{kind}", **options), fb.asarray(CELLS))


def test_labelled_tables_of_the_first_release_open_whole():
    tensor, labels = fb.read_labelled(STORED / "labelled.v1.parquet")
    assert_same(tensor, fb.asarray(CELLS))
    assert labels["month"].astype(str).tolist() == ["2026-01", "2026-02", "2026-03"]
    assert labels["shop"].tolist() == ["007", "zoë", "=b", "a, b"]
    tensor, labels = fb.read_labelled(STORED / "labelled.v1.csv")
    assert tensor.todense().tolist() == [[0, 0, 2, 1], [3, 4, 0, 0]]
    assert labels["shop"].tolist() == ["007", "=b", "a, b", "zoë"]


def test_a_pickle_of_version_1_opens_with_its_file_out_of_band():
    file = (STORED / "csr.v1.fib").read_bytes()
    stream = (STORED / "out_of_band.v1.pickle").read_bytes()
    assert_same(pickle.loads(stream, buffers=[file]), stored_tensor("csr"))


def test_a_pickle_of_version_1_opens_at_protocol_2():
    assert_same(pickle.loads((STORED / "protocol_2.v1.pickle").read_bytes()), stored_tensor("csr"))


def test_a_folder_of_version_1_opens_whole():
    assert_same(fbd.read(STORED / "folder.v1").compute(), stored_tensor("coo"))


def test_pickles_name_no_private_module():
    tensor = stored_tensor("bsr")
    for kept in (tensor, tensor.format, tensor.format.levels, tensor.plan(), fb.ParseError()):
        assert b"fibril._" not in pickle.dumps(kept)
