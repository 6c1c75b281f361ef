import json
import re
import subprocess
import sys
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest
from support import assert_cells

import fibril as fb
from fibril._cli import main

CUBE = fb.random((4, 5, 6), nnz=30, seed=0)


@pytest.fixture(autouse=True)
def in_a_folder_with_a_cube(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fb.write("cube.tns", CUBE)


def run(command):
    try:
        return main(command.split())
    except SystemExit as exit:
        return exit.code


@pytest.mark.parametrize(
    ("command", "change"),
    [
        ("reshape --shape -1,6", lambda cells: cells.reshape(-1, 6)),
        (
            "reshape --shape 8,15 --axes 1,0,2 --order F",
            lambda c: c.swapaxes(0, 1).T.reshape(15, 8).T,
        ),
        ("transpose --axes 2,0,1", lambda cells: cells.transpose(2, 0, 1)),
        ("unfold --axis 1 --format csr", lambda cells: cells.swapaxes(0, 1).reshape(5, 24)),
        ("convert --dtype float32", lambda cells: cells.astype("float32")),
    ],
)
def test_layout_commands_match_numpy(command, change):
    assert run(f"{command} cube.tns out.fib") == 0
    assert_cells(fb.read("out.fib"), change(CUBE.todense()))


def test_info_gives_the_true_size_in_each_format(capsys):
    matrix = CUBE.unfold(1)
    fb.write("m.mtx", matrix)
    assert run("info m.mtx --json") == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["shape"], facts["nnz"], facts["format"]) == ([5, 24], 30, "coo")
    assert facts["nbytes"] == {name: matrix.asformat(name).nbytes for name in facts["nbytes"]}


def test_diff_finds_the_cells_that_differ(capsys):
    fb.write("dense.fib", CUBE.asformat("dense"))
    assert run("diff cube.tns dense.fib") == 0
    fb.write("near.fib", CUBE.with_values(CUBE.data * (1 + 1e-9)))
    assert run("diff cube.tns near.fib --rtol 1e-6") == 0
    assert run("diff cube.tns near.fib") == 1
    assert "30 of 120 cells differ" in capsys.readouterr().out


def test_spy_draws_at_any_size():
    fb.write("$huge_{.fib", fb.random((2**62, 3, 2**50), nnz=1000, seed=0))
    assert run("spy $huge_{.fib picture.png --axes 0,2") == 0
    red, green, blue, _ = np.moveaxis(matplotlib.image.imread("picture.png"), -1, 0)
    assert np.count_nonzero((green > red + 0.1) & (green > blue + 0.1)) > 1000


def test_spy_keeps_the_proportions_and_draws_dense_bins_darkest():
    cells = np.ones((256, 1024))
    cells[:, 512:] = np.arange(512) % 4 == 0
    fb.write("halves.fib", fb.asarray(cells))
    assert run("spy halves.fib picture.png") == 0
    picture = matplotlib.image.imread("picture.png")[..., :3]
    is_drawn = np.ptp(picture, axis=-1) > 0.1
    rows = np.flatnonzero(is_drawn.sum(axis=1) > 300)
    columns = np.flatnonzero(is_drawn[rows].sum(axis=0) > 50)[:-40]  # The colour bar comes last.
    assert len(columns) / len(rows) == pytest.approx(4, rel=0.1)
    middle = picture[rows[len(rows) // 2]].sum(axis=-1)
    assert middle[columns[9]] < middle[columns[-9]]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("info missing.tns", "missing.tns: No such file"),
        ("info zero.tns", "--index-base 0"),
        ("reshape cube.tns out.tns --shape 7,7", "49 cells"),
        ("reshape cube.tns out.tns --shape seven", "integers"),
        ("convert cube.tns out.mtx", "a matrix or a vector"),
        ("convert cube.tns out.fib --format crs", "crs"),
        ("spy cube.tns out.png --axes 0,0", "two different axes"),
    ],
)
def test_bad_input_is_one_line_and_no_file(capsys, command, words):
    Path("zero.tns").write_text("0 1 2\n")
    assert run(command) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert words in line
    assert not list(Path().glob("*out*"))


def test_optional_packages_are_imported_only_on_use():
    command = [sys.executable, "-X", "importtime", "-m", "fibril", "info", "cube.tns"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split()[-1] for line in log.splitlines()}
    assert "numpy" in imported
    assert not imported & {"h5py", "matplotlib", "scipy", "tqdm", "ml_dtypes", "pandas", "dask"}


def test_a_missing_package_names_its_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "h5py", None)
    assert run("convert cube.tns cube.h5") == 2
    assert "fibril[hdf5]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        (fb.zeros((2,)), fb.zeros((3,)), "the shapes differ"),
        (fb.zeros((2,)), fb.full((2,), 1.0), "2 of 2 cells differ"),
        (fb.asarray([2**53 + 1]), fb.asarray([2.0**53]), "1 of 1 cells differ"),
    ],
)
def test_diff_sees_shapes_fills_and_digits_that_a_float_lacks(capsys, a, b, words):
    fb.write("a.fib", a)
    fb.write("b.fib", b)
    assert run("diff a.fib b.fib") == 1
    assert words in capsys.readouterr().out


def test_labels_go_from_a_table_through_the_commands(capsys):
    Path("events.csv").write_text("Day;User;Amount\n01/02/2026;bo;1,5\n03/02/2026;al;2\n")
    convert = "convert events.csv cube.fib --axes-from user,day --values amount"
    for flags, advice in ("", "--day-first"), ("--day-first", "--decimal ','"):
        assert run(f"{convert} {flags}") == 2
        assert advice in capsys.readouterr().err
    assert run(f"{convert} --day-first --decimal ,") == 0
    assert run("transpose cube.fib turned.parquet") == run("convert turned.parquet out.csv") == 0
    assert Path("out.csv").read_text() == "day,user,value\n2026-02-01,bo,1.5\n2026-02-03,al,2.0\n"
    assert run("info cube.fib") == run("convert cube.fib bare.mtx") == 0
    shown, notes = capsys.readouterr()
    assert "al, bo" in shown
    assert "the labels are left out" in notes
    fb.write("other.fib", fb.read("cube.fib"), labels={"user": ["al", "cy"], "day": None})
    assert (run("diff cube.fib bare.mtx"), run("diff cube.fib other.fib")) == (0, 1)


def test_the_flags_choose_a_tables_columns(capsys):
    Path("r.csv").write_text("1,3,4.5,964982703\n2,1,5,964981247\nTotal,,9.5,\n")
    flags = "--no-header --axes-from 0,1 --values 2"
    assert run(f"info r.csv {flags}") == 2
    assert "--total-row" in capsys.readouterr().err
    assert run(f"convert r.csv labelled.fib {flags} --total-row") == 0
    assert run(f"convert r.csv placed.fib {flags} --total-row --index-base 1") == 0
    assert fb.read_labelled("labelled.fib")[1][1].tolist() == [1, 3]
    assert_cells(fb.read("placed.fib"), np.array([[0, 0, 4.5], [5, 0, 0]]))


def test_a_written_table_keeps_its_ranges_when_its_columns_are_named():
    fb.write("a.csv", fb.eye(2).with_shape((3, 4)))
    assert run("convert a.csv b.csv --axes-from dim_1,dim_0 --values value") == 0
    assert Path("b.csv").read_text() == "dim_0[1..4],dim_1[1..3],value\n1,1,1.0\n2,2,1.0\n"


def test_files_of_labels_are_named_by_flags():
    fb.write("m.mtx", fb.eye(2))
    Path("a.txt").write_text("x\ny\n")
    Path("b.tsv").write_text("1\tp\n2\tq\n")
    assert run("convert m.mtx m.csv --labels cell=a.txt --labels gene:1=b.tsv") == 0
    assert Path("m.csv").read_text() == "cell,gene,value\nx,p,1.0\ny,q,1.0\n"


def test_diff_takes_an_absolute_tolerance():
    fb.write("a.mtx", fb.asarray([[1.0, 1e-17]]))
    fb.write("b.mtx", fb.asarray([[1.0, 0.0]]))
    assert run("diff a.mtx b.mtx --rtol 1e-9") == 1
    assert run("diff a.mtx b.mtx --atol 1e-12") == 0


@pytest.mark.parametrize(
    "command",
    [
        "info {}.tns",
        "info {}.fib",
        "info cube.tns {}",
        "convert named.fib {}.mtx",
        "spy cube.tns {}",
    ],
)
def test_escape_codes_in_a_file_name_are_not_printed(capsys, command):
    name = "a\x1b[31m\x9b"
    Path(f"{name}.tns").write_text("1 1 x\n")
    fb.write("named.fib", fb.asarray([1]), labels={"k": ["a"]})
    run(command.format(name))
    assert r"a\x1b[31m\x9b" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("kind", "rows"),
    [
        ("pattern general", "2 2 1\n1 2\n"),
        ("pattern symmetric", "2 2 2\n1 1\n2 1\n"),
        ("integer skew-symmetric", "2 2 1\n2 1 -3\n"),
        ("complex hermitian", "2 2 2\n1 1 5 0\n2 1 1 2\n"),
    ],
)
def test_convert_keeps_a_matrix_market_file_symmetric_or_a_pattern(kind, rows):
    banner = f"%%MatrixMarket matrix coordinate {kind}\n"
    Path("a.mtx").write_text(banner + rows)
    assert run("convert a.mtx b.mtx.bz2") == run("convert b.mtx.bz2 c.mtx --format csr") == 0
    assert re.sub("% fibril.*\n", "", Path("c.mtx").read_text()) == banner + rows
    assert run("convert a.mtx a.tns") == run("diff c.mtx a.tns") == 0
