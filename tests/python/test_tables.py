"""Tables of labels in CSV, TSV and Parquet."""

import datetime
import decimal
import gzip
import re
import subprocess
import sys
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_cells, assert_same, entries

import fibril as fb

PURCHASES = (Path(__file__).parents[2] / "examples/data/purchases.csv").read_text()
COLUMNS = {"axes": ["user", "day", "shop"], "values": "amount"}
SPENT = [
    ["u1", "2026-01-05", "bakery", 4.5],
    ["u1", "2026-01-19", "bakery", 2.5],
    ["u1", "2026-01-20", "kiosk", 2.0],
    ["u2", "2026-01-05", "kiosk", 1.5],
    ["u3", "2026-02-02", "bakery", 6.0],
]


def respell_dates(pattern):
    def respelt(date):
        return datetime.date.fromisoformat(date[0]).strftime(pattern)

    return lambda text: re.sub(r"\d{4}-\d\d-\d\d", respelt, text)


RESAVED = {
    "clean": str,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "utf-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "title": lambda text: 'Shop; by day, 2026\n"Made\nby hand",,,\n\n' + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n \n\n"),
    "padding": lambda text: text.replace(",", " , "),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "padded quotes": lambda text: re.sub(r",([^,\n]+)", r', "\1"', text),
    "wide padding": lambda text: text.replace(",", "\u00a0,\t\u200b").replace("\n", "\n\u3000\n"),
    "fixed width": lambda text: text.replace(",", "\0\0,"),
    "sep line": lambda text: "sep=;\n" + text.replace(",", ";"),
    "title of four cells": lambda text: "Purchases, by user, day, and shop\n\n" + text,
    "weekdays": respell_dates('"%A, %B %d, %Y"'),
    "bars": lambda text: text.replace(",", "|"),
    "spaces": lambda text: text.replace(",", " "),
    "comment": lambda text: "# day, user, shop and amount, by hand, 2026\n" + text,
    "quotes after a mark": lambda text: "\ufeff" + re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "padded quotes with commas": lambda text: text.replace("\n", ', "a, ""b""" \n'),
    "case": lambda text: text.replace("user,shop", "USER,Shop"),
    "one more column": lambda text: text.replace("\n", ',5" nail\n'),
    "slashes": respell_dates("%Y/%m/%d"),
    "day first": respell_dates("%d.%m.%Y"),
    "month first": respell_dates("%-m/%-d/%Y 12:00 AM"),
    "month names": respell_dates("%d-%b-%Y"),
    "long months": respell_dates('"%B %-d, %Y"'),
}


@pytest.fixture
def read(tmp_path):
    def read(text, name="t.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return fb.read_labelled(tmp_path / name, **options)

    return read


def rows_of(tensor, labels):
    frame = tensor.to_frame(labels)
    return frame.astype(dict.fromkeys(labels, str)).to_numpy().tolist()


@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_table_reads_the_same(read, way):
    tensor, labels = read(RESAVED[way](PURCHASES), **COLUMNS)
    assert rows_of(tensor, labels) == SPENT
    assert (tensor.shape, labels["day"].dtype.kind, labels["day"].name) == ((3, 4, 2), "M", "day")


def test_rows_are_counted_or_combined(read):
    packed = gzip.compress(PURCHASES.encode())
    assert_cells(read(packed, "t.csv.gz", axes="user")[0], np.array([3, 1, 1]))
    most, _ = read(PURCHASES, axes=["shop"], values="amount", duplicates="max", dtype="float32")
    assert_cells(most, np.float32([6, 2]))
    assert_cells(read("Word,\nword,kind\nword,noun\n", axes=["word"])[0], np.array([1]))
    with pytest.raises(fb.ParseError, match="line 7 repeats the header"):
        read(2 * PURCHASES, axes=["user"])
    assert read("day,user", axes=["user", "day"])[0].shape == (0, 0)


@pytest.mark.parametrize(
    ("cells", "options", "meant"),
    [
        (["10", "-9"], {}, [-9, 10]),
        (["2", "1.5"], {}, [1.5, 2.0]),
        ([str(2**64 - 1)], {}, [2**64 - 1]),
        (["2,5"], {"decimal": ","}, [2.5]),
        (["e\u0301", "\u00e9 "], {}, ["\u00e9"]),
        (["01/02/2026"], {"day_first": True}, [pd.Timestamp("2026-02-01")]),
        (["1/2/2026 1:30 pm"], {"day_first": False}, [pd.Timestamp("2026-01-02 13:30")]),
        (["2026-01-01T01:00+01:00", "2026-01-01 00:00Z"], {}, [pd.Timestamp("2026", tz="UTC")]),
        (
            ["5-Jan-26", "6 Sept. 2026"],
            {"day_first": True},
            [*pd.to_datetime(["2026-01-05", "2026-09-06"])],
        ),
        (["5th Jan 2026", "2026-Jan-05", "5. Jan. 2026"], {}, [pd.Timestamp("2026-01-05")]),
        (["13. 1. 2026"], {}, [pd.Timestamp("2026-01-13")]),
        (["1/5/99"], {"day_first": False}, [pd.Timestamp("1999-01-05")]),
        (["1/5/2026", "2026-01-05"], {"day_first": False}, [pd.Timestamp("2026-01-05")]),
        (["2026-01-01 00:00:00.000000001"], {}, [pd.Timestamp("2026") + pd.Timedelta(1)]),
        (["2026-01-01", "soon"], {"dates": False}, ["2026-01-01", "soon"]),
        *(
            (cells, {}, cells)
            for cells in (
                ["007", "7"],
                ["1", "NA"],
                ["1", "1.0"],
                ["1.10"],
                ["0.5", "9007199254740993"],
                ["0x10"],
                ["1e3"],
                ["2026-02-30"],
                ["1.2.10", "1.2.3", "2.0.0"],
                ["2026-01-01", "later", "soon"],
                ["1 Mayday 2026"],
            )
        ),
    ],
    ids=str,
)
def test_labels_become_numbers_or_dates_only_if_nothing_is_lost(read, cells, options, meant):
    _, labels = read("".join(f"{cell};\n" for cell in ["x", *cells]), axes=["x"], **options)
    assert [(x, type(x)) for x in labels["x"]] == [(x, type(x)) for x in meant]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("k;v\na;1\nb;2,5\n", "line 3 .*'2,5'.*decimal=','"),
        ("k;v\na;1.200\nb;7\n", "'1.200' .*decimals or thousands"),
        ("k,v\na,2,5\n", "line 2 has 3 cells.*decimal comma"),
        ("k,v\n01/02/2026,1\n", "'01/02/2026'.*day_first"),
        ("k,K,v\na,b,1\n", "'k' and 'K' differ"),
        ("key,v\na,1\n", r"no column 'k', only \['key', 'v'\]"),
        ("k,v\na,1\nb,\n", "line 3 has no value for 'v'"),
        ("k,v\na,n/a\n", "'n/a', which is not a number"),
        ("k,v\na,1e999\n", "does not fit float64"),
        ('k,v\n\n"a\nb",1\n,2\nc,3\n', "line 5 has no label for 'k'"),
        ("k,v\na,1\n\nb\n", "line 4 has 1 cells, but should have 2"),
        ('k,n,v\na,"big,1\nb,c,2\nd,"small,3\n', "quote on line 2"),
        ('k,v,"note\na,1,x\nb,2,"y\nc,3,z\n', "quote on line 1"),
        ('Title\nk,v\n"a"b,1\n', "quote on line 3"),
        ('k,v\na, "1\n'.encode("utf-16"), "quote on line 2"),
        ("a,1\nb,2\nk,v\nc,3\n", "line 1 has as many cells as the header on line 3"),
        ("7,1\n8,2\n", "line 1 has numbers.*header=False"),
        ("a,1\nb,2\n", "no column 'v'.*header=False"),
        ("k,v\n1/13/2026,1\n1/14/2026,1\n2026-01-05,1\n", "'2026-01-05' .*day_first"),
        ("k,v\n1/13/2026,1\n13/1/2026,1\n", "does not fit day_first"),
        ("k,v\n1/13/26,1\n", "two digits; pass day_first"),
        ("k,v\n2026-01-01,1\nsoon,1\n", "'soon' .*dates=False"),
        ("k,v\n2026-01-01 00:00,1\n2026-01-01 00:00Z,1\n", "no time zone"),
        ("k,v,année\na,1,2\n".encode("cp1252"), "encoding="),
        ("k,v,note\na,1,\n,,lost\n", "line 3 has no label"),
        ("k,v\na,1\nb,2\nTotal,3\n", "line 4 has 'Total'.*total_row=True"),
        ('k,v,note\na,1,"oops\nb,2,\n', "quote on line 2"),
        ("k,v\nzoë,1\n".encode("cp1252"), "encoding="),
        ("k,v\na,1\nBüro\n".encode("cp1252"), "line 3 has 1 cells"),
        ("", "empty"),
    ],
    ids=lambda argument: str(argument)[:20],
)
def test_nothing_in_a_table_is_guessed(read, text, words):
    with pytest.raises(fb.ParseError, match=f"t.csv: .*{words}"):
        read(text, axes=["k"], values="v")


def test_options_say_how_a_table_is_spelt(read):
    options = {"axes": ["k"], "values": "v", "decimal": ",", "encoding": "cp1252"}
    assert rows_of(*read("k;v\nzoë;2,5\n".encode("cp1252"), **options)) == [["zoë", 2.5]]
    assert rows_of(*read("k;v\na;1.200\n", **options)) == [["a", 1200]]
    assert rows_of(*read("k;v\na;1,200.5\n", **options | {"decimal": "."})) == [["a", 1200.5]]
    with pytest.raises(fb.ParseError, match=r"'1\.5', which is not a number"):
        read("k;v\na;1.5\n", **options)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_large_table_agrees_with_pandas(tmp_path, name):
    random, rows = np.random.default_rng(0), 150_000
    frame = pd.DataFrame(
        {
            "user": [f"user\n{n:{n % 40}}." for n in random.integers(50_000, size=rows)],
            "kind": random.choice(["b", "a"], rows),
            "id": random.integers(-99, 99, rows),
            "value": random.integers(9, size=rows),
        }
    )
    if name == "t.csv":
        frame.to_csv(tmp_path / name, index=False)
    else:
        frame.to_parquet(tmp_path / name, row_group_size=40_000)
    tensor, labels = fb.read_labelled(tmp_path / name)
    expected, indexes = fb.from_frame(frame, ["user", "kind", "id"], "value")
    assert_same(tensor, expected)
    assert all(labels[axis].equals(indexes[axis]) for axis in indexes)


def test_a_formula_stays_text_in_a_spreadsheet(tmp_path):
    names = ["'=quoted", "+1 555", "-x", "=1+1", "@home"]
    fb.write(tmp_path / "t.csv", fb.asarray([[-1.0]] * 5), labels={"=a": names, "n": [-2]})
    lines = (tmp_path / "t.csv").read_text().splitlines()
    assert lines == ["'=a,n,value", *(f"'{name},-2,-1.0" for name in names)]
    tensor, labels = fb.read_labelled(tmp_path / "t.csv")
    assert (labels["=a"].tolist(), labels["n"].tolist(), tensor.dtype) == (names, [-2], "float64")


@given(st.lists(st.text("ab '\",;\t\n\r=-é"), min_size=1, max_size=3, unique=True))
def test_text_labels_read_back_or_are_refused(tmp_path, names):
    tensor = fb.asarray(np.arange(1, len(names) + 1))
    try:
        fb.write(tmp_path / "t.tsv", tensor, labels={"name": names})
    except ValueError:
        assert any(name != name.strip() or not name for name in names)
    else:
        back = rows_of(*fb.read_labelled(tmp_path / "t.tsv"))
        assert back == sorted(rows_of(tensor, {"name": names}))


def test_a_row_of_totals_is_left_out_or_kept_as_asked(read):
    text = "shop,value\na,1\nb,2\nGrand total,3\n,\n"
    assert rows_of(*read(text, total_row=True)) == [["a", 1], ["b", 2]]
    assert read(text, total_row=False)[0].sum() == 6


@pytest.mark.parametrize(
    "text",
    [
        "a,x,1,note\nb;c,x,2,\n",
        "a\tx\t1\nb;c\tx\t2\n",
        "# who, where, how many\na|x|1\nb;c|x|2\n",
        'Visits\n\na;x;1,0\n"b;c";x;2,0\n',
    ],
)
def test_a_table_without_a_header_loses_no_row(read, text):
    tensor, labels = read(text, axes=[0, 1], values=2, header=False, decimal=",")
    assert (list(labels), rows_of(tensor, labels)) == ([0, 1], [["a", "x", 1], ["b;c", "x", 2]])
    with pytest.raises(fb.ParseError, match="header=False"):
        read(text, axes=[0, 1], values=2)


@pytest.mark.parametrize("text", ["# of nails,1\nb,2\n", "Visits\na,1\nb,2\n"])
def test_without_a_header_a_first_row_that_may_be_an_entry_is_not_skipped(read, text):
    with pytest.raises(fb.ParseError, match="line 1 may be an entry"):
        read(text, axes=[0], values=1, header=False)


def test_a_column_without_a_name_is_not_summed_away(read):
    assert rows_of(*read(",k,value,\n7,a,1,\n2,a,2,\n")) == [["a", 3]]
    for text in ",k,value\nc1,a,1\nc2,a,2\n", ",k,value\n0,a,1\n0,b,2\n1,a,3\n":
        with pytest.raises(fb.ParseError, match="column 0 has no name"):
            read(text)


def test_parquet_keeps_the_shape_dtype_and_fill(tmp_path):
    tensor = fb.from_coords([[2**40], [0]], np.float32(2), (2**50, 3), fill_value=np.nan)
    for labels in None, {"i": None, "j": list("zyx")}:
        fb.write(tmp_path / "t.parquet", tensor, labels=labels)
        assert_same(fb.read(tmp_path / "t.parquet"), tensor)
    with pytest.raises(fb.ParseError, match="its fill is nan"):
        fb.read_labelled(tmp_path / "t.parquet", axes=["j"], values="value")


def test_parquet_from_pandas_keeps_categories_and_its_index(tmp_path):
    size = pd.Categorical(["large", "small"], ["small", "medium", "large"])
    pd.DataFrame({"i": [2, 1], "size": size, "n": [5, 6]}).set_index("i").to_parquet(
        tmp_path / "t.parquet"
    )
    tensor, labels = fb.read_labelled(tmp_path / "t.parquet", values="N")
    assert labels["size"].tolist() == ["small", "medium", "large"]
    assert entries(tensor) == {(0, 0): 6, (1, 2): 5}


SALES = pd.DataFrame({"year": [2025, 2026, 2026], "shop": ["a/b", "a/b", "c"], "value": [1, 2, 3]})
FOLDERS = {
    "pandas": lambda path: SALES.to_parquet(path, partition_cols=["year", "shop"]),
    "filtered": lambda path: SALES.set_axis([9, 4, 7]).to_parquet(path, partition_cols=["year"]),
    "dask": lambda path: dd.from_pandas(SALES, npartitions=2).to_parquet(path),
    "dask partitions": lambda path: dd.from_pandas(SALES, 2).to_parquet(path, partition_on="year"),
}


@pytest.mark.parametrize("name", ["sales", "sales.parquet"])
@pytest.mark.parametrize("writer", FOLDERS)
def test_a_folder_of_parquet_is_one_table(tmp_path, writer, name):
    FOLDERS[writer](folder := tmp_path / name)
    for spare in "_SUCCESS", ".part.crc":
        (folder / spare).write_text("")
    tensor, labels = fb.read_labelled(folder)
    frame = tensor.to_frame(labels)[SALES.columns].sort_values("value", ignore_index=True)
    assert (tensor.ndim, frame.to_numpy().tolist()) == (2, SALES.to_numpy().tolist())


@pytest.mark.parametrize("distinct", [3, 70_000])
@pytest.mark.parametrize("kind", ["object", "category"])
def test_a_long_column_of_text_reads_alike_however_often_it_repeats(tmp_path, distinct, kind):
    words = [f"w{n % distinct}" for n in range(70_000)]
    frame = pd.DataFrame({"k": words, "year": 2026, "value": 1})
    frame.astype({"k": kind}).to_parquet(tmp_path, partition_cols=["year"])
    tensor, labels = fb.read_labelled(tmp_path)
    counts = frame["k"].value_counts().sort_index()
    assert (labels["k"].tolist(), tensor.data.tolist()) == (counts.index.tolist(), counts.tolist())


def test_the_files_of_a_folder_may_differ_in_type_but_not_in_columns(tmp_path):
    pq.write_table(pa.table({"k": ["a"], "value": [1]}), tmp_path / "0.parquet")
    pq.write_table(pa.table({"k": ["b"], "value": [0.5]}), tmp_path / "1.parquet")
    assert rows_of(*fb.read_labelled(tmp_path)) == [["a", 1.0], ["b", 0.5]]
    pq.write_table(pa.table({"k": ["b"], "j": ["x"], "value": [2]}), tmp_path / "2.parquet")
    with pytest.raises(fb.ParseError, match="row 1 has no label for 'j'"):
        fb.read_labelled(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(fb.ParseError, match="Delta"):
        fb.read_labelled(tmp_path, axes=["k"])


def test_an_unnamed_index_of_labels_is_an_axis(tmp_path):
    wide = pd.DataFrame([[1, 2], [3, 4]], ["c1", "c2"], pd.Index(["g1", "g2"], name="gene"))
    wide.stack().to_frame("value").to_parquet(tmp_path / "t.parquet")
    assert_cells(fb.read_labelled(tmp_path / "t.parquet")[0], wide.to_numpy())


def test_an_evenly_spaced_index_is_an_axis_if_it_has_a_name(tmp_path):
    frame = pd.DataFrame({"value": [5, 6]}, pd.RangeIndex(2, 6, 2, name="i"))
    frame.to_parquet(tmp_path / "t.parquet")
    assert entries(fb.read(tmp_path / "t.parquet", index_base=0)) == {(2,): 5, (4,): 6}


@pytest.mark.parametrize(
    ("days", "unit"),
    [
        ([datetime.datetime(2020, 1, 1), datetime.datetime(9999, 12, 31)], "us"),
        ([pd.Timestamp(1), pd.Timestamp(2)], "ns"),
    ],
)
def test_int96_times_neither_wrap_nor_merge(tmp_path, days, unit):
    table = pa.table({"until": pa.array(days, pa.timestamp(unit)), "value": [1, 2]})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(table, tmp_path / "t.parquet", **options)
    assert fb.read_labelled(tmp_path / "t.parquet")[1]["until"].tolist() == days


@pytest.mark.parametrize(
    "cells",
    [
        pa.array(pd.interval_range(0, 2).array),
        pa.array([bytes(16), b"a" * 16], pa.binary(16)).cast(pa.uuid()),
        pa.array(["a.b", "c"], pa.string_view()),
        pa.array([decimal.Decimal("1.5"), decimal.Decimal("2.5")]),
        pa.array([3, 4]).dictionary_encode(),
        pa.array(["a\0b", "a\0c"]),
    ],
    ids=lambda cells: str(cells.type)[:20],
)
def test_any_type_of_scalar_may_label_an_axis(tmp_path, cells):
    pq.write_table(pa.table({"a.b": cells, "value": [1, 2]}), tmp_path / "t.parquet")
    tensor, labels = fb.read_labelled(tmp_path / "t.parquet")
    assert labels["a.b"].tolist() == cells.to_pandas().tolist()
    assert_cells(tensor, np.array([1, 2]))


def test_periods_read_back_in_a_new_process(tmp_path):
    fb.write(tmp_path / "t.parquet", fb.asarray([5, 0, 3]), labels={"m": KEPT_LABELS["periods"]})
    code = "import fibril; t, x = fibril.read_labelled('t.parquet'); print(t.todense(), x['m'][1])"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed == "[5 0 3] 2026-02\n"


@pytest.mark.parametrize(
    ("name", "tensor", "labels", "words"),
    [
        ("t.csv", fb.full((2,), 1.0), None, "fill value"),
        ("t.csv", fb.asarray([1j]), None, "complex128"),
        ("t.csv", fb.asarray([1, 2]), {"k": ["a", "a"]}, "distinct label"),
        ("t.parquet", fb.asarray([1]), {"Value": ["a"]}, "differ in more than case"),
        ("t.parquet", fb.asarray([1]), {"k": ["a", "b"]}, "one label for each place"),
        ("t.mtx", fb.asarray([1]), {"k": ["a"]}, "cannot hold labels"),
    ],
)
def test_what_a_file_cannot_hold_is_refused(tmp_path, name, tensor, labels, words):
    with pytest.raises(ValueError, match=words):
        fb.write(tmp_path / name, tensor, labels=labels)
    assert not list(tmp_path.iterdir())


DAYS = pd.to_datetime(["2026-03-30", "2026-03-01", "1969-01-01"])
KEPT_LABELS = {
    "text": pd.Index(["007", "", "zoë\0"]),
    "integers": pd.Index(np.uint64([2**64 - 1, 0, 5])),
    "floats": pd.Index(np.float32([0.1, np.inf, -2])),
    "times": DAYS.as_unit("ns") + pd.Timedelta(1),
    "zoned": DAYS.as_unit("s").tz_localize("Europe/Paris"),
    "dates": pd.Index(DAYS.date),
    "durations": DAYS - DAYS[0],
    "periods": pd.period_range("2026-01", periods=3, freq="M"),
    "numbering": pd.RangeIndex(3),
}


@pytest.mark.parametrize("name", ["t.fib", "t.parquet"])
@pytest.mark.parametrize("kind", KEPT_LABELS)
def test_labels_are_kept_in_order_even_if_unused(tmp_path, name, kind):
    tensor = fb.asarray([5, 0, 7])
    fb.write(tmp_path / name, tensor, labels={kind: KEPT_LABELS[kind]})
    back, labels = fb.read_labelled(tmp_path / name)
    assert_same(back, tensor)
    assert_same(fb.read(tmp_path / name), tensor)
    pd.testing.assert_index_equal(labels[kind], KEPT_LABELS[kind].rename(kind), exact=True)


def test_a_sum_never_wraps(tmp_path):
    pq.write_table(pa.table({"k": ["a", "a"], "value": np.int8([99, 99])}), tmp_path / "t.parquet")
    with pytest.raises(fb.ParseError, match="more than int8 holds"):
        fb.read_labelled(tmp_path / "t.parquet")
    assert_cells(fb.read_labelled(tmp_path / "t.parquet", dtype="int16")[0], np.int16([198]))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_both_ends_of_an_edge_can_share_their_labels(tmp_path, suffix):
    edges = pd.DataFrame({"from": ["zoë", "b", "B"], "to": ["b", "a", "zoë"], "n": [3, 1, 2]})
    getattr(edges, f"to_{suffix}")(path := tmp_path / f"edges.{suffix}", index=False)
    graph, labels = fb.read_labelled(path, axes=["from", "to"], shared_labels=["From", "to"])
    assert labels["from"].tolist() == labels["to"].tolist() == ["B", "a", "b", "zoë"]
    assert np.transpose(graph.coords).tolist() == [[0, 3], [2, 1], [3, 2]]
    with pytest.raises(ValueError, match="must hold one kind"):
        fb.read_labelled(path, axes=["from", "n"], shared_labels=["from", "n"])
    with pytest.raises(ValueError, match="no column 'n'"):
        fb.read_labelled(path, axes=["from", "to"], shared_labels=["from", "n"])
    fb.write(path := tmp_path / "graph.fib", graph, labels=labels)
    with pytest.raises(ValueError, match="not a table"):
        fb.read_labelled(path, shared_labels=["from", "to"])
