"""Exchange with SciPy's sparse arrays."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import linalg
from support import MATRIX_FORMATS, NUMPY_DTYPES, assert_cells, tensors

import fibril as fb

CELLS = np.array([[0, 1.5, 0, 0], [2, 0, 0, 3], [0, 0, 0, 0], [0, 4, 5, 0]])
scipy_dtypes = st.sampled_from([dtype for dtype in NUMPY_DTYPES if dtype != np.float16])


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("name", ["coo", "csr", "csc", "bsr", "dia", "lil", "dok"])
def test_every_scipy_format_is_taken(name, kind):
    tensor = fb.asarray(getattr(sp, f"{name}_{kind}")(CELLS))
    assert_cells(tensor, CELLS)
    assert name not in ("coo", "csr", "csc") or tensor.format == name


def test_unsorted_and_repeated_entries_are_summed():
    matrix = sp.csr_array(([1.0, 2.0, 4.0], [2, 0, 2], [0, 3, 3]), shape=(2, 3))
    assert_cells(fb.asarray(matrix), np.array([[2.0, 0, 5], [0, 0, 0]]))


@given(tensors(dtype=scipy_dtypes, zero_fill=True).filter(lambda tensor: tensor.ndim))
def test_any_tensor_goes_to_scipy_and_back(tensor):
    assert_cells(fb.asarray(tensor.to_scipy()), tensor.todense())


@pytest.mark.parametrize("format", MATRIX_FORMATS)
def test_an_export_is_the_callers_to_change(format):
    tensor = fb.asarray(CELLS, format=format)
    matrix = tensor.to_scipy()
    np.testing.assert_array_equal(matrix.toarray(), CELLS)
    matrix.data[...] = 9
    assert_cells(tensor, CELLS)


def test_an_export_can_share():
    tensor = fb.asarray(CELLS, format="csr")
    assert np.shares_memory(tensor.to_scipy(copy=False).data, tensor.data)


def test_a_fill_is_not_silently_lost():
    with pytest.raises(ValueError, match="fill"):
        fb.asarray(CELLS).with_fill(1).to_scipy()


def test_the_solvers_take_a_tensor():
    noise = fb.random((60, 60), 200, seed=0, dtype=complex, format="csr")
    general, b = noise + 9 * fb.eye(60), np.ones(60)
    definite = (noise.real @ noise.real.T) + fb.eye(60)
    for solver, matrix in ((linalg.cg, definite), (linalg.gmres, general), (linalg.bicg, general)):
        np.testing.assert_allclose(matrix @ solver(matrix, b, rtol=1e-10)[0], b)
    largest = np.linalg.svd(noise.todense()[:, :40], compute_uv=False)[:3]
    np.testing.assert_allclose(np.sort(linalg.svds(noise[:, :40], 3)[1])[::-1], largest)
