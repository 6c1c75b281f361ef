"""The corners of arithmetic: vast counts, overflow on the way, and special values."""

import numpy as np
import pytest
from support import assert_cells, assert_like_numpy, entries

import fibril as fb


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize("extent", [2**21, 3_000_000, 2**32, 2**62 + 1])
def test_integer_totals_wrap_modulo_2_64_on_any_shape(dtype, extent):
    t = fb.from_coords([[0]] * 3, [5], (extent,) * 3, dtype=dtype).with_fill(3)
    assert int(t.sum()) % 2**64 == (3 * t.size + 2) % 2**64
    assert int(t.prod()) % 2**64 == 5 * pow(3, t.size - 1, 2**64) % 2**64
    assert (t.with_fill(2).prod(), t.max(), t.min()) == (0, 5, 3)


def test_more_cells_than_a_double_can_count():
    t = fb.from_coords([[0]] * 20, [5.0], (2**62,) * 20)
    assert (t.sum(), t.mean(), t.var(), (t + 1).sum(), (t + 1).mean()) == (5, 0, 0, np.inf, 1)
    assert t.with_fill(2.0**-1000).sum() == 2.0**240
    assert t.std() == pytest.approx(5 * 2.0**-620, abs=0)


@pytest.mark.parametrize(
    ("cells", "fill"),
    [
        ([0.0] + [10.0] * 400, 0),
        ([0.5, 2.0] * 2000, 2),
        ([-0.5, -2.0] * 2001, -0.5),
        ([0.5j, 2.0] * 2000, 2),
        ([0j] + [10 + 1j] * 400, 0),
        ([np.inf] + [0.5] * 2000, 0.5),
        ([np.inf, 0.0], 0),
    ],
)
def test_prod_has_nan_only_where_numpy_does(cells, fill):
    assert_like_numpy(np.prod, fb.asarray(np.array(cells), fill_value=fill), close=True)


def test_each_part_of_a_complex_nan_counts():
    t = fb.asarray(np.array([1j, 2j, 0]))
    assert (t + np.nan).imag.todense().tolist() == [1, 2, 0]
    assert (t + np.full(3, np.nan)).imag.todense().tolist() == [1, 2, 0]
    cells = np.array([complex(np.nan, 1), complex(1, np.nan), complex(np.inf, np.nan)])
    assert fb.asarray(cells, fill_value=cells[0]).nnz == 2
    infinite = fb.full(3, complex(np.inf, 1))
    assert (infinite.sum(), infinite.mean()) == (complex(np.inf, 3), complex(np.inf, 1))


def test_tolerances_and_stand_ins_may_be_arrays():
    a, b = fb.asarray([[0, 1.0], [1, 0]]), fb.asarray([[0, 2.0], [1, 0]])
    for tolerances in ([10, 0.1], [0.1, 10], [[10], [0.1]]):
        assert_like_numpy(lambda x, y, t: np.isclose(x, y, atol=t), a, b, np.array(tolerances))
        assert_like_numpy(lambda x, y, t: np.allclose(x, y, rtol=t), a, b, np.array(tolerances))
    holes = a.with_fill(np.nan)
    assert_cells(fb.nan_to_num(holes, nan=np.array([7, 8])), np.array([[7, 1.0], [1, 8]]))


@pytest.mark.parametrize(
    ("dtype", "value", "error"),
    [("int64", np.nan, ValueError), ("int8", 300, OverflowError), ("int8", np.inf, OverflowError)],
)
def test_a_constant_that_does_not_fit_is_refused(dtype, value, error):
    t = fb.asarray(np.array([1, 0], dtype))
    for call in (lambda: np.pad(t, 1, constant_values=value), lambda: t.at[0].set(value)):
        with pytest.raises(error):
            call()
    assert np.pad(t, 1, constant_values=2.9).todense().tolist() == [2, 1, 0, 2]


@pytest.mark.parametrize(("total", "expected"), [(np.nansum, 5), (np.nanprod, 6)])
@pytest.mark.parametrize("fill", [np.nan, 2.5])
def test_nan_totals_in_an_integer_dtype(total, expected, fill):
    assert total(fb.asarray([3.0, np.nan, 2.5], fill_value=fill), dtype=np.int64) == expected


def test_roll_and_take_past_2_63_cells():
    n = 10**12
    t = fb.from_coords([[1, n - 1], [n - 1, n - 1]], [2.0, 3.0], (n, n))
    assert entries(fb.roll(t, 1)) == {(0, 0): 3, (2, 0): 2}
    assert entries(fb.roll(t, -(n * n) - 2 * n)) == {(n - 3, n - 1): 3, (n - 1, n - 1): 2}
    assert (fb.take(t, 2 * n - 1), fb.take(t, -1), fb.take(t, n * n - 1)) == (2, 3, 3)
    assert fb.take(t, [n * n - 1, 0, -1]).todense().tolist() == [3, 0, 3]
    with pytest.raises(IndexError, match="out of range"):
        fb.take(t, n * n)
