from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    DTYPES,
    NUMPY_DTYPES,
    assert_like_numpy,
    compressed_format,
    entries,
    kept_format,
    shapes,
    shapes_within,
    tensors,
)

import fibril as fb

axes = st.integers(-3, 3)


def check(function, *operands, **options):
    result = assert_like_numpy(partial(function, **options), *operands)
    if result is not None:
        assert result.format == "coo"
    return result


@given(st.data(), tensors(special=True), axes, st.booleans())
def test_concatenate(data, first, axis, same_format):
    operands = [first]
    for extent in data.draw(st.lists(st.integers(0, 3), max_size=2)):
        shape = tuple(
            extent if k - axis in (0, first.ndim) else n for k, n in enumerate(first.shape)
        )
        other = data.draw(tensors(shape, special=True))
        operands.append(other.asformat(first.format) if same_format else other)
    result = assert_like_numpy(lambda *all: np.concatenate(all, axis), *operands)
    if result is not None:
        assert result.format == kept_format(first.ndim, *operands)
        assert first.fill_value != 0 or first.nnz == first.size or result.fill_value == 0


@pytest.mark.parametrize("first", DTYPES)
def test_dtypes_are_promoted_as_in_numpy(first):
    for second in DTYPES if first in NUMPY_DTYPES else NUMPY_DTYPES:
        a, b = np.ones(1, first), np.ones(1, second)
        assert fb.concatenate([a, b]).dtype == (a + b).dtype
    if first in NUMPY_DTYPES:
        three = [np.ones(1, dtype) for dtype in ("uint16", "int8", first)]
        assert fb.concatenate(three).dtype == np.result_type(*three)


@given(st.data(), tensors(), axes)
def test_stack(data, first, axis):
    second = data.draw(tensors(first.shape))
    check(lambda *all: np.stack(all, axis), first, second)
    assert_like_numpy(lambda *all: np.hstack(all), first, second)
    assert_like_numpy(lambda *all: np.vstack(all), first, second)


@given(tensors(), axes, st.integers(1, 3) | st.lists(st.integers(-2, 6), max_size=3))
def test_split(tensor, axis, cuts):
    if -tensor.ndim <= axis < tensor.ndim:
        for part in range(cuts if isinstance(cuts, int) else len(cuts) + 1):
            assert_like_numpy(lambda x, part=part: np.split(x, cuts, axis)[part], tensor)


@given(st.data(), tensors(), st.sampled_from(["constant", "edge", "wrap", "reflect", "symmetric"]))
def test_pad(data, tensor, mode):
    pair = st.tuples(st.integers(0, 4), st.integers(0, 4))
    widths = data.draw(st.integers(0, 2) | pair | st.tuples(*[pair] * tensor.ndim))
    options = {"constant_values": data.draw(st.integers(0, 1) | pair)} if mode == "constant" else {}
    if tensor.ndim > 0 and (tensor.size > 0 or mode == "constant"):
        result = check(np.pad, tensor, pad_width=widths, mode=mode, **options)
        assert result.fill_value == tensor.fill_value or mode == "constant"


def test_pad_says_what_its_widths_must_be():
    with pytest.raises(ValueError, match="a pair for each of 2 axes"):
        fb.pad(fb.eye(3), (1, 2, 3))


@given(st.data(), tensors(dtype=st.sampled_from("lfd")))
def test_pad_with_statistics_and_ramps(data, tensor):
    mode = data.draw(st.sampled_from(["minimum", "maximum", "mean", "linear_ramp"]))
    options = {"end_values": (0, 4)} if mode == "linear_ramp" else {"stat_length": (2, 9)}
    options = data.draw(st.sampled_from([{}, options]))
    if tensor.ndim > 0 and tensor.size > 0:
        assert_like_numpy(lambda x: np.pad(x, (2, 4), mode, **options), tensor, close=True)


@given(tensors(), st.none() | axes | st.tuples(axes, axes), st.integers(-7, 7))
def test_moving_along_axes(tensor, axis, shift):
    check(np.flip, tensor, axis=axis)
    check(np.roll, tensor, shift=shift, axis=axis)
    if tensor.ndim > 0:
        check(np.squeeze, tensor, axis=axis)
    if axis is not None:
        check(np.expand_dims, tensor, axis=axis)


@given(tensors(), axes, axes)
def test_moved_axes_are_views(tensor, first, second):
    for function in (np.moveaxis, np.swapaxes):
        result = assert_like_numpy(lambda x, move=function: move(x, first, second), tensor)
        if result is not None and tensor.nnz > 0:
            assert np.shares_memory(result.storage.values, tensor.storage.values)


@given(st.data(), shapes)
def test_broadcast_to(data, shape):
    check(np.broadcast_to, data.draw(tensors(shapes_within(shape) | shapes)), shape=shape)


@given(tensors(special=True), st.integers(-4, 4), axes, axes)
def test_diagonals_and_triangles(tensor, offset, first, second):
    check(np.diagonal, tensor, offset=offset, axis1=first, axis2=second)
    if tensor.ndim > 0:
        for triangle in np.tril, np.triu:
            result = assert_like_numpy(partial(triangle, k=offset), tensor)
            assert result.fill_value == 0
            assert result.format == compressed_format(result.shape, tensor)


@given(tensors(dtype=st.sampled_from("?bd")), tensors(dtype=st.sampled_from("?Bf")))
def test_kron(a, b):
    result = assert_like_numpy(np.kron, a, b)
    if a.fill_value == b.fill_value == 0 and a.nnz < a.size and b.nnz < b.size:
        assert result.format == compressed_format(result.shape, a, b)


@given(tensors(special=True))
def test_nonzero(tensor):
    assert_like_numpy(lambda x: np.stack(np.nonzero(x)), tensor)


@given(
    tensors(), st.sampled_from([np.zeros_like, np.ones_like, partial(np.full_like, fill_value=2.5)])
)
def test_like(tensor, function):
    assert check(function, tensor).nnz == 0
    assert np.result_type(tensor, np.float32) == np.result_type(tensor.dtype, np.float32)


def test_joining_follows_the_entries_at_any_size():
    n = 2**61
    t = fb.from_coords([[1, n - 1], [1, 0]], [2, 3], (n, n))
    assert entries(fb.concatenate([t, t], 1)) == {
        (1, 1): 2,
        (1, n + 1): 2,
        (n - 1, 0): 3,
        (n - 1, n): 3,
    }
    assert entries(fb.roll(t, (2, -2), (0, 1))) == {(3, n - 1): 2, (1, n - 2): 3}
    assert entries(fb.flip(t, 0)) == {(n - 2, 1): 2, (0, 0): 3}
    assert entries(fb.pad(t, (n, 5))) == {(n + 1, n + 1): 2, (2 * n - 1, n): 3}
    assert entries(fb.kron(t, fb.asarray([[0, 7]]))) == {(1, 3): 14, (n - 1, 1): 21}
    assert (entries(fb.diagonal(t)), entries(fb.tril(t, -1))) == ({(1,): 2}, {(n - 1, 0): 3})
    with pytest.raises(OverflowError, match="past the limit"):
        fb.concatenate([t] * 4)
    with pytest.raises(MemoryError, match="storing the fill 1"):
        fb.concatenate([t, t + 1])
