"""The jobs of the race: their inputs, and the right answer to each from plain NumPy.

A sparse answer is (coords, values), sorted row-major with no duplicates. A dense one is an array.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = Sequence[int]
Entries = tuple[Any, Array]
"""Coordinates, one row per axis, and values."""

SHAPES: dict[str, tuple[int, ...]] = {
    "cube": (4000, 3000, 2000),
    "cube_other": (4000, 3000, 2000),
    "cube_regrouped": (1500, 6400, 2500),
    "skewed": (60_000, 50_000, 9000, 700),
    "matrix": (1_000_000, 600_000),
    "matrix_regrouped": (1_500_000, 400_000),
    "volume": (400, 400, 400),
    "small": (20, 30, 40),
}

LAYOUT = [
    "reshape_merge", "reshape_regroup", "reshape_csr", "build", "build_skewed", "build_csr",
    "transpose_201", "transpose_210", "transpose_skewed", "unfold_csr", "csr_to_csc",
    "to_dense", "from_dense", "small_reshape",
]  # fmt: skip
FILES = ["read_mtx", "write_mtx", "read_tns"]
COMPUTE = ["add", "multiply", "sum_first", "sum_last", "slice", "spmv", "spmm", "spgemm", "mttkrp"]
GROUPS = {"layout": LAYOUT, "files": FILES, "compute": COMPUTE}
TITLES = {
    "reshape_merge": "Merge two axes of a cube",
    "reshape_regroup": "Reshape all axes of a cube",
    "reshape_csr": "Reshape CSR to CSR",
    "build": "Build a cube from shuffled entries",
    "build_skewed": "Build a skewed tensor of four axes",
    "build_csr": "Build CSR from shuffled entries",
    "transpose_201": "Move a cube's last axis first",
    "transpose_210": "Reverse a cube's axes",
    "transpose_skewed": "Transpose a skewed tensor",
    "unfold_csr": "Unfold a cube into CSR",
    "csr_to_csc": "Convert CSR to CSC",
    "to_dense": "Densify 64 million cells",
    "from_dense": "Take in 64 million dense cells",
    "small_reshape": "Reshape 100 entries",
    "read_mtx": "Read a .mtx file",
    "write_mtx": "Write a .mtx file",
    "read_tns": "Read a .tns file",
    "add": "Add two cubes",
    "multiply": "Multiply two cubes cell by cell",
    "sum_first": "Sum a cube over its first axis",
    "sum_last": "Sum a cube over its last axis",
    "slice": "Slice two axes of a cube",
    "spmv": "Matrix times a vector",
    "spmm": "Matrix times 16 dense columns",
    "spgemm": "Matrix times a sparse matrix",
    "mttkrp": "Cube times two factors (MTTKRP)",
}


def canonical(coords: Any, values: Array, shape: Shape) -> Entries:
    keys, slot = np.unique(np.ravel_multi_index(tuple(coords), shape), return_inverse=True)
    summed = np.bincount(slot, weights=values, minlength=len(keys)).astype(values.dtype)
    return np.array(np.unravel_index(keys, shape), dtype=np.int32), summed


def reshaped(coords: Any, values: Array, shape: Shape, new_shape: Shape) -> Entries:
    return np.unravel_index(np.ravel_multi_index(tuple(coords), shape), new_shape), values


def permuted(coords: Array, values: Array, shape: Shape, axes: Sequence[int]) -> Entries:
    return canonical(coords[list(axes)], values, [shape[a] for a in axes])


class Inputs:
    """Seeded inputs, made once and kept in `folder` so that every contender gets the same."""

    rank = 16
    """The columns of a dense operand."""

    def __init__(self, nnz: int, seed: int, folder: Path) -> None:
        self.nnz, self.seed, self.folder = nnz, seed, folder
        self.shape: dict[str, tuple[int, ...]] = SHAPES | {"square": (max(nnz // 50, 100),) * 2}

    def _kept(self, name: str, make: Callable[[], Entries]) -> Entries:
        path = self.folder / f"{name}.npz"
        if not path.exists():
            coords, values = make()
            np.savez(path, coords=coords, values=values)
        with np.load(path) as kept:
            return kept["coords"], kept["values"]

    def raw(self, name: str) -> tuple[Array, Array, Shape]:
        """Entries in random order, some of them repeated: (coords, values, shape)."""
        shape = self.shape[name]

        def make() -> Entries:
            rng = np.random.default_rng([self.seed, *name.encode()])
            count = {"small": 100, "volume": math.prod(shape) // 50, "square": self.nnz // 5}.get(
                name, self.nnz
            )
            if name == "skewed":  # log-uniform popularity, as in event counts
                coords = [
                    rng.permutation(n)[(n ** rng.random(count)).astype(np.int64) - 1] for n in shape
                ]
            else:
                coords = [rng.integers(n, size=count) for n in shape]
            listed = np.array(coords, dtype=np.int32)
            if name == "cube_other":  # shares half of its entries with the cube
                listed[:, ::2] = self.raw("cube")[0][:, ::2]
            return listed, (rng.random(count) + 0.5).astype(
                np.float32 if name == "volume" else np.float64
            )

        return *self._kept(f"raw_{name}", make), shape

    def sorted(self, name: str) -> tuple[Array, Array, Shape]:
        return *self._kept(f"sorted_{name}", lambda: canonical(*self.raw(name))), self.shape[name]

    def dense(self, *shape: int) -> Array:
        return np.random.default_rng([self.seed, *shape]).random(shape)

    @cached_property
    def volume(self) -> Array:
        coords, values, shape = self.sorted("volume")
        out = np.zeros(shape, values.dtype)
        out[tuple(coords)] = values
        return out

    @cached_property
    def factors(self) -> list[Array]:
        return [self.dense(n, self.rank) for n in self.shape["cube"]]

    @cached_property
    def window(self) -> tuple[slice, ...]:
        _, b, c = self.shape["cube"]
        return np.s_[:, b // 4 : 3 * b // 4, : c // 2]

    @cached_property
    def mtx(self) -> Path:
        import scipy.io
        import scipy.sparse

        path = self.folder / "matrix.mtx"
        if not path.exists():
            coords, values, shape = self.sorted("matrix")
            scipy.io.mmwrite(path, scipy.sparse.coo_array((values, tuple(coords)), shape=shape))
        return path

    @cached_property
    def tns(self) -> Path:
        path = self.folder / "cube.tns"
        if not path.exists():
            coords, values, _ = self.sorted("cube")
            rows = zip(*(coords + 1).tolist(), values.tolist(), strict=True)
            with path.open("w") as file:
                file.writelines(f"{i} {j} {k} {value!r}\n" for i, j, k, value in rows)
        return path


def expected(job: str, data: Inputs) -> Entries | Array:
    shape = data.shape
    a, b, c = shape["cube"]
    match job:
        case "reshape_merge":
            return reshaped(*data.sorted("cube"), (a, b * c))
        case "reshape_regroup":
            return reshaped(*data.sorted("cube"), shape["cube_regrouped"])
        case "reshape_csr":
            return reshaped(*data.sorted("matrix"), shape["matrix_regrouped"])
        case "small_reshape":
            return reshaped(*data.sorted("small"), (150, 160))
        case "build" | "read_tns":
            return data.sorted("cube")[:2]
        case "build_skewed":
            return data.sorted("skewed")[:2]
        case "build_csr" | "read_mtx" | "write_mtx":
            return data.sorted("matrix")[:2]
        case "transpose_201":
            return permuted(*data.sorted("cube"), (2, 0, 1))
        case "transpose_210":
            return permuted(*data.sorted("cube"), (2, 1, 0))
        case "transpose_skewed":
            return permuted(*data.sorted("skewed"), (3, 1, 0, 2))
        case "unfold_csr":
            return reshaped(*permuted(*data.sorted("cube"), (1, 0, 2)), (b, a, c), (b, a * c))
        case "csr_to_csc":
            return permuted(*data.sorted("matrix"), (1, 0))  # read column by column
        case "to_dense":
            return data.volume
        case "from_dense":
            return data.sorted("volume")[:2]
    if job in ("spmv", "spmm"):
        (rows, cols), values, (m, n) = data.sorted("matrix")
        x = data.dense(n)[:, None] if job == "spmv" else data.dense(n, data.rank)
        return np.stack([np.bincount(rows, values * column[cols], m) for column in x.T], axis=1)
    if job == "spgemm":
        (rows, cols), values, square = data.sorted("square")
        start = np.searchsorted(rows, np.arange(square[0] + 1))
        length = np.diff(start)[cols]
        left = np.repeat(np.arange(len(rows)), length)
        right = np.arange(len(left)) + (start[cols] - (np.cumsum(length) - length))[left]
        return canonical((rows[left], cols[right]), values[left] * values[right], square)
    coords, values, cube = data.sorted("cube")
    match job:
        case "sum_first":
            return canonical(coords[1:], values, cube[1:])
        case "sum_last":
            return canonical(coords[:2], values, cube[:2])
        case "slice":
            keep = (coords[1] >= b // 4) & (coords[1] < 3 * b // 4) & (coords[2] < c // 2)
            return coords[:, keep] - np.array([[0], [b // 4], [0]]), values[keep]
        case "mttkrp":
            _, v, w = data.factors
            columns = [values * v[coords[1], r] * w[coords[2], r] for r in range(data.rank)]
            return np.stack([np.bincount(coords[0], column, a) for column in columns], axis=1)
    other, other_values, _ = data.sorted("cube_other")
    if job == "add":
        return canonical(np.hstack([coords, other]), np.hstack([values, other_values]), cube)
    keys = [np.ravel_multi_index(tuple(x), cube) for x in (coords, other)]
    _, mine, theirs = np.intersect1d(keys[0], keys[1], assume_unique=True, return_indices=True)
    return coords[:, mine], values[mine] * other_values[theirs]


def digest(answer: Entries | Array) -> tuple[list[int], float]:
    """(exact part, approximate part) of an answer; both depend on the order of its entries."""
    coords, values = answer if isinstance(answer, tuple) else ((), answer)
    values = np.asarray(values).ravel()
    weight = np.arange(len(values), dtype=np.uint64) % np.uint64(1000003) + np.uint64(1)
    exact = [len(values)] + [
        int((np.asarray(axis).astype(np.uint64) * weight).sum()) for axis in coords
    ]
    return exact, float((values * weight.astype(np.float64)).sum())
