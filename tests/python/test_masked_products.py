"""Products at the entries of a mask, and products that one operand limits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import MATRIX_FORMATS, assert_canonical, dense, entries, shapes_within, tensors

import fibril as fb

extents = st.sampled_from([1, 2, 2, 3, 3, 4, 5, 0])
dtypes = st.sampled_from("?bHlfdFD")
forms = st.sampled_from([lambda t: t, lambda t: t, dense, lambda t: dense(t).copy("F")])


def draw_operands(data, shapes):
    return [data.draw(forms)(data.draw(tensors(shape, dtypes, zero_fill=True))) for shape in shapes]


def assert_sampled(result, cells, mask):
    if mask.dtype == bool:
        expected = np.where(mask.todense(), cells, np.zeros_like(cells))
        np.testing.assert_array_equal(result.todense(), expected, strict=True)
        if not mask.fill_value:
            assert result.format == mask.format
            assert result.pattern.todense()[mask.todense()].all()
        assert_canonical(result)
        return
    assert (result.shape, result.format, result.fill_value) == (mask.shape, mask.format, 0)
    assert list(entries(result)) == list(entries(mask))
    expected = np.asarray(cells)[mask.coords] if mask.ndim else np.ravel(cells)[: mask.nnz]
    np.testing.assert_array_equal(result.data, expected, strict=True)
    assert_canonical(result)


def test_an_unstored_scalar_makes_a_masked_product_zero():
    mask = fb.asarray([True, False])
    assert fb.einsum(",i->i", fb.zeros(()), [np.nan, 1], mask=mask).data.tolist() == [0]


@given(st.data(), st.fixed_dictionaries(dict.fromkeys("ijkl", extents)))
def test_any_subscripts_at_any_mask(data, sizes):
    words = data.draw(st.lists(st.text("ijkl", max_size=3), min_size=1, max_size=4))
    used = data.draw(st.permutations(sorted(set("".join(words)))))
    subscripts = f"{','.join(words)}->{''.join(used[: data.draw(st.integers(0, len(used)))])}"
    operands = draw_operands(data, [tuple(map(sizes.get, word)) for word in words])
    cells = np.einsum(subscripts, *map(dense, operands))
    mask = data.draw(tensors(cells.shape))
    assert_sampled(fb.einsum(subscripts, *operands, mask=mask), cells, mask)


@given(st.data(), st.lists(extents, max_size=2).map(tuple), extents, extents, extents)
def test_batches_broadcast_under_a_mask(data, batch, rows, inner, columns):
    ends = (rows, inner), (inner, columns)
    a, b = draw_operands(data, [data.draw(shapes_within(batch)) + end for end in ends])
    cells = dense(a) @ dense(b)
    mask = data.draw(tensors(cells.shape))
    assert_sampled(fb.matmul(a, b, mask=mask), cells, mask)


@pytest.mark.parametrize("format", MATRIX_FORMATS)
@pytest.mark.parametrize("count", [3, 400])
def test_factors_may_have_any_strides(format, count):
    cells = np.random.default_rng(0).integers(-4, 5, (2, 80, 74)).astype("f")
    mask = fb.random((40, 40), count, seed=0, format=format)
    views = [cells[0, :40, :37], cells[1, ::-2, ::2], cells[0, :37, :40].copy().T]
    for a, b in zip(views, [*views[1:], np.broadcast_to(cells[0, 0, :37], (40, 37))], strict=True):
        assert_sampled(fb.matmul(a, b.T, mask=mask), a @ b.T, mask)


def test_a_cp_model_is_computed_only_at_the_observed_cells():
    n = 100_000
    observed = fb.random((n,) * 4, 50, seed=0, format="csf")
    factors = np.random.default_rng(0).random((4, n, 3))
    weights = np.array([1.0, 2, 3])
    model = fb.einsum("r,ir,jr,kr,lr->ijkl", weights, *factors, mask=observed)
    rows = [factor[at] for factor, at in zip(factors, observed.coords, strict=True)]
    np.testing.assert_allclose(model.data, np.prod(rows, axis=0) @ weights)


def test_float32_is_summed_in_float64():
    row = np.array([[2.0**25, 1, -(2.0**25)]], "f")
    for a in row, fb.asarray(row), fb.asarray(row, format="csr"):
        for b in np.ones((3, 1), "f"), fb.asarray(np.ones((3, 1), "f")):
            assert fb.matmul(a, b, mask=fb.eye(1)).data.tolist() == [1]


def test_a_fill_counts_beside_a_dense_operand():
    a, x = fb.random((6, 7), 5, seed=0, dtype="i8") + 2, np.arange(28).reshape(7, 4)
    mask = fb.random((6, 4), 9, seed=1, format="csc")
    assert_sampled(fb.matmul(a, x, mask=mask), a.todense() @ x, mask)
    with pytest.raises(ValueError, match="fills of 0"):
        fb.matmul(a, fb.asarray(x), mask=mask)


@pytest.mark.parametrize("n", [3, 2**40])
def test_only_an_unstored_zero_annihilates(n):
    a = fb.from_coords([[0, 1], [0, 1]], [np.inf, 0.0], (n, n))
    b = fb.from_coords([[0, 1], [0, 1]], [1.0, np.inf], (n, n))
    mask = fb.from_coords([[0, 0, 1], [0, 1, 1]], np.nan, (n, n))
    np.testing.assert_array_equal(fb.matmul(a, b, mask=mask).data, [np.inf, 0, np.nan])
    assert list(entries(fb.einsum("ij,jk,ik->ik", a, b, mask))) == [(0, 0), (1, 1)]


@pytest.mark.parametrize("side", [200_000, 2**40])
def test_triangles_cost_their_edges_even_with_a_hub(side):
    """The square of a wheel has 4e10 entries."""
    rim = np.arange(1, 200_000)
    half = fb.from_coords([[*0 * rim, *rim], [*rim, *np.roll(rim, 1)]], 1, (side, side))
    wheel = half + half.T
    assert fb.einsum("ij,jk,ki->", wheel, wheel, wheel) == 6 * len(rim)
    assert fb.einsum("ij,jk,ki->i", wheel, wheel, wheel)[0] == 2 * len(rim)
    assert fb.matmul(wheel, wheel, mask=wheel).sum() == 6 * len(rim)


def test_a_mask_may_be_an_array_and_the_result_take_another_format():
    result = fb.matmul(np.eye(2), np.eye(2), mask=np.tri(2, dtype=bool), format="csc")
    assert (result.format, result.data.tolist()) == ("csc", [1, 0, 1])


def test_a_mask_of_another_shape_is_refused():
    with pytest.raises(ValueError, match=r"matmul: the mask has shape \(2, 2\).* \(2, 4\)"):
        fb.matmul(np.ones((2, 3)), np.ones((3, 4)), mask=fb.eye(2))
