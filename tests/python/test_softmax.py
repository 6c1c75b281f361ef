import numpy as np
import pytest
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import assert_canonical, shapes, tensors

import fibril as fb


def expected_weights(tensor, axis):
    scores = np.full(tensor.shape, -np.inf)
    scores[tensor.coords] = tensor.data
    with np.errstate(invalid="ignore"):
        return scipy.special.softmax(scores, axis)[tensor.coords] if tensor.nnz else []


@given(tensor=tensors(shapes.filter(len), st.sampled_from("?blefd"), special=True), data=st.data())
def test_softmax_is_over_the_stored_entries_in_any_format(tensor, data):
    axis = data.draw(st.integers(-tensor.ndim, tensor.ndim - 1))
    if tensor.fill_value == 1 and tensor.nnz < tensor.size:
        with pytest.raises(ValueError, match="the fill must be 0, NaN or -inf"):
            fb.softmax(tensor, axis)
        return
    result = fb.softmax(tensor, axis)
    dtype = tensor.dtype if tensor.dtype.kind == "f" else np.dtype(float)
    assert (result.format, result.dtype, result.fill_value) == (tensor.format, dtype, 0)
    assert_canonical(result)
    assert_array_equal(result.coords, tensor.coords)
    precision = np.finfo(dtype)
    assert_allclose(result.data, expected_weights(tensor, axis), 8 * precision.eps, precision.tiny)


def test_large_scores_and_long_axes_cost_nothing():
    far = 2**62
    tensor = fb.from_coords([[0, far, far], [far, 5, far]], [1e4, -1e4, 1e4], (far + 1, far + 1))
    assert fb.softmax(tensor, 0).data.tolist() == [0.5, 1, 0.5]
    assert fb.softmax(tensor, 1).data.tolist() == [1, 0, 1]


@pytest.mark.parametrize("format", ["csr", "csc", "dcsr"])
def test_giant_fibers_have_the_same_bits_on_any_number_of_threads(format, restore_threads):
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(4, 150_000)) * (rng.random((4, 150_000)) < [[0.01], [1], [0], [0.3]])
    tensor, results = fb.asarray(cells, format=format), []
    for threads in (1, 2, 5):
        fb.set_num_threads(threads)
        results.append(fb.softmax(tensor, 1).data)
    assert_allclose(results[0], expected_weights(tensor, 1), 1e-12)
    assert len({result.tobytes() for result in results}) == 1


def test_softmax_refuses_complex_values_and_a_missing_axis():
    with pytest.raises(ValueError, match="softmax: the values must be real"):
        fb.softmax(fb.eye(2, dtype=complex), 0)
    with pytest.raises(ValueError, match="softmax: axis 2"):
        fb.softmax(fb.eye(2), 2)


@pytest.mark.parametrize(("dtype", "lowest"), [("float64", -750), ("float32", -105)])
def test_weights_are_exact_to_the_last_bits_down_to_underflow(dtype, lowest):
    scores = np.linspace(lowest, 0, 5001).astype(dtype)
    pairs = fb.asarray(np.stack([scores + 1, np.ones_like(scores)], axis=1), fill_value=2)
    weights = np.exp((scores + 1).astype(np.longdouble) - 1)
    found = fb.softmax(pairs, 1).todense()[:, 0]
    np.testing.assert_array_max_ulp(found, (weights / (1 + weights)).astype(dtype), 4)


@pytest.mark.parametrize("place", [0, 40_000, 99_999])
def test_one_huge_score_anywhere_in_a_giant_fiber_takes_all(place):
    scores = np.ones(100_000)
    scores[place] = 5000
    assert fb.softmax(fb.asarray(scores), 0).data.tolist() == (scores > 1).tolist()
