"""Work on the stored entries, against loops over dense cells."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import (
    arrays,
    assert_canonical,
    assert_cells,
    assert_each_like_numpy,
    assert_like_numpy,
    assert_pruned,
    assert_same,
    axes_of,
    axis_of,
    briefly,
    entries,
    kept_format,
    lines,
    shapes_within,
    tensors,
)

import fibril as fb

LONG = 10**12
ROWS = fb.from_coords([[0, 0, 0, 7], [5, 9, LONG - 1, 2]], [3.0, -4, 0, 2], (8, LONG))


@briefly
@given(tensors(special=True))
def test_the_pattern_is_true_at_each_entry(t):
    assert entries(t.pattern) == dict.fromkeys(entries(t), True)
    assert (t.pattern.format, t.pattern.fill_value) == (t.format, False)


def test_the_pattern_shares_the_indices():
    assert np.shares_memory(ROWS.pattern.storage.coordinates(1), ROWS.storage.coordinates(1))


def largest(t, k, axis, group, by):
    """The cells that are to stay."""
    values = t.data.astype(complex if t.dtype.kind == "c" else float)
    ranks = np.unique(abs(values) if by == "magnitude" else values, return_inverse=True)[1]
    rivals = {}
    for cell, rank in zip(entries(t), ranks, strict=True):
        place = list(cell)
        place[axis] = cell[axis] // group if group else 0
        rivals.setdefault(tuple(place), []).append((-rank, cell))
    return [cell for some in rivals.values() for _, cell in sorted(some)[:k]]


@briefly
@given(
    tensors(lines, special=True),
    st.integers(0, 3),
    st.sampled_from([None, None, 1, 2, 4]),
    st.sampled_from(["value", "magnitude"]),
    st.data(),
)
def test_keep_largest(t, k, group, by, data):
    axis = data.draw(axis_of(t))
    if t.fill_value == 1 and t.nnz < t.size:
        with pytest.raises(ValueError, match="the fill must be 0, NaN or -inf"):
            t.keep_largest(k, axis)
        return
    expected = np.full(t.shape, t.fill_value if t.nnz < t.size else 0, t.dtype)
    for cell in largest(t, k, axis, group, by):
        expected[cell] = t[cell]
    kept = t.keep_largest(k, axis, group=group, by=by)
    assert_cells(kept, expected)
    assert_canonical(kept)
    assert kept.format == t.format


@pytest.mark.parametrize("k", [1, 7, 32, 33, 150])
@pytest.mark.parametrize("format", ["csr", "csc", "dcsr"])
def test_keep_largest_in_long_fibers_with_ties(k, format):
    t = fb.random((4, 300), 500, seed=k, dtype="int8", format=format)
    assert set(entries(t.keep_largest(k, 1))) == set(largest(t, k, 1, None, "value"))


def test_keep_largest_keeps_stored_zeros_and_structure():
    assert ROWS.keep_largest(2, 1).data.tolist() == [3, 0, 2]
    assert ROWS.keep_largest(1, 1, group=2**62, by="magnitude").data.tolist() == [-4, 2]
    assert fb.keep_largest([127, -128], 1, 0, by="magnitude").data.tolist() == [-128]
    pruned = fb.random((6, 8), 48, seed=0).keep_largest(2, 1, group=4)
    structured = pruned.asformat("dense,structured[2,4]")
    assert structured.keep_largest(1, 1, group=4).format == structured.format


@briefly
@given(tensors(lines), st.sampled_from([1, 2, 3, 0.5, np.inf]), st.data())
def test_normalize(t, order, data):
    axis, cells = data.draw(axis_of(t)), t.todense()
    dtype = t.dtype if t.dtype.kind in "fc" else np.dtype(float)
    wide = cells.astype(np.result_type(dtype, float))
    norms = np.linalg.norm(wide, order, axis, keepdims=True) if t.size else 1
    result = fb.normalize(t, axis, order)
    expected = (wide / np.where(norms == 0, 1, norms)).astype(dtype)
    np.testing.assert_allclose(result.todense(), expected, 4 * np.finfo(dtype).eps, strict=True)
    assert result.format == t.format
    if t.fill_value == 0:
        assert entries(result).keys() == entries(t).keys()


@pytest.mark.parametrize("format", ["csr", "csc"])
@pytest.mark.parametrize("order", [1, 2, np.inf])
def test_normalize_spreads_a_nan_over_its_fibers_entries_alone(format, order):
    t = fb.asarray([[np.nan, 1, 0], [0, 0, 0], [0, -2, 0]], format=format)
    expected = np.array([[np.nan, np.nan, 0], [0, 0, 0], [0, -1, 0]])
    assert_cells(fb.normalize(t, 1, order), expected)


def reduced_by(t, keys, axis, how, size):
    cells = (t.pattern if how == "count" else t).todense()
    function = np.sum if how == "count" else getattr(np, how)
    model = np.zeros_like(np.any(cells, axis), function(np.zeros(1, cells.dtype)).dtype)
    layers = np.empty((size, *model.shape), model.dtype)
    fill = t.fill_value if t.nnz < t.size else 0
    for key in range(size):
        group = np.compress(keys == key, cells, axis)
        has_result = (keys == key).any() or how in ("sum", "prod", "count")
        with np.errstate(all="ignore"):
            layers[key] = function(group, axis) if has_result else fill
    return np.moveaxis(layers, 0, axis)


@briefly
@given(tensors(lines, special=True), st.data())
def test_reduce_by(t, data):
    axis = data.draw(axis_of(t))
    count = t.shape[axis]
    keys = np.array(data.draw(st.lists(st.integers(0, 2), min_size=count, max_size=count)), int)
    size = data.draw(st.sampled_from([None, 4]))
    for how in ("sum", "prod", "mean", "min", "max", "count"):
        result = fb.reduce_by(t, keys, axis, how=how, size=size)
        expected = reduced_by(t, keys, axis, how, size or keys.max(initial=-1) + 1)
        rounding = 4 * np.finfo(expected.dtype).eps if how == "mean" else 0
        np.testing.assert_allclose(result.todense(), expected, rounding, rounding, strict=True)
        assert result.format == kept_format(t.ndim, t)
        assert_canonical(result)
        if "dense" not in str(t.format):
            assert_pruned(result)


def test_reduce_by_follows_the_entries():
    keys = [LONG, 0, 0, 0, 0, 0, 0, 1]
    for how in ("sum", "mean", "min", "max"):
        result = fb.reduce_by(ROWS, keys, 0, how=how)
        assert entries(result) == {(1, 2): 2, (LONG, 5): 3, (LONG, 9): -4}
    assert fb.reduce_by(ROWS.with_fill(np.nan), [0] * 8, 0).nnz == 0
    assert fb.reduce_by(ROWS, [0] * 8, 0, how="count").nnz == 4


UPDATES = {"add": np.add, "multiply": np.multiply, "min": np.minimum, "max": np.maximum}


@st.composite
def keys(draw, shape):
    """With repeats, grids and masks."""
    items = []
    for extent in shape[: draw(st.integers(0, len(shape)))]:
        choices = [slice(None), slice(None, None, -2)]
        if extent > 0:
            last = extent - 1
            choices += [last, [0, last, 0], [-1, last, 0], [[0], [0]]]
        items.append(draw(st.sampled_from(choices)))
    if shape and draw(st.integers(0, 4)) == 0:
        items = [draw(arrays(shape[:1], bool))]
    items.insert(draw(st.integers(0, len(items))), draw(st.sampled_from([None, ...])))
    return (
        tuple(items)
        if items[0] is None or items[-1] is ...
        else tuple(x for x in items if x is not ...)
    )


@briefly
@given(tensors(special=True), st.data())
def test_updates(t, data):
    key = data.draw(keys(t.shape))
    shape = data.draw(shapes_within(t.todense()[key].shape))
    value = data.draw(tensors(shape, t.dtype))
    for name, ufunc in UPDATES.items():
        expected = t.todense()
        with np.errstate(all="ignore"):
            ufunc.at(expected, key, np.broadcast_to(value.todense(), expected[key].shape).copy())
        for given_value in (value, value.todense()):
            result = getattr(t.at[key], name)(given_value)
            assert_cells(result, expected)
            assert result.format == kept_format(t.ndim, t)


def test_an_update_of_vast_rows_follows_their_entries():
    assert ROWS.at[[0, 0, 3]].multiply(2).data.tolist() == [12, -16, 2]
    assert ROWS.at[[0, 7]].multiply([[2], [3]]).data.tolist() == [6, -8, 6]
    assert ROWS.at[:].max(0).data.tolist() == [3, 2]
    assert ROWS.at[[1, 1]].add(ROWS[7])[1, 2] == 4
    assert ROWS.at[ROWS == 0].multiply(5).data.tolist() == [3, -4, 2]


@briefly
@given(tensors(special=True), st.data())
def test_reductions_over_some_cells(t, data):
    mask = data.draw(shapes_within(t.shape).flatmap(lambda shape: tensors(shape, bool)))
    mask = data.draw(st.sampled_from([mask, mask.todense(), t.pattern]))
    options = {"axis": data.draw(axes_of(t)), "keepdims": data.draw(st.booleans())}
    nan = data.draw(st.sampled_from(["", "nan"])) if t.dtype == np.float64 else ""

    def call(name, **more):
        return lambda x, where: getattr(np, name)(x, where=where, **options, **more)

    calls = [call("any"), call("all"), call(nan + "sum"), call(nan + "sum", initial=1)]
    calls += [call(nan + "min", initial=1), call(nan + "max", initial=0), call(nan + "mean")]
    calls += [call(nan + "var"), call(nan + "std", correction=1)]
    calls += [lambda x, _: np.max(x, initial=1, **options)]
    if t.dtype != np.float16:  # NumPy's overflows on the way.
        calls += [call(nan + "prod", initial=2)]
    assert_each_like_numpy(calls, t, mask)


def test_a_masked_product_of_a_tensor_that_stores_every_cell():
    t = fb.asarray([3.0, 4.0])
    assert fb.prod(t, where=fb.asarray([True, False])) == 3
    assert fb.prod(t, where=fb.asarray([False, False])) == 1


def test_a_mask_that_stores_false_cells_leaves_them_out():
    t = fb.asarray([[3, 2]], format="dense")
    assert t.sum(axis=0, where=t != 2).tolist() == [3, 0]
    assert t.min(where=t != 2, initial=9) == 3


def test_a_mask_costs_its_own_entries():
    rows = np.arange(8)[:, None] < 4
    assert ROWS.mean(1, where=ROWS.pattern)[0] == -1 / 3
    assert ROWS.var(1, where=ROWS.pattern, correction=1)[0] == pytest.approx(37 / 3)
    assert ROWS.max(1, where=rows, initial=-9).todense().tolist() == [3, 0, 0, 0, -9, -9, -9, -9]
    assert ROWS.mean(where=ROWS != 3) == -2 / (8 * LONG - 1)
    square = ROWS.with_shape((LONG, LONG))
    assert square.min(where=square > -1, initial=5) == 0


@briefly
@given(tensors(special=True), st.data())
def test_elemwise(t, data):
    other = data.draw(shapes_within(t.shape).flatmap(tensors))

    def function(a, b):
        return np.where(a != 0, a, b * 2)

    def call(a, b):
        return fb.elemwise(function, a, b) if isinstance(a, fb.Tensor) else function(a, b)

    assert_like_numpy(call, t, other)


@pytest.mark.parametrize("columns", [50, 4000, 10**6])
@pytest.mark.parametrize("groups", [2, 150])
def test_reduce_by_at_any_crowding(columns, groups):
    """Rows store from a sliver of their cells to all, and share a few dozen columns."""
    rng = np.random.default_rng(0)
    rows, keys = rng.integers(300, size=3000), rng.integers(groups, size=300)
    inner, values = rng.choice(rng.integers(columns, size=90), 3000), rng.integers(-2, 3, 3000)
    t = fb.from_coords([rows, inner], values, (300, columns), format="csr")
    expected = fb.from_coords([keys[rows], inner], values, (groups, columns)).prune()
    assert_same(fb.reduce_by(t, keys, 0, size=groups), expected)
    assert_same(fb.reduce_by(t.asformat("csc"), keys, 0, size=groups), expected)


@pytest.mark.parametrize("length", [2, 5, 16, 17, 40, 300])
def test_ties_go_to_the_lower_coordinate_in_a_fiber_of_any_length(length):
    ones = fb.asarray(np.ones((2, length)), format="csr")
    for k in (1, length - 1):
        assert ones.keep_largest(k, axis=1)[1].coords[0].tolist() == list(range(k))


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("format", ["csr", "csc"])
def test_normalizing_leaves_a_fiber_of_stored_zeros_as_it_is(order, format):
    t = fb.from_coords([[0, 0, 1], [0, 2, 1]], [0.0, 0.0, -4.0], (2, 3), format=format)
    assert fb.normalize(t, axis=1, ord=order).todense().tolist() == [[0, 0, 0], [0, -1, 0]]
