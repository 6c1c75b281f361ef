"""xarray's longer steps, in memory and over Dask, and groups reduced by `reduce_by`."""

import dask
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import dense
from xarray.groupers import UniqueGrouper

import fibril as fb
from fibril.xarray import reduce_groups

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
DAYS = pd.date_range("2026-01-01", periods=8, freq="11D")
COORDS = {"x": [0, 10, 20, 30], "day": DAYS, "shop": list("abc")}
CHUNKS = {"x": 3, "day": (3, 1, 4)}


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(params=[None, CHUNKS], ids=["in memory", "over Dask"])
def chunks(request):
    return request.param


def cubes(fill, chunks):
    """Of a tensor, and of its cells."""
    tensor = fb.random((4, 8, 3), 40, seed=0, format="csf")
    tensor = tensor.with_values(np.where(tensor.data < 0.05, np.nan, tensor.data.round(1)))
    cube = xr.DataArray(tensor.with_fill(fill), COORDS, list(COORDS), "spent", {"unit": "EUR"})
    cube = cube.assign_coords(kind=("day", [2, 0, np.nan, 2, 1, 0, 0, 2]), town=("shop", [*"pqp"]))
    chunked = cube.copy(data=cube.variable.chunk(chunks).data) if chunks else cube
    return chunked, cube.copy(data=cube.data.todense())


def cells_of(array):
    return array.copy(data=dense(array.compute().data))


STEPS = {
    "rolling sum": lambda a: a.rolling(day=3, min_periods=1).sum(),
    "rolling mean": lambda a: a.rolling(day=2, center=True).mean(),
    "cumsum": lambda a: a.cumsum("day"),
    "cumprod": lambda a: a.cumprod("day", skipna=False),
    "median": lambda a: a.median("day"),
    "quantile": lambda a: a.quantile([0.25, 0.9], "shop"),
    "argmax": lambda a: a.fillna(0).argmax("day"),
    "sortby": lambda a: a.sortby(a.max(["x", "shop"]).fillna(0).compute()),
    "isin": lambda a: a.isin([0.5, 0.2]),
    "by a mask": lambda a: a.sel(day=(a.sum(["x", "shop"]) > 2).compute()),
    "where, dropping": lambda a: a.where((a > 0.85).compute(), drop=True),
    "concat of fills": lambda a: xr.concat([a, a + 1, a.where(a > 0.5)], "day"),
    "stack of fills": lambda a: xr.concat([a, a + 1], "new"),
    "count": lambda a: a.count("day"),
    "min_count": lambda a: a.sum("day", min_count=3),
    "std": lambda a: a.std("day"),
    "groupby": lambda a: a.groupby("day.month").mean(),
    "resample": lambda a: a.resample(day="MS").sum(),
    "shift": lambda a: a.shift(day=1),
}
DENSE_STEPS = {
    "weighted mean": lambda a: a.weighted(a.x + 1.0).mean("x"),
    "weighted std": lambda a: a.weighted(a.x + 1.0).std("x"),
    "weighted by a tensor": lambda a: a.weighted(a.sum(["day", "shop"]).compute()).mean("x"),
    "idxmax": lambda a: a.idxmax("x"),
    "idxmax of a matrix": lambda a: a.sum("x").idxmax("day"),
    "idxmin, of dates": lambda a: a.idxmin("day"),
    "idxmax, of names": lambda a: a.idxmax("shop"),
}


@pytest.mark.parametrize(("chunks", "fill"), [(None, 0), (None, np.nan), (CHUNKS, 0)], ids=str)
@pytest.mark.parametrize("name", STEPS | DENSE_STEPS)
def test_a_step_equals_that_on_the_cells(chunks, name, fill):
    actual, expected = map((STEPS | DENSE_STEPS)[name], cubes(fill, chunks))
    assert name in DENSE_STEPS or isinstance(actual.compute().data, fb.Tensor)
    xr.testing.assert_allclose(cells_of(actual), expected)


GROUPINGS = {
    "months": lambda a: a.groupby("day.month"),
    "resampled": lambda a: a.resample(day="MS"),
    "with a missing label": lambda a: a.groupby("kind"),
    "bins": lambda a: a.groupby_bins("x", [5, 25, 35]),
    "two dimensions": lambda a: a.groupby(kind=UniqueGrouper(), town=UniqueGrouper()),
}


@pytest.mark.parametrize(("chunks", "fill"), [(None, 0), (None, np.nan), (CHUNKS, 2)], ids=str)
@pytest.mark.parametrize("how", ["sum", "prod", "mean", "min", "max", "count"])
def test_groups_are_reduced_as_xarray_does(chunks, how, fill):
    for skipna in [True] if how == "count" else [True, False]:
        actual, expected = map(GROUPINGS["with a missing label"], cubes(fill, chunks))
        result = reduce_groups(actual, how, skipna=skipna)
        expected = getattr(expected, how)(**{} if how == "count" else {"skipna": skipna})
        assert isinstance(result.compute().data, fb.Tensor)
        assert result.dtype == expected.dtype
        xr.testing.assert_allclose(cells_of(result), expected)


@pytest.mark.parametrize("name", GROUPINGS)
def test_any_grouping_keeps_its_labels(chunks, name):
    actual, expected = map(GROUPINGS[name], cubes(0, chunks))
    result = cells_of(reduce_groups(actual, "max"))
    xr.testing.assert_identical(result, expected.max().transpose(*result.dims))


@pytest.mark.parametrize("how", ["mean", "min", "max"])
def test_a_month_without_days_is_nan(how):
    cube = xr.DataArray(fb.asarray([[3, 4]]), {"day": DAYS[[0, 7]]}, ["user", "day"])
    for data in cube, cube.chunk(day=1):
        result = cells_of(reduce_groups(data.resample(day="MS"), how))
        np.testing.assert_array_equal(result, [[3, np.nan, 4]])


def test_the_sums_of_an_empty_bin_are_not_stored():
    tensor = fb.from_coords([[5, 10**12 - 1], [0, 1]], [3, 4])
    cube = xr.DataArray(tensor, {"day": DAYS[[0, 7]]}, ["user", "day"])
    for data in cube, cube.chunk(day=1):
        sums = reduce_groups(data.resample(day="MS")).compute().data
        assert fb.array_equal(sums, fb.from_coords([[5, 10**12 - 1], [0, 2]], [3, 4]))


@pytest.mark.parametrize(
    "step",
    [
        lambda a: reduce_groups(a.groupby("day.month"), "mean"),
        lambda a: a.pad(day=1, constant_values=0),
        lambda a: a.std("user"),
        lambda a: a.sum("day", min_count=1),
    ],
)
def test_a_vast_cube_stays_sparse_over_dask(step):
    cube = xr.DataArray(fb.random((10**12, 8), 20, seed=0), {"day": DAYS}, ["user", "day"])
    result = step(cube.chunk(user=(10, 10**12 - 10), day=(3, 5))).compute()
    assert fb.allclose(result.data, step(cube).data, atol=0)


def test_a_dataset_is_reduced_variable_by_variable():
    actual, expected = (xr.Dataset({"a": a, "b": a > 0.5}) for a in cubes(0, None))
    result = reduce_groups(actual.groupby("day.month"))
    expected = expected.groupby("day.month").sum().transpose("x", "month", "shop")
    xr.testing.assert_allclose(result.map(cells_of), expected)


def test_what_cannot_be_reduced_is_refused():
    cube = cubes(0, None)[0]
    with pytest.raises(TypeError, match="a groupby or a resample"):
        reduce_groups(cube)
    with pytest.raises(ValueError, match="median"):
        reduce_groups(cube.groupby("town"), "median")
