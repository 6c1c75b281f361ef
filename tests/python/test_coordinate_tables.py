"""Tables of coordinates in CSV, TSV and Parquet."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import assert_cells, assert_same, entries

import fibril as fb

TABLE = "row,col,value\n1,2,4\n2,1,5\n"
CELLS = np.array([[0, 4], [5, 0]])


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, **options):
    Path("t.csv").write_text(text, "utf-8")
    return fb.read("t.csv", **options)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (TABLE, {}),
        ("Counts, by hand\n\n" + TABLE.upper().replace(",", " ; "), {}),
        ("value,row,col\n4,1,2\n5,2,1\n", {}),
        (",row,col,value\n0,1,2,4\n1,2,1,5\n", {}),
        ("row,col,value\n1.0,2e0,4\n2.0,1e0,5\n", {}),
        (TABLE + "Total,,9\n", {"total_row": True}),
        ("time,j,i,n\n9,2,1,4\n8,1,2,5\n", {"axes": ["i", "j"], "values": "n"}),
        ("1,2,4\n2,1,5\n", {"header": False}),
        ("1,2,4,\n2,1,5,\n", {"header": False}),
        ("# row col value\n1 2 4\n2 1 5\n", {"header": False}),
        ("1,  2,  4\n2,  1,  5\n", {"header": False}),
        ("sep=;\n1;2;4\n2;1;5\n", {"header": False}),
        ("# row,col,value\n1,2,4\n2,1,5\n", {"header": False}),
        ("row\tcol\tvalue\n1.000\t2.000\t4\n2.000\t1.000\t5\n", {"decimal": "."}),
        ("4,2,1\n5,1,2\n", {"header": False, "axes": [2, 1], "values": 0}),
    ],
)
def test_columns_go_by_name_or_by_position(text, options):
    assert_cells(read(text, index_base=1, **options), CELLS)


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (TABLE, {}, "index_base=0 or index_base=1"),
        (TABLE, {"shape": (2, 2)}, "index_base=0 or index_base=1"),
        ("i,value\n1,4\n0,5\n", {"index_base": 1}, "line 3 has 0 for 'i', not a coordinate"),
        ("i,value\n0,4\n-1,5\n", {}, "line 3 has -1"),
        ("i,value\n0,4\n1.5,5\n", {}, "line 3 has 1.5"),
        ("i,value\n0,4\n1.23457E+11,5\n", {}, "line 3 .*rounded"),
        ("i,value\nann,4\n", {}, "line 2 .*read_labelled"),
        ("i[1..2],value\n3,4\n", {}, "line 2 .*from 1 to 2"),
        ("i[1..2],value\n1,4\n", {"index_base": 0}, "leave out index_base="),
        ("user,film,rating,time\n0,1,4.0,964982703\n", {}, "no column 'value'.*'rating', 'time'"),
        ("0,1,4\n1,0,5\n", {}, "header=False"),
        ("0,NA\n1,0\n", {"pattern": True}, "header=False"),
        ("0,1,\n1,0,5\n", {"header": False}, "line 1 has no value for 2"),
        ("i\tvalue\n0\t4\n4.000\t5\n", {}, "decimals or thousands"),
        ("i,value\n0,9007199254740993\n1,5.0\n", {"dtype": "int64"}, "too large for floats"),
        (f"i,value\n0,4\n{2**63 - 1},5\n", {}, "line 3 .*not a coordinate"),
        ("row,col,value\n0,1,1,5\n", {}, "line 2 has 4 cells"),
        ("row,col,value\n0,1,\n", {}, "line 2 has no value"),
        ("i\tj\tvalue\n0\t\t3.5\n", {}, "line 2 has no value for 'j'"),
        (",".join("abcdefghijklmn"), {}, "dense grid"),
    ],
)
def test_nothing_is_guessed(text, options, words):
    with pytest.raises(fb.ParseError, match=f"t.csv: .*{words}"):
        read(text, **options)


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_frame_needs_its_base_unless_it_holds_a_zero(kind):
    tensor = fb.from_coords([[1, 2], [2, 1]], [5.0, 7.0])
    getattr(tensor.to_frame(), f"to_{kind}")(f"t.{kind}")
    with pytest.raises(fb.ParseError, match="index_base"):
        fb.read(f"t.{kind}")
    assert_same(fb.read(f"t.{kind}", index_base=0), tensor)
    getattr(tensor[1:].to_frame(), f"to_{kind}")(f"t.{kind}")
    assert_same(fb.read(f"t.{kind}"), tensor[1:])


def test_a_typographic_minus_is_a_minus():
    assert_cells(read("i,value\n0,\u22122.5\n"), np.array([-2.5]))


def test_every_entry_of_a_pattern_is_one():
    for text in "Edges\nfrom,to\n0,1\n0,1\n1,0\n", "i,j,value\n0,1,7\n1,0,8\n":
        assert_cells(read(text, pattern=True), np.array([[0.0, 1], [1, 0]]))


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.xz", "t.parquet"])
def test_what_is_written_reads_back_in_a_new_process(name):
    tensors = [
        fb.from_coords([[1, 2**62], [2, 1]], [2**53 + 1, -1], (2**63 - 1, 5)),
        fb.from_coords([[1]], np.uint64([2**64 - 1]), (3,)),
        fb.asarray([[0, 0.1, 0], [1e300, 3, np.nan]], format="csc"),
        fb.asarray(np.float32([0, 0.1])),
        fb.zeros((0, 4)),
    ]
    names = [f"{number}{name}" for number in range(len(tensors))]
    for path, tensor in zip(names, tensors, strict=True):
        fb.write(path, tensor)
    code = f"import fibril, pickle, os; os.write(1, pickle.dumps([*map(fibril.read, {names})]))"
    read_back = pickle.loads(subprocess.check_output([sys.executable, "-c", code]))
    for back, tensor in zip(read_back, tensors, strict=True):
        assert (back.shape, str(entries(back))) == (
            tensor.shape,
            str(entries(tensor.asformat("coo"))),
        )


def test_a_written_csv_reads_after_pandas_has_filtered_it():
    fb.write("t.csv", fb.from_coords([[1, 2], [2, 1]], [5.0, 7.0], (5, 6)))
    frame = pd.read_csv("t.csv")
    assert list(frame) == ["dim_0[1..5]", "dim_1[1..6]", "value"]
    frame[frame["value"] > 5].to_csv("t.csv")
    assert_same(fb.read("t.csv"), fb.from_coords([[2], [1]], [7.0], (5, 6)))


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_axes_without_labels_are_numbered_and_keep_their_extents(name):
    fb.write(name, tensor := fb.from_coords([[0, 3], [0, 3]], [1.0, 2.0], (5, 2**40)))
    back, labels = fb.read_labelled(name)
    assert_same(back, tensor)
    assert (list(labels), labels["dim_0"].tolist()) == (["dim_0", "dim_1"], [0, 1, 2, 3, 4])


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.tns", "t.mtx"])
def test_index_base_cannot_move_the_entries_of_fibrils_own_file(name):
    fb.write(name, fb.eye(2))
    assert_same(fb.read(name, index_base=1), fb.eye(2))
    with pytest.raises(fb.ParseError, match="counts from 1"):
        fb.read(name, index_base=0)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no such pipes")
def test_a_table_may_come_through_a_pipe():
    os.mkfifo("t.csv")
    with ThreadPoolExecutor() as pool:
        pool.submit(Path("t.csv").write_text, TABLE)
        assert_cells(fb.read("t.csv", index_base=1), CELLS)
