"""Kernels treat long, short and crowded fibers differently. Random small shapes reach only some."""

import operator

import numpy as np
import pytest
import scipy.sparse as sp
from support import assert_canonical, assert_each_like_numpy, assert_like_numpy, assert_pruned

import fibril as fb

LENGTHS = [0, 1, 1, 2, 3, 15, 16, 17, 63, 64, 65, 130, 299, 300]


def ragged(dtype, seed=0, columns=300):
    """Rows of every kind of length, with small whole numbers, so that sums are exact."""
    rng = np.random.default_rng(seed)
    cells = np.zeros((columns, columns))
    for row, length in zip(cells, rng.choice(LENGTHS, columns), strict=True):
        row[rng.permutation(columns)[:length]] = rng.choice([-2, -1, 1, 2], length)
    return (cells * (3 + 4j) if np.dtype(dtype).kind == "c" else cells).astype(dtype)


@pytest.mark.parametrize("dtype", ["bool", "int32", "float32", "float64", "complex128"])
@pytest.mark.parametrize("format", ["csr", "csc"])
def test_sparse_products(dtype, format):
    a, b = (fb.asarray(ragged(dtype, seed), format=format) for seed in (0, 1))
    thin = fb.asarray(ragged(dtype, 2) * (np.arange(300) % 40 == 0), format=format)
    for left, right in (a, b), (a, thin), (thin, b), (fb.eye(300, dtype=dtype), b):
        assert_pruned(assert_like_numpy(operator.matmul, left, right))


def test_a_sum_that_cancels_in_a_crowded_row_still_meets_nan():
    a = fb.asarray([[1.0, 1.0, 0.0]], format="csr")
    b = fb.asarray([[2.0, -0.5, 0], [-2.0, 1, 0], [0, 0, 5]], format="csr")
    c = fb.asarray([[np.nan, 0], [0, 4], [0, np.nan]], format="csr")
    product = fb.einsum("ab,bc,cd->ad", a, b, c, optimize=["einsum_path", (0, 1), (0, 1)])
    np.testing.assert_array_equal(product.todense(), [[np.nan, 2]])


def test_a_product_of_more_entries_than_its_drafts_hold():
    rng = np.random.default_rng(0)
    lengths = np.resize([1, 3, 60], 4500)
    rows = np.repeat(np.arange(4500), lengths)
    a = sp.csr_array(
        (rng.choice([-1.0, 2.0], len(rows)), (rows, rng.integers(900, size=len(rows))))
    )
    b = sp.random_array((900, 6000), density=0.02, format="csr", rng=rng).ceil()
    product = fb.asarray(a) @ fb.asarray(b)
    assert product.nnz > 6_000_000
    assert_canonical(product)
    assert (product.to_scipy() != a @ b).nnz == 0


@pytest.mark.parametrize("dtype", ["int64", "float32", "float64"])
@pytest.mark.parametrize("width", [(), (33,), (70,)])
def test_products_with_arrays(dtype, width):
    a = fb.asarray(ragged(dtype), format="csr")
    x = np.random.default_rng(0).integers(-3, 4, (300, *width)).astype(dtype)
    for left in a, a.T, a[5], a[np.argmax(a.pattern.sum(axis=1))]:
        assert_like_numpy(operator.matmul, left, x)
        assert_like_numpy(operator.matmul, left, x > 0)
        assert_like_numpy(operator.matmul, x.T, left)


@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_a_product_with_a_vector_that_stores_every_cell(format):
    a, x = fb.asarray(ragged("float64"), format=format), fb.asarray(np.arange(1.0, 301))
    for pair in (a, x), (x, a):
        product = assert_like_numpy(operator.matmul, *pair)
        assert product.format == "coo"
        assert_pruned(product)


@pytest.mark.parametrize("dtype", ["int8", "float32", "float64", "complex128"])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_extremes_and_norms(dtype, axis):
    cells = ragged(dtype)
    with_nan = np.where(np.arange(300) % 97 == 96, np.nan, cells)
    functions = [np.argmax, np.argmin, np.max, np.min]
    for each in cells, -abs(cells), with_nan:
        tensor = fb.asarray(each, format="csr")
        for function in functions:
            assert_like_numpy(lambda t, f=function: f(t, axis=axis), tensor)
    norms = [lambda t, k=k: np.linalg.vector_norm(t, axis=axis, ord=k) for k in (1, 2)]
    assert_each_like_numpy(norms, fb.asarray(cells, format="csr"))


@pytest.mark.parametrize("format", ["coo", "csr, crdWidth = 16", "csc", "dense"])
@pytest.mark.parametrize("dtype", ["int32", "float32", "float64"])
def test_the_first_of_equal_extremes_wins_wherever_it_lies(format, dtype):
    for place in 0, 31, 255, 256, 700, 40_000, 89_999:
        cells = -np.ones((300, 300), dtype)
        cells.flat[place:] = -2
        cells.flat[place::517] = 0 if place % 2 else 5  # A zero is a gap among the entries.
        tensor = fb.asarray(cells, format=format)
        assert tensor.argmax() == (-tensor).argmin() == place
        assert_like_numpy(lambda t: np.argmax(t, axis=1), tensor)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_one_nan_is_the_extreme_wherever_it_lies(dtype):
    for place in range(0, 600, 7):
        cells = np.linspace(1, 2, 600, dtype=dtype)
        cells[place] = np.nan
        tensor = fb.asarray(cells)
        assert np.isnan([tensor.max(), tensor.min()]).all()
        assert tensor.argmax() == tensor.argmin() == place


@pytest.mark.parametrize("format", ["coo", "csr", "dcsr"])
def test_an_operand_is_read_at_the_cells_of_a_mask(format):
    a, b = ragged("float64"), ragged("float64", 1)
    left, right = fb.asarray(a, format="csc"), fb.asarray(b, format=format)
    difference = np.subtract(left, right, where=left.pattern)
    np.testing.assert_array_equal(difference.todense(), np.where(a != 0, a - b, 0))


@pytest.mark.parametrize("odd", [np.nan, np.inf, 3.0])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_the_last_cell_of_an_array_can_reach_an_unstored_cell(odd):
    cells = ragged("float64")
    cells[-1, -1] = 0
    scales = np.full(cells.shape, -2.0)
    scales[-1, -1] = odd
    for function in np.multiply, np.add, np.maximum:
        assert_pruned(assert_like_numpy(function, fb.asarray(cells, format="csr"), scales))


@pytest.mark.parametrize("zeros", [[0], [-1], [7, 8, 9], slice(None, None, 500)])
def test_pruning_a_few_entries(zeros):
    tensor = fb.asarray(ragged("float64"), format="csr")
    values = tensor.data.copy()
    values[zeros] = 0
    pruned = tensor.with_values(values).prune()
    assert pruned.nnz == np.count_nonzero(values)
    assert_canonical(pruned)
    np.testing.assert_array_equal(pruned.todense(), tensor.with_values(values).todense())


@pytest.mark.parametrize("change", [-1, 0])
def test_one_coordinate_out_of_order_is_noticed(change):
    matrix = sp.csr_array(ragged("float64"))
    entry = matrix.indptr[np.argmax(np.diff(matrix.indptr))] + 100
    matrix.indices[entry] = matrix.indices[entry - 1] + change
    arrays = {1: matrix.indptr}, {1: matrix.indices}, matrix.data
    with pytest.raises(ValueError, match="unsorted or repeated"):
        fb.assemble(matrix.shape, "csr", *arrays, copy=False)
    tensor = fb.assemble(matrix.shape, "csr", *arrays)
    np.testing.assert_array_equal(tensor.todense(), matrix.toarray())


def test_borrowed_blocks_may_have_wide_indices():
    matrix = sp.bsr_array(ragged("float64"), blocksize=(2, 3))
    matrix.sort_indices()
    indptr, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
    arrays = {1: indptr}, {1: indices}, matrix.data.ravel()
    tensor = fb.assemble(matrix.shape, "bsr(2,3)", *arrays, copy=False)
    functions = [lambda t: t @ np.arange(300), lambda t: t[[4, 9]], lambda t: t + 2 * t[::-1]]
    assert_each_like_numpy(functions, tensor)
