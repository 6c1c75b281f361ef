"""On these shapes a call finishes only if its cost follows the entries, and not an axis."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import entries

import fibril as fb

N = 10**15
MATRIX = fb.from_coords([[1, 1, N - 1], [0, 5, 2]], [2.0, 7.0, 3.0], (N, N))
VECTOR = fb.from_coords([[4, N - 1]], [2.0, 3.0], (N,))


def test_taking_along_an_axis():
    largest = np.take_along_axis(MATRIX, MATRIX.argmax(1, keepdims=True), 1)
    assert entries(largest) == {(1, 0): 7, (N - 1, 0): 3}


def test_diagonals_of_a_sparse_vector():
    assert entries(fb.diags([VECTOR], [1])) == {(4, 5): 2, (N - 1, N): 3}


def test_inserting_repeating_and_deleting():
    assert entries(np.insert(VECTOR, slice(0, None, 2), 0)) == {(7,): 2, (N - 1 + N // 2,): 3}
    assert entries(np.delete(VECTOR, slice(0, None, 2))) == {(N // 2 - 1,): 3}
    assert np.repeat(VECTOR, 2).nnz == 4


def test_updates_of_every_cell():
    corner = MATRIX[: 10**9, : 10**9]
    for result, fill, entry in [
        (corner.at[corner == 0].add(1), 1, 7),
        (MATRIX.at[...].add(1), 1, 8),
        (MATRIX.at[:, :].max(5), 5, 7),
        (MATRIX.at[:].set(1), 1, 1),
    ]:
        assert (result.fill_value, result[1, 5]) == (fill, entry)
        assert result.nnz <= 3


def test_groups_of_a_tensor_with_a_fill():
    products = fb.reduce_by(MATRIX[:4] + 2, [0, 0, 1, 1], 0, how="prod")
    assert (products.fill_value, entries(products)) == (4, {(0, 0): 8, (0, 5): 18})


def test_covariance_with_the_fill_nan():
    assert np.isnan(np.cov(MATRIX[:3].with_fill(np.nan))).all()


def test_a_chain_of_matrices_with_fills():
    chain = [fb.random((20, 20), 30, seed=seed, format="csr") + 1 for seed in range(30)]
    expected = np.linalg.multi_dot([*(matrix.todense() for matrix in chain), np.ones(20)])
    assert_allclose(np.linalg.multi_dot([*chain, np.ones(20)]), expected)


def test_a_product_that_cannot_fit_is_refused_before_it_is_counted():
    column = fb.asarray(np.ones((4 * 10**6, 1)), format="csr")
    wide = fb.hstack([column, fb.zeros((len(column), 1))])
    with pytest.raises(MemoryError):
        wide @ wide.T


def test_leaving_cells_out_of_a_product():
    square = fb.from_coords([[0, N - 1], [0, N - 1]], 2.0, (N, N))
    seen = fb.from_coords([[0], [0]], True, (N, N))
    assert entries(fb.matmul(square, square, mask=~seen)) == {(N - 1, N - 1): 4}
