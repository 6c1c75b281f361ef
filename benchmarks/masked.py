#!/usr/bin/env python3
"""Times products at the entries of a mask: SDDMM against PyTorch, and masked SpGEMM against
GraphBLAS. A peer that is not installed is left out. Every answer is checked against the peer's.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import scipy.sparse as sp
from everyday_inputs import INPUTS, canonical
from measure import best_time

import fibril as fb

Case = tuple[str, Callable[[], Any], Callable[[], Any], Callable[[Any], Any]]
"""A label, Fibril's call, the peer's, and how to make a SciPy array of the peer's result."""


def sddmm(matrix: Any) -> Iterator[Case]:
    torch = import_module("torch")
    mask, rng = fb.asarray(matrix), np.random.default_rng(0)
    for dtype, width in ("float32", 16), ("float32", 64), ("float32", 256), ("float64", 64):
        u, v = rng.random((2, matrix.shape[0], width), np.dtype(dtype))
        operands = mask.astype(dtype).to_torch(), torch.from_numpy(u), torch.from_numpy(v).T
        # PyTorch sums float32 in float32, as "fast" does.
        for precision in ("exact", "fast") if dtype == "float32" else ("exact",):
            yield (
                f"U @ V.T, {width} of {dtype}, {precision}",
                partial(fb.matmul, u, v.T, mask=mask, precision=precision),
                partial(torch.sparse.sampled_addmm, *operands, beta=0),
                lambda result: fb.asarray(result).to_scipy(),
            )


def spgemm(matrix: Any) -> Iterator[Case]:
    graphblas = import_module("graphblas")

    def product(a: Any, b: Any) -> Any:
        return a.mxm(b).new(mask=a.S).wait()

    both_ways = canonical(matrix + matrix.T).astype("float64")
    for name, held in ("A", both_ways), ("L", canonical(sp.tril(both_ways, -1))):
        ours, theirs = fb.asarray(held), graphblas.io.from_scipy_sparse(held)
        for suffix, right, their_right in ("", ours, theirs), (".T", ours.T, theirs.T):
            yield (
                f"{name} @ {name}{suffix} at {name}",
                partial(fb.matmul, ours, right, mask=ours),
                partial(product, theirs, their_right),
                graphblas.io.to_scipy_sparse,
            )


PEERS = {"torch": sddmm, "graphblas": spgemm}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    arguments = parser.parse_args()
    for peer in filter(find_spec, arguments.peers):
        print(f"{'milliseconds':44}{'fibril':>10}{peer:>10}{'ahead by':>10}")
        for name, make in INPUTS.items():
            matrix = canonical(make(arguments.entries, np.random.default_rng(0)))
            for label, ours, theirs, to_scipy in PEERS[peer](matrix):
                # Not in turns, since the peers' threads spin on after a call.
                (our_time, result), (their_time, answer) = (
                    best_time(f, 0.3) for f in (ours, theirs)
                )
                expected = to_scipy(answer)
                if abs(result.to_scipy() - expected).max() > 1e-5 * abs(expected).max():
                    raise SystemExit(f"{name}, {label}: the answers differ")
                figures = 1e3 * our_time, 1e3 * their_time, their_time / our_time
                print(f"{name:8}{label:36}", *(f"{x:10.2f}" for x in figures), sep="")


if __name__ == "__main__":
    main()
