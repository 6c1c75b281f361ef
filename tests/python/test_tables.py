"""CSV, TSV and Parquet."""

import datetime
import gzip
import re
from pathlib import Path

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
    with pytest.raises(fb.ParseError, match=r"row 6 .*repeats the header"):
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
                ["2026-01-01", "soon"],
                ["2026-01-01 00:00", "2026-01-01 00:00Z"],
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
        ("k;v\na;1\nb;2,5\n", "row 2 .*'2,5'.*decimal=','"),
        ("k;v\na;1.200\nb;7\n", "'1.200' .*decimals or thousands"),
        ("k,v\na,2,5\n", "'a,2,5' has 3 columns.*decimal comma"),
        ("k,v\n01/02/2026,1\n", "'01/02/2026'.*day_first"),
        ("k,K,v\na,b,1\n", "'k' and 'K' differ"),
        ("key,v\na,1\n", r"no column 'k', only \['key', 'v'\]"),
        ("k,v\na,1\nb,\n", "row 2 .*no value for 'v'"),
        ("k,v\na,n/a\n", "'n/a', which is not a number"),
        ("k,v\na,1e999\n", "does not fit float64"),
        ("k,v\na,1\n,2\n", "row 2 .*no label for 'k'"),
        ("k,v,note\na,1,\n,,lost\n", "row 2 .*no label"),
        ("k,v\na,1\nb,2\nTotal,3\n", "'Total', is the sum"),
        ('k,v,note\na,1,"oops\nb,2,\n', "quote on line 2"),
        ("k,v\nzoë,1\n".encode("cp1252"), "encoding="),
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


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.xz", "t.parquet"])
def test_a_tensor_without_labels_is_a_table_of_coordinates(tmp_path, name):
    tensor = fb.asarray([[0, 0.1], [1e300, 3]], format="csc")
    fb.write(tmp_path / name, tensor)
    assert_same(fb.read(tmp_path / name), tensor)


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


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"i": [0], "v": [1.0]}, "index_base=0"),
        ({"i": [1.5], "v": [1.0]}, "1.5 for 'i', not a coordinate"),
        ({"i": [1, 2], "v": [1.0, None]}, "row 2 has no value"),
        ({"i": ["a"], "v": [1.0]}, "read_labelled"),
        ({"source": [1, 2], "target": [2, 3]}, "pattern=True"),
    ],
)
def test_nothing_in_parquet_is_guessed(tmp_path, columns, words):
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    with pytest.raises(fb.ParseError, match=f"t.parquet: .*{words}"):
        fb.read(tmp_path / "t.parquet")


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
