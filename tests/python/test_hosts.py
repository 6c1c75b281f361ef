"""Exchange with pydata/sparse, PyTorch and JAX. `make test-hosts` installs the last two."""

import subprocess
import sys

import numpy as np
import pytest
import sparse
from hypothesis import given
from hypothesis import strategies as st
from support import DTYPES, MATRIX_FORMATS, assert_cells, entries, shapes, tensors

import fibril as fb

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .* beta state")
CELLS = np.arange(1, 97, dtype="float32").reshape(2, 4, 6, 2) * (np.arange(6) % 3 == 0)[:, None]


def dtypes_but(*names):
    return st.sampled_from([dtype for dtype in DTYPES if dtype.name not in names])


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def jax():
    pytest.importorskip("jax.experimental.sparse")
    return pytest.importorskip("jax")


@given(tensors(dtype=dtypes_but("bfloat16"), special=True), st.booleans())
def test_any_tensor_goes_to_pydata_and_back(tensor, copy):
    exported = tensor.to_pydata(copy=copy)
    assert not (copy and np.shares_memory(exported.data, tensor.storage.values))
    assert_cells(fb.asarray(exported), tensor.todense())
    if isinstance(exported, sparse.COO):
        np.testing.assert_array_equal(exported.todense(), tensor.todense(), strict=True)


@pytest.mark.parametrize("axes", [(0,), (1, 3), (2,)])
def test_gcxs_keeps_its_compressed_axes_and_fill(axes):
    array = sparse.GCXS.from_numpy(CELLS + 1, compressed_axes=axes, fill_value=1)
    back = fb.asarray(array).to_pydata()
    assert (back.compressed_axes, back.fill_value, back.nnz) == (axes, 1, array.nnz)
    np.testing.assert_array_equal(back.todense(), CELLS + 1)


def test_pydata_is_not_trusted_nor_changed():
    coords = np.array([[2, 0, 2]], "uint8")
    lying = sparse.COO(coords, np.array([200, 1, 100], "uint8"), (3,), False, sorted=True)
    assert entries(fb.asarray(lying, dtype="int32")) == {(0,): 1, (2,): 300}
    assert lying.coords.tolist() == [[2, 0, 2]]
    assert_cells(fb.asarray(sparse.DOK.from_numpy(CELLS)), CELLS)
    assert fb.asarray(sparse.DOK((2, 3), fill_value=np.nan)).nnz == 0
    with pytest.raises(ValueError, match="fewer than 2\\^63 cells"):
        fb.zeros((2**32, 2**32)).to_pydata()


@given(tensors(dtype=dtypes_but("uint16", "uint32", "uint64"), zero_fill=True), st.booleans())
def test_any_tensor_goes_to_torch_and_back(torch, tensor, copy):
    exported = tensor.to_torch(copy=copy)
    assert_cells(fb.asarray(exported), tensor.todense())
    assert_cells(fb.asarray(exported.to_dense()), tensor.todense())


@pytest.mark.parametrize("name", ["csr", "csc", "bsr", "bsc"])
@pytest.mark.parametrize("index", [np.s_[0, ..., 0], np.s_[1], np.s_[..., 1], np.s_[...]])
def test_torch_layouts_with_batch_and_dense_axes(torch, name, index):
    cells = CELLS[index]
    dense_dim, batched = int(cells.shape[-1] == 2), cells.shape[0] == 2
    layout, block = getattr(torch, f"sparse_{name}"), (2, 3) if name[0] == "b" else None
    given = torch.tensor(cells)
    given = given.to_sparse(layout=layout, blocksize=block, dense_dim=dense_dim)
    tensor = fb.asarray(given)
    assert_cells(tensor, given.to_dense().numpy())
    with torch.sparse.check_sparse_tensor_invariants():
        back = tensor.to_torch()
    assert back.layout == (torch.sparse_coo if batched else layout)
    assert torch.equal(back.to_dense(), given.to_dense())


@pytest.mark.parametrize("format", ["csr", "csc", "bsr(2,2)"])
def test_an_empty_matrix_keeps_the_invariants_of_torch(torch, format):
    matrix = fb.zeros((4, 6), format=format).to_torch()
    with torch.sparse.check_sparse_tensor_invariants():
        assert not matrix.clone().to_dense().any()
    by_rows = format != "csc"
    indices = matrix.col_indices() if by_rows else matrix.row_indices()
    assert indices.stride() == (1,)


def test_a_dense_torch_tensor_serves_wherever_an_array_does(torch):
    weights = torch.tensor([2.0, 3.0], dtype=torch.bfloat16)
    matrix = fb.from_coords(torch.tensor([[0, 1], [1, 0]]), weights)
    assert fb.matmul(matrix, weights).tolist() == [6, 6]
    assert (matrix * weights).todense().tolist() == [[0, 6], [6, 0]]


def test_a_gradient_is_never_dropped(torch):
    weights, matrix = torch.ones(2, requires_grad=True), fb.eye(2)
    for call in (fb.asarray, matrix.dot, matrix.__mul__, matrix.with_values, matrix.at[0].set):
        with pytest.raises(ValueError, match="requires grad"):
            call(weights)
    with pytest.raises(ValueError, match="requires grad"):
        fb.asarray(weights.to_sparse())
    with torch.no_grad():
        assert (matrix @ weights).tolist() == [1, 1]


def test_small_float16_survive_flushing_of_denormals(torch):
    cells = np.float16([1e-5, 0, 3e-6])
    torch.set_flush_denormal(True)
    try:
        tensor = fb.asarray(cells)
        assert (tensor.nnz, tensor.sum(), tensor.astype("f")[2]) == (2, cells.sum(), cells[2])
    finally:
        torch.set_flush_denormal(False)


@pytest.mark.parametrize("name", ["COO", "CSR", "CSC"])
def test_the_older_classes_of_jax_come_in(name):
    sparse = pytest.importorskip("jax.experimental.sparse")
    cells = np.float32([[2, 0, 1], [0, 3, 0]])
    tensor = fb.asarray(getattr(sparse, name).fromdense(cells, nse=5))
    assert_cells(tensor, cells)
    assert_cells(tensor == pytest.importorskip("jax.numpy").asarray(cells), np.ones((2, 3), bool))


def test_torch_is_not_trusted_nor_changed(torch):
    values = torch.tensor([[1.0, 0], [2, 3], [4, 5]])
    lying = torch.sparse_coo_tensor([[2, 0, 2]], values, (3, 2), is_coalesced=True)
    tensor = fb.asarray(lying)
    assert_cells(tensor, np.array([[2, 3], [0, 0], [5, 5]], "float32"))
    assert (lying._indices().tolist(), tensor.to_torch().dense_dim()) == ([[2, 0, 2]], 1)
    assert_cells(fb.asarray(torch.ones(2, 2).to_sparse(1)), np.ones((2, 2), "float32"))
    for tensor, words in [
        (fb.full(2, 1.0), "no fill but 0"),
        (fb.zeros(2, dtype="uint32"), "cannot hold uint32"),
        (fb.zeros((2**32, 2**31)), "fewer than"),
    ]:
        with pytest.raises(ValueError, match=words):
            tensor.to_torch()


@given(st.data(), tensors(shapes, st.sampled_from(["?", "int8", "float32", "F"]), zero_fill=True))
def test_any_tensor_goes_to_jax_and_back(jax, data, tensor):
    batch = data.draw(st.integers(0, tensor.ndim))
    dense = data.draw(st.integers(0, tensor.ndim - batch))
    exported = tensor.to_jax(batch, dense, data.draw(st.sampled_from([None, tensor.size + 2])))
    assert (exported.n_batch, exported.n_dense) == (batch, dense)
    assert_cells(fb.asarray(exported), tensor.todense())


@pytest.mark.parametrize("format", MATRIX_FORMATS)
def test_jax_computes_on_what_it_is_given(jax, format):
    cells = CELLS[1, ..., 0]
    exported = fb.asarray(cells, format=format).to_jax(nse=40)
    assert type(exported).__name__ == ("BCSR" if format == "csr" else "BCOO")
    np.testing.assert_array_equal(exported @ np.ones(6, "float32"), cells.sum(axis=1))


@pytest.mark.parametrize("name", ["BCOO", "BCSR"])
def test_jax_arrays_with_batch_and_dense_axes_and_padding(jax, name):
    cells = CELLS * (CELLS > 30)
    given = getattr(jax.experimental.sparse, name).fromdense(cells, n_batch=1, n_dense=1, nse=11)
    assert_cells(fb.asarray(given), cells)
    back = fb.asarray(given).to_jax(1, 1)
    assert (type(back), back.nse) == (type(given), 8)
    np.testing.assert_array_equal(back.todense(), cells)


def test_jax_is_not_trusted(jax):
    arrays = (
        jax.numpy.array([[1.0, 2, 4, 8], [0, 0, 1, 0]]),
        jax.numpy.array([[[2], [3], [2], [-3]]]),
    )
    lying = jax.experimental.sparse.BCOO(
        arrays, shape=(2, 3), indices_sorted=True, unique_indices=True
    )
    assert_cells(fb.asarray(lying), np.array([[8, 0, 5], [0, 0, 1]], "float32"))


def test_a_jax_matrix_of_four_billion_cells_reshapes_with_int32_indices(jax):
    arrays = jax.numpy.array([2.5, 1.5]), jax.numpy.array([[0, 7], [3_999_999, 999]])
    matrix = jax.experimental.sparse.BCOO(arrays, shape=(4_000_000, 1000))
    wide = fb.asarray(matrix).reshape(1000, 4_000_000).to_jax()
    assert not jax.config.jax_enable_x64
    assert (wide.indices.dtype, wide.indices.tolist()) == (np.int32, [[0, 7], [999, 3_999_999]])
    for refused, words in [
        (lambda: fb.asarray(matrix).reshape(-1).to_jax(), "indices need int64"),
        (lambda: fb.eye(2).to_jax(), "values need float64"),
        (lambda: fb.asarray(matrix).to_jax(nse=1), "none is dropped"),
    ]:
        with pytest.raises(ValueError, match=words):
            refused()


def test_the_first_export_to_pytorch_gives_no_warning_about_invariants():
    """PyTorch warns only once in a process."""
    pytest.importorskip("torch")
    program = "import fibril as fb; fb.eye(2).to_torch(); fb.eye(2, format='csr').to_torch()"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert b"invariant" not in done.stderr
