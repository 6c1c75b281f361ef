"""How each library does each job, by the fastest route known to the same sorted answer.

A contender returns (jobs, read). jobs[name]() prepares the operands, untimed, and returns the call
to time. read(result) gives the result's entries in the order they are stored, untimed.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from jobs import Array, Entries, Inputs, Shape

Maker = Callable[[], Any]
Contender = tuple[dict[str, Maker], Callable[[Any], Any]]


def bind(function: Callable[..., Any], *operands: Maker) -> Maker:
    """Defers making the operands until the job is chosen."""
    return lambda: partial(function, *(make() for make in operands))


def reread(path: Path) -> Entries:
    import scipy.io

    matrix = scipy.io.mmread(path)
    return (matrix.row, matrix.col), matrix.data


def fibril(data: Inputs) -> Contender:
    import fibril as fb

    def tensor(name: str, format: str = "coo") -> Maker:
        return lambda: fb.from_coords(*data.sorted(name), format=format)

    def raw(name: str) -> Maker:
        return lambda: data.raw(name)

    def done(t: Any) -> Any:  # touches the storage, so that deferred work is timed too
        t.storage.values, t.storage.coordinates(len(t.format.levels) - 1)
        return t

    def write(t: Any) -> Path:
        fb.write(data.folder / "out.mtx", t)
        return data.folder / "out.mtx"

    def read(t: Any) -> Any:
        if not isinstance(t, fb.Tensor):
            return t if isinstance(t, np.ndarray) else reread(t)
        return (t.coords[::-1] if t.format == fb.Format("csc") else t.coords), t.data

    cube, other, matrix, shape = (
        tensor("cube"),
        tensor("cube_other"),
        tensor("matrix", "csr"),
        data.shape,
    )
    n = shape["matrix"][1]
    return {
        "reshape_merge": bind(lambda t: done(t.reshape((t.shape[0], -1), format="coo")), cube),
        "reshape_regroup": bind(
            lambda t: done(t.reshape(shape["cube_regrouped"], format="coo")), cube
        ),
        "reshape_csr": bind(
            lambda t: done(t.reshape(shape["matrix_regrouped"], format="csr")), matrix
        ),
        "small_reshape": bind(lambda t: t.reshape((150, 160)), tensor("small")),
        "build": bind(lambda x: done(fb.from_coords(*x)), raw("cube")),
        "build_skewed": bind(lambda x: done(fb.from_coords(*x)), raw("skewed")),
        "build_csr": bind(lambda x: done(fb.from_coords(*x, format="csr")), raw("matrix")),
        "transpose_201": bind(lambda t: done(t.transpose((2, 0, 1), format="coo")), cube),
        "transpose_210": bind(lambda t: done(t.transpose((2, 1, 0), format="coo")), cube),
        "transpose_skewed": bind(
            lambda t: done(t.transpose((3, 1, 0, 2), format="coo")), tensor("skewed")
        ),
        "unfold_csr": bind(lambda t: done(t.unfold(1, format="csr")), cube),
        "csr_to_csc": bind(lambda t: done(t.asformat("csc")), matrix),
        "to_dense": bind(lambda t: t.todense(), tensor("volume")),
        "from_dense": bind(lambda x: done(fb.asarray(x, format="coo")), lambda: data.volume),
        "read_mtx": bind(lambda p: done(fb.read(p, format="coo")), lambda: data.mtx),
        "write_mtx": bind(write, tensor("matrix")),
        "read_tns": bind(lambda p: done(fb.read(p, format="coo")), lambda: data.tns),
        "add": bind(lambda x, y: done(x + y), cube, other),
        "multiply": bind(lambda x, y: done(x * y), cube, other),
        "sum_first": bind(lambda t: done(t.sum(axis=0)), cube),
        "sum_last": bind(lambda t: done(t.sum(axis=2)), cube),
        "slice": bind(lambda t: done(t[data.window]), cube),
        "spmv": bind(lambda t, x: t @ x, matrix, lambda: data.dense(n)),
        "spmm": bind(lambda t, x: t @ x, matrix, lambda: data.dense(n, data.rank)),
        "spgemm": bind(lambda t: done(t @ t), tensor("square", "csr")),
        "mttkrp": bind(
            lambda t, f: fb.einsum("ijk,jr,kr->ir", t, f[1], f[2]),
            cube,
            lambda: data.factors,
        ),
    }, read


def scipy(data: Inputs) -> Contender:
    import scipy.io
    import scipy.sparse as sp

    def make(coords: Any, values: Array, shape: Shape) -> Any:
        return sp.coo_array((values, tuple(coords)), shape=shape)

    def tensor(name: str) -> Maker:
        def prepare() -> Any:
            t = make(*data.sorted(name))
            t.has_canonical_format = True
            return t

        return prepare

    def tidy(t: Any) -> Any:
        t.sum_duplicates()
        return t

    def via_csr(
        t: Any,
    ) -> Any:  # CSR's counting sort is far quicker than the lexsort behind COO's sum_duplicates
        return t.reshape((t.shape[0], -1)).tocsr().tocoo().reshape(t.shape)

    def rows(t: Any) -> Any:
        return t.reshape((t.shape[0], -1)).tocsr()

    def write(t: Any) -> Path:
        scipy.io.mmwrite(data.folder / "out.mtx", t, symmetry="general")
        return data.folder / "out.mtx"

    def mttkrp(t: Any, factors: list[Array]) -> Any:
        (i, j, k), (_, v, w) = t.coords, factors
        spread = sp.csr_array(
            (t.data, np.arange(t.nnz), np.searchsorted(i, np.arange(t.shape[0] + 1)))
        )
        return spread @ (v[j] * w[k])

    def read(t: Any) -> Any:
        if not sp.issparse(t):
            return t if isinstance(t, np.ndarray) else reread(t)
        t = (t.T if t.format == "csc" else t).tocoo()
        return t.coords, t.data

    def summed(t: Any, axis: int) -> Any:
        keep = [a for a in range(3) if a != axis]
        return make([t.coords[a] for a in keep], t.data, [t.shape[a] for a in keep]).tocsr()

    cube, other, shape = tensor("cube"), tensor("cube_other"), data.shape
    matrix, n = lambda: tensor("matrix")().tocsr(), shape["matrix"][1]
    return {
        "reshape_merge": bind(lambda t: t.reshape((t.shape[0], -1)), cube),
        "reshape_regroup": bind(lambda t: t.reshape(shape["cube_regrouped"]), cube),
        "reshape_csr": bind(lambda t: t.reshape(shape["matrix_regrouped"]).tocsr(), matrix),
        "small_reshape": bind(lambda t: t.reshape((150, 160)), tensor("small")),
        "build": bind(lambda x: via_csr(make(*x)), lambda: data.raw("cube")),
        "build_skewed": bind(lambda x: via_csr(make(*x)), lambda: data.raw("skewed")),
        "build_csr": bind(lambda x: make(*x).tocsr(), lambda: data.raw("matrix")),
        "transpose_201": bind(lambda t: via_csr(t.transpose((2, 0, 1))), cube),
        "transpose_210": bind(lambda t: via_csr(t.transpose((2, 1, 0))), cube),
        "transpose_skewed": bind(lambda t: via_csr(t.transpose((3, 1, 0, 2))), tensor("skewed")),
        "unfold_csr": bind(lambda t: rows(t.transpose((1, 0, 2))), cube),
        "csr_to_csc": bind(lambda t: t.tocsc(), matrix),
        "to_dense": bind(lambda t: t.toarray(), tensor("volume")),
        "from_dense": bind(sp.coo_array, lambda: data.volume),
        "read_mtx": bind(scipy.io.mmread, lambda: data.mtx),
        "write_mtx": bind(write, tensor("matrix")),
        "add": bind(lambda x, y: (rows(x) + rows(y)).tocoo().reshape(x.shape), cube, other),
        "multiply": bind(
            lambda x, y: rows(x).multiply(rows(y)).tocoo().reshape(x.shape), cube, other
        ),
        "sum_first": bind(lambda t: summed(t, 0), cube),
        "sum_last": bind(lambda t: summed(t, 2), cube),
        "slice": bind(lambda t: t[data.window], cube),
        "spmv": bind(lambda t, x: t @ x, matrix, lambda: data.dense(n)),
        "spmm": bind(lambda t, x: t @ x, matrix, lambda: data.dense(n, data.rank)),
        "spgemm": bind(lambda t: tidy(t @ t), lambda: tensor("square")().tocsr()),
        "mttkrp": bind(mttkrp, cube, lambda: data.factors),
    }, read


def pydata(data: Inputs) -> Contender:
    import sparse

    def tensor(name: str) -> Maker:
        return lambda: sparse.COO(*data.sorted(name), has_duplicates=False, sorted=True)

    def build(entries: Any) -> Any:
        return sparse.COO(*entries)

    def read(t: Any) -> Any:
        if isinstance(t, sparse.GCXS):
            rows = np.repeat(np.arange(len(t.indptr) - 1), np.diff(t.indptr))
            return (rows, t.indices), t.data
        return t if isinstance(t, np.ndarray) else (t.coords, t.data)

    def csr(t: Any) -> Any:
        return sparse.GCXS.from_coo(t, compressed_axes=(0,))

    cube, other, shape = tensor("cube"), tensor("cube_other"), data.shape
    matrix, n = lambda: csr(tensor("matrix")()), shape["matrix"][1]
    return {
        "reshape_merge": bind(lambda t: t.reshape((t.shape[0], -1)), cube),
        "reshape_regroup": bind(lambda t: t.reshape(shape["cube_regrouped"]), cube),
        "reshape_csr": bind(
            lambda t: t.reshape(shape["matrix_regrouped"], compressed_axes=(0,)), matrix
        ),
        "small_reshape": bind(lambda t: t.reshape((150, 160)), tensor("small")),
        "build": bind(build, lambda: data.raw("cube")),
        "build_skewed": bind(build, lambda: data.raw("skewed")),
        "build_csr": bind(lambda x: csr(build(x)), lambda: data.raw("matrix")),
        "transpose_201": bind(lambda t: t.transpose((2, 0, 1)), cube),
        "transpose_210": bind(lambda t: t.transpose((2, 1, 0)), cube),
        "transpose_skewed": bind(lambda t: t.transpose((3, 1, 0, 2)), tensor("skewed")),
        "unfold_csr": bind(lambda t: sparse.GCXS.from_coo(t, compressed_axes=(1,)), cube),
        "csr_to_csc": bind(lambda t: t.change_compressed_axes((1,)), matrix),
        "to_dense": bind(lambda t: t.todense(), tensor("volume")),
        "from_dense": bind(sparse.COO.from_numpy, lambda: data.volume),
        "add": bind(lambda x, y: x + y, cube, other),
        "multiply": bind(lambda x, y: x * y, cube, other),
        "sum_first": bind(lambda t: t.sum(axis=0), cube),
        "sum_last": bind(lambda t: t.sum(axis=2), cube),
        "slice": bind(lambda t: t[data.window], cube),
        "spmv": bind(lambda t, x: t @ x, matrix, lambda: data.dense(n)),
        "spmm": bind(lambda t, x: t @ x, matrix, lambda: data.dense(n, data.rank)),
    }, read


def torch(data: Inputs) -> Contender:
    import torch

    def operands(coords: Array, values: Array, shape: Shape) -> Any:
        return torch.from_numpy(coords.astype(np.int64)), torch.from_numpy(values), shape

    def tensor(name: str) -> Maker:
        return lambda: torch.sparse_coo_tensor(*operands(*data.sorted(name)), is_coalesced=True)

    def csr(name: str) -> Maker:
        def prepare() -> Any:
            t = tensor(name)().to_sparse_csr()
            return torch.sparse_csr_tensor(
                t.crow_indices().int(), t.col_indices().int(), t.values(), t.shape
            )

        return prepare

    def raw(name: str) -> Maker:
        return lambda: operands(*data.raw(name))

    def dense(*shape: int) -> Maker:
        return lambda: torch.from_numpy(data.dense(*shape))

    def read(t: Any) -> Any:
        if t.layout == torch.strided:
            return t.numpy()
        t = (t.t() if t.layout == torch.sparse_csc else t).to_sparse_coo()
        return t._indices().numpy(), t._values().numpy()

    cube, other, n = tensor("cube"), tensor("cube_other"), data.shape["matrix"][1]
    return {
        "build": bind(lambda x: torch.sparse_coo_tensor(*x).coalesce(), raw("cube")),
        "build_skewed": bind(lambda x: torch.sparse_coo_tensor(*x).coalesce(), raw("skewed")),
        "build_csr": bind(lambda x: torch.sparse_coo_tensor(*x).to_sparse_csr(), raw("matrix")),
        "transpose_201": bind(lambda t: t.permute(2, 0, 1).coalesce(), cube),
        "transpose_210": bind(lambda t: t.permute(2, 1, 0).coalesce(), cube),
        "transpose_skewed": bind(lambda t: t.permute(3, 1, 0, 2).coalesce(), tensor("skewed")),
        "csr_to_csc": bind(lambda t: t.to_sparse_csc(), csr("matrix")),
        "to_dense": bind(lambda t: t.to_dense(), tensor("volume")),
        "from_dense": bind(lambda x: x.to_sparse(), lambda: torch.from_numpy(data.volume)),
        "add": bind(lambda x, y: (x + y).coalesce(), cube, other),
        "multiply": bind(lambda x, y: (x * y).coalesce(), cube, other),
        "sum_first": bind(lambda t: torch.sparse.sum(t, 0), cube),
        "sum_last": bind(lambda t: torch.sparse.sum(t, 2), cube),
        "spmv": bind(lambda t, x: t @ x, csr("matrix"), dense(n)),
        "spmm": bind(lambda t, x: t @ x, csr("matrix"), dense(n, data.rank)),
    }, read


def jax(data: Inputs) -> Contender:
    import jax

    jax.config.update("jax_enable_x64", True)  # its reshape needs 64-bit indices at these sizes
    import jax.numpy as jnp
    from jax.experimental.sparse import BCOO

    def tensor(name: str) -> Maker:
        def prepare() -> Any:
            coords, values, shape = data.sorted(name)
            arrays = jnp.asarray(values), jnp.asarray(coords.T, dtype=jnp.int64)
            return BCOO(arrays, shape=shape, indices_sorted=True, unique_indices=True)

        return prepare

    def jitted(function: Callable[..., Any]) -> Callable[[Any], Any]:
        compiled = jax.jit(function)
        return lambda t: jax.block_until_ready(compiled(t))

    def read(t: Any) -> Any:
        return (
            (np.asarray(t.indices).T, np.asarray(t.data)) if isinstance(t, BCOO) else np.asarray(t)
        )

    cube = tensor("cube")
    return {
        "reshape_merge": bind(jitted(lambda t: t.reshape((t.shape[0], -1))), cube),
        "reshape_regroup": bind(jitted(lambda t: t.reshape(data.shape["cube_regrouped"])), cube),
        "small_reshape": bind(jitted(lambda t: t.reshape((150, 160))), tensor("small")),
        "transpose_201": bind(jitted(lambda t: t.transpose((2, 0, 1)).sort_indices()), cube),
        "to_dense": bind(jitted(lambda t: t.todense()), tensor("volume")),
    }, read


def graphblas(data: Inputs) -> Contender:
    import graphblas as gb

    def operands(coords: Array, values: Array, shape: Shape) -> Any:
        return *coords.astype(np.uint64), values, shape

    def make(entries: Any, **options: Any) -> Any:
        rows, cols, values, (m, n) = entries
        return gb.Matrix.from_coo(rows, cols, values, nrows=m, ncols=n, **options).wait()

    def matrix(name: str) -> Maker:
        return lambda: make(operands(*data.sorted(name)))

    def read(t: Any) -> Any:
        if isinstance(t, gb.Vector) or t.ncols == data.rank:
            return t.to_dense(0.0)
        *coords, values = t.to_coo()
        return coords, values

    n = data.shape["matrix"][1]
    return {
        "reshape_csr": bind(
            lambda t: t.ss.reshape(*data.shape["matrix_regrouped"]).wait(), matrix("matrix")
        ),
        "build_csr": bind(
            lambda x: make(x, dup_op=gb.binary.plus), lambda: operands(*data.raw("matrix"))
        ),
        "csr_to_csc": bind(lambda t: t.T.new().wait(), matrix("matrix")),
        "spmv": bind(
            lambda t, x: (t @ x).new().wait(),
            matrix("matrix"),
            lambda: gb.Vector.from_dense(data.dense(n)),
        ),
        "spmm": bind(
            lambda t, x: (t @ x).new().wait(),
            matrix("matrix"),
            lambda: gb.Matrix.from_dense(data.dense(n, data.rank)),
        ),
        "spgemm": bind(lambda t: (t @ t).new().wait(), matrix("square")),
    }, read


def arrow(data: Inputs) -> Contender:
    """No peer reads .tns quickly, so the baseline is Arrow's threaded CSV reader."""
    import pyarrow as pa
    import pyarrow.csv as csv

    options = csv.ReadOptions(column_names=list("ijkv")), csv.ParseOptions(delimiter=" ")
    types = csv.ConvertOptions(column_types=dict.fromkeys("ijk", pa.int32()) | {"v": pa.float64()})
    return {
        "read_tns": bind(lambda path: csv.read_csv(path, *options, types), lambda: data.tns)
    }, lambda table: (
        [table[axis].to_numpy() - 1 for axis in "ijk"],
        table["v"].to_numpy(),
    )


CONTENDERS = {f.__name__: f for f in (scipy, pydata, torch, jax, graphblas, arrow, fibril)}
DISTRIBUTIONS = {"pydata": "sparse", "graphblas": "python-graphblas", "arrow": "pyarrow"}
"""Where a contender is installed under another name."""
