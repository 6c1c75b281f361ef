"""What counts as an array, and what must not be lost on the way in."""

import array
import collections
import operator
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from support import assert_cells, assert_like_numpy, entries

import fibril as fb

CELLS = np.array([[0.0, 2, 0], [1, 0, 4], [0, 3, 0]])
T = fb.asarray(CELLS, format="csr")


class Convertible:
    def __array__(self, dtype=None, copy=None):
        return np.arange(1, 4)


@pytest.mark.parametrize(
    "vector",
    [
        range(1, 4),
        pd.Series([1, 2, 3]),
        pd.Index([1, 2, 3]),
        pd.array([1, 2, 3]),
        array.array("q", [1, 2, 3]),
        collections.deque([1, 2, 3]),
        Convertible(),
    ],
    ids=lambda x: type(x).__name__,
)
def test_whatever_numpy_takes_is_an_operand(vector):
    for function in (operator.mul, operator.eq, np.maximum, operator.matmul):
        np.testing.assert_array_equal(
            fb.asarray(function(T, vector)).todense(), function(CELLS, [1, 2, 3])
        )
    assert_cells(vector * T, CELLS * [1, 2, 3])


def test_a_series_on_the_left_of_a_vector_keeps_its_labels():
    scaled = pd.Series([1, 2, 3], list("abc")) * T.sum(axis=1)
    assert scaled.to_dict() == {"a": 2, "b": 10, "c": 9}


def test_python_numbers_take_the_dtype_asked_for():
    table = np.array([[1.5, True], [0, Fraction(1, 2)]], object)
    assert_cells(fb.asarray(table, dtype="float32"), np.float32([[1.5, 1], [0, 0.5]]))
    assert fb.from_coords([[0, 1]], table[0], dtype=float).data.tolist() == [1.5, 1]


def test_a_tensor_of_rank_0_is_an_index():
    one = fb.asarray(1)
    assert (T[one, 2], "abc"[one], T[one:].shape, T.sum(axis=one)[1]) == (4, "b", (2, 3), 5)
    with pytest.raises(TypeError, match="holds an integer"):
        operator.index(fb.asarray(1.0))


def test_sparse_columns_come_in_by_their_entries():
    n = 10**9
    column = pd.arrays.SparseArray.from_spmatrix(
        scipy.sparse.csc_array(([2.5], ([7], [0])), (n, 1))
    )
    assert entries(fb.asarray(column)) == entries(fb.asarray(pd.Series(column))) == {(7,): 2.5}
    assert entries(fb.asarray(pd.DataFrame({"a": column, "b": column}))) == {
        (7, 0): 2.5,
        (7, 1): 2.5,
    }
    mixed = pd.DataFrame({"a": [1, 0], "b": pd.arrays.SparseArray([np.nan, 2])})
    assert_cells(fb.asarray(mixed), np.array([[1, np.nan], [0, 2]]))
    assert fb.asarray(mixed, fill_value=0).nnz == 3


def test_a_list_of_tensors_is_stacked():
    assert entries(fb.asarray([fb.zeros(10**12), fb.zeros(10**12).at[3].set(1)])) == {(1, 3): 1}


def test_the_levels_of_an_index_can_be_axes():
    sales = pd.DataFrame({"shop": ["k", "b", "k"], "week": [2, 1, 2], "amount": [1.0, 4.0, 2.0]})
    tensor, labels = fb.from_frame(
        sales.groupby(["shop", "week"]).sum(), ["shop", "week"], "amount"
    )
    assert [list(axis) for axis in labels.values()] == [["b", "k"], [1, 2]]
    assert_cells(tensor, np.array([[4.0, 0], [0, 3]]))


def test_an_unknown_type_gets_its_turn():
    class Other:
        __rmul__ = __eq__ = __gt__ = lambda self, other: "its turn"

    class Subclass(np.ndarray):
        __array_ufunc__ = __array_function__ = lambda *arguments, **options: "its turn"

    own = np.ones(3).view(Subclass)
    answers = [T * Other(), Other() == T, T.__eq__(Other()), Other() > T, T * own, np.add(T, own)]
    assert [*answers, np.concatenate([T, own])] == ["its turn"] * 7


@pytest.mark.parametrize("other", [None, "text", Fraction(2), object()])
def test_equality_is_never_a_bare_false(other):
    assert_like_numpy(lambda x: x == other, T)
    assert_like_numpy(lambda x: x != other, T)


def test_units_and_devices_are_not_dropped():
    class Metres(np.ndarray):
        unit = "m"

    class OnTheGpu(Convertible):
        __cuda_array_interface__ = ()

    class Elsewhere(Convertible):
        def __dlpack_device__(self):
            return 8, 0

    for call in (fb.asarray, T.dot, T.at[0].set, lambda x: fb.from_coords([[0, 1, 2]], x)):
        with pytest.raises(TypeError, match="has no unit"):
            call(np.ones(3).view(Metres))
        for far in (OnTheGpu(), Elsewhere()):
            with pytest.raises((TypeError, ValueError), match=r"on the GPU|on CUDA's device"):
                call(far)


@pytest.mark.parametrize("function", [operator.iadd, operator.isub, operator.imul, operator.ipow])
@pytest.mark.parametrize("tensor", [T, T + 1, T[0], T.astype("f")])
def test_a_tensor_goes_into_an_array(function, tensor):
    cells = np.full((3, 3), 2.0)
    assert function(cells, tensor) is cells
    np.testing.assert_array_equal(cells, function(np.full((3, 3), 2.0), tensor.todense()))


def test_a_large_array_takes_a_tensor_in_slabs():
    cells = np.arange(2.0 * 1500**2).reshape(2, 1500, 1500)
    tensor = fb.random((1500, 1500), 99, seed=0) + 1
    expected = np.where(tensor.todense() > 1, cells[::-1] * tensor.todense(), cells)
    np.multiply(cells[::-1], tensor, out=cells, where=tensor > 1)
    np.testing.assert_array_equal(cells, expected)
    with pytest.raises(TypeError, match="same_kind"):
        operator.iadd(np.zeros((3, 3), int), T)
    with pytest.raises(ValueError, match="do not broadcast"):
        operator.iadd(np.zeros(3), T)


def test_an_augmented_operator_keeps_the_dtype_where_numpy_would():
    single, whole = T.astype("f"), T.astype("h")
    single *= np.array([2.0, 1e-60, 1])
    whole += np.arange(3)
    assert (single.dtype, single.nnz, whole.dtype) == ("f", 2, "h")
    whole /= 2
    assert_cells(whole, (CELLS + np.arange(3)) / 2)


def test_only_vectors_become_arrays_unasked():
    assert np.asarray(T.sum(axis=0)).tolist() == [1, 5, 4]
    with pytest.raises(TypeError, match=r"to_scipy\(\).*todense\(\)"):
        np.asarray(T)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "matmul", "eq", "ne", "lt", "ge"])
@pytest.mark.parametrize("kind", ["csr_array", "coo_array", "dok_array", "lil_array", "dia_array"])
@pytest.mark.filterwarnings("ignore:invalid value encountered in divide")
def test_scipy_on_the_left_is_right_or_names_the_way_out(kind, name):
    function, refusal = getattr(operator, name), ""
    try:
        result = function(getattr(scipy.sparse, kind)(CELLS.T), T)
    except TypeError as error:
        refusal = str(error)
    if "to_scipy()" not in refusal:
        with np.errstate(all="ignore"):
            assert_cells(fb.asarray(result), function(CELLS.T, CELLS))


def test_a_chained_index_is_refused():
    with pytest.raises(TypeError, match=r"at\[i, j\]"):
        T.at[0][1]


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "complex64"])
@pytest.mark.parametrize(
    "other",
    [True, np.True_, 2j, 0.5, 2.0, np.array([True, False, True]), np.arange(1.0, 7)[::-2]],
    ids=repr,
)
def test_booleans_complex_numbers_and_strided_arrays(dtype, other):
    for function in operator.add, operator.sub, operator.mul, operator.ne, np.power, np.maximum:
        assert_like_numpy(function, T.astype(dtype), other, close=True)
        assert_like_numpy(function, other, T.astype(dtype), close=True)


def test_a_boolean_array_may_hold_any_bytes():
    mask = np.array([255, 0, 2], np.uint8).view(bool)
    assert_cells(T * mask, CELLS * [1, 0, 1])
    np.testing.assert_array_equal(T @ mask, CELLS @ [1, 0, 1])
