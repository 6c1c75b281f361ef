import operator

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from hypothesis import assume, given
from hypothesis import strategies as st
from support import (
    NUMPY_DTYPES,
    arrays,
    assert_cells,
    assert_like_numpy,
    assert_pruned,
    elementwise_format,
    entries,
    shapes,
    shapes_within,
    tensors,
)

import fibril as fb

UFUNCS = {f for f in vars(np).values() if isinstance(f, np.ufunc) and f.signature is None}
UNARY, BINARY = (
    sorted((f for f in UFUNCS if (f.nin, f.nout) == (count, 1)), key=str) for count in (1, 2)
)
OPERATORS = [
    getattr(operator, name)
    for name in [
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "eq",
        "ne",
        "lt",
        "le",
        "gt",
        "ge",
        "and_",
        "or_",
        "xor",
    ]
]
HUGE = (4_821_207, 1_774_269, 1_805_187)


def fills_of(*operands):
    return [np.asarray(x.fill_value) if isinstance(x, fb.Tensor) else x for x in operands]


@given(st.sampled_from([*UNARY, np.real, np.imag, np.round, np.nan_to_num]), tensors(special=True))
def test_functions_of_one_tensor(function, tensor):
    if (result := assert_like_numpy(function, tensor, close=True)) is not None:
        assert result.format == tensor.format
        assert_pruned(result)


@given(st.data(), shapes, st.booleans())
def test_functions_of_two_tensors_broadcast(data, shape, same_shape):
    function = data.draw(st.sampled_from(OPERATORS) | st.sampled_from(BINARY))
    a, b = (
        data.draw(tensors(shape if same_shape else shapes_within(shape), special=True))
        for _ in "ab"
    )
    assume(function is not np.power or b.dtype.kind != "i")
    if (result := assert_like_numpy(function, a, b, close=True)) is not None:
        if result.format != "dense":
            assert result.format == elementwise_format(result.shape, a, b)
            assert_pruned(result)
        if a.shape == b.shape and a.nnz < a.size and b.nnz < b.size:
            with np.errstate(all="ignore"):
                np.testing.assert_equal(result.fill_value, function(*fills_of(a, b)))


@given(st.data(), tensors(special=True), st.sampled_from([*OPERATORS, np.minimum, np.hypot]))
def test_tensors_of_one_format_keep_it(data, a, function):
    b = data.draw(tensors(a.shape, special=True)).asformat(a.format) if a.ndim else a
    for other in (b, a):
        if (result := assert_like_numpy(function, a, other, close=True)) is not None:
            acts_as_array = (a.nnz == a.size) != (other.nnz == a.size)
            assert result.format == a.format or (acts_as_array and result.format == "dense")


@given(st.data(), shapes, st.sampled_from(OPERATORS), st.booleans())
def test_dense_operands_and_numbers(data, shape, function, reflected):
    tensor = data.draw(tensors(shapes_within(shape), special=True))
    dtype = data.draw(st.sampled_from(NUMPY_DTYPES))
    array = data.draw(arrays(data.draw(shapes_within(shape)), dtype, 1, special=True))
    other = data.draw(
        st.sampled_from([array, np.asfortranarray(array), 2, -1.5, 1j, True, dtype.type(3)])
    )
    result = assert_like_numpy(function, *[tensor, other][:: -1 if reflected else 1], close=True)
    if result is not None:
        assert result.format in ("dense", elementwise_format(result.shape, tensor))
        assert_pruned(result)


@given(st.data(), shapes, st.sampled_from([np.where, np.clip]))
def test_functions_of_three_operands(data, shape, function):
    operand = tensors(shapes_within(shape), st.sampled_from("?hd"))
    first, second, third = (data.draw(operand) for _ in range(3))
    third = third.todense() if data.draw(st.booleans()) else third
    assert_pruned(assert_like_numpy(function, first, second, third))


@given(st.data(), tensors(special=True))
def test_angles_and_closeness(data, a):
    b = data.draw(tensors(shapes_within(a.shape), special=True))
    assert_like_numpy(np.angle, a, close=True)
    assert_like_numpy(lambda x: np.angle(x, deg=True), a, close=True)
    assert_like_numpy(lambda x: x.conj(), a)
    for function in (np.isclose, np.allclose, np.array_equal):
        assert_like_numpy(function, a, b)
        assert_like_numpy(function, a, a)


def test_a_dense_operand_gives_the_fill_that_most_unstored_cells_get():
    t, d = fb.asarray([[0, 2.0], [0, 0]]), np.array([3.0, 4.0])
    assert ((t * d).fill_value, entries(t * d)) == (0, {(0, 1): 8})
    assert ((t < d).fill_value, (t < d).nnz) == (True, 0)
    assert ((t + d).fill_value, (t + d).nnz) == (3, 2)


def test_multiplying_by_a_broadcast_operand_never_expands_it():
    t = fb.from_coords([[1, 4_000_000], [2, 5], [3, 1_805_186]], [2.0, 3.0], HUGE)
    rows = fb.from_coords([[1, 7], [0, 0], [0, 0]], [10.0, 1.0], (HUGE[0], 1, 1))
    assert entries(t * rows) == {(1, 2, 3): 20}
    weights = np.arange(HUGE[2], dtype=float)
    expected = {(1, 2, 3): 6, (4_000_000, 5, 1_805_186): 3 * 1_805_186}
    assert entries(weights * t) == entries(t * np.broadcast_to(weights, HUGE[1:])) == expected
    assert entries(np.where(t > 2, rows, 0)) == {}
    with pytest.raises(MemoryError, match="add: a result that differs from its fill"):
        t + rows


def test_keys_of_several_words_merge():
    shape = (2**62, 2**62, 2**62)
    a = fb.from_coords([[5, 5, 2**61], [1, 1, 0], [7, 2**40, 0]], [1, 2, 3], shape)
    b = fb.from_coords([[5, 5], [1, 2], [2**40, 7]], [-2, 4], shape)
    assert entries(a + b) == {(5, 1, 7): 1, (5, 2, 7): 4, (2**61, 0, 0): 3}
    assert entries(a * b) == {(5, 1, 2**40): -4}


def test_signed_and_unsigned_words_compare_exactly():
    signed, unsigned = fb.asarray([2**63 - 1, -1]), fb.asarray(np.array([2**63, 0], "uint64"))
    assert_cells(signed < unsigned, np.array([True, True]))
    assert not (unsigned == signed).any()


def test_other_uses_of_ufuncs():
    t = fb.asarray([[0, 7], [-3, 0]])
    for actual, expected in zip(divmod(t, 2), divmod(t.todense(), 2), strict=True):
        assert_cells(actual, expected)
    assert_like_numpy(lambda x: np.add(x, x, dtype="float32"), t)
    assert_like_numpy(np.subtract.outer, t, t)
    assert_like_numpy(np.maximum.reduce, t)
    assert_cells(fb.sqrt(t * t), abs(t.todense()) * 1.0)
    assert_cells(t + scipy.sparse.eye_array(2), t.todense() + np.eye(2))
    halves = t.astype(ml_dtypes.bfloat16)
    assert_like_numpy(operator.mul, halves, halves.T)


def test_a_tensor_never_changes_nor_densifies():
    t = same = fb.eye(3)
    t += 1
    assert (same.fill_value, t.fill_value) == (0, 1)
    for refused in (
        lambda: np.add(t, 1, out=t),
        lambda: np.subtract.reduce(t),
        lambda: np.linalg.svd(t),
        lambda: np.linalg.inv(t),
        lambda: t + "text",
    ):
        with pytest.raises(TypeError):
            refused()
    with pytest.raises(ValueError, match=r"use any\(\) or all\(\)"):
        bool(t)
    with pytest.raises(ValueError, match=r"add: shapes \(3, 3\) and \(2, 2\) do not broadcast"):
        t + fb.eye(2)


def test_the_power_of_one_half_is_a_square_root():
    assert (fb.asarray([-4 + 0j, 0]) ** 0.5).tolist() == [2j, 0]


def test_two_integer_operands_do_not_widen_a_float():
    clipped = fb.clip(fb.asarray(np.int16([5, 0])), np.uint16([2]), np.float32(4))
    assert_cells(clipped, np.float32([4, 2]))
