"""Sorting, order statistics, running totals and sets, against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    assert_cells,
    assert_each_like_numpy,
    assert_like_numpy,
    assert_pruned,
    axes_of,
    axis_of,
    briefly,
    kept_format,
    lines,
    reals,
    tensors,
)

import fibril as fb

METHODS = [
    *("linear", "lower", "higher", "nearest", "midpoint", "inverted_cdf", "averaged_inverted_cdf"),
    *("closest_observation", "interpolated_inverted_cdf", "hazen", "weibull", "median_unbiased"),
    "normal_unbiased",
]
LONG = 10**12
ROWS = fb.from_coords([[0, 0, 0, 7], [5, 9, LONG - 1, 2]], [3.0, -1, 2, 4], (LONG, LONG))


@briefly
@given(tensors(lines, special=True), st.data())
def test_sort(t, data):
    axis = data.draw(axis_of(t))
    result = assert_like_numpy(lambda x: np.sort(x, axis), t)
    assert np.sort(t.asformat("csf"), axis).nnz == t.nnz
    assert result.format == kept_format(t.ndim, t)
    assert_like_numpy(lambda x: np.argsort(x, axis, stable=True), t)
    assert_like_numpy(lambda x: np.sort(x, None), t)

    flipped = np.flip(t.todense(), axis)
    assert_cells(fb.sort(t, axis, descending=True), np.flip(np.sort(flipped, axis), axis))
    places = t.shape[axis] - 1 - np.argsort(flipped, axis, stable=True)
    assert_cells(fb.argsort(t, axis, descending=True), np.flip(places, axis))


def test_sort_knows_every_corner_of_a_dtype():
    tiny, nan = np.finfo(float).smallest_subnormal, np.nan
    for cells in (
        np.array([nan, np.inf, -tiny, -nan, 0, tiny, -np.inf, -1]),
        np.array([2**63 - 1, -(2**63), 0, 2**63 - 2, -1]),
        np.array([2**64 - 1, 2**63, 0, 1], np.uint64),
        np.array([complex(nan, nan), complex(nan, 1), complex(1, nan), 0, 2, -1j, 1j]),
    ):
        assert_like_numpy(lambda x: np.argsort(x, stable=True), fb.asarray(cells))
    assert fb.quantile([2**63 - 1, 0, 2**63 - 2], 0.5, method="lower") == 2**63 - 2
    assert_like_numpy(lambda x: np.quantile(x, [0, 1]), fb.asarray([3, 0, -2]))


def test_searchsorted_in_a_format_that_stores_a_vector_out_of_order():
    strided = "(i) -> (i mod 2 : compressed, i floordiv 2 : compressed)"
    line = fb.asarray([1, 2, 3, 4, 5], format=strided)
    assert fb.searchsorted(line, [1, 2, 3, 4, 5]).tolist() == [0, 1, 2, 3, 4]


@briefly
@given(tensors(st.integers(0, 9).map(lambda n: (n,)), reals, special=True), tensors(dtype=reals))
def test_searchsorted(line, values):
    order = np.argsort(line.todense(), stable=True)
    assert_each_like_numpy(
        [
            lambda a, v: np.searchsorted(np.sort(a), v),
            lambda a, v: np.searchsorted(a, v, "right", order),
        ],
        line,
        values,
    )


@briefly
@given(tensors(special=True), st.data(), st.booleans())
def test_median(t, data, keepdims):
    axis = data.draw(axes_of(t))
    for function in (np.median, np.nanmedian):
        if t.size == 0:  # NumPy itself fails on most of these.
            expected = np.full(np.sum(t.todense(), axis, keepdims=keepdims).shape, np.nan)
            assert fb.array_equal(function(t, axis, keepdims=keepdims), expected, equal_nan=True)
            continue
        result = assert_like_numpy(lambda x, f=function: f(x, axis, keepdims=keepdims), t)
        if isinstance(result, fb.Tensor):
            assert_pruned(result)


@briefly
@given(
    tensors(dtype=reals, special=True).filter(lambda t: t.size > 0),
    st.sampled_from([0.0, 1.0, 0.5, 0.3, [0.75], [[0.9, 0.125], [1, 0.25]]]),
    st.sampled_from(METHODS),
    st.data(),
)
def test_quantiles(t, q, method, data):
    options = {
        "axis": data.draw(axes_of(t)),
        "keepdims": data.draw(st.booleans()),
        "method": method,
    }
    assert_like_numpy(lambda x: np.quantile(x, q, **options), t, close=True)
    assert_like_numpy(
        lambda x: np.percentile(x, np.multiply(q, 100.0).tolist(), **options), t, close=True
    )
    if np.ndim(q) < 2 and t.dtype == np.float64:  # NumPy's differ from its own in other cases.
        assert_like_numpy(lambda x: np.nanquantile(x, q, **options), t, close=True)
        assert_like_numpy(lambda x: np.nanpercentile(x, q, **options), t, close=True)


@pytest.mark.parametrize("method", METHODS)
def test_quantiles_of_long_fibers(method):
    t = (fb.random((3, 200), 450, seed=1) * np.resize([1, -1], 200)).asformat("csr")
    for q in (0.2, [0.99, 0.01, 0.1], np.linspace(0, 1, 41)):
        assert_like_numpy(lambda x, q=q: np.quantile(x, q, 1, method=method), t, close=True)


def test_order_statistics_look_only_at_the_entries():
    assert np.sort(ROWS, axis=1).coords[1].tolist() == [0, LONG - 2, LONG - 1, LONG - 1]
    assert np.median(ROWS, axis=1).nnz == 0
    assert np.quantile(ROWS, [0, 0.5, 1]).todense().tolist() == [-1, 0, 4]
    assert np.nanmedian(ROWS.with_fill(np.nan), axis=1).data.tolist() == [2, 4]
    assert np.searchsorted(np.sort(ROWS[0]), 2.5) == LONG - 1
    assert np.unique(ROWS).tolist() == [-1, 0, 2, 3, 4]
    assert np.unique_counts(ROWS[0]).counts.tolist() == [1, LONG - 3, 1, 1]
    assert np.histogram(ROWS[0], 2)[0].tolist() == [LONG - 2, 2]
    assert np.bincount(fb.asarray([LONG, 3, LONG])).data.tolist() == [1, 2]
    vast = fb.from_coords([[1]] * 64, 5.0, [2**62] * 64)
    assert np.quantile(vast, [0.999, 1]).todense().tolist() == [0, 5]


@pytest.mark.parametrize(
    "call",
    [np.argsort, lambda t: np.cumsum(t, 1), lambda t: np.cumprod(t + 2, 0), np.subtract.accumulate],
)
def test_a_result_that_is_dense_by_nature_is_refused_at_once(call):
    with pytest.raises(MemoryError, match=r"needs \d+ bytes"):
        call(ROWS)


@briefly
@given(tensors(lines, special=True), st.data())
def test_running_totals(t, data):
    axis, dtype = data.draw(axis_of(t)), data.draw(st.sampled_from([None, None, "?", "D"]))
    ufunc = data.draw(
        st.sampled_from([np.minimum, np.maximum, np.logical_or, np.logical_and, np.fmax])
    )
    if t.dtype.kind == "f" and dtype == "D":  # A complex infinity's products are anyone's guess.
        dtype = None
    calls = [
        lambda x: np.cumsum(x, axis, dtype),
        lambda x: np.cumprod(x, axis, dtype),
        lambda x: np.nancumsum(x),
        lambda x: np.nancumprod(x, axis),
        lambda x: np.cumulative_sum(x, axis=axis, include_initial=True),
        lambda x: np.cumulative_prod(x, axis=axis, include_initial=True),
        lambda x: ufunc.accumulate(x, axis),
    ]
    assert_each_like_numpy(calls, t)
    assert_pruned(t.asformat("coo").cumsum(axis))


def test_running_totals_cost_what_they_store():
    pulses = fb.from_coords([[3, 3], [5, 8]], [2, -2], (LONG, LONG))
    assert np.cumsum(pulses, 1).coords[1].tolist() == [5, 6, 7]
    assert np.cumprod(ROWS, 0).data.tolist() == [3, -1, 2]


@briefly
@given(tensors(special=True), tensors(special=True))
def test_sets(t, other):
    calls = [
        lambda x, _: np.unique(x),
        lambda x, _: np.unique(x, True, True, True),
        lambda x, _: np.sort(np.unique_values(x)),
        lambda x, _: np.unique_all(x),
        lambda x, _: np.unique_counts(x),
        lambda x, _: np.unique_inverse(x).values,
        lambda x, y: np.isin(x, y),
        lambda x, _: np.isin(x, [1, 2], invert=True),
    ]
    assert_each_like_numpy(calls, t, other)


@briefly
@given(tensors(dtype=reals), st.data())
def test_counting(t, data):
    weights = data.draw(tensors(t.shape, "f8"))
    calls = [
        lambda x, _: np.histogram(x),
        lambda x, _: np.histogram(x, 3, (-5, 5), density=True),
        lambda x, w: np.histogram(x, [-2, 0, 1, 3], weights=w),
        lambda x, w: np.histogram(x, 4, weights=w),
    ]
    if t.size > 0:
        calls += [
            lambda x, _: np.bincount(x.ravel(), minlength=3),
            lambda x, w: np.bincount(abs(x).astype(int).ravel(), w.ravel()),
        ]
    with np.errstate(invalid="ignore"):
        assert_each_like_numpy(calls, t, weights)


@pytest.mark.parametrize("length", [15, 16, 17, 100, 5001])
def test_the_median_of_fibers_with_ties_or_in_order(length):
    rng, ramp = np.random.default_rng(length), np.arange(1, length + 1)
    rows = [ramp, -ramp, ramp % 3 + 1, np.minimum(ramp, ramp[::-1]), rng.integers(-9, 99, length)]
    assert_like_numpy(lambda x: np.median(x, 1), fb.asarray(rows, format="csr"))
