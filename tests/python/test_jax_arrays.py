"""JAX's sparse arrays: reshaping them exactly, and giving them back as they came."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fibril as fb

jax = pytest.importorskip("jax")
sparse = pytest.importorskip("jax.experimental.sparse")
fbj = pytest.importorskip("fibril.jax")

CELLS = np.arange(1, 289, dtype="float32").reshape(2, 3, 4, 3, 2, 2)
CELLS *= (CELLS // 4 % 5 < 2) & (CELLS > 40)
TOP = 2**31 - 1


def flat_index(cell, shape):
    return sum(index * math.prod(shape[axis + 1 :]) for axis, index in enumerate(cell))


@pytest.mark.parametrize(
    ("old", "new", "x64"),
    [
        ((4_000_000, 1000), (1000, 4_000_000), False),
        ((65536, 65535), (65535, 1, 65536), False),
        ((65536, 65536), (4, 2**30), False),
        ((TOP, TOP - 1, 1, TOP - 2), (TOP - 2, TOP, TOP - 1), False),
        ((1, 10**9, 6, 10**9, 7, 5), (3 * 10**8, 2 * 10**9, 10, 35), False),
        ((3**19, 2**30, 5**13), (5**13, 3**9, 2**30, 3**10), False),
        ((TOP, TOP), (TOP * TOP,), True),
        ((2**63 - 1, 2**63 - 25, 3), (3, 2**63 - 25, 2**63 - 1), True),
    ],
    ids=str,
)
def test_reshape_is_exact_at_any_size(old, new, x64):
    rng = np.random.default_rng(0)
    ends = [[0] * len(old), [n - 1 for n in old], [-1] * len(old)]
    cells = np.vstack([rng.integers(0, old, (2000, len(old))), ends, old])
    with jax.enable_x64(x64):
        indices = cells.astype(np.int32 if max(old) <= TOP else np.int64)
        given = sparse.BCOO((np.ones(len(cells), "float32"), indices), shape=old)
        got = jax.jit(lambda x: fbj.reshape(x, new))(given)
    assert (got.shape, got.indices.dtype) == (new, np.int64 if x64 else np.int32)
    *moved, padding = got.indices.tolist()
    assert tuple(padding) == new
    assert (np.array(moved) >= 0).all()
    assert (np.array(moved) < new).all()
    expected = [flat_index(cell, old) for cell in (cells[:-1] % old).tolist()]
    assert [flat_index(cell, new) for cell in moved] == expected


@pytest.mark.parametrize(
    ("batch", "dense", "shape", "dimensions"),
    [(2, 0, (3, 2, 1, 48), (1, 0, 5, 2, 3, 4)), (0, 2, (12, 6, 1, 4), (3, 1, 0, 2, 5, 4))],
    ids=str,
)
def test_reshape_gives_what_bcoo_reshape_does(batch, dense, shape, dimensions):
    given = fb.asarray(CELLS).to_jax(batch, dense)
    got, expected = (
        jax.jit(lambda x, f=f: f(x, new_sizes=shape, dimensions=dimensions))(given)
        for f in (fbj.reshape, sparse.bcoo_reshape)
    )
    assert got.shape == shape
    assert_array_equal(got.data, expected.data, strict=True)
    assert_array_equal(got.indices, expected.indices, strict=True)


@pytest.mark.parametrize(
    ("before", "shape", "dimensions", "after"),
    [
        ((2, 2), (6, 1, 2, 6, 1, 4), None, (2, 1)),
        ((2, 2), (3, 2, 12, 2, 2), (1, 0, 3, 2, 5, 4), (2, 2)),
        ((4, 2), (72, 4), None, (1, 1)),
    ],
    ids=str,
)
def test_reshape_keeps_batch_and_dense_axes(before, shape, dimensions, after):
    got = jax.jit(lambda x: fbj.reshape(x, shape, dimensions))(fb.asarray(CELLS).to_jax(*before))
    assert (got.n_batch, got.n_dense) == after
    permuted = CELLS.transpose(dimensions) if dimensions else CELLS
    assert_array_equal(fb.asarray(got).todense(), permuted.reshape(shape))


def test_reshape_under_vmap_and_grad_with_one_pattern_for_all_batches():
    indices, values = np.int8([[0, 99], [2, 7], [3, 0]]), np.float32([[1, 2, 3], [4, 5, 6]])

    def flattened(values):
        return fbj.reshape(sparse.BCOO((values, indices), shape=(3, 100)), -1).todense()

    expected = np.zeros((2, 300), "float32")
    expected[:, [99, 207]] = values[:, :2]
    assert_array_equal(jax.jit(jax.vmap(flattened))(values), expected)
    gradient = jax.jit(jax.grad(lambda values: flattened(values) @ np.arange(300.0)))(values[0])
    assert gradient.tolist() == [99, 207, 0]
    shared = fbj.reshape(sparse.BCOO((values, indices[None]), shape=(2, 3, 100)), (2, 300))
    assert (shared.indices.shape, shared.indices.dtype) == ((1, 3, 1), np.int32)
    assert_array_equal(fb.asarray(shared).todense(), expected)


def test_padding_adds_nothing_once_no_sparse_axis_is_left():
    given = sparse.BCOO((np.float32([5, 7]), np.int32([[0], [1]])), shape=(1,))
    assert fbj.reshape(given, ()).todense() == 5


def test_reshape_takes_an_array_without_cells():
    given = sparse.BCOO((np.ones((2, 1), "float32"), np.zeros((2, 1, 2), "int32")), shape=(2, 0, 3))
    got = fbj.reshape(given, (2, 5, 0))
    assert (got.shape, got.n_batch, got.indices.tolist()) == ((2, 5, 0), 1, [[[5, 0]]] * 2)


def test_reshape_refuses_what_a_bcoo_cannot_hold():
    batched = fb.asarray(CELLS).to_jax(2, 2)
    with pytest.raises(ValueError, match="update_layout"):
        fbj.reshape(batched, (4, 72))
    with pytest.raises(ValueError, match="each among themselves"):
        fbj.reshape(batched, (6, 12, 4), (2, 1, 0, 3, 4, 5))
    with pytest.raises(ValueError, match="288 cells"):
        fbj.reshape(batched, (7, -1))
    with pytest.raises(OverflowError, match="jax_enable_x64"):
        fbj.reshape(fb.zeros((2**16, 2**15), dtype="float32").to_jax(), -1)
    with pytest.raises(TypeError, match="to_bcoo"):
        fbj.reshape(fb.eye(2, dtype="float32", format="csr").to_jax(), 4)


@pytest.mark.parametrize(
    ("kind", "shape", "options"),
    [
        ("BCOO", (24, 12), {"index_dtype": np.int16}),
        ("BCOO", (6, 4, 3, 4), {"n_batch": 1, "n_dense": 1}),
        ("BCSR", (6, 4, 3, 4), {"n_batch": 1, "n_dense": 1}),
        ("COO", (24, 12), {}),
        ("CSR", (24, 12), {}),
        ("CSC", (24, 12), {}),
    ],
    ids=str,
)
def test_an_array_goes_back_as_it_came_from_any_format(kind, shape, options):
    cells = CELLS.reshape(shape)
    given = jax.jit(lambda x: getattr(sparse, kind).fromdense(x, nse=120, **options))(cells)
    rows = "csr" if len(shape) == 2 else "dense,dense,compressed,dense"
    for format in ("coo", rows):
        back = fb.asarray(given, format=format).to_jax(like=given)
        assert type(back) is type(given)
        assert [jax.typeof(x) for x in jax.tree.leaves(back)] == [
            jax.typeof(x) for x in jax.tree.leaves(given)
        ]
        assert_array_equal(jax.jit(lambda x: x.todense())(back), cells)


def test_like_never_drops_an_entry_or_narrows_an_index():
    like = sparse.BCOO((np.float32([1]), np.int8([[0]])), shape=(300,))
    back = fb.asarray(np.ones(300, "float32")).to_jax(like=like)
    assert back.indices[:, 0].tolist() == list(range(300))
    rows = fb.eye(2, dtype="float32", format="csr").to_jax()
    with pytest.raises(ValueError, match=r"a BCSR .* cannot have shape \(3,\)"):
        fb.zeros(3, dtype="float32").to_jax(like=rows)
    with pytest.raises(ValueError, match="leave them out"):
        fb.eye(2).to_jax(n_batch=1, like=rows)
    with pytest.raises(TypeError, match="like must be"):
        fb.eye(2).to_jax(like=np.eye(2))
