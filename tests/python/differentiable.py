"""The products and patterns that fibril.torch and fibril.jax are both tested on."""

import itertools
import runpy
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import fibril as fb

MATRIX_FORMATS = ["csr", "coo", "csc", "dcsr", "bsr(2,3)", "dense", "dense,loose_compressed"]
PACKED = "dense,structured[3, 4], crdWidth = 2"
CUBE_FORMATS = ["coo", "csf", "(i, j, k) -> (k : dense, i : compressed, j : dense)"]


class Case(NamedTuple):
    subscripts: str
    shape: tuple
    dense: list
    format: str = "coo"

    def __str__(self):
        return f"{self.subscripts} {self.format}"

    def draw(self, dtype=float):
        """The pattern, and the dense operands."""
        return pattern(self.shape, self.format, dtype), [numbers(s, dtype) for s in self.dense]


_counter = itertools.count()


def numbers(shape, dtype=float):
    rng = np.random.default_rng(next(_counter))
    real, imaginary = rng.normal(size=(2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def pattern(shape, format="coo", dtype=float):
    """About half of the cells. The second row, if there is one, is empty."""
    index = np.indices(shape, sparse=True)
    stored = sum(index) % 3 != 1
    if len(shape) > 1:
        stored = stored & (index[0] != 1)
    return fb.asarray(numbers(shape, dtype) * stored, format=format)


EINSUMS = [
    *(Case("ij,jd->id", (3, 4), [(4, 2)], format) for format in [*MATRIX_FORMATS, PACKED]),
    *(Case("ijk,jr,kr->ir", (3, 2, 4), [(2, 2), (4, 2)], format) for format in CUBE_FORMATS),
    Case("ij,i,j", (3, 4), [(3,), (4,)], "csr"),
    Case("ij->j", (3, 4), [], "csc"),
    Case("ij->", (3, 4), [], "csr"),
    Case("ij->ij", (3, 2), [], "dense"),
    Case("ij,ij->ji", (3, 4), [(3, 4)], "csr"),
    Case("ii,i->i", (4, 4), [(4,)], "csr"),
    Case("ij,jjk->i", (3, 2), [(2, 2, 3)]),
    Case("ij,jk,kl->il", (3, 4), [(4, 2), (2, 3)], "csc"),
    Case("...ij,...j->...i", (1, 3, 4), [(2, 4)]),
    Case("ij,jd,->id", (3, 4), [(1, 2), ()], "csr"),
    Case(",i->i", (), [(2,)]),
]
SAMPLEDS = [
    *(Case("id,jd->ij", (3, 4), [(3, 2), (4, 2)], format) for format in [*MATRIX_FORMATS, PACKED]),
    *(Case("ir,jr,kr->ijk", (3, 2, 4), [(3, 2), (2, 2), (4, 2)], f) for f in CUBE_FORMATS),
    Case("i,j", (3, 4), [(3,), (4,)], "csc"),
    Case("ij->ij", (3, 4), [(3, 4)], "dense"),
    Case("ia,ab,jb->ij", (3, 4), [(3, 2), (2, 3), (4, 3)], "csr"),
    Case("...id,...jd->...ij", (2, 3, 4), [(2, 3, 2), (1, 4, 2)], "csf"),
    Case("iik,j->ji", (3, 2), [(2, 2, 3), (3,)]),
]
SOFTMAXES = [
    *(((3, 4), format, k % 2) for k, format in enumerate([*MATRIX_FORMATS, PACKED])),
    *(((3, 2, 4), format, k - 3) for k, format in enumerate(CUBE_FORMATS)),
    ((3, 4), "csr", 1),
    ((5,), "coo", 0),
]

einsums = pytest.mark.parametrize("case", EINSUMS, ids=str)
sampleds = pytest.mark.parametrize("case", SAMPLEDS, ids=str)
softmaxes = pytest.mark.parametrize(("shape", "format", "axis"), SOFTMAXES, ids=str)


def example(name):
    return runpy.run_path(Path(__file__).parents[2] / "examples" / name)
