"""Short random programs, whose every step must be right and no denser than its fill rule allows."""

import operator
from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_like_numpy, formats, shapes_within, tensors

import fibril as fb

VAST = 10**6
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv, np.maximum, operator.gt]
FLOATS = st.just("d")


def count_of(cells, value):
    return int(np.sum(np.isnan(cells) if value != value else cells == value))


def is_full(x):
    return not isinstance(x, fb.Tensor) or x.nnz == x.size


def entry_count(tensor):
    """Leaves out the padding of dense levels."""
    return tensor.asformat("coo", prune=True).nnz


def majority(cells):
    """The value of more than half of the cells, or else None."""
    return next((x for x in np.unique(cells) if 2 * count_of(cells, x) > cells.size), None)


def assert_fill_has_the_majority(result, function, *operands):
    """The voters are the cells that no sparse operand of full shape stores."""
    assert entry_count(result) == result.size - count_of(result.todense(), result.fill_value)
    assert result.format == "dense" or result.prune().nnz == result.nnz
    votes = np.ones(result.shape, bool)
    for x in operands:
        if not is_full(x) and x.size == result.size:
            votes &= ~x.pattern.todense()
    if all(map(is_full, operands)) or not votes.any():
        return
    if not any(map(is_full, operands)) and function(*(x.fill_value for x in operands)) == 0:
        assert result.fill_value == 0
        return
    winner = majority(result.todense()[votes])
    np.testing.assert_equal(result.fill_value + 0, 0 if winner is None else winner + 0)
    is_half_zero = 2 * count_of(result.todense()[votes], 0) == votes.sum()
    assert winner is not None or is_half_zero or result.format == "dense"


def broadcast_operand(data, tensor):
    other = data.draw(tensors(shapes_within(tensor.shape), FLOATS, special=True))
    return other.todense() if other.ndim > 0 and data.draw(st.booleans()) else other


def elementwise(function, *operands):
    result = assert_like_numpy(function, *operands, close=True)
    assert_fill_has_the_majority(result, function, *operands)
    return result


def combine(data, tensor):
    operands = data.draw(st.permutations([tensor, broadcast_operand(data, tensor)]))
    return elementwise(data.draw(st.sampled_from(ARITHMETIC)), *operands)


def scale(data, tensor):
    axis = data.draw(st.integers(0, tensor.ndim - 1))
    reduction = data.draw(st.sampled_from([np.sum, np.max]))
    return elementwise(operator.truediv, tensor, reduction(tensor, axis=axis, keepdims=True))


def choose(data, tensor):
    return elementwise(np.where, tensor > 0, *(broadcast_operand(data, tensor) for _ in "xy"))


def join(data, tensor):
    other = data.draw(
        tensors((data.draw(st.integers(1, 9)), *tensor.shape[1:]), FLOATS, special=True)
    )
    result = assert_like_numpy(lambda *parts: np.concatenate(parts), tensor, other)
    unstored = Counter()
    for part in (tensor, other):
        unstored[str(part.fill_value + 0)] += part.size - part.nnz
    most = max(unstored.values())
    stays_zero = tensor.fill_value == 0 and tensor.nnz < tensor.size
    kept = most if 2 * most > unstored.total() and not stays_zero else unstored["0.0"]
    assert entry_count(result) <= result.size - kept
    return result


def pad(data, tensor):
    mode = data.draw(st.sampled_from(["edge", "wrap", "reflect", "symmetric", "constant"]))
    widths = [(data.draw(st.integers(0, 7)), 1), *[(0, 0)] * (tensor.ndim - 1)]
    result = assert_like_numpy(lambda x: np.pad(x, widths, mode), tensor)
    if mode == "constant":
        assert result.nnz <= tensor.nnz + min(tensor.size - tensor.nnz, result.size - tensor.size)
    else:
        stored = tensor.with_values(np.ones(tensor.nnz)).with_fill(0).todense()
        assert result.nnz == np.pad(stored, widths, mode).sum()
    return result


def clear(data, tensor):
    mask = tensor < data.draw(st.integers(-1, 2))
    result = tensor.at[mask].set(tensor.fill_value)
    expected = np.where(mask.todense(), tensor.fill_value, tensor.todense())
    np.testing.assert_array_equal(result.todense(), expected)
    assert result.nnz <= tensor.nnz
    return result


@settings(max_examples=400)
@given(st.data(), st.lists(st.integers(1, 5), min_size=1, max_size=3).map(tuple))
def test_programs_are_right_and_as_sparse_as_the_rules_allow(data, shape):
    tensor = data.draw(tensors(shape, FLOATS, special=True))
    steps = st.sampled_from([combine, combine, scale, choose, join, pad, clear])
    with np.errstate(all="ignore"):
        for step in data.draw(st.lists(steps, min_size=2, max_size=3)):
            tensor = step(data, tensor).astype("d")


def along(x, axis):
    """A vector that varies along an axis of a matrix, with no zero."""
    return np.expand_dims(1.0 + np.arange(x.shape[axis]) % 4, 1 - axis)


def set_cells(x, key, value):
    if isinstance(x, fb.Tensor):
        return x.at[key].set(value)
    x = x.copy()
    x[key] = value
    return x


def odd_grid(x):
    return np.ix_(*(np.arange(1, extent, 2) for extent in x.shape))


# Each takes a square matrix with a positive diagonal and no negative cell, and gives another.
VAST_STEPS = [
    lambda x: x / x.sum(axis=1, keepdims=True),
    lambda x: x / x.max(axis=0),
    lambda x: (1 / np.sqrt(x.sum(axis=1)))[:, None] * x,
    lambda x: x * x.sum(axis=0) ** -1,
    lambda x: np.exp(np.log(x) - np.log(x.sum(axis=1, keepdims=True))),
    lambda x: x.clip(-along(x, 0), along(x, 1)),
    lambda x: np.where(x > 0, along(x, 0), 0 * along(x, 1)),
    lambda x: np.where(x < x.max(axis=1, keepdims=True), x / 2, x),
    lambda x: np.hstack([np.ones_like(x[:, :1]), x])[:, 1:],
    lambda x: np.vstack([np.full_like(x[:1], np.nan), x])[1:],
    lambda x: np.pad(x + 1, ((3 * len(x), 0), (0, 0)), "symmetric")[len(x) : 2 * len(x)] - 1,
    lambda x: set_cells(x, x <= 0, 0),
    lambda x: np.nan_to_num(set_cells(x, x == 0, np.nan)),
    lambda x: set_cells(x, x < 9, x[x < 9] * 2),
    lambda x: set_cells(x, odd_grid(x), x[odd_grid(x)] * 2),
    lambda x: x * ((x + 1) @ np.ones(len(x)) - len(x))[:, None],
]


def two_bands(n, format):
    rows = np.arange(n)
    cells = [np.r_[rows, rows], np.r_[rows, (rows + 2) % n]]
    return fb.from_coords(cells, np.repeat([3.0, 1.0], n), (n, n), format=format)


def run(steps, x):
    with np.errstate(all="ignore"):
        for step in steps:
            x = step(x)
    return x


@settings(max_examples=12)
@given(st.permutations(VAST_STEPS), formats(2, padded=False) | st.sampled_from(["csr", "csc"]))
def test_programs_stay_sparse_where_nothing_dense_fits(steps, format):
    """The matrix repeats along its diagonal, so a small one in NumPy gives the values."""
    result = run(steps[:3], two_bands(VAST, format))
    expected = run(steps[:3], two_bands(40, "coo").todense())
    assert result.nnz <= 2 * VAST
    np.testing.assert_allclose(result[16:24, 16:28].todense(), expected[16:24, 16:28], 1e-6)


def test_every_step_stays_sparse_where_nothing_dense_fits():
    matrix, small = two_bands(VAST // 5, "csr"), two_bands(40, "coo").todense()
    for step in VAST_STEPS:
        result, expected = run([step], matrix), run([step], small)
        assert (result.nnz, result.fill_value) == (matrix.nnz, 0)
        np.testing.assert_allclose(result[16:24, 16:28].todense(), expected[16:24, 16:28])


def test_nans_of_either_sign_count_as_one_fill():
    column = fb.asarray([[1], [1], [np.nan], [-np.nan], [np.nan]], fill_value=1)
    total = fb.from_coords([[0], [0]], [5.0], (5, 3), fill_value=1) + column
    assert np.isnan(total.fill_value)
    assert total.nnz == 6
