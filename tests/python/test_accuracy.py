"""Results against exact arithmetic, on values of widely different magnitudes."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support import assert_cells, dense, formats

import fibril as fb

EPS = np.finfo(float).eps
exact = np.vectorize(Fraction, otypes=[object])
seeds = st.integers(0, 2**16)


def spread(rng, shape, decades=40):
    return rng.choice([-1, 1], shape) * 10 ** rng.uniform(-decades, decades, shape)


@st.composite
def spread_tensors(draw, shape, decades=40):
    """The fill is as likely to dwarf the entries as to be dwarfed, and some fibers are full."""
    rng = np.random.default_rng(draw(seeds))
    fill = draw(st.sampled_from([0, 1, 1])) * spread(rng, (), decades)
    cells = spread(rng, shape, decades)
    cells[rng.random(shape) < draw(st.sampled_from([0.1, 0.5, 0.9]))] = fill
    return fb.asarray(cells, fill_value=fill, format=draw(formats(len(shape))))


def assert_within(actual, expected, scale):
    """The error is a few roundings of the sum of the terms' magnitudes, as NumPy's is."""
    error = abs(exact(np.asarray(dense(actual))) - expected)
    assert np.all(error <= scale * Fraction(40 * EPS))


PRODUCTS = [
    "ij,j->i",
    "ij,i->j",
    "ij,jk->ik",
    "ijk,jr,kr->ir",
    "ijk,k->ij",
    "ij,jk,k->i",
    "ij,ij->",
]


@given(st.data(), st.sampled_from(PRODUCTS), seeds)
def test_products_with_a_fill_never_cancel(data, subscripts, seed):
    extents = {label: data.draw(st.integers(1, 5)) for label in "ijkr"}
    shapes = [tuple(map(extents.get, x)) for x in subscripts.split("->")[0].split(",")]
    operands = [data.draw(spread_tensors(shape)) for shape in shapes[:-1]]
    operands.append(spread(np.random.default_rng(seed), shapes[-1]))
    cells = [exact(dense(x)) for x in operands]
    expected, scale = np.einsum(subscripts, *cells), np.einsum(subscripts, *map(abs, cells))
    assert_within(fb.einsum(subscripts, *operands), expected, scale)


@given(spread_tensors((4, 6)), st.integers(0, 1))
def test_sums_and_dot_products(tensor, axis):
    cells = exact(tensor.todense())
    assert_within(tensor.sum(axis), cells.sum(axis), abs(cells).sum(axis))
    squares = (cells * cells).sum(axis)
    assert_within(fb.vecdot(tensor, tensor, axis=axis), squares, squares)
    assert_within(fb.vdot(tensor, tensor), squares.sum(), squares.sum())
    totals = fb.reduce_by(tensor, [0] * tensor.shape[axis], axis)
    assert_within(totals.squeeze(axis), cells.sum(axis), abs(cells).sum(axis))


@given(spread_tensors((4, 6), decades=300), st.sampled_from([1, 2, 7]))
def test_normalized_fibers_have_the_norm_one(tensor, order):
    norms = (abs(exact(fb.normalize(tensor, 1, order).todense())) ** order).sum(1)
    assert_within(norms, tensor.todense().any(1).astype(int), order)


@given(seeds, st.sampled_from([1e3, 1e9, -1e13]), st.booleans(), formats(2))
def test_variances_beside_a_large_mean(seed, mean, mean_is_fill, format):
    rng = np.random.default_rng(seed)
    cells = mean + rng.normal(size=(3, 7)) * (rng.random((3, 7)) < 0.7)
    tensor = fb.asarray(cells, fill_value=mean * mean_is_fill, format=format)
    deviations = exact(cells) - exact(cells).sum(1, keepdims=True) / 7
    covariances = (deviations @ deviations.T / 7).astype(float)
    assert_allclose(tensor.var(1).todense(), covariances.diagonal(), 1e-12)
    grouped = fb.reduce_by(tensor, [0] * 7, 1, how="var")
    assert_allclose(grouped.todense()[:, 0], covariances.diagonal(), 1e-12)
    numpys_error = abs(np.cov(cells, bias=True) - covariances).max()
    assert_allclose(np.cov(tensor, bias=True), covariances, 0, 10 * numpys_error + 1e-14)


def test_a_product_keeps_small_terms_beside_a_stored_zero():
    x = np.exp([50.0, 1, 2])
    assert_allclose((1 - fb.eye(3)) @ x, [x[1] + x[2], x[0], x[0]], 1e-15)


@pytest.mark.parametrize("kind", ["fweights", "aweights"])
def test_weights_that_leave_out_the_zeros(kind):
    row = fb.asarray([[1e9 + 1, 1e9 + 2, 1e9 + 4, 0, 0, 0, 0]])
    assert_allclose(np.cov(row, **{kind: [1, 1, 1, 0, 0, 0, 0]}), 7 / 3)


def test_nothing_overflows_on_the_way_to_a_result_that_fits():
    assert_cells(fb.asarray(np.float32([0, 1])).at[[0] * 40].multiply(10.0), np.float32([0, 1]))
    assert fb.asarray(np.float32([-3e38])).at[[0, 0]].add(3e38)[0] == np.float32(3e38)
    tens = fb.asarray(np.float32([0] + [10] * 39))
    assert fb.reduce_by(tens, [0] * 40, 0, how="prod")[0] == 0
    assert np.multiply.reduceat(tens, [0])[0] == 0


@pytest.mark.parametrize(("scale", "order"), [(1e160, 2), (1e-200, 2), (1e3, 100)])
def test_huge_and_tiny_fibers_are_normalized(scale, order):
    cells = np.array([3.0, 0, 4])
    scaled = fb.normalize(fb.asarray(cells * scale), 0, order)
    assert_allclose(scaled.todense(), cells / np.linalg.norm(cells, order))


def test_narrow_values_are_not_rounded_first():
    tenths = fb.asarray(np.full(4000, 0.1, "float16"))
    assert fb.vecdot(tenths, tenths) == np.float16(4000 * float(np.float16(0.1)) ** 2)
    shares = fb.softmax(fb.asarray([2**60, 2**60 + 1]), 0)
    assert_allclose(shares.todense(), [1 / (1 + math.e), math.e / (1 + math.e)])
