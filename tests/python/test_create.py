import copy
import pickle
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import DTYPES, arrays, assert_cells, entries, formats, shapes

import fibril as fb


@given(shapes, st.sampled_from(DTYPES), st.sampled_from([0, 1]), st.data())
def test_asarray_stores_the_cells_that_differ_from_the_fill(shape, dtype, fill, data):
    cells = data.draw(arrays(shape, dtype, fill))
    cells = data.draw(st.sampled_from([cells, cells.T, np.flip(cells)]))
    assert fb.asarray(cells, fill_value=fill).nnz == np.count_nonzero(cells != fill)
    format = data.draw(formats(len(shape)))
    assert_cells(fb.asarray(cells, fill_value=fill, format=format), cells)


@pytest.mark.parametrize("index", ["i1", "u1", ">i2", "u4", "i8", "u8"])
def test_coordinates_may_have_any_integer_dtype_and_strides(index):
    table = np.array([[100, 1], [0, 2], [3, 0]], index)
    assert entries(fb.from_coords(table.T[:, ::-1], [1, 2, 3])) == {
        (3, 0): 1,
        (0, 2): 2,
        (100, 1): 3,
    }


@pytest.mark.parametrize(
    ("rule", "value"), [("sum", 11), ("first", 3), ("last", 2), ("min", 1), ("max", 5)]
)
def test_duplicates_follow_the_rule(rule, value):
    assert fb.from_coords([[0] * 4], [3, 5, 1, 2], duplicates=rule).data.tolist() == [value]


@pytest.mark.parametrize(
    ("words", "coords", "options"),
    [
        ("coordinate -1", [[0, -1]], {}),
        ("coordinate 4", [[0, 4]], {}),
        ("integers", [[0, 1.5]], {}),
        ("integers", [[0, 2**70]], {}),
        ("one per axis", [[0, 1], [0, 1]], {}),
        ("given 2 times", [[1, 1]], {"duplicates": "error"}),
    ],
)
def test_bad_coordinates_are_refused(words, coords, options):
    with pytest.raises(ValueError, match=words):
        fb.from_coords(coords, [1, 2], (4,), **options)


def test_input_is_copied_and_output_is_read_only():
    coords, values = np.array([[0, 1]], np.int32), np.array([1.0, 2.0])
    tensor = fb.from_coords(coords, values)
    coords[:] = values[:] = 0
    data = tensor.data
    assert entries(tensor) == {(0,): 1, (1,): 2}
    del tensor
    assert data.tolist() == [1, 2]
    with pytest.raises(ValueError, match="WRITEABLE"):
        data.flags.writeable = True


@pytest.mark.parametrize("true", [1, 2, 255])
def test_any_byte_but_zero_is_true(true, tmp_path):
    mask = np.uint8([true, 0, 1]).view(bool)
    np.savez(tmp_path / "mask.npz", coords=[[0, 1, 2]], data=mask, shape=[3], fill_value=False)
    for tensor in (
        fb.asarray(mask),
        fb.from_coords([[0, 1, 2]], mask),
        fb.from_coords([[0, 2]], mask[:1].reshape(())),
        fb.assemble((3,), "dense", {}, {}, mask),
        fb.asarray([1, 1, 1]).with_values(mask),
        fb.full((3,), True) & mask,
        fb.asarray([True, False, True], fill_value=True).with_fill(mask[:1].reshape(())),
        fb.read(tmp_path / "mask.npz"),
    ):
        assert pickle.loads(pickle.dumps(tensor)).astype(int).todense().tolist() == [1, 0, 1]


@pytest.mark.parametrize("shape", [{5, 3}, {5: 0, 3: 0}, b"53"])
def test_a_shape_must_be_a_sequence(shape):
    with pytest.raises(TypeError, match="sequence"):
        fb.zeros(shape)


def test_assemble_borrows_only_canonical_arrays():
    positions, columns, values = np.array([0, 2]), np.array([0, 2]), np.array([1.0, 2.0])
    tensor = fb.assemble((1, 3), "csr", {1: positions}, {1: columns}, values, copy=False)
    assert np.shares_memory(tensor.storage.coordinates(1), columns)
    assert tensor.storage.positions(0) is None
    with pytest.raises(ValueError, match="cannot be borrowed"):
        fb.assemble((1, 3), "csr", {1: positions}, {1: columns[::-1].copy()}, values, copy=False)


def test_makers():
    assert_cells(fb.zeros((2, 1), dtype="int8"), np.zeros((2, 1), "int8"))
    assert_cells(fb.full((2,), np.nan), np.full(2, np.nan))
    assert_cells(fb.eye(3, format="csr"), np.eye(3))
    assert fb.random((10, 10), density=0.25, seed=0).nnz == 25
    assert fb.random((2**40,) * 3, nnz=7, seed=0).size == 2**120


def test_a_tensor_does_not_densify_unasked():
    with pytest.raises(TypeError, match="todense"):
        np.asarray(fb.eye(2))
    out = np.full((2, 4), 7.0)[:, ::2]
    assert fb.eye(2).todense(out=out) is out
    assert out.tolist() == [[1, 0], [0, 1]]


def test_mlir_text_may_have_an_alias_and_comments():
    text = """#CSR = #sparse_tensor.encoding<{  // Rows first.
      map = (i, j) -> (i : dense, j : compressed(nonordered)) }>"""
    assert fb.Format(text) == "csr"


def test_formats_are_values():
    assert fb.Format(["dense", "compressed"]) == "csr" != fb.Format("csc")
    assert len({fb.Format("csf"), fb.Format("dcsr"), fb.Format("csr, crdWidth = 16")}) == 2
    levels = fb.Format("csc").levels
    assert [(level.axis, level.kind) for level in levels] == [(1, "dense"), (0, "compressed")]


def test_a_builder_collects_sorts_and_finishes():
    builder = fb.Builder((5, 5), "int16", capacity=3)
    builder.append((4, 0), 1)
    builder.extend([[2, 4], [3, 0]], [2, 3])
    with pytest.raises(fb.CapacityError, match="capacity of 3"):
        builder.append((0, 0), 4)
    builder.sort()
    assert list(builder) == [((2, 3), 2), ((4, 0), 1), ((4, 0), 3)]
    assert not builder.is_canonical()
    assert entries(builder.finish(duplicates="last")) == {(2, 3): 2, (4, 0): 3}
    assert len(builder) == 3


def test_a_builder_is_never_shared_by_a_copy():
    with pytest.raises(TypeError, match="finish"):
        copy.copy(fb.Builder((2,)))


def test_threads_may_share_a_builder():
    builder = fb.Builder((8, 5000))

    def add(row):
        for columns in np.arange(5000).reshape(50, -1):
            builder.extend([np.full(100, row), columns], np.ones(100))
            builder.sort()

    threads = [threading.Thread(target=add, args=(row,)) for row in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_cells(builder.finish(), np.ones((8, 5000)))


@pytest.mark.skipif("cuda" in fb.devices(), reason="there is a GPU")
def test_without_a_gpu_there_is_only_the_cpu():
    assert (fb.devices(), fb.eye(2).to_device("cpu").device) == (["cpu"], "cpu")
    with pytest.raises(RuntimeError, match=r"to_device: .*(FIBRIL_CUDA=ON|no GPU)"):
        fb.eye(2).to_device("cuda")


@pytest.mark.usefixtures("restore_threads")
def test_values_stay_with_their_cells_when_early_duplicates_shift_them_all():
    fb.set_num_threads(7)
    cells = np.concatenate([np.arange(2_000_000)[::-1], np.arange(100_000)])
    tensor = fb.from_coords([cells], cells, duplicates="first")
    np.testing.assert_array_equal(tensor.data, np.arange(2_000_000))


def test_a_dense_vector_goes_into_a_list_of_blocks():
    format = "(d0) -> (d0 floordiv 2 : compressed(nonunique), d0 mod 2 : singleton)"
    cells = [1, 0, 0, 4, 5]
    pruned = fb.asarray(cells, format="dense").asformat(format, prune=True)
    for tensor in pruned, fb.asarray(cells, format=format):
        assert [tensor.storage.coordinates(k).tolist() for k in (0, 1)] == [[0, 1, 2], [0, 1, 0]]
