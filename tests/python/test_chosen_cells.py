"""`where=`, and the warning and the refusal that point to it."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_canonical, assert_cells, dense, shapes, shapes_within, tensors

import fibril as fb

N = 10**6
UFUNCS = [np.add, np.divide, np.power, np.less, np.logaddexp, np.exp, np.log]


@pytest.fixture
def half_empty():
    rows = np.arange(0, N, 2)
    return fb.from_coords([rows, rows], 2.0, (N, N), format="csr")


@given(st.data(), shapes, st.sampled_from(UFUNCS))
def test_only_the_true_cells_are_computed(data, shape, ufunc):
    def operand(dtype):
        tensor = data.draw(tensors(shapes_within(shape), dtype, special=True))
        return tensor.todense() if data.draw(st.booleans()) else tensor

    operands = [data.draw(tensors(shape, "d")), *(operand("d") for _ in range(ufunc.nin - 1))]
    mask = operand("?")
    with np.errstate(all="ignore"):
        everywhere = np.asarray(ufunc(*map(dense, operands)))
        result = ufunc(*operands, where=mask)
        out = ufunc(*operands, where=mask, out=np.ones_like(everywhere))
    assert_canonical(result)
    for actual, other in (result.todense(), 0), (out, 1):
        expected = np.where(dense(mask), everywhere, everywhere.dtype.type(other))
        np.testing.assert_allclose(actual, expected, 1e-14, strict=True)


def test_a_function_never_meets_a_false_cell():
    exponents = fb.asarray([[-1, 0, 3], [2, -5, 0]])
    assert_cells(np.power(2, exponents, where=exponents > 0), np.array([[0, 0, 8], [4, 0, 0]]))


def test_the_cost_follows_the_mask(half_empty):
    totals, mask = half_empty.sum(axis=1, keepdims=True), half_empty.pattern
    shares = np.divide(half_empty, totals, where=mask)
    assert (shares.format, shares.fill_value, shares.nnz, shares.max()) == ("csr", 0, N // 2, 1)
    rows, columns = np.linspace(1, 2, N)[:, None], np.linspace(3, 4, N)
    weights = fb.elemwise(lambda x, r, c: c * x / (x + r), half_empty, rows, columns, where=mask)
    assert (weights.format, weights.nnz, weights[0, 0]) == ("csr", N // 2, 2)
    assert np.add(rows, columns, where=mask)[0, 0] == 4


def test_a_mask_that_is_true_nearly_everywhere_costs_no_more_than_none(half_empty):
    result = np.exp(half_empty, where=~half_empty.pattern)
    assert (result.fill_value, result.nnz, result[0, 0]) == (1, N // 2, 0)


def test_a_mask_must_be_boolean():
    with pytest.raises(TypeError, match="pattern"):
        np.exp(fb.eye(2), where=fb.eye(2))


def test_a_result_that_cannot_fit_names_where(half_empty):
    with pytest.raises(MemoryError, match="where="):
        half_empty / half_empty.sum(axis=1, keepdims=True)
    with pytest.raises(MemoryError, match="where="):
        half_empty + np.linspace(1, 2, N)


@pytest.mark.parametrize(
    "call",
    [
        lambda t: t * np.array([1, np.inf]),
        lambda t: t * np.inf,
        lambda t: t / t,
        lambda t: t / t.T,
        lambda t: t / t.sum(axis=1, keepdims=True),
        lambda t: np.sqrt(t - 1),
    ],
)
def test_unstored_cells_that_become_nan_obey_errstate(call):
    tensor = fb.asarray([[1.0, 2], [0, 0]])
    with pytest.warns(RuntimeWarning, match="where="):
        call(tensor)
    with np.errstate(invalid="raise"), pytest.raises(FloatingPointError):
        call(tensor)
    with np.errstate(invalid="ignore"):
        assert np.isnan(call(tensor)[1, 1])


def test_there_is_no_warning_where_numpy_has_none():
    tensor = fb.asarray([[1.0, 2], [0, 3]])
    with warnings.catch_warnings(action="error"):
        assert (tensor * np.array([1, np.inf]))[1, 1] == np.inf
        assert np.isnan((tensor * np.nan).fill_value)
        assert ((tensor + np.ones((2, 2))) / (tensor + 1)).min() == 1
