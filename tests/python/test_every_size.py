"""A program that runs on a sample gives the same values, fills and refusals on the whole."""

import operator
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import arrays, assert_cells

import fibril as fb

CELLS = 2**20 + 1
ARITHMETIC = [operator.add, operator.mul, operator.truediv, operator.lt, np.maximum, np.minimum]
FILLS = st.sampled_from([0, 0, 1, np.nan])


def repeated(x, times):
    """The rows of a matrix or a column, over and over. A row is left to broadcast."""
    if x.ndim < 2 or times == 1:
        return x
    if isinstance(x, np.ndarray):
        return np.tile(x, (times, 1))
    return x[np.tile(np.arange(len(x)), times)]


@st.composite
def operands(draw, shape):
    fill = draw(FILLS)
    cells = draw(arrays(shape, "d", fill, special=True))
    if draw(st.booleans()):
        return cells
    format = draw(st.sampled_from(["coo", "csr", "csc"])) if len(shape) == 2 else "coo"
    return fb.asarray(cells, fill_value=fill, format=format)


@st.composite
def steps(draw, rows, columns):
    """A function of a matrix and a second operand that treats all rows alike, and that operand."""
    other = draw(operands(draw(st.sampled_from([(rows, columns), (rows, 1), (columns,)]))))
    function, value = draw(st.sampled_from(ARITHMETIC)), draw(st.sampled_from([0.0, 1.0, np.nan]))
    square, width = draw(arrays((columns, columns), "d")), draw(st.integers(1, 2 * columns))

    def whole(y, x):
        return fb.broadcast_to(y, x.shape)

    choices = [
        function,
        lambda x, y: function(y, x),
        lambda x, y: function(x, x.sum(axis=1, keepdims=True)),
        lambda x, y: np.where(x > 0, y, value),
        lambda x, y: np.where(y > 0, x, value),
        lambda x, y: np.clip(x, y, 2),
        lambda x, y: np.divide(x, y, where=x.pattern),
        lambda x, y: np.add(x, value, where=y > 0),
        lambda x, y: fb.hstack([x, whole(y, x)])[:, 1 : columns + 1],
        lambda x, y: fb.pad(x, [(0, 0), (width, 0)], constant_values=value)[:, -columns:],
        lambda x, y: x.at[x == 0].set(value),
        lambda x, y: x.at[x < 2].add(value),
        lambda x, y: x.at[:, :width].set(value),
        lambda x, y: x.at[:].set(y),
        lambda x, y: fb.softmax(x, axis=1),
        lambda x, y: x.keep_largest(1, axis=1),
        lambda x, y: fb.matmul(x, square, mask=x < y),
        lambda x, y: fb.matmul(x, fb.asarray(square), mask=~x.pattern),
        lambda x, y: np.sort(x, axis=1),
        lambda x, y: np.cumsum(x, axis=1),
    ]
    return draw(st.sampled_from(choices)), other


def outcome(step, x, y):
    """The result or the kind of refusal, and whether there was a warning."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            return step(x, y).astype("d"), bool(caught)
        except (TypeError, ValueError) as refusal:
            return type(refusal), False


@settings(max_examples=120)
@given(st.data(), st.integers(2, 5), st.integers(2, 9))
def test_a_sample_behaves_as_the_whole_does(data, rows, columns):
    times = -(-CELLS // (rows * columns))
    sample = fb.asarray(data.draw(operands((rows, columns))))
    large = repeated(sample, times)
    for step, other in data.draw(st.lists(steps(rows, columns), min_size=2, max_size=3)):
        small_result, small_warned = outcome(step, sample, other)
        large_result, large_warned = outcome(step, large, repeated(other, times))
        assert small_warned == large_warned
        if isinstance(small_result, type) or isinstance(large_result, type):
            assert small_result is large_result
            continue
        sample, large = small_result, large_result
        np.testing.assert_equal(large.fill_value + 0, sample.fill_value + 0)
        assert (large.format, large.nnz) == (sample.format, times * sample.nnz)
        assert_cells(large[-rows:], sample.todense())


@pytest.mark.parametrize("rows", [10, 1100])
def test_a_comparison_is_a_mask_of_its_true_cells(rows):
    matrix = fb.from_coords([[0, 0], [1, 2]], [0.25, 3.0], (rows, 1000), format="csr")
    limits = np.where(np.arange(1000) % 5 == 0, 0.0, 1.0)
    below = matrix < limits
    assert (below.fill_value, below.format) == (True, "csr")
    product = fb.matmul(np.ones((rows, 1)), np.ones((1, 1000)), mask=below)
    assert_cells(product, (matrix.todense() < limits).astype(float))


@pytest.mark.parametrize("n", [3, 1024, 1025])
def test_scores_that_are_a_fill_are_refused_at_every_size(n):
    scores = fb.eye(n) + np.r_[np.ones(n - 1), 0]
    with pytest.raises(ValueError, match="fill"):
        fb.softmax(scores, axis=1)
    with pytest.raises(ValueError, match="fill"):
        scores.keep_largest(1, axis=1)
    shares = fb.softmax(scores.asformat("dense"), axis=1)
    assert shares[0, 0] == pytest.approx(np.e**2 / (np.e**2 + (n - 2) * np.e + 1))


@pytest.mark.parametrize("rows", [1, 1000])
def test_a_mask_or_a_slice_of_one_cell_sets_the_fill_as_a_larger_one_does(rows):
    t = fb.asarray(np.tile([0.0, 2.0], (rows, 1)))
    assert t.at[t == 0].set(1).fill_value == t.at[:, :1].set(1).fill_value == 1
    assert t.at[0, 0].set(1).fill_value == t.at[np.arange(rows), 0].set(1).fill_value == 0
