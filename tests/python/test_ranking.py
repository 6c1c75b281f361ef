"""The largest cells of a product, without the product; `topk` and `compact`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DTYPES, axis_of, entries, lines, tensors

import fibril as fb

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

REAL_DTYPES = [dtype for dtype in DTYPES if dtype.kind != "c"]
extents = st.sampled_from([1, 2, 3, 5, 7, 0])


def ranked(product, keep, threshold):
    """What the fused product must give, from the whole one."""
    product = product.asformat("coo")
    if threshold is not None:
        stays = product.data >= threshold
        cells = [axis[stays] for axis in product.coords]
        product = fb.from_coords(cells, product.data[stays], product.shape)
    return product if keep is None else product.keep_largest(keep, -1)


def assert_same_cells(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert fb.array_equal(actual.astype("f8"), expected.astype("f8"), equal_nan=True)


@given(st.data(), extents, extents, extents, st.sampled_from(REAL_DTYPES))
def test_a_ranked_product_is_the_ranked_whole_product(data, rows, inner, columns, dtype):
    left, right = data.draw(
        st.sampled_from([((rows,), (columns,))] * 3 + [((2, rows), (columns,)), ((), (columns,))])
    )
    batch = data.draw(st.sampled_from([(), (), (1,), (2,), (3, 1)]))
    a = data.draw(tensors(st.just((*left, inner)), dtype, zero_fill=True, special=True))
    b = data.draw(tensors(st.just((*batch, inner, *right)), dtype, zero_fill=True, special=True))
    shape = fb.matmul(a, b).shape
    mask = data.draw(st.none() | tensors(st.just(shape), np.dtype(bool)))
    keep = data.draw(st.sampled_from([0, 1, 2, 4, 2**62, None]))
    threshold = data.draw(st.sampled_from([-2.5, 0, 1, 3, 1e30, *[None] * 5 * (keep is not None)]))

    whole = fb.matmul(a, b, mask=mask, format="coo")
    assert_same_cells(
        fb.matmul(a, b, mask=mask, keep=keep, threshold=threshold), ranked(whole, keep, threshold)
    )


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int16", "uint8", "bool"])
@pytest.mark.parametrize(
    ("columns", "count"), [(20_000, 200_000), (400_000, 150_000), (10**12, 9000)]
)
@pytest.mark.parametrize("keep", [1, 10, 5000])
def test_long_rows_with_many_ties(dtype, columns, count, keep):
    def small_numbers(shape, count, seed):
        t = fb.random(shape, count, seed=seed, dtype="int64", format="csr")
        return t.with_values((t.data % 23 - 8) * (1 if "int" in dtype else 0.1)).astype(dtype)

    a, b = small_numbers((12, 40), 200, 1), small_numbers((40, columns), count, 2)
    assert_same_cells(fb.matmul(a, b, keep=keep), ranked(a @ b, keep, None))
    seen = b[:12].pattern
    expected = ranked(fb.matmul(a, b, mask=~seen), keep, 0.3)
    assert_same_cells(fb.matmul(a, b, keep=keep, threshold=0.3, mask=~seen), expected)


def test_nan_is_the_largest_and_reaches_no_threshold():
    row = np.where(np.arange(9000) % 7 == 3, np.nan, np.arange(9000.0))
    row[[5, 8000]] = np.inf, -np.inf
    a, b = fb.asarray([[1.0, 0]]), fb.asarray([row, 0 * np.arange(9000)])
    assert fb.matmul(a, b, keep=3).coords[1].tolist() == [3, 10, 17]
    assert fb.matmul(a, b, keep=2, threshold=0).coords[1].tolist() == [5, 8999]


@pytest.mark.parametrize("side", ["left", "right", "both"])
def test_a_dense_operand_gives_a_tensor_in_bands(side):
    a = fb.random((1500, 12), 6000, seed=0, dtype="int64", format="csc").astype("f4")
    b = fb.random((12, 1500), 9000, seed=1, dtype="int64").astype("f4")
    seen = fb.random((1500, 1500), 50_000, seed=2).pattern
    given = (a if side == "right" else a.todense()), (b if side == "left" else b.todense())
    for mask in (None, ~seen, seen):
        expected = ranked(fb.matmul(a, b, mask=mask), 5, None)
        assert_same_cells(fb.matmul(*given, keep=5, mask=mask), expected)


def test_a_vector_on_the_right_ranks_the_rows():
    a = fb.asarray([[1, 0], [0, 5], [2, 2]])
    assert fb.matmul(a, np.array([1, 1]), keep=2).todense().tolist() == [0, 5, 4]


def test_vast_rows_and_batches_cost_their_entries():
    n = 10**15
    a = fb.from_coords([[7, 7, n - 1], [0, 0, 3], [2, n - 1, 2]], [1.0, 2, 3], (n, n, n))
    b = fb.from_coords([[2, 2, n - 1], [4, n - 2, 4]], [1.0, 5, 3], (n, n))
    assert entries(fb.matmul(a, b, keep=1)) == entries((a @ b).keep_largest(1, -1))


def test_the_format_follows_the_rule_for_products():
    a = fb.random((30, 30), 200, seed=0, format="csr")
    assert fb.matmul(a, a.T, keep=2).format == "csr"
    assert fb.matmul(a, a.T, keep=2, format="dcsc").format == "dcsc"


@pytest.mark.parametrize(
    ("operand", "options", "words"),
    [
        (fb.eye(2), {"keep": -1}, "cannot keep -1"),
        (fb.eye(2), {"threshold": np.nan}, "not NaN"),
        (fb.eye(2) * 1j, {"keep": 1}, "complex"),
        (fb.asarray([1, 0]), {"keep": 1}, "no row to rank"),
        (fb.eye(2) + 1, {"keep": 1}, "fills of 0"),
    ],
)
def test_a_refusal_names_its_cause(operand, options, words):
    with pytest.raises(ValueError, match=words):
        fb.matmul(operand, operand, **options)


@given(tensors(lines, np.dtype(float), zero_fill=True, special=True), st.integers(0, 6), st.data())
def test_topk_lists_what_keep_largest_keeps_in_order(t, k, data):
    axis = data.draw(axis_of(t))
    values, indices = (np.moveaxis(x, axis, -1) for x in fb.topk(t, k, axis))
    cells, stored = (np.moveaxis(x.todense(), axis, -1) for x in (t, t.pattern))
    assert values.shape == indices.shape == (*cells.shape[:-1], k)
    for fiber in np.ndindex(cells.shape[:-1]):
        row = cells[fiber]
        places = np.flatnonzero(stored[fiber])
        order = places[np.lexsort((-np.nan_to_num(row[places], nan=0), ~np.isnan(row[places])))][:k]
        assert indices[fiber].tolist() == [*order, *[-1] * (k - len(order))]
        np.testing.assert_array_equal(values[fiber], [*row[order], *[0] * (k - len(order))])


@given(tensors(lines), st.data())
def test_compact_keeps_the_slices_that_store_an_entry(t, data):
    axis = data.draw(axis_of(t))
    small, kept = fb.compact(t, axis)
    assert kept.tolist() == sorted(set(t.coords[axis].tolist()))
    assert fb.array_equal(small, t.todense().take(kept, axis), equal_nan=True)
