import hypothesis.extra.numpy as hnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    arrays,
    assert_like_numpy,
    dense,
    entries,
    kept_format,
    shapes_within,
    tensors,
)

import fibril as fb

HUGE = (2**62, 2**40, 5)


@st.composite
def keys(draw, shape):
    """Any mix of numbers, slices, None, an ellipsis, and arrays or masks that mostly broadcast."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    picked = draw(hnp.array_shapes(max_dims=3, min_side=0, max_side=3))
    items, axis = [], 0
    while axis < len(shape):
        extent = shape[axis]
        kind = draw(st.sampled_from(["slice", "slice", "array", "array", "number", "mask", "skip"]))
        spanned = draw(st.integers(0, len(shape) - axis)) if kind in ("mask", "skip") else 1
        if kind == "mask":
            items.append(rng.random(shape[axis : axis + spanned]) < 0.6)
        elif kind == "skip":
            items.append(...)
        elif kind == "slice" or extent == 0:
            items.append(draw(st.slices(extent + 1)))
        else:
            own = draw(shapes_within(picked)) if kind == "array" else None
            items.append(rng.integers(-extent, extent, own))
        items += [None] * draw(st.sampled_from([0, 0, 0, 1]))
        axis += spanned
    is_whole = any(item is ... for item in items)
    return tuple(items if is_whole else items[: draw(st.sampled_from([None, None, 1, 2]))])


@given(st.data(), tensors())
def test_indexing(data, tensor):
    for _ in range(4):
        key = data.draw(keys(tensor.shape))
        result = assert_like_numpy(lambda x, key=key: x[key], tensor)
        if result is None:
            continue
        assert isinstance(result, fb.Tensor) == isinstance(tensor.todense()[key], np.ndarray)
        if isinstance(result, fb.Tensor):
            assert result.format == kept_format(result.ndim, tensor)
            assert result.fill_value == tensor.fill_value


def assign(x, key, value):
    if isinstance(x, fb.Tensor):
        return x.at[key].set(value)
    x[key] = value
    return x


@given(st.data(), tensors(dtype=st.sampled_from("?hd")))
def test_setting(data, tensor):
    key = data.draw(keys(tensor.shape))
    try:
        shape = data.draw(shapes_within(tensor.todense()[key].shape))
    except IndexError:
        shape = ()
    value = data.draw(st.sampled_from([0, 1, 5]) | arrays(shape, "l") | tensors(shape, "f"))
    result = assert_like_numpy(lambda x, value: assign(x, key, value), tensor, value)
    if result is not None:
        assert result.format == tensor.format
        assert result.fill_value in (tensor.fill_value, 0) or result.fill_value in result


@given(st.data(), tensors())
def test_take(data, tensor):
    axis = data.draw(st.sampled_from([None, *range(-tensor.ndim, 0)]))
    extent = tensor.size if axis is None else tensor.shape[axis]
    if tensor.size > 0:
        shape = hnp.array_shapes(min_dims=0, max_dims=2, min_side=0)
        indices = data.draw(hnp.arrays("l", shape, elements=st.integers(-extent, extent)))
        assert_like_numpy(lambda x: np.take(x, indices, axis), tensor)


@given(tensors(dtype="d"))
def test_tensors_are_masks(tensor):
    assert_like_numpy(lambda x: x[x > 0], tensor)
    assert_like_numpy(lambda x: assign(x, x < 1, 7), tensor)


def test_indexing_follows_the_entries_at_any_size():
    last = 2**62 - 1
    t = fb.from_coords([[3, 3, last], [0, 2**39, 7], [1, 2, 4]], [1.0, 2.0, 3.0], HUGE)
    assert (t[-1, 7, 4], t[3, 1, 1]) == (3, 0)
    assert entries(t[3]) == {(0, 1): 1, (2**39, 2): 2}
    assert entries(t[::-3, ::7, 1::3]) == {(0, 1, 1): 3, (last // 3 - 1, 0, 0): 1}
    assert entries(t[:: -(2**100), 2:]) == {(0, 5, 4): 3}
    assert entries(t[[last, 3, last], :, 4]) == {(0, 7): 3, (2, 7): 3}
    assert entries(t.at[:, 1:].set(0)) == {(3, 0, 1): 1}
    assert entries(t.at[3, :2, 1].set([0, 9]))[3, 1, 1] == 9
    grid = t[np.ix_(np.arange(10**6), np.arange(10**6), [1])]
    assert (grid.shape, entries(grid)) == ((10**6, 10**6, 1), {(3, 0, 0): 1})
    with pytest.raises(MemoryError):
        t.at[3].set(1)


def test_structured_levels_are_read_but_not_kept():
    t = fb.asarray([[0, 1, 0, 2], [3, 0, 0, 0]], format="dense,structured[2,4]")
    assert (t[0, 3], t[1, 3], t[:, 1:].format, (t + t).format) == (2, 0, "coo", "coo")
    assert [dense(row).tolist() for row in t] == t.todense().tolist()


@pytest.mark.parametrize(
    "key",
    [3, -4, 2**70, (0, 0, 0), [0, 3], 1.5, "a", [0.5], (..., ...), [True], ([0, 1], [0, 1, 2])],
)
def test_bad_indices(key):
    with pytest.raises(IndexError):
        fb.eye(3)[key]
