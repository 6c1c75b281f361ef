"""The mean of duplicates, the inverse, and values with trailing axes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DTYPES, NUMPY_DTYPES, assert_canonical, assert_cells, formats

import fibril as fb

extents = st.sampled_from([1, 2, 3, 5])


@given(
    st.lists(extents, min_size=1, max_size=3),
    st.lists(extents | st.just(0), max_size=2),
    st.sampled_from(NUMPY_DTYPES),
    st.sampled_from([0, 1, 12]),
    st.data(),
)
def test_the_inverse_refills_any_pattern(leading, row, dtype, count, data):
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    shape, coords = (*leading, *row), tuple(rng.integers(n, size=count) for n in leading)
    first, second = rng.integers(4, size=(2, *row[::-1], count))
    first, second = first.astype(dtype).T, second.T
    format = data.draw(formats(len(shape)))
    t, inverse = fb.from_coords(coords, first, shape, format=format, return_inverse=True)
    assert (t.format, inverse.shape, inverse.dtype) == (format, first.shape, np.int64)
    assert_canonical(t)
    sums = np.bincount(inverse.ravel(), second.ravel(), t.nnz).astype(second.dtype)
    for tensor, values in (t, first), (t.with_values(sums), second):
        expected = np.zeros(shape, values.dtype)
        np.add.at(expected, coords, values)
        assert_cells(tensor, expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_mean_has_numpys_dtype(dtype):
    values = np.array([127, 0, 1, 127, 127, 0]).astype(dtype)
    at = np.array([1, 0, 0, 1, 1, 1])
    expected = np.array([values[at == k].astype("D").mean() for k in (0, 1)])
    expected = (expected if dtype.kind == "c" else expected.real).astype(values.mean().dtype)
    builder = fb.Builder((2, 1), dtype)
    builder.extend([at, 0 * at], values)
    for t in (
        fb.from_coords([at], values, duplicates="mean"),
        fb.from_coords([at], values[:, None], duplicates="mean"),
        builder.finish("csr", "mean"),
    ):
        np.testing.assert_array_equal(t.data, expected, strict=True)


def test_a_mean_keeps_the_dtype_that_is_asked_for():
    values = [2**63 - 1, 2**63 - 4, -1, -2]
    t = fb.from_coords([[0, 0, 1, 1]], values, dtype="int64", duplicates="mean")
    assert t.data.tolist() == [2**63 - 3, -1]


def test_the_rows_of_a_frame_can_be_averaged():
    frame = pd.DataFrame({"shop": ["b", "a", "b"], "price": [1, 5, 2]})
    assert fb.from_frame(frame, "shop", "price", duplicates="mean")[0].data.tolist() == [5, 1.5]


def test_a_sum_keeps_the_sign_of_a_zero():
    t = fb.from_coords([[0, 1, 0, 1, 2], [0] * 5], [-0.0, -0.0, -0.0, 0.0, -0.0])
    assert np.signbit(t.data).tolist() == [True, False, True]


def test_points_of_a_vast_grid_keep_their_rows_whole():
    t = fb.from_coords([[2**60, 5, 2**60], [0, 2**61, 0]], [[1, 0], [2, 3], [4, 0]])
    assert (t.shape, t.data.tolist()) == ((2**60 + 1, 2**61 + 1, 2), [2, 3, 5, 0])


@pytest.mark.parametrize(
    ("values", "shape", "words"),
    [
        ((2, 3), (4, 2), r"last axes, \(3,\)"),
        ((2, 2, 3), (4, 3, 2), r"last axes, \(2, 3\)"),
        ((2, 3), (4,), r"last axes, \(3,\)"),
        ((3, 2), (4, 2), "2 entries each need values of shape"),
        ((2, 3), (1, 3), "entry 1 has coordinate 1 on axis 0"),
    ],
)
def test_rows_that_do_not_fit_are_refused(values, shape, words):
    with pytest.raises(ValueError, match=words):
        fb.from_coords([[0, 1]], np.ones(values), shape)


def test_a_value_that_a_structured_format_drops_has_no_inverse():
    format = "(i, j) -> (i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4])"
    coords = [[0, 0, 0], [3, 1, 3]]
    t, inverse = fb.from_coords(coords, [1, 2, 3], format=format, return_inverse=True)
    assert t.data[inverse].tolist() == [4, 2, 4]
    with pytest.raises(ValueError, match="has no place"):
        fb.from_coords([[0, 0, 0], [1, 2, 3]], [1, 0, 3], format=format, return_inverse=True)
