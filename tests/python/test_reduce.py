from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import assert_like_numpy, assert_pruned, entries, tensors

import fibril as fb

WITH_DTYPE = [np.sum, np.prod, np.mean, np.nansum, np.nanprod, np.nanmean]
SPREADS = [np.var, np.std, np.nanvar, np.nanstd]
OTHERS = [np.min, np.max, np.nanmin, np.nanmax, np.any, np.all, np.count_nonzero]
HUGE = (2**40, 2**40, 3)


@st.composite
def axes_of(draw, ndim):
    some = draw(st.permutations(range(ndim)))[: draw(st.integers(0, ndim))]
    return draw(st.sampled_from([tuple(some), tuple(some), None, *range(-ndim, 0)]))


def check(function, tensor, **options):
    result = assert_like_numpy(partial(function, **options), tensor, close=True)
    if isinstance(result, fb.Tensor):
        assert result.ndim > 0
        assert result.format == "coo"
        assert_pruned(result)
    else:
        assert result is None or isinstance(result, np.generic)


@pytest.mark.parametrize("function", WITH_DTYPE + SPREADS + OTHERS)
@given(st.data(), tensors(special=True), st.booleans())
def test_reductions(function, data, tensor, keepdims):
    options = {"axis": data.draw(axes_of(tensor.ndim)), "keepdims": keepdims}
    if function in SPREADS:
        options["ddof"] = data.draw(st.integers(0, 1))
        assume(not np.isinf(tensor.todense()).any() or function in SPREADS[:2])
    if function in (np.prod, np.nanprod) and tensor.dtype.kind in "fc":
        options["dtype"] = np.result_type(tensor.dtype, float)  # NumPy's would overflow on the way.
    check(function, tensor, **options)


@given(st.data(), tensors(dtype=st.sampled_from("?bHl")), st.sampled_from("?bLfD"))
def test_sums_in_another_dtype(data, tensor, dtype):
    check(np.sum, tensor, axis=data.draw(axes_of(tensor.ndim)), dtype=dtype)


@pytest.mark.parametrize("function", [np.argmin, np.argmax, np.nanargmin, np.nanargmax])
@given(st.data(), tensors(special=True), st.booleans())
def test_positions_of_extremes(function, data, tensor, keepdims):
    axis = data.draw(st.sampled_from([None, *range(tensor.ndim)]))
    check(function, tensor, axis=axis, keepdims=keepdims)


@given(st.data(), tensors(dtype=st.sampled_from("?hfdD")), st.booleans())
def test_norms(data, tensor, keepdims):
    assume(tensor.ndim > 0 and tensor.size > 0)
    axes = tuple(data.draw(st.permutations(range(tensor.ndim)))[: data.draw(st.integers(1, 2))])
    orders = [None, 1, -1, np.inf, -np.inf, *([0, 2, 3] if len(axes) == 1 else ["fro"])]
    check(
        np.linalg.norm, tensor, ord=data.draw(st.sampled_from(orders)), axis=axes, keepdims=keepdims
    )


def test_unstored_cells_count_past_two_to_the_64():
    t = fb.from_coords([[0, 9], [0, 2**39], [1, 1]], [3.0, -4.0], HUGE, fill_value=0.5)
    assert t.sum() == 0.5 * 3 * 2**80
    assert (t.mean(), t.min(), t.max(), t.prod()) == (0.5, -4, 3, 0)
    assert t.var() == pytest.approx((2.5**2 + 4.5**2) / (3 * 2**80), rel=1e-12, abs=0)
    assert entries(t.max(axis=(0, 1))) == {(1,): 3}
    assert entries(t.argmin(axis=1)) == {(0, 1): 1, (9, 1): 2**39}
    assert t.argmax() == 1
    assert t.with_fill(-1).prod() == -12
    assert t.with_fill(0).any()
    assert t.all()
    assert fb.full((2**62,) * 20, 2.0).mean() == 2


def test_integers_wrap_as_in_numpy_but_counts_and_positions_do_not():
    t = fb.from_coords([[2**39], [0], [0]], [5], HUGE, fill_value=3)
    assert t.sum() == 2
    assert int(t.prod()) % 2**64 == 5 * pow(3, t.size - 1, 2**64) % 2**64
    assert fb.count_nonzero(t, axis=(1, 2)).fill_value == 3 * 2**40
    for overflows in (fb.count_nonzero, fb.argmax, lambda x: (x > 0).sum()):
        with pytest.raises(OverflowError, match="int64"):
            overflows(t)


def test_sums_are_rounded_once():
    t = fb.asarray(np.array([2**24, *[1] * 1000], "float32"))
    assert t.sum() == 2**24 + 1000
    assert (t.astype(float)[1:] + 1e9).var() == 0


@pytest.mark.usefixtures("restore_threads")
def test_sums_are_the_same_bits_on_any_number_of_threads():
    t, x = fb.random((300, 200, 100), 400_000, seed=0), np.random.default_rng(0).random((200, 5))

    def results(threads):
        fb.set_num_threads(threads)
        sums = [t.sum(axis, keepdims=True).data for axis in (None, 0, 2, (0, 1), (1, 2))]
        products = [fb.einsum(f"ijk,jr,kr->{kept}", t, x, x[:100]) for kept in ("ir", "kr", "ikr")]
        return [array.tobytes() for array in (*sums, *products, (t[:30] @ t[0].T).data)]

    assert results(1) == results(2) == results(7)


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_product_spans_many_tiles(axis):
    cells = np.random.default_rng(0).choice([1, 3, -1, 5], (5000, 3))
    assert_like_numpy(partial(np.prod, axis=axis), fb.asarray(cells, fill_value=1))
