"""Tensors under xarray, and from pandas frames."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import dense, entries

import fibril as fb

GROUPS = xr.DataArray(list("ababba"), dims="y", name="group")
OPERATIONS = {
    "sel": lambda a: a.sel(x=20, y=["b", "e"]),
    "outer": lambda a: a.isel(x=[3, 0], y=[1, 1, 2], z=slice(None, None, -1)),
    "pointwise": lambda a: a.isel(
        x=xr.DataArray([0, 2], dims="p"), z=xr.DataArray([1, 1], dims="p")
    ),
    "where": lambda a: a.where(a > 0.5),
    "where a coordinate": lambda a: a.where(a.x > 10, 0),
    "where, dropping": lambda a: a.where(a.x > 10, drop=True),
    "fillna": lambda a: a.where(a > 0.5).fillna(-1),
    "concat": lambda a: xr.concat([a, 2 * a], "y"),
    "concat, new": lambda a: xr.concat([a, a], "w"),
    "groupby": lambda a: a.groupby(GROUPS).sum(),
    "groupby, mean": lambda a: a.groupby(GROUPS).mean(),
    "stack": lambda a: a.stack(xz=["x", "z"]),
    "unstack": lambda a: a.stack(xz=["x", "z"]).unstack(),
    "unstack, with gaps": lambda a: a.stack(xz=["x", "z"]).isel(xz=[0, 3, 5]).unstack(),
    "shift": lambda a: a.shift(y=2),
    "roll": lambda a: a.roll(y=2),
    "diff": lambda a: a.diff("x"),
    "coarsen": lambda a: a.drop_vars("y").coarsen(y=2).mean(),
    "coarsen, padded": lambda a: a.coarsen(x=3, boundary="pad").sum(),
    "dot": lambda a: a.fillna(0).dot(a.fillna(0).rename(x="other"), dim=["y", "z"]),
    "transpose": lambda a: a.transpose("z", "x", "y"),
    "times a coordinate": lambda a: a * a.x,
    "aligned": lambda a: a.isel(x=[0, 1, 2]) - a.isel(x=[3, 2, 1]),
    "reindex": lambda a: a.reindex(x=[10, 15, 30]),
    "astype": lambda a: a.astype("float32").round(2).clip(0.2, 0.8),
    "copy": lambda a: xr.zeros_like(a) + a.copy(deep=True).expand_dims("w"),
    "count": lambda a: a.count("x"),
    "argmax": lambda a: a.fillna(0).argmax("y"),
    "any": lambda a: (a > 0.5).any("z"),
} | {
    f"{name}, skipna={skip}": lambda a, name=name, skip=skip: getattr(a, name)("y", skipna=skip)
    for name in ("sum", "prod", "mean", "min", "max", "std", "var")
    for skip in (True, False)
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("fill", [0, np.nan])
@pytest.mark.parametrize("name", OPERATIONS)
def test_xarray_keeps_a_tensor_sparse(name, fill):
    tensor = fb.random((4, 6, 2), 20, seed=0).with_fill(fill)
    coords = {"x": [0, 10, 20, 30], "y": list("abcdef"), "z": [0.5, 1.5]}
    actual, expected = (
        OPERATIONS[name](xr.DataArray(data, coords, list(coords)))
        for data in (tensor, dense(tensor))
    )
    assert isinstance(actual.data, fb.Tensor)
    xr.testing.assert_allclose(actual.copy(data=dense(actual.data)), expected)


def test_xarray_reduces_to_a_number_and_shows_a_tensor():
    array = xr.DataArray(fb.random((10**9, 10**9), 4, seed=0))
    assert float(array.sum()) == pytest.approx(array.data.data.sum())
    assert "nnz=4" in repr(array.to_dataset(name="a"))
    assert "fibril.Tensor" in array._repr_html_()


def test_the_html_says_what_a_tensor_is():
    html = fb.random((10**9, 10**9), 5000, seed=0, format="dcsc")._repr_html_()
    for fact in ("(1000000000, 1000000000)", "dcsc", "5,000", "5e-15", "kB"):
        assert fact in html
    assert "-&gt;" in fb.zeros((2, 2, 2)).transpose(1, 0, 2)._repr_html_()


@pytest.fixture
def events():
    return pd.DataFrame(
        {
            "user": ["bo", "al", "bo", "bo"],
            "day": pd.to_datetime(
                ["2026-01-02", "2026-01-01", "2026-01-02", "2026-01-01"], utc=True
            ),
            "item": [10**15, 7, 10**15, 7],
            "spent": pd.array([1, 2, 4, 8], "Int16"),
        }
    )


def test_a_frame_becomes_a_tensor_and_comes_back(events):
    axes = ["user", "day", "item"]
    tensor, labels = fb.from_frame(events, axes, "spent")
    assert (tensor.dtype, entries(tensor)) == ("int16", {(0, 0, 0): 2, (1, 0, 0): 8, (1, 1, 1): 5})
    assert labels["item"].tolist() == [7, 10**15]
    totals = events.groupby(axes, as_index=False).sum().astype({"spent": "int16"})
    pd.testing.assert_frame_equal(tensor.to_frame(labels, name="spent"), totals)
    assert list(tensor.T.to_frame()) == ["dim_0", "dim_1", "dim_2", "value"]
    assert fb.from_frame(events[:0], axes, "spent")[0].shape == (0, 0, 0)


def test_rows_are_counted_against_given_labels_or_categories(events):
    counts, _ = fb.from_frame(events, ["user"], labels={"user": ["cy", "bo", "al"]})
    assert counts.todense().tolist() == [0, 3, 1]
    ranked = events.astype({"user": pd.CategoricalDtype(["cy", "bo", "al"])})
    assert fb.array_equal(fb.from_frame(ranked, "user")[0], counts)


def test_no_row_is_dropped_silently(events):
    for frame, options, words in [
        (events.assign(user=["al", None, "bo", "al"]), {}, "row 1 has"),
        (events, {"labels": {"user": ["al"]}}, "row 0 has 'bo'"),
        (events.assign(spent=pd.array([1, None, 2, 3], "Int8")), {}, "missing values"),
        (events.assign(spent=[1, 2, np.nan, 3]), {}, "missing values, the first in row 2"),
        (events, {"labels": {"usr": ["al", "bo"]}}, "labels for 'usr'"),
        (events.drop(columns="user"), {}, "must be named once"),
    ]:
        with pytest.raises(ValueError, match=words):
            fb.from_frame(frame, ["user"], "spent", **options)
    with pytest.raises(ValueError, match="one label for each place"):
        fb.eye(2).to_frame({"a": [1, 2], "b": [1]})


def test_a_transposed_array_keeps_its_labels_apart(tmp_path):
    people = {"head": ["ann", "bob"], "tail": ["cy", "di"]}
    turned = xr.DataArray(fb.asarray([[[0], [1]], [[0], [0]]]), people, [*people, "bare"]).T
    row = {"bare": 0, "tail": "di", "head": "ann", "value": 1}
    assert turned.data.to_frame(turned).to_dict("records") == [row]
    fb.write(tmp_path / "t.fib", turned.data, labels=turned)
    tensor, labels = fb.read_labelled(tmp_path / "t.fib")
    assert tensor.to_frame(labels).to_dict("records") == [row]
    with pytest.warns(UserWarning, match="pass the DataArray itself"):
        turned[0].data.to_frame(turned.indexes)
