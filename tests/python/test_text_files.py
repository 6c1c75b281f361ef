import gzip
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from support import DTYPES, assert_cells, assert_same, entries

import fibril as fb

SAMPLES = Path(__file__).parents[2] / "examples" / "data"
BANNER = "%%MatrixMarket matrix coordinate real general\n"
SKEW = BANNER.replace("general", "skew-symmetric")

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
    "title": lambda text: "My counts\n" + text,
    "title and names": lambda text: "Counts in 2026\n\n" + text.removeprefix("# "),
    "title in a cell": lambda text: "Counts of May,,,\n" + text.replace(" ", ","),
    "title and header": lambda text: "All my counts\n3 6\n4 3 4\n" + text,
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
        ("matrix coordinate integer skew-symmetric", "2 2 2\n1 1 0\n2 1 3", [[0, -3], [3, 0]]),
        ("matrix array integer skew-symmetric", "2 2\n0\n3\n0", [[0, -3], [3, 0]]),
        ("matrix array integer skew-symmetric", "1 1\n0", [[0]]),
        ("matrix array integer symmetric", "2 2\n1\n2\n3", [[1, 2], [2, 3]]),
        ("vector coordinate real general", "3 1\n2 7", [0, 7.0, 0]),
        ("matrix coordinate float general", "3 1\n2 7", [0, 7.0, 0]),
        ("matrix array float general", "2\n0\n7", [0, 7.0]),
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
        ("t.tns", f"{2**63} 1\n", {}, "line 1: .*past the limit"),
        ("t.tns", "1.23457E+11 1\n", {}, "line 1: .*rounded"),
        ("t.tns", "1 1e999\n", {}, "line 1: .*does not fit float64"),
        ("t.tns", "1,1,5\n2,2,0,5\n", {}, "line 2: .*decimal comma"),
        ("t.tns", "1 5\n" * 70_000 + "1 " * 10**6, {}, "line 70001: .*longer"),
        ("t.tns", "1 " * 66, {}, "line 1: .*to 64"),
        ("t.tns", "5\n", {}, "line 1: .*pattern=True"),
        ("t.tns", "# nothing\n", {}, "shape="),
        ("t.tns", "j x\n1 7 5\n2 4 5\n3 9 5\n", {}, "line 1: .*start a comment"),
        ("t.tns", "NA 1 5\n2 2 5\n", {}, "line 1: .*'NA'"),
        ("t.tns", ",i,value\n0,1,5\n", {}, "line 1: .*without its index"),
        ("t.tns", "sptensor\n2\n", {}, "line 3: .*before its sizes"),
        ("t.tns", "sptensor\n2\n4\n", {}, "line 3: expected 2 sizes"),
        ("t.tns", "sptensor sorted\n", {}, "line 1: .*'sorted'"),
        ("t.tns", "# fibril dtype: int7\n1 5\n", {}, "line 1: .*not a dtype"),
        ("t.tns", "# fibril fill: 1 2\n1 5\n", {}, "line 1: .*not one float64"),
        ("t.mtx", "2 2 1\n1 1 5\n", {}, "line 1: .*banner is missing"),
        ("t.mtx", "%%MatrixMarket matrix\n", {}, "line 1: the banner should"),
        ("t.mtx", BANNER.replace("real", "rael"), {}, "line 1: .*'rael'"),
        ("t.mtx", "%%MatrixMarket matrix array pattern general\n", {}, "cannot be an array"),
        ("t.mtx", BANNER.replace("real", "complex") + "1 1 0\n", {"dtype": "f8"}, "complex dtype"),
        ("t.ttx", BANNER.replace("matrix", "tensor") + "1 " * 66, {}, "line 2: .*to 64"),
        ("t.mtx", SKEW + "2 3 0\n", {}, "line 2: only a square"),
        ("t.mtx", SKEW + "2 2 1\n2 1 -128\n", {"dtype": "int8"}, "wider, signed"),
        ("t.mtx", SKEW + "2 2 2\n2 1 5\n1 2 -5\n", {}, "should say general"),
        ("t.mtx", SKEW + "2 2 2\n2 2 5\n2 1 3\n", {}, r"diagonal, but cell \(1, 1\).* is 5"),
        ("t.mtx", SKEW + "2 2 1\n1 1 nan\n", {}, "diagonal"),
        ("t.mtx", SKEW.replace("coordinate", "array") + "2 2\n0\n3\n1\n", {}, "diagonal"),
        ("t.tns", "4 4 2\n1 1 5\n", {"header": True}, "line 1: .*declares 2"),
        ("t.xls", "1,1,5\n", {}, "extension"),
        ("t.loom", "", {}, "read_loom"),
        ("t.rua", "", {}, "hb_read"),
        ("t.libsvm.bz2", "", {}, "load_svmlight_file"),
        ("t.txt", "1 3:0.5 7:1\n", {}, "line 1: .*load_svmlight_file"),
        ("t.txt", "1::3::5\n", {}, "line 1: .*'::'"),
        ("t.tns", "value i j\n5 1 2\n", {}, "line 1: .*'value' is not the last"),
        ("t.tns", "tensor\n1\n2\n1.0\n2.0\n", {}, "line 1: .*Tensor Toolbox"),
        ("t.mtx", BANNER.replace("real", "pattern") + "2 1\n3 1\n", {}, "line 2: expected 3 sizes"),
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


@pytest.mark.parametrize(
    ("name", "text", "options", "cells"),
    [
        ("t.tns", "1 +1e-999\n2 +1D0\n", {}, [0.0, 1]),
        ("t.tns", "sptensor indices-start-at-zero\n1\n2\n1\n0 5\n", {}, [5.0, 0]),
        ("t.mtx", SKEW + "2 2 1\n2 1 .5\n", {"dtype": "f2"}, np.float16([[0, -0.5], [0.5, 0]])),
    ],
)
def test_rare_spellings(read, name, text, options, cells):
    assert_cells(read(name, text, **options), np.array(cells))


def test_progress_rises_to_the_end_and_may_cancel(tmp_path):
    tensor, path = fb.random((10**6, 10**6), nnz=50_000, seed=0), tmp_path / "t.tns"
    written, read = [], []
    fb.write(path, tensor, progress=written.append)
    fb.read(path, progress=read.append)
    for shares in written, read:
        assert shares == sorted(shares)
        assert shares[0] < shares[-1] == 1
    with pytest.raises(ZeroDivisionError):
        fb.write(path, tensor * 2, progress=lambda share: share / 0)
    assert_same(fb.read(path), tensor)


def test_a_refused_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "m.mtx"
    path.write_text("old")
    with pytest.raises(ValueError, match="fill"):
        fb.write(path, fb.full((2, 2), 1.0))
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


@pytest.mark.parametrize("cells", [[[1.0, 0], [3, 4]], [1.0, 0], np.ones((0, 2))])
def test_a_fill_that_no_cell_holds_does_not_stop_matrix_market(tmp_path, cells):
    fb.write(tmp_path / "m.mtx", fb.asarray(cells, fill_value=np.nan))
    back = fb.read(tmp_path / "m.mtx")
    assert back.fill_value == 0
    assert_cells(back, np.array(cells))


@pytest.mark.parametrize("padding", [0, 1, 200_000])
def test_every_gzip_member_is_read(read, padding):
    pieces = [b"1 1 5\n2 ", b"", b"2 6\n", b"3 3 7.5"]
    file = b"".join(gzip.compress(piece) + bytes(padding) for piece in pieces)
    assert_cells(read("t.tns.gz", file), np.diag([5, 6, 7.5]))


@pytest.mark.parametrize("name", ["t.tns.gz", "t.tns"])
@pytest.mark.parametrize(
    ("rest", "words"),
    [
        (b"2 2 6\n", "goes on"),
        (b"\0\0\n", "goes on"),
        (b"\x1f", "goes on"),
        (b"?" + gzip.compress(b"2 2 6\n", mtime=0)[1:], "goes on"),
        (gzip.compress(b"2 2 6\n", mtime=0)[:-1], "cut short"),
        (gzip.compress(b"2 2 6\n", mtime=0)[:-8] + bytes(8), "damaged"),
    ],
    ids=["rows", "newline", "half a magic", "wrong magic", "cut", "checksum"],
)
def test_nothing_after_a_gzip_member_is_dropped(read, name, rest, words):
    with pytest.raises(fb.ParseError, match=f"{name}.*{words}"):
        read(name, gzip.compress(b"1 1 5\n") + rest)


@pytest.mark.parametrize("name", ["t.tns", "t.tns.gz"])
@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no such pipes")
def test_a_pipe_is_written_and_read(tmp_path, name):
    tensor = fb.random((999, 999), nnz=20_000, seed=0)
    os.mkfifo(tmp_path / name)
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(fb.write, tmp_path / name, tensor)
        assert_same(fb.read(tmp_path / name), tensor)
        writing.result()


@pytest.mark.parametrize(
    "text",
    [
        "1 2\n1 3\n3 1\n",
        "1.0e0,2.0e0\n1.0e0,3.0e0\n3.0e0,1.0e0\n",
        "# A graph\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n3\t1\n",
        "Source;Target\n1;2\n2;3\n3;1\n",
        "3 1\n2 3\n4 2\n",
        "head relation tail\n1 1 2\n2 1 3\n3 2 1\n",
    ],
)
@pytest.mark.parametrize("format", ["coo", "dense"])
def test_edges_are_not_taken_for_values(read, text, format):
    with pytest.raises(fb.ParseError, match=r"t\.txt.*pattern=True.*shape="):
        read("t.txt", text, format=format)
    edges = read("t.txt", text, pattern=True)
    assert edges.data.tolist() == [1, 1, 1]
    assert read("t.txt", text, shape=edges.shape[:-1]).sum() == 6
    assert read("t.txt", text, filetype="tns").sum() == 6


def test_every_entry_of_a_pattern_is_one(read):
    assert read("t.txt", "1 2\n1 2\n2 1\n", pattern=True).data.tolist() == [1, 1]


@pytest.mark.parametrize("name", ["t.tns", "t.mtx"])
def test_fibrils_own_file_is_refused_wherever_it_is_cut(tmp_path, read, name):
    fb.write(tmp_path / name, fb.from_coords([[0, 11], [0, 11]], [1.5, 1234.5678]))
    whole = (tmp_path / name).read_bytes()
    for size in range(len(whole)):
        with pytest.raises(fb.ParseError):
            read(name, whole[:size])
    assert read(name, whole.replace(b"\n", b"\r")).sum() == 1236.0678


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("index Value\n1 4\n3 2\n", [4, 0, 2]),
        ("1 4\n1 2.5\n", [6.5]),
        ("1 4\n1 -2\n", [2]),
        ("1 4.0\n1 2.0\n", [6]),
        ("# fibril shape: 2\n1 4\n1 2\n", [6, 0]),
        ("1\n2\n1 4\n1 2\n", [6, 0]),
    ],
)
def test_values_are_not_taken_for_edges(read, text, cells):
    tensor = read("t.txt", text, format="csf")
    assert tensor.format == "csf"
    assert_cells(tensor, np.array(cells, float))


@pytest.mark.parametrize(
    ("text", "options", "shape", "cells"),
    [
        ("% no banner\n5 4 2\n2 1 7\n3 4 6\n", {}, (5, 4), {(1, 0): 7, (2, 3): 6}),
        ("5,4,1\n2,1,7\n", {"shape": (6, 6)}, (6, 6), {(1, 0): 7}),
        ("5 4 1\n0 3 7\n", {"index_base": 0}, (5, 4), {(0, 3): 7}),
        ("3 3 3 1\n1 2 3 .5\n", {}, (3, 3, 3), {(0, 1, 2): 0.5}),
        ("5 4 0\n", {}, (5, 4), {}),
        ("9 2\n4 .5\n1 3\n", {}, (9,), {(0,): 3, (3,): 0.5}),
        ("2 2\n1 5\n2 6\n", {"shape": (2,)}, (2,), {(0,): 5, (1,): 6}),
        ("5 2\n1 5\n3 4\n", {"pattern": True}, (5, 5), {(0, 4): 1, (2, 3): 1}),
    ],
)
def test_a_size_line_is_not_taken_for_an_entry(read, text, options, shape, cells):
    with pytest.raises(fb.ParseError, match=r"line [12]: .*header=True or header=False"):
        read("t.txt", text, **options)
    tensor = read("t.txt", text, header=True, **options)
    assert (tensor.shape, entries(tensor)) == (shape, cells)
    as_entry = read("t.tns", text, header=False, **options)
    assert as_entry.sum() == tensor.sum() + (1 if "pattern" in options else len(cells))


@pytest.mark.parametrize(
    "text", ["5 4 3\n2 1 7\n3 4 6\n", "5 3 2\n2 1 7\n3 4 6\n", "i j v\n5 4 2\n2 1 7\n3 4 6\n"]
)
def test_a_first_row_that_does_not_describe_the_others_is_an_entry(read, text):
    assert read("t.tns", text).nnz == 3
