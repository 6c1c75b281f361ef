"""Products into the caller's array, and at fast precision."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import MATRIX_FORMATS, dense, tensors

import fibril as fb

products = pytest.mark.parametrize(
    "product", [fb.matmul, partial(fb.einsum, "ij,j...->i...")], ids=["matmul", "einsum"]
)
extents = st.sampled_from([1, 2, 3, 4, 0])
dtypes = st.sampled_from("?bHlefdFD")
layouts = st.sampled_from(
    [np.copy, np.asfortranarray, lambda x: np.stack([x, x], -1)[::-1, ..., 0]]
)


@products
@given(data=st.data(), rows=extents, inner=extents, rest=st.lists(extents, max_size=1).map(tuple))
def test_out_gets_the_product_whatever_the_operands(product, data, rows, inner, rest):
    forms = st.sampled_from([lambda t: t, dense])
    a, b = (
        data.draw(forms)(data.draw(tensors(shape, dtypes, zero_fill=True)))
        for shape in [(rows, inner), (inner, *rest)]
    )
    expected = dense(product(a, b))
    out = data.draw(layouts)(np.full_like(expected, 7))
    assert product(a, b, out=out) is out
    assert_array_equal(out, expected, strict=True)


def test_numpys_functions_reach_out():
    a, x = fb.asarray([[1.0, 2], [0, 3]], format="csr"), np.array([1.0, 10])
    for product in np.matmul, np.dot, partial(np.einsum, "ij,j->i"):
        out = np.full(2, np.nan)
        assert product(a, x, out=out) is out
        assert out.tolist() == [21, 30]
    assert np.matmul(x, a, out=out).tolist() == [1, 32]
    assert fb.einsum("ij->", a, out=np.empty(())) == 6


def test_out_counts_a_fill():
    a, x = fb.eye(2, format="csr") + 1, np.array([1.0, 10])
    assert fb.matmul(a, x, out=np.empty(2)).tolist() == [12, 21]


@products
def test_out_is_zero_outside_a_mask(product):
    a, x, out = fb.asarray([[1.0, 2], [3, 4]], format="csr"), np.ones((2, 2)), np.ones((2, 2))
    assert product(a, x, out=out, mask=fb.eye(2)).tolist() == [[3, 0], [0, 7]]


@products
@pytest.mark.parametrize("format", ["csr", "coo", "dense"])
@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (lambda cells: {"out": cells[:2]}, ValueError, r"shape \(3,\).* shape \(2,\)"),
        (lambda cells: {"out": cells[:3, None]}, ValueError, r"shape \(3, 1\)"),
        (lambda cells: {"out": cells.view("i8")[:3]}, ValueError, "float64.* int64"),
        (lambda cells: {"out": cells[2:5]}, ValueError, "overlaps"),
        (lambda cells: {"out": cells[::2]}, ValueError, "overlaps"),
        (lambda cells: {"out": np.broadcast_to(cells[:3], 3)}, TypeError, "writable"),
        (lambda cells: {"out": fb.zeros(3)}, TypeError, "NumPy array"),
        (lambda cells: {"out": cells[:3], "format": "coo"}, ValueError, "format"),
        (lambda cells: {"out": cells[:3], "mask": fb.zeros(4)}, ValueError, "mask has shape"),
        (lambda cells: {"out": cells[:3], "precision": "quick"}, ValueError, "'exact', 'fast'"),
    ],
)
def test_an_error_leaves_out_untouched(product, format, arguments, error, words):
    cells = np.arange(6.0)
    with pytest.raises(error, match=words):
        product(fb.eye(3, format=format), cells[3:], **arguments(cells))
    assert cells.tolist() == [0, 1, 2, 3, 4, 5]


@products
def test_refused_operands_leave_out_untouched(product):
    a, out = fb.eye(3, format="csr"), np.ones(3)
    with pytest.raises(ValueError, match=r"\(4,\)|4"):
        product(a, np.zeros(4), out=out)
    with pytest.raises(ValueError, match="finite fills"):
        product(a.with_fill(np.nan), np.zeros(3), out=out)
    assert out.tolist() == [1, 1, 1]


@products
def test_only_fast_precision_sums_in_float32(product):
    a, x = fb.asarray([[2.0**25, 1, -(2.0**25)]], dtype="f", format="csr"), np.ones((3, 1), "f")
    ways = [(a, {}), (a, {"out": np.empty((1, 1), "f")}), (dense(a), {"mask": fb.eye(1)})]
    for left, options in ways:
        assert product(left, x, **options)[0, 0] == 1
        assert product(left, x, **options, precision="fast")[0, 0] == 0


@pytest.mark.parametrize("format", MATRIX_FORMATS)
@pytest.mark.parametrize("dtype", "iefdF")
def test_fast_precision_is_close(format, dtype):
    a = fb.random((24, 36), 150, seed=0, dtype=dtype, format=format)
    u, v = (9 * np.random.default_rng(0).random((n, 37)) for n in a.shape)
    u, v = u.astype(dtype), v.astype(dtype)
    tolerance = 1e-2 if dtype == "e" else 1e-5
    for product in (
        partial(fb.matmul, a, v),
        partial(fb.matmul, u[:, 0], a),
        partial(fb.matmul, a, a.T),
        partial(fb.matmul, u, v.T, mask=a),
        partial(fb.einsum, "ir,jr,r->ij", u, v, u[0], mask=a),
        partial(fb.einsum, "ij,ir,jr->ij", a, u, v),
    ):
        assert_allclose(dense(product(precision="fast")), dense(product()), tolerance, strict=True)


def test_fast_precision_has_the_same_bits_on_any_threads(restore_threads):
    a = fb.random((2000, 2000), 200_000, seed=0, dtype="f", format="csr")
    x = np.random.default_rng(0).random((2000, 40), "f")
    for left, right, mask in (a, x, None), (a.T, x, None), (x, x.T, a):
        results = []
        for count in 1, 3:
            fb.set_num_threads(count)
            results.append(fb.matmul(left, right, mask=mask, precision="fast"))
        assert fb.array_equal(*results)
