"""The matrices of the everyday race, and the other operands that its calls take."""

import math
from collections.abc import Callable
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.random import Generator

import fibril as fb

SIZES = {"small": 200, "medium": 20_000, "large": 2_000_000}
"""About how many entries a matrix has."""

MOST_DENSE_CELLS = 50_000_000


class TooLargeError(Exception):
    """The call needs every cell of a matrix that has too many."""


def mesh(entries: int, rng: Generator) -> Any:
    """Each point of a square grid is tied to itself and its eight neighbours."""
    side = 2 * max(round(math.sqrt(entries) / 6), 3)
    y, x, dy, dx = np.indices((side, side, 3, 3)).reshape(4, -1)
    to_y, to_x = y + dy - 1, x + dx - 1
    inside = (np.minimum(to_y, to_x) >= 0) & (np.maximum(to_y, to_x) < side)
    cells = (y * side + x)[inside], (to_y * side + to_x)[inside]
    return sp.coo_array((rng.uniform(0.5, 1.5, inside.sum()), cells), shape=(side**2,) * 2)


def graph(entries: int, rng: Generator) -> Any:
    """Eight edges a node on average, with degrees that follow a power law."""
    nodes = 2 * (entries // 16)
    weights = rng.permutation(np.arange(1, nodes + 1) ** -0.5)
    cells = tuple(rng.choice(nodes, (2, entries), p=weights / weights.sum()))
    return sp.coo_array((rng.uniform(0.5, 1.5, entries), cells), shape=(nodes, nodes))


def counts(entries: int, rng: Generator) -> Any:
    """Small counts in float32, in one cell of twenty, as of genes in cells or words in texts."""
    side = 2 * round(math.sqrt(5 * entries))
    values = (1 + rng.poisson(1.5, entries)).astype(np.float32)
    return sp.coo_array((values, tuple(rng.integers(side, size=(2, entries)))), shape=(side, side))


INPUTS: dict[str, Callable[[int, Generator], Any]] = {
    "mesh": mesh,
    "graph": graph,
    "counts": counts,
}
"""Each is square, with an even side so that blocks of 2 x 2 tile it."""


def canonical(matrix: Any) -> Any:
    """CSR as SciPy is fastest on it: sorted, without duplicates, and with int32 indices."""
    matrix = sp.csr_array(matrix)
    matrix.sum_duplicates()
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    return matrix


class Operands:
    """What a call works on, with the sparse matrices held by `lib`. A seed gives either library
    the same numbers."""

    def __init__(self, lib: ModuleType, matrix: Any, seed: int) -> None:
        def held(sparse: Any) -> Any:
            return fb.asarray(sparse) if lib is fb else sparse

        rng = np.random.default_rng(seed)
        a = canonical(matrix)
        n, dtype = a.shape[0], a.dtype
        self.lib: Any = lib
        self.shape, self.half = (n, n), n // 2
        self.other_dtype = "float64" if dtype == "float32" else "float32"

        self.x = rng.random(n, dtype)
        self.x8, self.x64 = rng.random((n, 8), dtype), rng.random((n, 64), dtype)
        self.order = rng.permutation(n)
        self.few = rng.choice(n, 5, replace=False)
        self.rows, self.columns = rng.integers(n, size=(2, n // 4))
        self.mask = rng.random(n) < 0.5
        listed, shuffle = a.tocoo(), rng.permutation(a.nnz)
        self.coords = listed.row[shuffle], listed.col[shuffle]
        self.values = listed.data[shuffle]

        # The second operand shares some cells with the first, and has some of its own.
        b = canonical(sp.vstack([a[1:], a[:1]]) + sp.eye_array(n, dtype=dtype))
        self.a, self.b = held(a), held(b)
        self.csc, self.csc_b = held(a.tocsc()), held(b.tocsc())
        self.coo, self.coo_b = held(listed), held(b.tocoo())
        self.bsr, self.bsr_b = (held(m.tobsr((2, 2)).sorted_indices()) for m in (a, b))

        # A multigrid solver's aggregation: each row belongs to one of a quarter as many groups.
        members = np.arange(n), rng.integers(n // 4, size=n)
        groups = canonical(sp.coo_array((np.ones(n, dtype), members), shape=(n, n // 4)))
        self.groups, self.csc_groups = held(groups), held(groups.tocsc())
        frontier = sp.coo_array((np.ones(5, dtype), (self.few, [0] * 5)), shape=(n, 1))
        self.frontier = held(canonical(frontier).tocsc())
        self.identity = held(sp.eye_array(2, dtype=dtype, format="csr"))

    def densify(self, matrix: Any) -> Any:
        if math.prod(self.shape) > MOST_DENSE_CELLS:
            raise TooLargeError
        return matrix.todense() if self.lib is fb else matrix.toarray()

    @cached_property
    def cells(self) -> Any:
        return self.densify(self.a)
