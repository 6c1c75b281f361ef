#!/usr/bin/env python3
"""Looks for cliffs: times Fibril over ranks, sizes, widths, formats and skew.

    python benchmarks/sweep.py                  # every group but the slow "huge"
    python benchmarks/sweep.py count huge
    python benchmarks/sweep.py --files a.tns b.mtx

"copies" is the time over that of copying the source's bytes into new memory on every core. "peak"
is the most memory that the call adds, and "result" the size of what it returns, per entry.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from measure import best_time, copy_time, peak_bytes

import fibril as fb

Case = tuple[str, fb.Tensor, Callable[[], Any]]
"""A label, the tensor whose size is the yardstick, and the call to time."""

ENTRIES = 10**7
CUBE = (4000, 3000, 2000)


def shuffled(tensor: fb.Tensor) -> tuple[Any, ...]:
    order = np.random.default_rng(0).permutation(tensor.nnz)
    return [axis[order] for axis in tensor.coords], tensor.data[order], tensor.shape


def main_jobs(label: str, tensor: fb.Tensor) -> Iterator[Case]:
    yield f"{label}: reshape", tensor, partial(tensor.reshape, tensor.shape[::-1])
    yield f"{label}: transpose", tensor, partial(tensor.transpose, format="coo")
    yield f"{label}: build", tensor, partial(fb.from_coords, *shuffled(tensor))


def count() -> Iterator[Case]:
    for power in range(3, 8):
        yield from main_jobs(f"10^{power}", fb.random(CUBE, 10**power, seed=0))


def huge() -> Iterator[Case]:
    yield from main_jobs("10^8", fb.random(CUBE, 10**8, seed=0))


def rank() -> Iterator[Case]:
    for ndim in (2, 4, 5, 6):
        shape = [round(1e11 ** (1 / ndim)) + axis for axis in range(ndim)]
        yield from main_jobs(f"rank {ndim}", fb.random(shape, ENTRIES, seed=0))


def width() -> Iterator[Case]:
    for dtype in ("int8", "float16", "float32", "complex128"):
        yield from main_jobs(dtype, fb.random(CUBE, ENTRIES, seed=0, dtype=dtype))
    for label, shape in {
        "60-bit keys": (10**6 + 1, 10**6, 10**6 - 1),
        "66-bit keys": (4_821_207, 4_774_269, 1_805_187),
        "int64 coordinates": (10**12 + 1, 10**12),
        "160-bit keys": (10**12 + 1, 10**12, 10**12 - 1, 10**12 - 3),
    }.items():
        yield from main_jobs(label, fb.random(shape, ENTRIES, seed=0))


def formats() -> Iterator[Case]:
    cube = fb.random(CUBE, ENTRIES, seed=0)
    tree = cube.asformat("csf")
    yield "coo to csf", cube, partial(cube.asformat, "csf")
    yield "csf to coo", cube, partial(tree.asformat, "coo")
    yield "csf: reshape", cube, partial(tree.reshape, CUBE[::-1])
    yield "csf: transpose", cube, partial(tree.transpose, format="csf")
    yield "coo: transpose within fibers", cube, partial(cube.transpose, (0, 2, 1), format="coo")
    blocks = fb.random((200_000, 100_000), ENTRIES // 16, seed=0, format="bsr(4,4)")
    rows = blocks.asformat("csr")
    yield "csr to bsr", rows, partial(rows.asformat, "bsr(4,4)")
    yield "bsr to csr", rows, partial(blocks.asformat, "csr")
    yield "bsr to bsc", rows, partial(blocks.asformat, "bsc(4,4)")


def skew() -> Iterator[Case]:
    cube = fb.random(CUBE, ENTRIES, seed=0)
    yield "sorted: build", cube, partial(fb.from_coords, cube.coords, cube.data, CUBE)
    backward = [axis[::-1] for axis in cube.coords]
    yield "reversed: build", cube, partial(fb.from_coords, backward, cube.data, CUBE)
    few = np.random.default_rng(0).integers(1000, size=ENTRIES)
    for label, cells in {"1000 cells": few, "one cell": few * 0}.items():
        coords = [axis[:: ENTRIES // 1000][cells] for axis in cube.coords]
        yield f"{label}: build", cube, partial(fb.from_coords, coords, cube.data, CUBE)
    fiber = fb.random((1, 1, 2 * 10**9), ENTRIES, seed=0).with_shape((4000, 3000, 2 * 10**9))
    yield from main_jobs("one fiber", fiber)


def computing() -> Iterator[Case]:
    rng = np.random.default_rng(0)
    popular = [(extent ** rng.random(ENTRIES)).astype(np.int64) - 1 for extent in (10**6,) * 3]
    for label, t in {
        "cube": fb.random(CUBE, ENTRIES, seed=0),
        "csf": fb.random(CUBE, ENTRIES, seed=0, format="csf"),
        "skewed": fb.from_coords(popular, 1.0, (10**6,) * 3),
        "66-bit keys": fb.random((4_821_207, 4_774_269, 1_805_187), ENTRIES, seed=0),
    }.items():
        other = fb.roll(t, 1, 2).asformat(t.format)
        u, v, w = (rng.random((extent, 16)) for extent in t.shape)
        yield f"{label}: add", t, partial(np.add, t, other)
        yield f"{label}: hypot", t, partial(np.hypot, t, other)
        yield f"{label}: times a vector", t, partial(np.multiply, t, w[:, 0])
        yield f"{label}: sum of all", t, partial(t.sum, keepdims=True)
        yield f"{label}: sum to the last axis", t, partial(t.sum, (0, 1))
        yield f"{label}: argmax", t, partial(t.argmax, 2)
        yield f"{label}: every other slice", t, partial(t.__getitem__, np.s_[:, ::2])
        yield f"{label}: concatenate", t, partial(fb.concatenate, [t, t])
        yield f"{label}: mttkrp, first axis", t, partial(fb.einsum, "ijk,jr,kr->ir", t, v, w)
        yield f"{label}: mttkrp, last axis", t, partial(fb.einsum, "ijk,ir,jr->kr", t, u, v)
    for label, m in {
        "csr": fb.random((10**6, 10**6), ENTRIES, seed=0, format="csr"),
        "csc": fb.random((10**6, 10**6), ENTRIES, seed=0, format="csc"),
        "skewed csr": fb.from_coords(popular[:2], 1.0, (10**6, 10**6), format="csr"),
    }.items():
        x = rng.random((10**6, 10))
        yield f"{label}: spmv", m, partial(fb.matmul, m, x[:, 0].copy())
        yield f"{label}: spmm", m, partial(fb.matmul, m, x)
        yield f"{label}: spgemm", m, partial(fb.matmul, m, fb.random(m.shape, 10**6, seed=1))
        yield f"{label}: take rows", m, partial(fb.take, m, rng.permutation(10**6), 0)


def files(paths: list[Path]) -> Iterator[Case]:
    for path in paths:
        yield from main_jobs(path.name, fb.read(path))


def main() -> None:
    groups = {
        group.__name__: group for group in (count, rank, width, formats, skew, computing, huge)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("groups", nargs="*", help=", ".join(groups))
    parser.add_argument("--files", nargs="+", type=Path, default=[], help="real tensors to try")
    arguments = parser.parse_args()
    chosen = arguments.groups or ([] if arguments.files else list(groups)[:-1])

    print(f"{'':40}{'ms':>9}{'ns/entry':>9}{'copies':>8}{'peak':>7}{'result':>7}")
    for cases in [*(groups[name]() for name in chosen), files(arguments.files)]:
        for label, source, call in cases:
            peak = peak_bytes(call)
            seconds, result = best_time(call, budget=0.3)
            print(
                f"{label:40}{seconds * 1e3:9.4g}{seconds / source.nnz * 1e9:9.1f}"
                f"{seconds / copy_time(source.nbytes):8.1f}"
                f"{peak / source.nnz:7.1f}{result.nbytes / source.nnz:7.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
