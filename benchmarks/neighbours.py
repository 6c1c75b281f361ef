#!/usr/bin/env python3
"""Times what Fibril's threads cost among other busy threads, and what they gain without them.

A figure is the time on the default threads over the time on one. Use an idle machine, and NumPy
from PyPI: its BLAS keeps threads spinning between the steps of a solver.
"""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import cg

import fibril as fb

ROUNDS = 5


@cache
def laplacian(side: int) -> fb.Tensor:
    """Five points on a square grid."""
    n = side * side
    stencil = sp.diags_array([4.0, -1, -1, -1, -1], offsets=[0, 1, -1, side, -side], shape=(n, n))
    return fb.asarray(stencil.tocsr())


def solve(matrix: fb.Tensor) -> None:
    cg(matrix, np.ones(matrix.shape[0]), rtol=0, maxiter=300)


def multiply(matrix: fb.Tensor) -> None:
    x = np.ones(matrix.shape[0])
    for _ in range(2 * 10**8 // matrix.nnz):
        matrix @ x


def seconds(work: Callable[[fb.Tensor], None], side: int, threads: int) -> float:
    matrix = laplacian(side)
    fb.set_num_threads(threads)
    start = time.perf_counter()
    work(matrix)
    return time.perf_counter() - start


def main() -> None:
    cores = fb.get_num_threads()
    with ProcessPoolExecutor(cores, get_context("spawn")) as processes:

        def on_every_core(side: int, threads: int) -> float:
            return max(processes.map(partial(seconds, multiply, side), [threads] * cores))

        jobs: dict[str, Callable[[int, int], float]] = {
            "SciPy's cg": partial(seconds, solve),
            "A @ x, a process on each core": on_every_core,
            "A @ x, alone": partial(seconds, multiply),
        }
        sides = (200, 600)
        print(f"{'entries':32}", *(f"{laplacian(side).nnz:10}" for side in sides), sep="")
        for label, job in jobs.items():
            ratios = []
            for side in sides:
                many, one = np.min([(job(side, cores), job(side, 1)) for _ in range(ROUNDS)], 0)
                ratios.append(f"{many / one:10.2f}")
            print(f"{label:32}", *ratios, sep="")


if __name__ == "__main__":
    main()
