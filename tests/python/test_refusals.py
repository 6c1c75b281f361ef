"""Bad arguments raise the documented error, and its message names the cause."""

import numpy as np
import pytest

import fibril as fb

M = fb.asarray([[1.0, 0, 2], [0, 3, 0]])
CSR = {1: [0, 1, 1]}


def borrow(shape, coordinates, values):
    return fb.assemble(shape, "coo", {0: np.array([0, 1])}, {0: coordinates}, values, copy=False)


REFUSALS = {
    ValueError: {
        "past the limit of 2\\^63": lambda: fb.zeros((2**63,)),
        "rank must be from 0 to 64": lambda: fb.zeros((1,) * 65),
        "negative extent": lambda: fb.zeros((2, -1)),
        "one-dimensional": lambda: fb.from_coords([[[0]]], [1]),
        "one number": lambda: M.with_fill([1, 2]),
        "imaginary part": lambda: M.with_fill(1j),
        "not a whole number": lambda: M.astype(int).with_fill(0.5),
        "leave fill_value out": lambda: fb.asarray(M, fill_value=1),
        "either nnz, or a density": lambda: fb.random((2,), 1, density=0.5),
        "from 1 to 1024": lambda: fb.set_num_threads(0),
        "capacity cannot be negative": lambda: fb.Builder((2,), capacity=-1),
        "not a cell of shape": lambda: fb.Builder((2,)).append((2,), 1),
        "dense level cannot be nonunique": lambda: fb.Format("dense,dense(nonunique),singleton"),
        "must be the last level": lambda: fb.Format("structured[2,4],dense"),
        "needs an ndim": lambda: fb.Format("coo").levels,
        "longer than 65536": lambda: fb.Format("coo" + " " * 2**16),
        "a new axis name": lambda: fb.Format("(i, i) -> (i : dense)"),
        "nonordered or soa": lambda: fb.Format("compressed(sorted)"),
        r"\\x1b": lambda: fb.Format("\x1b[2J"),
        "has no level 2": lambda: fb.assemble((2, 2), "csr", {2: [0]}, {}, []),
        "coordinates of level 1 are missing": lambda: fb.assemble((2, 2), "csr", CSR, {}, [1]),
        "last block": lambda: fb.assemble(
            (3,),
            "(i) -> (i floordiv 2 : dense, i mod 2 : compressed)",
            {1: [0, 0, 1]},
            {1: [1]},
            [1],
        ),
        "do not all fit int32": lambda: borrow((2**32,), np.uint32([2**31]), np.ones(1)),
        "native byte order": lambda: borrow((2,), np.array([0]), np.ones(1, ">f8")),
        "one group per axis": lambda: M.expand_shape([[0, 1]], (2, 3)),
        "unfolds along axis 0": lambda: fb.fold(M, 0, (3, 2)),
        "reshape changes the rank": lambda: M.with_shape((6,)),
        "give one for each": lambda: M.with_values([1]),
        "out must be a writable": lambda: M.todense(np.empty((3, 2))),
        "one destination each": lambda: fb.moveaxis(M, (0, 1), 0),
        "may differ only": lambda: fb.concatenate([M, M.T]),
        "must not be negative": lambda: fb.pad(M, -1),
        "no mode 'median'": lambda: fb.pad(M, 1, "median"),
        "to skip NaN": lambda: fb.nanmean(M, dtype=int),
        "both x and y, or neither": lambda: fb.where(M > 0, M),
        "dtype must be floating-point, not int": lambda: M.var(dtype=int),
        "no norm of order 'nuc'": lambda: fb.norm(M, "nuc"),
        "an operand has no axes": lambda: M @ fb.full((), 0.0),
        "must have the extents": lambda: fb.tensordot(M, M, 1),
        "cannot sum over -1": lambda: fb.tensordot(M, M, -1),
        "a list for each operand": lambda: fb.tensordot(M, M, (0, 1, 2)),
        "sorter has shape": lambda: fb.searchsorted(M[0], 1, sorter=[1, 0]),
        "could not convert string": lambda: fb.cov(M, ddof="x"),
        "labels run from 0": lambda: fb.einsum(M, [0, 4096]),
        "no arrays of rank 0": lambda: fb.zeros(()).to_scipy(),
        "index_base must be 0 or 1": lambda: fb.read("t.tns", index_base=2),
        "cannot keep -1": lambda: M.keep_largest(-1, 0),
        "at least 1 cell": lambda: M.keep_largest(1, 0, group=0),
        "order must be positive": lambda: fb.normalize(M, 0, 0),
        "needs 2 integer keys, not 3": lambda: fb.reduce_by(M, [0, 0, 1], 0),
        "give an initial value": lambda: M.max(where=M.pattern),
        "larger than": lambda: M[0].sum(where=M.pattern),
        "another name for ddof": lambda: M.var(ddof=1, correction=1),
        "offset 1 is given twice": lambda: fb.diags([1, 2], [1, 1], (3, 3)),
        "has 2 cells, but there are 3": lambda: fb.diags([1, 2, 3], 1, (3, 3)),
        "needs an inverse": lambda: fb.matrix_power(fb.eye(2), -1),
        "zeros needs a matrix": lambda: fb.block([[M, None]]),
        "has no NaN to say so": lambda: fb.quantile(np.zeros(0, int), 0.5, method="lower"),
    },
    TypeError: {
        "the path must be an integer": lambda: fb.einsum("ij,kj", M, M, optimize=[("a", "b")]),
        "cannot be interpreted as an integer": lambda: fb.gradient(M, edge_order=1.0),
        "tensors are immutable$": lambda: fb.matmul(np.ones(2), fb.prepare(M), out=[0, 0, 0]),
        "from_coords, asarray": fb.Tensor,
        "cannot hold <U1": lambda: fb.asarray(["a"]),
        "has no mask": lambda: fb.asarray(np.ma.masked_equal([0, 1], 0)),
        "a format is": lambda: M.asformat(None),
        "out must be a NumPy array": lambda: M.todense([]),
        "the rule 'safe'": lambda: M.astype(int, casting="safe"),
        "add: where must be boolean": lambda: np.add(M, 1, where=M),
        "immutable": lambda: M.__setitem__(0, 1),
        "has no length": lambda: len(fb.zeros(())),
        "where must be boolean": lambda: M.sum(where=M),
        "cannot take in float64": lambda: M.astype(int).at[0].add(0.5),
        "depends on the order": lambda: np.subtract.reduce(M),
        "needs every cell": lambda: np.histogram(M, "auto"),
        "not slices along an axis": lambda: np.unique(M, axis=0),
    },
    IndexError: {
        "no level 2": lambda: M.storage.positions(2),
        "no entry 0": lambda: fb.Builder((2,))[0],
        "from 0 to 1, not": lambda: np.add.reduceat(M, [2]),
        "key -1 is negative": lambda: fb.reduce_by(M, [0, -1], 0),
        "key 2 is out of range": lambda: fb.reduce_by(M, [0, 2], 0, size=2),
    },
    OverflowError: {"does not fit int64": lambda: M.astype(int).with_fill(2**70)},
    MemoryError: {"ask for fewer": lambda: fb.random((2**40, 2**40), density=0.5)},
}


@pytest.mark.parametrize(
    ("error", "words"), [(error, words) for error, calls in REFUSALS.items() for words in calls]
)
def test_the_error_names_the_cause(error, words):
    with pytest.raises(error, match=words):
        REFUSALS[error][words]()
