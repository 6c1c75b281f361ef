"""Dask's own functions on chunks that are tensors, without `fibril.dask`."""

import os
import subprocess
import sys
import textwrap

import dask
import dask.array as da
import numpy as np
import pytest
from support import dense

import fibril as fb

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(params=[0, 4096], ids=["as if vast", "small"])
def few_cells(request, monkeypatch):
    monkeypatch.setattr("fibril._interop.chunk_type.layers.FEW_CELLS", request.param)


def uneven(fill, dtype="float64"):
    tensor = fb.random((9, 5, 4), 60, seed=0, dtype=dtype)
    if dtype == "float64":
        tensor = tensor.with_values(np.where(tensor.data > 0.95, np.nan, tensor.data.round(1)))
    tensor = tensor.with_fill(fill)
    return da.from_array(tensor, ((1, 3, 2, 1, 2), (2, 3), (4,))), tensor.todense()


PLAIN = ("sum", "prod", "min", "max", "mean", "var", "argmin", "argmax")
REDUCTIONS = (*PLAIN, *(f"nan{name}" for name in PLAIN), "any", "all", "count_nonzero")


@pytest.mark.parametrize(
    ("few_cells", "fill"), [(4096, 0), (0, 2), (0, np.nan)], indirect=["few_cells"]
)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions_of_uneven_chunks(few_cells, name, fill):
    x, cells = uneven(fill)
    for axis in (0, 2) if "arg" in name else (0, (0, 1), None):
        try:
            expected = getattr(np, name)(cells, axis=axis)
        except ValueError:
            with pytest.raises(ValueError, match="NaN"):
                getattr(da, name)(x, axis=axis).compute()
            continue
        result = getattr(da, name)(x, axis=axis).compute()
        assert isinstance(result, fb.Tensor) or axis is None
        np.testing.assert_allclose(dense(result), expected, atol=1e-12, strict=True)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float32", "complex64"])
def test_moments_of_any_dtype(few_cells, dtype):
    x, cells = uneven(1, dtype)
    plain = da.from_array(cells, x.chunks)
    for moment in (
        lambda a: a.mean(0, keepdims=True),
        lambda a: a.std(0, ddof=1),
        lambda a: a.var(1, ddof=7),
        lambda a: a.moment(3, axis=0),
    ):
        result, expected = dense(moment(x).compute()), moment(plain).compute()
        np.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-4, strict=True)


@pytest.mark.parametrize("keepdims", [False, True])
def test_the_position_among_all_cells(keepdims):
    x, cells = uneven(0, "float32")
    for lazy, known in (x, cells), (x[:, 1, 2], cells[:, 1, 2]):
        found = lazy.argmax(keepdims=keepdims).compute()
        np.testing.assert_array_equal(dense(found), known.argmax(keepdims=keepdims), strict=True)
    assert isinstance(np.argmax(x.compute(), axis=None, keepdims=True), fb.Tensor)


@pytest.mark.parametrize("name", [name for name in REDUCTIONS if "prod" not in name])
def test_no_reduction_makes_a_dense_chunk(name):
    n = 10**12
    coords = [[0, 5, 99, 7], [1, 1, n - 2, 3], [2, 2, 3, 9999]]
    tensor = fb.from_coords(coords, [3.0, -4.0, 5.0, np.nan], (100, n, 10_000), fill_value=1)
    x = da.from_array(tensor, ((1, 2, 4, 8, 85), (2, n - 2), (3, 9997)))
    for axis in [0, 2] if "arg" in name else [0, (0, 1)]:
        result, expected = (
            getattr(da, name)(x, axis=axis).compute(),
            getattr(fb, name)(tensor, axis),
        )
        assert isinstance(result, fb.Tensor)
        assert fb.allclose(result, expected, rtol=1e-9, atol=1e-20, equal_nan=True)


def test_chunks_of_different_fills_still_join_as_a_tensor(few_cells):
    x, cells = uneven(0, "int8")
    stacked = da.stack([x, x + 1, x]).rechunk((1, -1, -1, -1))
    expected = np.stack([cells, cells + 1, cells])
    np.testing.assert_array_equal(stacked.compute().todense(), expected)
    np.testing.assert_array_equal(stacked[[2, 1, 0, 1]].compute().todense(), expected[[2, 1, 0, 1]])


@pytest.mark.parametrize("total", [fb.sum, np.sum, lambda x, **how: x.cumsum(0)[-1:].sum(**how)])
def test_a_reduction_of_the_users_own(few_cells, total):
    x, cells = uneven(1, "int64")
    result = da.reduction(x, total, total, axis=0, dtype=x.dtype).compute()
    np.testing.assert_array_equal(result.todense(), cells.sum(0))


def smoothed(chunk):
    return chunk + np.roll(chunk, 1, 0)


HELPERS = {
    "ones_like": lambda x, t: np.ones_like(x),
    "full_like": lambda x, t: np.full_like(x, 3),
    "triu": lambda x, t: np.triu(x[:, :, 0]),
    "pad": lambda x, t: np.pad(x, 1),
    "cumsum": lambda x, t: x.cumsum(0),
    "median": lambda x, t: np.median(x, 0),
    "quantile": lambda x, t: np.quantile(x, [0.2, 0.9], 1),
    "nanquantile": lambda x, t: np.nanquantile(x, 0.9, 2),
    "isin": lambda x, t: np.isin(x, [0.5, 0.25]),
    "by a lazy index": lambda x, t: x[da.from_array(np.array([7, 0, 3]), 2)],
    "coarsen": lambda x, t: da.coarsen(np.sum, x, {2: 2}),
    "plus a tensor": lambda x, t: x + t,
    "from a tensor": lambda x, t: t - x,
    "a ufunc": lambda x, t: np.maximum(t[0], x),
    "where": lambda x, t: np.where(t > 0.5, x, t),
    "joined": lambda x, t: np.concatenate([t, x], 1),
    "times a tensor": lambda x, t: x[:, :, 0] @ t[0],
    "a tensor times": lambda x, t: t[0].T @ x[:, :, 0].T,
    "with dense chunks": lambda x, t: x * da.ones(x.shape, chunks=3),
} | {
    f"overlap, {edge}": lambda x, t, edge=edge: x.map_overlap(smoothed, {0: 1}, boundary=edge)
    for edge in ("none", "reflect", "periodic", "nearest", 0, 7)
}


@pytest.mark.parametrize("name", HELPERS)
def test_helpers_and_mixed_operands(name):
    x, cells = uneven(0, "float32")
    lazy = HELPERS[name](x, x.compute())
    assert isinstance(lazy, da.Array)
    expected = HELPERS[name](da.from_array(cells, x.chunks), cells).compute()
    np.testing.assert_allclose(lazy.compute().todense(), expected, rtol=1e-6)


def test_percentiles_of_a_vector():
    x, cells = uneven(0, "float32")
    expected = da.percentile(da.from_array(cells[:, 0, 0], x.chunks[:1]), [10, 90]).compute()
    np.testing.assert_allclose(dense(da.percentile(x[:, 0, 0], [10, 90]).compute()), expected)


@pytest.mark.parametrize(
    "make",
    [
        lambda **like: np.array([1, 0], "int8", ndmin=2, **like),
        lambda **like: np.asarray([[0.0, 2.5]], **like),
        lambda **like: np.arange(1, 9, 2, **like),
        lambda **like: np.zeros((2, 3), "int8", order="F", **like),
        lambda **like: np.ones(3, **like),
        lambda **like: np.full((2, 2), 7, **like),
        lambda **like: np.eye(2, 3, 1, **like),
        lambda **like: np.identity(2, bool, **like),
    ],
)
def test_numpy_makes_a_tensor_like_another(make):
    np.testing.assert_array_equal(make(like=fb.eye(2)).todense(), make(), strict=True)


def test_a_tensor_is_no_buffer_beside_a_cluster():
    pytest.importorskip("distributed")
    with pytest.raises(TypeError):
        memoryview(fb.eye(2))
    assert np.asarray(fb.eye(2)[1]).tolist() == [0, 1]


def test_an_unknown_order_is_refused():
    with pytest.raises(ValueError, match="order must be"):
        np.zeros_like(fb.eye(2), order="csr")


def run(code, **variables):
    command = [sys.executable, "-c", textwrap.dedent(code)]
    environment = os.environ | variables
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_dask_learns_of_tensors_when_it_is_imported_later():
    run("""
        import sys
        sys.modules["sparse"] = None  # Dask would spend seconds on importing it.
        import fibril as fb
        assert "dask" not in sys.modules
        import importlib
        importlib.reload(fb)
        import dask.array as da
        x = da.from_array(fb.eye(3).with_shape((10**12, 3)), (-1, 2))
        assert x.var(axis=1).compute().nnz == 3
        import dask, fibril.dask
        settings = dask.config.merge(*dask.config.defaults, dask.config.collect())
        assert dask.config.config == settings or sys.version_info < (3, 12)
    """)


@pytest.mark.skipif(
    sys.platform != "linux" or "LD_PRELOAD" in os.environ, reason="measures glibc's malloc"
)
def test_a_worker_holds_what_its_tensors_report_and_gives_it_back():
    code = """
        import os, sys
        import fibril as fb
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
        start = resident()
        tensors = [fb.random((10**6,) * 3, 1_100_000, seed=k) for k in range(3)]
        reported, held = sum(map(sys.getsizeof, tensors)), resident() - start
        del tensors
        print(held / reported, (resident() - start) / reported)
    """
    held, kept = map(float, run(code, MALLOC_TRIM_THRESHOLD_="65536").split())
    assert held < 1.12
    assert kept < 0.1
