import gzip
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from support import DTYPES, assert_cells, assert_same, entries

import fibril as fb

SAMPLES = Path(__file__).parents[2] / "examples" / "data"
BANNER = "%%MatrixMarket matrix coordinate real general\n"

RESAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "spaces": lambda text: text.replace(" ", "   ").replace("\n", " \n "),
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "upper case": str.upper,
    "fortran": lambda text: re.sub(r" (\d+\.\d+)", r" +\1D+00", text),
}
RESAVED_AS_TABLES = {
    "commas": lambda text: text.replace(" ", ","),
    "semicolons": lambda text: text.replace(" ", "; "),
    "column names": lambda text: text.removeprefix("# "),
    "savetxt": lambda text: re.sub(r"[\d.]+", lambda number: f"{float(number[0]):.18e}", text),
    "extended header": lambda text: "3 6\n4 3 4\n" + text,
    "ParTI": lambda text: "3\n4 3 4\n" + text,
    "sptensor": lambda text: "sptensor\n3\n4 3 4\n6\n" + text,
}


@pytest.fixture
def read(tmp_path):
    def read(name, text, **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return fb.read(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("sample", ["events.tns", "springs.mtx"])
@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_file_reads_the_same(read, sample, way):
    text = RESAVED[way]((SAMPLES / sample).read_text())
    assert_same(read(sample.upper(), text), fb.read(SAMPLES / sample))


@pytest.mark.parametrize("way", RESAVED_AS_TABLES)
def test_every_dialect_of_tns_reads_the_same(read, way):
    tensor = read("t.tns", RESAVED_AS_TABLES[way]((SAMPLES / "events.tns").read_text()))
    assert (tensor.shape, tensor.nnz, entries(tensor)[2, 2, 3]) == ((4, 3, 4), 6, 0.25)
    assert_same(tensor, fb.read(SAMPLES / "events.tns"))


@pytest.mark.parametrize(
    ("kind", "body", "cells"),
    [
        ("matrix coordinate pattern symmetric", "2 2 1\n2 1", [[0.0, 1], [1, 0]]),
        ("matrix coordinate integer skew-symmetric", "2 2 1\n2 1 3", [[0, -3], [3, 0]]),
        ("matrix coordinate complex hermitian", "2 2 1\n2 1 1 2", [[0, 1 - 2j], [1 + 2j, 0]]),
        ("matrix coordinate real general", "1 2 2\n1 2 1\n1 2 .5", [[0, 1.5]]),
        ("matrix array real general", "2 2\n1\n2\n0\n4", [[1.0, 0], [2, 4]]),
        ("matrix array integer symmetric", "2 2\n1\n2\n3", [[1, 2], [2, 3]]),
        ("vector coordinate real general", "3 1\n2 7", [0, 7.0, 0]),
        ("tensor coordinate real general", "1 1 2 1\n1 1 2 7", [[[0, 7.0]]]),
    ],
)
def test_every_kind_of_matrix_market(read, kind, body, cells):
    assert_cells(read("m.mtx", f"%%MatrixMarket {kind}\n{body}"), np.array(cells))


@pytest.mark.parametrize(
    ("name", "text", "options", "words"),
    [
        ("t.tns", "1 1 5\n0 2 5\n", {}, "line 2: .*index_base=0"),
        ("t.tns", "1 1 2,5\n", {}, "line 1: .*comma"),
        ("t.tns", "1;1;2,5\n", {}, "line 1: .*comma"),
        ("t.tns", "1 1 5\n2 2 5\n3 5\n", {}, "line 3: .*columns"),
        ("t.tns", "1 300\n", {"dtype": "int8"}, "line 1: .*int8"),
        ("t.tns", "1 1.5\n", {"dtype": "int8"}, "line 1: .*not an integer"),
        ("t.tns", "1.5 1 1\n", {}, "line 1"),
        ("t.tns", "3 1 5\n", {"shape": (2, 2)}, "line 1"),
        ("t.tns", "2 1\n4 4\n1 2\n", {"pattern": True}, "header=True"),
        ("t.tns", "1 1 5\n".encode("utf-16"), {}, "UTF-16"),
        ("t.tns", "1 " * 600_000, {}, "line 1"),
        ("t.tns.gz", gzip.compress(b"1 1 5\n" * 99, mtime=0)[:-9], {}, "cut"),
        ("t.mtx", BANNER + "2 2 3\n1 1 5\n", {}, "line 2: .*3 entries"),
        ("t.mtx", BANNER + f"2 2 {10**17}\n1 1 5\n", {}, "line 2: .*entries"),
        ("t.mtx", BANNER + "2 2 1\n3 1 5\n", {}, "line 3"),
        ("t.mtx", BANNER + "2 2 1\n1 1\n", {}, "line 3: .*pattern=True"),
        ("t.ttx", BANNER.replace("matrix", "tensor") + "; %\n", {}, "line 2: there are no sizes"),
        ("t.csv", "1,1,5\n", {}, "extension"),
    ],
    ids=lambda argument: str(argument)[:20],
)
def test_nothing_is_guessed(read, name, text, options, words):
    with pytest.raises(fb.ParseError, match=f"{name}.*{words}"):
        read(name, text, **options)


def test_options_say_how_to_read(read):
    tensor = read("t.tns", "0 1\n2 0\n", index_base=0, pattern=True, shape=(9, 9), format="csr")
    assert (tensor.shape, tensor.format) == ((9, 9), "csr")
    assert entries(tensor) == {(0, 1): 1, (2, 0): 1}


@pytest.mark.parametrize("name", ["t.tns", "t.mtx.gz"])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_any_bits_survive_as_text(tmp_path, name, dtype):
    values = np.random.default_rng(0).integers(256, size=4000 * dtype.itemsize, dtype=np.uint8)
    values = values > 99 if dtype == np.bool_ else values.view(dtype)
    with np.errstate(invalid="ignore"):
        values = values[values == values]
    tensor = fb.random((2**62, 2**40), nnz=len(values), seed=0).with_values(values)
    fb.write(tmp_path / name, tensor)
    assert_same(fb.read(tmp_path / name), tensor)


def test_plain_readers_take_what_is_written(tmp_path):
    matrix = fb.random((30, 20), nnz=50, seed=0)
    fb.write(tmp_path / "m.mtx", matrix)
    fb.write(tmp_path / "m.tns", matrix.with_fill(np.nan))
    assert_cells(matrix, scipy.io.mmread(tmp_path / "m.mtx", spmatrix=False).toarray())
    assert np.loadtxt(tmp_path / "m.tns")[:, 2].tolist() == matrix.data.tolist()
    assert np.isnan(fb.read(tmp_path / "m.tns").fill_value)


def test_a_refused_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "m.mtx"
    path.write_text("old")
    with pytest.raises(ValueError, match="fill"):
        fb.write(path, fb.full((2, 2), 1.0))
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
