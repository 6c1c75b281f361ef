#!/usr/bin/env python3
"""Races Fibril's products against Intel MKL, a plain MTTKRP loop and PyTorch's blocks.

A figure is the peer's time over Fibril's. A peer that is not installed is left out. Each side runs
in a process of its own, since the peers' threads spin after their work. Sums of the two results
must agree. Float32 asks for precision="fast", which is how the peers compute.
"""

import argparse
import ctypes
import math
import multiprocessing
import os
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from operator import matmul
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import intel_mkl as mkl
import numpy as np
import scipy.sparse as sp
from everyday_inputs import INPUTS, canonical
from measure import best_time
from numpy.random import Generator

import fibril as fb

Jobs = Iterator[tuple[str, Callable[[], Any]]]

DENSE_JOBS = {
    "A @ x": ((), "float64", False),
    "A.T @ x": ((), "float64", True),
    "A @ x, float32": ((), "float32", False),
    "8 columns": ((8,), "float64", False),
    "50 columns": ((50,), "float64", False),
    "A.T, 8 columns": ((8,), "float64", True),
    "8 columns, float32": ((8,), "float32", False),
    "64 columns, float32": ((64,), "float32", False),
}
"""The dense operand's columns and dtype, and whether the matrix is transposed."""

CUBES = {"uniform": (4000, 3000, 2000), "skewed": (60_000, 50_000, 9000)}
MOST_TERMS = 10**8


def random_cells(shape: tuple[int, ...], dtype: Any, rng: Generator) -> Any:
    return rng.random(out=mkl.aligned(shape, dtype), dtype=dtype)


def matrix_jobs(kind: str, entries: int, rng: Generator, is_peer: bool) -> Jobs:
    matrix = canonical(INPUTS[kind](entries, rng))
    for name, (width, dtype, transposed) in DENSE_JOBS.items():
        a, x = matrix.astype(dtype), random_cells((matrix.shape[0], *width), dtype, rng)
        if is_peer:
            yield name, partial(mkl.Matrix(a).times_dense, x, transposed)
        else:
            tensor = fb.asarray(a.T if transposed else a)
            yield name, partial(fb.matmul, tensor, x, precision="fast")
    if np.diff(matrix.indptr)[matrix.indices].sum() < MOST_TERMS:
        held = (mkl.Matrix if is_peer else fb.asarray)(matrix.astype("float64"))
        yield "A @ A", partial(matmul, held, held)


def plain_mttkrp(axes: list[Any], values: Any, factors: list[Any], rows: int) -> Callable[[], Any]:
    source = Path(__file__).with_name("plain_mttkrp.cpp")
    flags = "-O3 -march=native -mprefer-vector-width=512 -fopenmp -fPIC -shared"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["g++", *flags.split(), source, "-o", f"{folder}/loop.so"], check=True)
        loop = ctypes.CDLL(f"{folder}/loop.so").mttkrp

    def call() -> Any:
        sums = mkl.aligned((len(os.sched_getaffinity(0)), rows, 16), "float64")
        arrays = map(mkl.address, (*axes, values, *factors))
        loop(ctypes.c_int64(len(values)), *arrays, ctypes.c_int64(rows), mkl.address(sums))
        return sums[0]

    return call


def cube_jobs(kind: str, entries: int, rng: Generator, is_peer: bool) -> Jobs:
    shape = CUBES[kind]

    def coordinates(extent: int) -> Any:
        if kind == "uniform":
            return rng.integers(extent, size=entries)
        return rng.permutation(extent)[(extent ** rng.random(entries)).astype(int) - 1]

    cube = fb.from_coords(list(map(coordinates, shape)), rng.random(entries), shape)
    for kept, letter in enumerate("ijk"):
        others = [axis for axis in range(3) if axis != kept]
        factors = [random_cells((shape[axis], 16), "float64", rng) for axis in others]
        if is_peer:
            axes = [cube.coords[axis] for axis in (kept, *others)]
            yield f"MTTKRP, axis {kept}", plain_mttkrp(axes, cube.data, factors, shape[kept])
        else:
            subscripts = "ijk,{}r,{}r->".format(*"ijk".replace(letter, "")) + f"{letter}r"
            yield f"MTTKRP, axis {kept}", partial(fb.einsum, subscripts, cube, *factors)


def block_jobs(kind: str, entries: int, rng: Generator, is_peer: bool, *, peer: str) -> Jobs:
    """One block in twenty is stored. The peer is PyTorch, or Fibril's own CSR."""
    side = int(kind.split()[0])
    grid = round(math.sqrt(20 * entries) / side)
    pattern = canonical(sp.random_array((grid, grid), density=0.05, rng=rng))
    for dtype, width in ("float64", ()), ("float64", (64,)), ("float32", (64,)):
        blocks = rng.random((pattern.nnz, side, side), np.dtype(dtype))
        shape = (grid * side,) * 2
        a = fb.asarray(sp.bsr_array((blocks, pattern.indices, pattern.indptr), shape))
        x = random_cells((shape[0], *width), dtype, rng)
        name = f"{width[0]} columns, {dtype}" if width else "A @ x"
        if is_peer and peer == "torch":
            yield name, partial(matmul, a.to_torch(), import_module("torch").from_numpy(x))
        else:
            yield name, partial(fb.matmul, a.asformat("csr") if is_peer else a, x, precision="fast")


BLOCKS = ["4 x 4", "8 x 8", "32 x 32"]
RACES: dict[str, tuple[Callable[..., Jobs], list[str]]] = {
    "mkl": (matrix_jobs, [*INPUTS]),
    "loop": (cube_jobs, [*CUBES]),
    "torch": (partial(block_jobs, peer="torch"), BLOCKS),
    "csr": (partial(block_jobs, peer="csr"), BLOCKS),
}


def run_side(race: str, kind: str, entries: int, is_peer: bool) -> dict[str, tuple[float, float]]:
    """Each job's seconds, and a sum of its result that weighs every row differently."""
    outcomes = {}
    for name, call in RACES[race][0](kind, entries, np.random.default_rng(1), is_peer):
        seconds, result = best_time(call, 0.2)
        cells = result.to_scipy() if hasattr(result, "to_scipy") else np.asarray(result)
        outcomes[name] = seconds, float((np.arange(cells.shape[0], dtype=float) @ cells).sum())
    return outcomes


def ratios_of(race: str, kind: str, entries: int) -> dict[str, float]:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        theirs, ours = (pool.apply(run_side, (race, kind, entries, side)) for side in (True, False))
    for name, (_, total) in ours.items():
        if not math.isclose(total, theirs[name][1], rel_tol=1e-4):
            raise SystemExit(f"{name} on {kind} differs from the result of {race}")
    return {name: theirs[name][0] / seconds for name, (seconds, _) in ours.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, nargs="+", default=[200_000, 5_000_000])
    parser.add_argument("--peers", nargs="+", choices=RACES, default=list(RACES))
    arguments = parser.parse_args()
    is_installed = {"mkl": mkl.library(), "torch": find_spec("torch")}
    for race in (name for name in arguments.peers if is_installed.get(name, True)):
        table = {
            (kind, entries): ratios_of(race, kind, entries)
            for kind in RACES[race][1]
            for entries in arguments.entries
        }
        print(f"{f'Against {race}':24}", *(f"{kind:>9}" for kind, _ in table))
        print(f"{'entries':24}", *(f"{entries:9}" for _, entries in table))
        for name in dict.fromkeys(name for ratios in table.values() for name in ratios):
            print(
                f"{name:24}", *(f"{ratios.get(name, math.nan):9.2f}" for ratios in table.values())
            )
        mean = geometric_mean(ratio for ratios in table.values() for ratio in ratios.values())
        print(f"Geometric mean {mean:.2f}\n")


if __name__ == "__main__":
    main()
