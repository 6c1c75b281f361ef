"""The functions that are made of other operations, against NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from support import (
    assert_cells,
    assert_each_like_numpy,
    axes_of,
    axis_of,
    briefly,
    entries,
    lines,
    reals,
    shapes_within,
    tensors,
)

import fibril as fb

LONG = 10**12
ROWS = fb.from_coords([[0, 0, 2], [5, LONG - 1, 2]], [3.0, -4, 2], (3, LONG))
extents = st.integers(0, 4)
numbers = st.sampled_from(["i1", "u2", "i8", "f4", "f8", "c16"])


@briefly
@given(tensors(lines, special=True), st.data())
def test_repeating(t, data):
    axis = data.draw(axis_of(t))
    extent = t.shape[axis]
    counts = data.draw(st.lists(st.integers(0, 3), min_size=extent, max_size=extent))
    width = data.draw(st.integers(0, extent))
    calls = [
        lambda x: np.repeat(x, 2),
        lambda x: x.repeat(np.array(counts, int), axis),
        lambda x: np.tile(x, counts[:3]),
        lambda x: sliding_window_view(x, width, axis),
        lambda x: sliding_window_view(x, (2, 1), (axis, axis)),
        lambda x: np.append(x, [1, 0]),
        lambda x: np.append(x, x, axis),
        lambda x: np.block([[x, x], [x, x]]),
        lambda x: np.unstack(x, axis=axis),
        lambda x: np.broadcast_arrays(x, np.ones((2, 1, 1, 1, 1))),
        np.argwhere,
        np.atleast_2d,
        np.flatnonzero,
    ]
    assert_each_like_numpy(calls, t)


@briefly
@given(tensors(lines, special=True), st.data())
def test_inserting_and_deleting(t, data):
    axis = data.draw(axis_of(t))
    extent = t.shape[axis]
    place = data.draw(st.integers(-extent - 1, extent + 1))
    places = data.draw(st.lists(st.integers(-extent, extent), max_size=3))
    cut = data.draw(st.slices(extent))
    calls = [
        *(lambda x, obj=obj: np.delete(x, obj, axis) for obj in (place, places, cut)),
        *(lambda x, obj=obj: np.insert(x, obj, 1, axis) for obj in (place, places, cut)),
        lambda x: np.delete(x, np.arange(extent) % 2 == 0, axis),
        lambda x: np.insert(x, [0, x.size], [1, 0]),
        lambda x: np.insert(x, 0, np.moveaxis(x, axis, 0), axis),
        lambda x: np.insert(x, np.arange(extent)[::-1], x, axis),
    ]
    assert_each_like_numpy(calls, t)


@briefly
@given(tensors(lines, special=True), st.data())
def test_take_along_axis(t, data):
    axis = data.draw(axis_of(t))
    shape = [data.draw(st.sampled_from([n, 1])) for n in t.shape]
    shape[axis] = data.draw(extents) if t.shape[axis] else 0
    picks = np.random.default_rng(0).integers(-t.shape[axis], max(t.shape[axis], 1), shape)
    calls = [
        lambda x: np.take_along_axis(x, picks, axis),
        lambda x: np.take_along_axis(x, np.argsort(x, axis, stable=True), axis),
    ]
    assert_each_like_numpy(calls, t)


@briefly
@given(tensors(lines, special=True), st.data())
def test_differences(t, data):
    axis, order = data.draw(axis_of(t)), data.draw(st.integers(1, 2))
    positions = np.cumsum(np.resize([1.0, 2, 4], t.shape[axis]))
    calls = [lambda x: np.diff(x, order, axis), lambda x: np.diff(x, 1, axis, 1, x)]
    if t.dtype != bool:
        calls += [
            lambda x: np.gradient(x, edge_order=order),
            lambda x: np.gradient(x, 0.5, axis=axis),
        ]
    if t.dtype != bool and t.shape[axis] > 1:
        calls += [
            lambda x: np.gradient(
                np.nan_to_num(x, posinf=0, neginf=0), positions, axis=axis, edge_order=order
            ),
        ]
    if t.dtype.kind != "c":
        calls += [lambda x: np.interp(x, [-1, 0, 3], [5, 0, 1], right=7)]
    assert_each_like_numpy(calls, t)


@briefly
@given(tensors(special=True), st.data())
def test_statistics(t, data):
    options = {"axis": data.draw(axes_of(t)), "keepdims": data.draw(st.booleans())}
    weights = data.draw(tensors(t.shape, "f8")) ** 2 + 1
    calls = [
        lambda x, _: np.ptp(x, **options),
        lambda x, _: np.can_cast(x, "f4"),
        lambda x, _: np.linalg.vector_norm(x, **options),
    ]
    if t.size > 0:
        calls += [
            lambda x, _: np.average(x, returned=True, **options),
            lambda x, w: np.average(x, weights=w, returned=True, **options),
            *(lambda x, _, p=p: np.linalg.vector_norm(x, ord=p, **options) for p in (1, np.inf)),
        ]
    if t.size > 0 and t.ndim > 1:
        calls += [
            lambda x, _: np.average(x, 1, np.arange(1, x.shape[1] + 1), returned=True),
            lambda x, _: np.linalg.matrix_norm(x, ord=1),
        ]
    assert_each_like_numpy(calls, t, weights)


@briefly
@given(tensors(st.tuples(st.integers(2, 4), st.integers(3, 6)), numbers, special=True))
def test_covariance(t):
    counts = np.arange(t.shape[1]) % 3 + 1
    calls = [
        np.cov,
        lambda x: np.cov(x, rowvar=False, bias=True),
        lambda x: np.cov(x[0], x[1]),
        lambda x: np.cov(x, ddof=2, fweights=counts, aweights=counts[::-1] / 2),
    ]
    if np.isfinite(t).all() and np.all(np.ptp(t.real, 1)):
        calls += [np.corrcoef]
    assert_each_like_numpy(calls, np.where(np.isinf(t), 3, t))


def test_covariance_loses_nothing_to_a_mean_far_from_zero():
    cells = np.array([[1e9 + 1, 1e9 + 2, 1e9 + 4], [0, 0, 5]])
    np.testing.assert_allclose(np.cov(fb.asarray(cells)), np.cov(cells), 1e-12)


@briefly
@given(tensors(lines, numbers, special=True), st.data())
def test_linear_algebra(t, data):
    other = data.draw(
        shapes_within(t.shape[:-1]).flatmap(lambda s: tensors((*s, t.shape[-1]), numbers))
    )
    k = data.draw(st.integers(-2, 2))
    calls = [
        lambda a, _: np.diag(a, k),
        lambda a, _: np.trace(a, k),
        lambda a, _: np.linalg.trace(a, offset=k),
        lambda a, b: np.outer(a[:2], b[:2]),
    ]
    assert_each_like_numpy(calls, t, other)
    t = np.nan_to_num(t, posinf=1, neginf=1)
    calls = [
        np.vecdot,
        lambda a, b: np.cross(np.repeat(a[..., :1], 3, -1) * [1, 0, 2], b[..., :3], axisc=0),
    ]
    assert_each_like_numpy(calls[: 1 + (t.shape[-1] >= 3)], t, other)
    assert_each_like_numpy([np.inner], t.with_fill(0), other.with_fill(0))


@briefly
@given(
    st.tuples(st.sampled_from([(), (2,)]), extents).flatmap(
        lambda s: tensors((*s[0], s[1], s[1]), numbers, zero_fill=True)
    ),
    st.integers(0, 5),
)
def test_matrix_power(t, power):
    assert_each_like_numpy([lambda a: np.linalg.matrix_power(a, power)], t)


UFUNCS = [
    np.add,
    np.maximum,
    np.fmin,
    np.logical_and,
    np.logical_xor,
    np.bitwise_xor,
    np.hypot,
    np.gcd,
]


@briefly
@given(tensors(lines, reals, special=True), st.sampled_from(UFUNCS), st.data())
def test_the_methods_of_a_ufunc(t, ufunc, data):
    axis, axes = data.draw(axis_of(t)), data.draw(axes_of(t))
    cuts = np.array(data.draw(st.lists(st.integers(0, 9), max_size=4)), int)
    cuts = cuts[cuts < t.shape[axis]]
    if ufunc in (np.hypot, np.gcd):  # Of one negative cell, NumPy gives now it and now its size.
        t = abs(t)
    calls = [
        lambda x: ufunc.reduce(x, axes),
        lambda x: ufunc.reduce(x, axis, keepdims=True, initial=1, where=x != 2),
        lambda x: ufunc.reduceat(x, cuts, axis),
        lambda x: ufunc.outer(x[:1], x[:2]),
    ]
    assert_each_like_numpy(calls, t)


@briefly
@given(extents, extents, st.integers(-5, 5))
def test_eye(rows, columns, k):
    assert_cells(fb.eye(rows, columns, k, dtype="int8"), np.eye(rows, columns, k, dtype="int8"))


@briefly
@given(st.integers(0, 6), st.integers(0, 6), st.lists(st.integers(-7, 7), unique=True, max_size=5))
def test_diags(rows, columns, offsets):
    cells = np.arange(rows * columns).reshape(rows, columns) % 5.0
    band = sum((np.eye(rows, columns, k) for k in offsets), np.zeros(cells.shape))
    result = fb.diags([cells.diagonal(k) for k in offsets], offsets, cells.shape, format="csr")
    assert_cells(result, cells * band)
    assert result.nnz == np.count_nonzero(cells * band)


def test_matrices_are_built_as_scipy_does():
    for diagonals, options in [
        ([1.0, 0, 3], {}),
        ([[1.0, 0, 3]], {"offsets": [-2]}),
        ([[1.0, 2], [3.0, 4, 5]], {"offsets": [1, 0]}),
        ([1.0, [2j, 3j]], {"offsets": [-1, 3], "shape": (3, 5)}),
    ]:
        assert_cells(fb.diags(diagonals, **options), sp.diags_array(diagonals, **options).toarray())
    a, b = sp.csr_array([[1.0, 2], [0, 3]]), sp.csr_array([[0.0, 4, 5]])
    assert_cells(fb.block([[a, None], [None, b]]), sp.block_array([[a, None], [None, b]]).toarray())
    assert_cells(fb.block_diag([a, [7], b]), sp.block_diag([a, [[7]], b]).toarray())
    assert fb.block([[a, None], [None, b]]).format == "csr"


def test_no_cost_follows_the_length_of_an_axis():
    assert entries(np.repeat(ROWS[2], 2)) == {(4,): 2, (5,): 2}
    assert entries(np.tile(ROWS[2], 2)) == {(2,): 2, (LONG + 2,): 2}
    assert entries(np.delete(ROWS[0], np.s_[::2])) == {(2,): 3, (LONG // 2 - 1,): -4}
    assert entries(np.insert(ROWS[0], [0, 6], 1)) == {(0,): 1, (6,): 3, (7,): 1, (LONG + 1,): -4}
    assert entries(sliding_window_view(ROWS[2], LONG - 1)) == {(0, 2): 2, (1, 1): 2}
    assert entries(np.gradient(ROWS[2])) == {(1,): 1, (3,): -1}
    assert entries(np.diff(ROWS[2], prepend=0)) == {(2,): 2, (3,): -2}
    assert entries(np.take_along_axis(ROWS, np.array([[2]]), 0)) == {(0, 2): 2}
    assert np.add.reduceat(ROWS, [0, 6], 1).todense().tolist() == [[3, -4], [0, 0], [2, 0]]
    assert np.hypot.reduce(ROWS, 1).todense().tolist() == [5, 0, 2]
    assert np.trace(np.outer(ROWS[0], ROWS[0])) == np.vecdot(ROWS, ROWS)[0] == 25
    assert np.linalg.matrix_power(np.diag(ROWS[0]), 3).data.tolist() == [27, -64]
    assert np.cov(ROWS)[0, 0] == pytest.approx(25 / LONG)
    assert fb.eye(LONG, LONG, LONG - 2).nnz == 2
    assert fb.diags([1, 2], [LONG - 1, 2 - LONG], (LONG, LONG)).data.tolist() == [1, 2, 2]


def test_the_size_along_some_axes():
    tensor = fb.zeros((2, 3, 2**62))
    assert [np.size(tensor, axis) for axis in (None, 1, (0, -1))] == [6 * 2**62, 3, 2**63]
