"""A fill that no cell holds has no effect, and one that is a by-product makes nothing dense."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import arrays, assert_cells, assert_like_numpy, entries, tensors

import fibril as fb

N = 10**6
CELLS = np.array([[0.0, 2, 0, 6], [1, 0, 0, 0], [0, 3, 5, 0], [4, 0, 0, 7]])


@pytest.fixture
def vast():
    return fb.from_coords([[1, 1, N - 1], [0, 5, 2]], [2.0, 0.0, -3.0], (N, N), format="csr")


@pytest.mark.parametrize("fill", [0, 5, np.inf, np.nan])
def test_a_tensor_that_stores_every_cell_acts_as_an_array(fill):
    t, cells = fb.asarray(CELLS, format="csr"), np.array([1.0, 2, 4, 8])
    full = fb.asarray(cells).with_fill(fill)
    for function in (np.multiply, np.divide, np.add):
        result = function(t, full)
        assert (result.fill_value, entries(result)) == (0, entries(function(t, cells)))
    assert_cells(t @ full, CELLS @ cells)
    assert_cells((t + 1) @ full, (CELLS + 1) @ cells)
    assert full.to_scipy().toarray().tolist() == cells.tolist()
    assert fb.asarray(full, fill_value=1).fill_value == 1
    assert fb.concatenate([full, fb.zeros(N)]).nnz == fb.pad(full, N).nnz == 4


def test_a_fill_that_no_cell_holds_raises_nothing():
    exponents = fb.asarray(np.array([1, 2, 3])) - 1
    assert_cells(2**exponents, np.array([1, 2, 4]))
    assert_cells(fb.asarray([[0, 3, 3]]) ** exponents, np.array([[1, 3, 9]]))
    assert (2 ** exponents[:0]).shape == (0,)
    with pytest.raises(ValueError, match="negative"):
        2 ** (fb.asarray([1, 0]) - 1)


def test_an_empty_row_stores_its_nans_alone():
    t = fb.eye(3000, format="csr").at[7].set(0)
    with pytest.warns(RuntimeWarning, match="where="):
        shares = t / t.sum(axis=1, keepdims=True)
    assert (shares.fill_value, shares.nnz, shares[8, 8]) == (0, 2999 + 3000, 1)
    assert np.isnan(shares[7].todense()).all()


def test_a_zero_stays():
    t = fb.asarray(CELLS)
    for result in (
        t + fb.asarray([1.0, 1, 1, 0]),
        fb.pad(t, 9, constant_values=1),
        fb.vstack([t, fb.full((9, 4), 1.0)]),
    ):
        assert result.fill_value == 0


def test_the_fill_is_the_value_that_most_unstored_cells_get():
    t = fb.asarray(CELLS, format="csr")
    for result in t + fb.asarray(np.ones(4)), t + np.array([1.0, 1, 1, 2]), t.at[t == 0].set(1):
        assert (result.fill_value, result.format) == (1, "csr")
    spread = t + np.arange(1.0, 5)
    assert (spread.fill_value, spread.format) == (0, "dense")
    tied = fb.eye(2, format="csr") + np.array([0.0, 1])
    assert (tied.fill_value, tied.format) == (0, "csr")


@pytest.mark.parametrize("common", [0.0, 7.0, np.nan])
@pytest.mark.parametrize("columns", [6, 602, 200_002])
@pytest.mark.parametrize("margin", [-1, 0, 1])
def test_one_cell_decides_a_majority(common, columns, margin):
    """The tensor stores its first row, so only the array's second row votes."""
    tensor = fb.asarray(np.outer([1.0, 0], np.ones(columns)), format="csr")
    array = np.arange(10.0, 10 + 2 * columns).reshape(2, columns)
    array[1, np.random.default_rng(0).permutation(columns)[: columns // 2 + margin]] = common
    result = tensor + array
    np.testing.assert_equal(result.todense(), tensor.todense() + array)
    np.testing.assert_equal(result.fill_value, common if margin > 0 else 0)
    is_sparse = margin > 0 or (margin == 0 and common == 0)
    assert result.format == ("csr" if is_sparse else "dense")


@pytest.mark.parametrize("function", [np.add, np.subtract, np.multiply, np.power, np.maximum])
@pytest.mark.parametrize("fill", [0, 1])
@pytest.mark.parametrize("side", [4, 600])
def test_a_dense_result_shares_nothing_with_its_array(function, fill, side):
    tensor = (3 * fb.eye(side, format="csr")).with_fill(fill)
    array = np.linspace(1, 2, side * side).reshape(side, side)
    kept = array.copy()
    result = function(array, tensor)
    np.testing.assert_equal(array, kept)
    array[:] = 0
    np.testing.assert_allclose(result.todense(), function(kept, tensor.todense()), rtol=1e-14)


def test_a_vast_result_takes_the_value_that_a_dense_operand_gives_most_cells(vast):
    limits = np.ones((N, 1))
    limits[3] = -1
    below = vast < limits
    assert (below.fill_value, below.nnz, below[3, 9], below[1, 0]) == (True, N + 1, False, False)


def test_a_column_and_a_row_never_meet_in_every_pair(vast):
    column, row = np.random.default_rng(0).random((2, N))
    clipped = vast.clip(-column[:, None], row)
    assert entries(clipped) == {(1, 0): row[0], (N - 1, 2): -column[-1]}
    assert entries(fb.where(vast > 0, column[:, None], 0 * row)) == {(1, 0): column[1]}
    assert fb.isclose(vast, 0, np.full((N, 1), 0.1), row + 0.1).nnz == 2
    with pytest.raises(MemoryError, match="one at a time"):
        fb.isclose(vast, 0, column[:, None], row)


def test_joins_take_the_fill_of_most_cells_and_keep_stored_entries(vast):
    joined = fb.hstack([fb.full((N, 1), 0.0) + 1, vast])
    assert (joined.fill_value, joined.nnz, joined[1, 1]) == (0, N + 3, 2)
    assert fb.stack([fb.full(3, 1.0), fb.full(3, 2.0)]).fill_value == 0
    assert fb.concatenate([np.ones((1, N)), vast + np.nan]).nnz == N


@pytest.mark.parametrize("mode", ["edge", "wrap", "reflect", "symmetric", "maximum", "linear_ramp"])
def test_margins_cost_their_entries(mode):
    assert fb.pad(fb.zeros((3, 3)), 10**15, mode).shape == (2 * 10**15 + 3,) * 2
    t = fb.from_coords([[5]], [2.0], (10**12,))
    if mode != "maximum":
        model = np.pad(np.eye(1000)[5], 10**4, mode)
        assert fb.pad(t, 10**13, mode).nnz == np.count_nonzero(model)


def test_a_wide_constant_margin_becomes_the_fill():
    padded = fb.pad(fb.asarray([[np.nan, 2]], fill_value=np.nan), N, constant_values=7)
    assert (padded.fill_value, padded.nnz, padded[N, N + 1]) == (7, 2, 2)


def test_assignment_keeps_stored_zeros_elsewhere(vast):
    assert entries(vast.at[1, 0].set(0)) == {(1, 5): 0, (N - 1, 2): -3}
    assert entries(vast.at[1, 5].set(0)) == {(1, 0): 2, (N - 1, 2): -3}
    assert entries(vast.at[vast < 0].set(4)) == {(1, 0): 2, (1, 5): 0, (N - 1, 2): 4}


def test_masks_and_grids_are_never_listed(vast):
    assert entries(vast.at[vast < 1].set(0)) == {(1, 0): 2}
    picked = vast[vast < 1]
    assert (picked.shape, entries(picked)) == ((N * N - 1,), {(N + 4,): 0, (N * N - N + 1,): -3})
    assert entries(vast.at[vast < 1].set(-picked)) == {(1, 0): 2, (N - 1, 2): 3}
    missing = vast.at[vast == 0].set(np.nan)
    assert (np.isnan(missing.fill_value), missing.nnz) == (True, 2)
    later = np.arange(1, N)
    assert entries(vast.at[np.ix_(later, later)].set(0)) == {(1, 0): 2}
    cube = fb.from_coords([[1, 2]] * 3, [1.0, 5.0], (2**40,) * 3)
    assert entries(cube.at[cube < 2].set(0)) == {(2, 2, 2): 5}


PRODUCTS = ["ij,j->i", "ij,jk->ki", "ij,jk->", "ij,k->ik", "ij,ik,jk->k", "ii,i->i", "ij,j->ij"]


@given(st.data(), st.sampled_from(PRODUCTS), st.sampled_from("?bdD"))
def test_a_product_with_dense_operands_takes_any_finite_fill(data, subscripts, dtype):
    extents = {label: data.draw(st.integers(1, 6)) for label in "ijk"}
    first, *rest = (tuple(map(extents.get, x)) for x in subscripts.split("->")[0].split(","))
    tensor = data.draw(tensors(first, dtype)).with_fill(1 if dtype == "?" else -2)
    others = [data.draw(arrays(shape, dtype, 1, special=len(rest) == 1)) for shape in rest]
    if subscripts in ("ij,jk->", "ij,k->ik"):  # Sums that come first change where NaN arises.
        others = [np.nan_to_num(x, posinf=3, neginf=-3) for x in others]
    assert_like_numpy(lambda *all: np.einsum(subscripts, *all), tensor, *others, close=True)


def test_a_fill_costs_a_product_nothing(vast):
    x = np.arange(N, dtype=float)
    np.testing.assert_allclose((vast + 2) @ x, vast @ x + 2 * x.sum())
    x[0] = np.inf
    assert np.isposinf((vast + 2) @ x).all()
    with pytest.raises(ValueError, match="needs fills of 0"):
        (vast + 1) @ vast
    with pytest.raises(ValueError, match="needs finite fills"):
        (vast + np.nan) @ x
