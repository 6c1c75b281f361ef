import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DTYPES, assert_cells, assert_same, entries, formats, tensors

import fibril as fb


def flat_index(cell, shape):
    return sum(at * math.prod(shape[axis + 1 :]) for axis, at in enumerate(cell))


@given(tensors(), st.sampled_from("CF"), st.data())
def test_reshape_matches_numpy(tensor, order, data):
    extents = data.draw(st.permutations([*tensor.shape, 1]))
    shape = (math.prod(extents[:2]), *extents[2:])
    format = data.draw(formats(len(shape)))
    result = tensor.reshape(shape, order=order, format=format)
    assert result.format == format
    assert_cells(result, tensor.todense().reshape(shape, order=order))


@given(st.lists(st.integers(1, 2**63 - 1), min_size=1, max_size=6), st.data())
def test_reshape_keeps_each_flat_index_at_any_size(shape, data):
    format = data.draw(formats(len(shape), padded=False))
    cells = data.draw(st.sets(st.tuples(*(st.integers(0, n - 1) for n in shape)), min_size=1))
    tensor = fb.from_coords(np.array(list(cells)).T, range(len(cells)), shape, format=format)
    result = tensor.reshape(data.draw(st.permutations(shape)))
    before, after = (
        {flat_index(cell, t.shape): value for cell, value in entries(t).items()}
        for t in (tensor, result)
    )
    assert after == before


@given(tensors(dtype=st.sampled_from(DTYPES)), st.data())
def test_transpose_matches_numpy(tensor, data):
    axes = data.draw(st.permutations(range(tensor.ndim)))
    format = data.draw(st.none() | formats(tensor.ndim))
    assert_cells(tensor.transpose(axes, format=format), tensor.todense().transpose(axes))


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@given(tensors(dtype=st.sampled_from(DTYPES)), st.sampled_from(DTYPES))
def test_astype_matches_numpy(tensor, dtype):
    result = tensor.astype(dtype)
    assert (result.format, result.nnz) == (tensor.format, tensor.nnz)
    with np.errstate(invalid="ignore"):  # Negative numbers to unsigned ones.
        assert_cells(result, tensor.todense().astype(dtype))


def test_a_reshape_that_keeps_order_shares_what_it_does_not_alter():
    cube = fb.random((30, 40, 50), nnz=500, seed=1)
    matrix = cube.reshape(30, -1)
    assert not cube.plan((30, -1)).sorts
    assert "kernel    fibers" in str(fb.eye(3, format="csr").plan(format="csc"))
    assert "kernel" not in str(cube.plan((30, -1)))
    assert np.shares_memory(matrix.data, cube.data)
    assert np.shares_memory(matrix.coords[0], cube.coords[0])


def test_default_formats_follow_the_source():
    matrix = fb.random((6, 4), nnz=5, seed=1, format="csr")
    assert matrix.T.format == "csc"
    assert matrix.reshape(4, 6).format == matrix.unfold(1).format == "coo"
    assert matrix.asformat("csf").reshape(2, 3, 4).format == "csf"


def test_unfold_and_fold_are_inverses():
    cube = fb.random((3, 4, 5), nnz=20, seed=2)
    matrix = cube.unfold(1, format="csr")
    assert_cells(matrix, np.moveaxis(cube.todense(), 1, 0).reshape(4, 15))
    assert_same(fb.fold(matrix, 1, cube.shape), cube)


def test_with_values_with_fill_and_with_shape_leave_entries_in_place():
    tensor = fb.from_coords([[0, 2]], [5, 6], (3,))
    assert_cells(tensor.with_values([0.5, 1.5]), np.array([0.5, 0, 1.5]))
    assert_cells(tensor.with_fill(9), np.array([5, 9, 6]))
    assert_cells(tensor.with_shape((2,)), np.array([5, 0]))


@pytest.mark.parametrize(
    ("error", "words", "change"),
    [
        (ValueError, "reshape: .* 25 cells", lambda t: t.reshape(5, 5)),
        (ValueError, "one -1", lambda t: t.reshape(-1, -1)),
        (ValueError, "'C', 'F'", lambda t: t.reshape(24, order="K")),
        (TypeError, "integers", lambda t: t.reshape(2.0, 12)),
        (ValueError, "each axis", lambda t: t.transpose(0, 0)),
        (ValueError, "in order", lambda t: t.collapse_shape([[1, 0]])),
        (ValueError, "axis 2", lambda t: t.unfold(2)),
        (OverflowError, "2\\^63", lambda t: t.with_shape((2**40, 2**40)).reshape(-1)),
        (MemoryError, "bytes", lambda t: t.with_shape((2**40, 2**40)).todense()),
        (OverflowError, "crdWidth", lambda t: t.with_shape((9, 300)).asformat("csr, crdWidth = 8")),
    ],
)
def test_errors_name_the_cause(error, words, change):
    with pytest.raises(error, match=words):
        change(fb.random((4, 6), nnz=3, seed=0))


@pytest.mark.parametrize("width", [49, 98, 103])
def test_the_first_cell_of_a_row_stays_where_a_reciprocal_rounds_down(width):
    rows = [1, 2, 4, 2**33]
    flat = fb.from_coords([[row * width for row in rows]], 1.0, (2**34 * width,))
    assert [axis.tolist() for axis in flat.reshape(-1, width).coords] == [rows, [0] * 4]


@given(tensors(), st.sampled_from("CF"))
def test_densifying_overwrites_every_cell_of_out(tensor, order):
    out = np.full(tensor.shape, 77, order=order).astype(tensor.dtype, order=order)
    assert tensor.todense(out) is out
    assert_cells(tensor, out)


def test_expanding_infers_an_extent_in_each_group():
    cells = np.arange(24).reshape(4, 6)
    expanded = fb.asarray(cells).expand_shape([[0, 1], [2, 3]], (2, -1, -1, 2), format="csf")
    assert expanded.storage.level_sizes == (2, 2, 3, 2)
    assert_cells(expanded, cells.reshape(2, 2, 3, 2))


def test_a_tensor_of_one_cell_is_a_number():
    one = fb.asarray([[2.5]])
    assert (one.item(), int(one), float(one), complex(one), bool(one)) == (2.5, 2, 2.5, 2.5, True)
    assert np.asarray(one.reshape(())) == 2.5
    assert 2.5 in one
    assert 0 not in one
