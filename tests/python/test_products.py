import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    MATRIX_FORMATS,
    assert_cells,
    assert_like_numpy,
    assert_pruned,
    compressed_format,
    dense,
    entries,
    shapes_within,
    tensors,
)

import fibril as fb

HUGE = (4_821_207, 1_774_269, 1_805_187)
extents = st.sampled_from([1, 2, 2, 3, 3, 4, 5, 0])


@st.composite
def operands(draw, shapes, dtypes="?bHlfdFD"):
    """Each is a tensor or an array, and the first a tensor unless another is."""
    made = [draw(tensors(shape, st.sampled_from(dtypes), zero_fill=True)) for shape in shapes]
    sparse = draw(st.integers(0, len(made) - 1))
    forms = st.sampled_from([lambda t: t, dense, lambda t: dense(t).copy("F")])
    return [t if k == sparse else draw(forms)(t) for k, t in enumerate(made)]


def check(function, *given):
    result = assert_like_numpy(function, *given, close=True)
    if np.ndim(result) == 0:
        assert isinstance(result, np.generic)
    elif all(isinstance(x, fb.Tensor) for x in given):
        assert_pruned(result)
    else:
        assert isinstance(result, np.ndarray)
        assert result.flags.writeable
        assert not any(np.shares_memory(result, x) for x in given if isinstance(x, np.ndarray))
    return result


@given(st.data(), st.fixed_dictionaries(dict.fromkeys("ijklm", extents)), st.booleans())
def test_einsum(data, sizes, implicit):
    words = data.draw(st.lists(st.text("ijklm", max_size=3), min_size=1, max_size=4))
    used = data.draw(st.permutations(sorted(set("".join(words)))))
    kept = "".join(used[: data.draw(st.integers(0, len(used)))])
    subscripts = ",".join(words) + ("" if implicit else f"->{kept}")
    given = data.draw(operands([tuple(map(sizes.get, word)) for word in words]))
    result = check(lambda *all: np.einsum(subscripts, *all), *given)
    if isinstance(result, fb.Tensor):
        sparse = [x for x in given if isinstance(x, fb.Tensor)]
        assert result.format == compressed_format(result.shape, *sparse)
    assert_cells(fb.einsum(subscripts, *given, format="csf"), np.asarray(dense(result)))


@given(st.data(), st.lists(extents, max_size=2).map(tuple), extents, extents, extents)
def test_matmul(data, batch, rows, inner, columns):
    left = data.draw(shapes_within(batch).map(lambda s: (*s, rows, inner)) | st.just((inner,)))
    right = data.draw(shapes_within(batch).map(lambda s: (*s, inner, columns)) | st.just((inner,)))
    a, b = data.draw(operands([left, right]))
    check(lambda a, b: a @ b, a, b)
    check(np.dot, a, b)


@given(st.data(), st.lists(extents, max_size=4), st.lists(extents, max_size=2))
def test_tensordot(data, left, more):
    summed = data.draw(st.permutations(range(len(left))))[: data.draw(st.integers(0, len(left)))]
    a, b = data.draw(operands([tuple(left), (*more, *(left[k] for k in summed))]))
    check(lambda a, b: np.tensordot(a, b, (summed, range(-len(summed), 0))), a, b)


@pytest.mark.parametrize("format", MATRIX_FORMATS)
@pytest.mark.parametrize("width", [1, 3, 21, 37])
def test_products_of_many_entries(format, width):
    a = fb.random((300, 500), 70_000, seed=0, format=format)
    x, y = np.random.default_rng(0).random((2, 500, width))
    check(np.matmul, a, x)
    check(np.matmul, x[:300].T.astype("float32"), a.astype("float32"))
    check(lambda a, x, y: np.einsum("ij,ir,jr->ij", a, x, y), a, x[:300], y)
    square = check(np.matmul, a[:width], a.T.asformat(format))
    assert square.format == (format if format in ("csr", "csc") else "coo")


@pytest.mark.parametrize("rows", [50, 100_000])
@pytest.mark.parametrize("large", ["csc", "dcsc"])
@pytest.mark.parametrize("small", ["csr", "csc", "coo"])
def test_a_few_entries_pick_columns_with_the_bits_that_rows_give(rows, large, small):
    a = fb.random((rows, 40), rows * 2, seed=1, format=large)
    b = fb.random((40, 3), 20, seed=2, format=small)
    for few in (b, b[:, 1]):
        by_rows = a.asformat("csr") @ few
        np.testing.assert_allclose(dense(by_rows), dense(a) @ dense(few))
        np.testing.assert_array_equal(dense(a @ few), dense(by_rows))
    np.testing.assert_allclose(dense(fb.einsum("ik,kj->kji", a, b)).sum(axis=0).T, dense(a @ b))


def test_other_spellings():
    a, b = fb.random((2, 3, 4), 12, seed=0), fb.random((4, 1), 3, seed=1)
    for product in (
        lambda a, b: np.einsum("...k, kA", a, b),
        lambda a, b: np.einsum("i...j,j...->...i", a, b),
        lambda a, b: np.einsum(a, [0, ..., 30], b, [30, 1], [..., 1]),
        lambda a, b: np.einsum(a, [0, 1, 2], b, [2, 1]),
        lambda a, b: np.tensordot(a, b, 1),
    ):
        check(product, a, b)


def test_only_an_unstored_zero_annihilates():
    specials = np.array([np.nan, np.inf])
    unstored, stored = fb.asarray([[0, 0.0], [0, 2]]), fb.from_coords([[0, 1], [0, 1]], [0.0, 2])
    for other in (specials, fb.asarray(specials)):
        np.testing.assert_array_equal(dense(unstored @ other), [0, np.inf])
        np.testing.assert_array_equal(dense(stored @ other), [np.nan, np.inf])
    chained = fb.einsum("ij,jr,i->r", unstored, np.ones((2, 1)), specials)
    assert chained.tolist() == [np.inf]


def test_products_follow_the_entries_at_any_size():
    t = fb.from_coords([[1, 1, 4_000_000], [2, 5, 5], [3, 1_805_186, 3]], [2.0, 3.0, 4.0], HUGE)
    assert entries(fb.tensordot(t, t, (0, 0))) == {
        (2, 3, 2, 3): 4,
        (2, 3, 5, 1_805_186): 6,
        (5, 1_805_186, 2, 3): 6,
        (5, 1_805_186, 5, 1_805_186): 9,
        (5, 3, 5, 3): 16,
    }
    assert fb.einsum("ijk,ijk->", t, t) == 29
    b, c = np.ones((HUGE[1], 2)), np.ones((HUGE[2], 2))
    assert fb.einsum("ijk,jr,kr->ir", t, b, c)[[1, 4_000_000]].tolist() == [[5, 5], [4, 4]]
    assert fb.einsum("ijk,kr->ijr", t, c, format="coo").nnz == 6
    with pytest.raises(MemoryError, match="format='coo'"):
        fb.einsum("ijk,kr->ijr", t, c)
    column = fb.asarray(np.ones((10**6, 1)))
    with pytest.raises(MemoryError, match="matmul: the product"):
        column @ column.T


@pytest.mark.parametrize(
    ("subscripts", "words"),
    [
        ("ij", "name 1 operands"),
        ("ij,j", "must name each axis"),
        ("ij,ij", "'i' has extent 3"),
        ("ii,jk", "'i' has extent 3"),
        ("ij,jk->ii", "must occur there once"),
        ("ij,jk->z", "in some operand"),
        ("i1,jk", "only letters"),
        ("...j,jk->k", "needs a '...'"),
    ],
)
def test_bad_subscripts(subscripts, words):
    with pytest.raises(ValueError, match=words):
        fb.einsum(subscripts, fb.zeros((2, 3)), np.ones((3, 4)))


def test_products_need_zero_fills_and_matching_axes():
    with pytest.raises(ValueError, match="matmul: a product needs fills of 0"):
        (fb.eye(2) + 1) @ fb.eye(2)
    with pytest.raises(ValueError, match="must be as long as"):
        fb.eye(2) @ np.ones((1, 2))


def test_cp_als_recovers_planted_factors():
    example = runpy.run_path(Path(__file__).parents[2] / "examples/cp_als.py")
    planted = [fb.random((n, 3), density=0.3, seed=n).todense() for n in (40, 50, 60)]
    tensor = fb.einsum("ir,jr,kr->ijk", *map(fb.asarray, planted))
    _, factors, fit = example["cp_als"](tensor, rank=3, sweeps=100)
    assert fit > 0.9999
    for found, truth in zip(factors, planted, strict=True):
        cosines = abs(found.T @ truth) / np.linalg.norm(truth, axis=0)
        np.testing.assert_allclose(cosines.max(axis=0), 1, atol=1e-4)


@pytest.mark.parametrize("special", [1.0, np.inf])
def test_a_partial_product_that_is_dense_still_annihilates(special):
    gappy = fb.asarray([[1.0, 2, 3], [0, 0, 0], [4, 5, 6]], format="csr")
    first = fb.asarray([[1.0, special, 0], [0, special, 2]], format="csr")
    assert fb.einsum("ab,bc,c->a", first, gappy, np.ones(3)).tolist() == [6, 30]


@pytest.mark.parametrize("format", ["coo", "csr", "csc", "csf", "bsr(2,2)"])
def test_an_operand_that_stores_every_cell_gives_a_tensor(format):
    a, cells = fb.random((6, 4), 9, seed=0, format="csr"), np.arange(1.0, 9).reshape(4, 2)
    product = a @ fb.asarray(cells, format=format)
    assert (product.format, product.nnz) == ("csr", np.count_nonzero(a @ cells))
    np.testing.assert_allclose(product.todense(), a @ cells)


def test_a_path_sets_the_order_of_the_multiplications():
    huge, tiny = fb.asarray([[1e300, 0], [0, 0]]), fb.asarray([[1e-300, 0], [0, 0]])

    def product(*path):
        return fb.einsum("ab,bc,cd->ad", huge, huge, tiny, optimize=["einsum_path", *path])[0, 0]

    assert product((0, 1), (0, 1)) == np.inf
    assert product((1, 2), (0, 1)) == pytest.approx(1e300)
    with pytest.raises(ValueError, match="a step of the path"):
        product((0, 1), (1, 2))


@pytest.mark.parametrize("format", ["csr", "csc, posWidth = 64, crdWidth = 64", "dcsr"])
def test_arrays_may_have_any_strides(format):
    a, cells = fb.random((5, 6), 12, seed=0, format=format), np.arange(72.0).reshape(12, 6)
    for x in cells[::2, :3], cells[:6].T, cells[:6, 0], np.broadcast_to(cells[0], (6, 6)):
        np.testing.assert_allclose(a @ x, a.todense() @ x)
    np.testing.assert_allclose(cells[:5, 1] @ a, cells[:5, 1] @ a.todense())


@pytest.mark.parametrize(
    "levels",
    [
        "d1 : compressed, d2 : compressed, d0 : compressed",
        "d1 : dense, d2 floordiv 2 : dense, d0 : compressed, d2 mod 2 : compressed",
    ],
)
def test_one_entry_picks_a_slice_whose_levels_are_in_another_order(levels):
    cube = fb.asarray(np.arange(24).reshape(2, 3, 4) % 5, format=f"(d0, d1, d2) -> ({levels})")
    assert_like_numpy(np.matmul, fb.asarray([0, 2, 0]), cube)
