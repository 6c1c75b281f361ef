"""Matrices that are prepared for many products."""

import numpy as np
import pytest
import scipy.sparse.linalg
from hypothesis import given
from hypothesis import strategies as st
from support import NUMPY_DTYPES, arrays, tensors

import fibril as fb

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def skewed(shape, count, dtype):
    rng = np.random.default_rng(0)
    cells = [(extent * rng.random(count) ** 3).astype(int) for extent in shape]
    return fb.from_coords(cells, rng.random(count).astype(dtype), shape, format="csr")


MATRICES = {
    "skewed": lambda dtype: skewed((3001, 2500), 60_000, dtype),
    "wide": lambda dtype: skewed((2000, 100_000), 400_000, dtype),
    "banded": lambda dtype: fb.diags([1.5, 2, 3], [-70, 0, 1], (5003, 5003), dtype=dtype),
    "blocks": lambda dtype: skewed((600, 400), 9000, dtype).asformat("bsr(4,4)"),
}


@given(
    tensors(st.tuples(st.integers(0, 9), st.integers(0, 9)), zero_fill=True),
    st.sampled_from([(), (1,), (3,), (0,)]),
    st.sampled_from(NUMPY_DTYPES),
    st.data(),
)
def test_any_matrix_multiplies_as_it_did(t, width, dtype, data):
    if t.dtype not in NUMPY_DTYPES:
        t = t.astype("f4")
    for matrix, ready in (t, fb.prepare(t)), (t.T, fb.prepare(t).T):
        x = data.draw(arrays((matrix.shape[1], *width), dtype))
        np.testing.assert_array_equal(ready @ x, matrix @ x, strict=True)


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize(("dtype", "precision"), [("f8", "exact"), ("f4", "exact"), ("f4", "fast")])
def test_large_matrices_in_both_directions(kind, dtype, precision):
    a, rng = MATRICES[kind](dtype), np.random.default_rng(1)
    size = a.nbytes
    ready = fb.prepare(a, precision)
    assert ready.nbytes <= 2.5 * size
    for width, own in [((), dtype), ((2,), dtype), ((7,), "f8"), ((70,), dtype), ((), "c8")]:
        x, y = (rng.random((n, *width)).astype(own) for n in a.shape[::-1])
        tolerance = {"rtol": 1e-13 if (a @ x).real.dtype == "f8" else 1e-4, "strict": True}
        np.testing.assert_allclose(ready @ x, a @ x, **tolerance)
        np.testing.assert_allclose(ready.T @ y, a.T @ y, **tolerance)
        np.testing.assert_allclose(y.T @ ready, y.T @ a, **tolerance)


@pytest.mark.parametrize("special", [np.nan, np.inf])
@pytest.mark.parametrize("width", [(), (5,)])
def test_a_special_value_reaches_only_the_rows_that_store_its_column(special, width):
    a, x = skewed((500, 400), 6000, "f8"), np.ones((400, *width))
    x[[0, 9, 399]] = special
    np.testing.assert_allclose(fb.prepare(a) @ x, a @ x, rtol=1e-13)


def test_a_vast_matrix_costs_its_entries():
    a = fb.from_coords([[0, 2], [5, 10**14]], [1.0, 2.0], (3, 10**15))
    assert fb.prepare(a).nbytes <= 2.5 * a.nbytes


def test_a_fill_counts():
    a = skewed((50, 40), 600, "f8") + 1
    np.testing.assert_allclose(fb.prepare(a) @ np.ones(40), a.todense().sum(1))


def test_out_is_written_and_returned():
    a, x = skewed((50, 40), 600, "f8"), np.arange(80.0).reshape(40, 2)
    ready = fb.prepare(a)
    for multiply in (fb.matmul, np.matmul, fb.Prepared.matvec):
        for out in (np.empty((50, 2)), np.empty((50, 2), order="F")):
            assert multiply(ready, x, out=out) is out
            np.testing.assert_allclose(out, a @ x)
    with pytest.raises(ValueError, match="float32"):
        ready.matvec(x, np.empty((50, 2), "f4"))
    with pytest.raises(ValueError, match="overlaps"):
        fb.prepare(a[:40]).matvec(x, out=x)


def test_refusals():
    ready = fb.prepare(fb.eye(3))
    with pytest.raises(ValueError, match="do not fit"):
        ready @ np.ones(4)
    with pytest.raises(TypeError, match="dense operands"):
        ready @ fb.eye(3)
    with pytest.raises(ValueError, match="must be a matrix"):
        fb.prepare(fb.zeros(3))


def test_scipy_takes_it_as_an_operator():
    a = skewed((60, 40), 900, "f8") * (1 + 2j)
    found = scipy.sparse.linalg.lsqr(fb.prepare(a), a @ np.ones(40), atol=1e-12, iter_lim=999)[0]
    np.testing.assert_allclose(found, 1, rtol=1e-4)
