#!/usr/bin/env python3
"""Transposes, reshapes, writes and reduces a skewed tensor that the workers cannot hold.

    python benchmarks/cluster.py 23e6 230e6

The workers are started by `dask worker` on this machine, with Dask's default settings. The source
is a folder of chunks, made beforehand. The results are checked by sums over the entries.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.array
import numpy as np
from distributed import Client, LocalCluster

import fibril as fb
import fibril.dask as fbd

SHAPE = (4_821_207, 4_774_269, 1_805_187)
ENTRY_BYTES = 20
SKEW = 5
"""Coordinates are uniform numbers to this power. On each axis, the first 1% of the slices then hold
40% of the entries, and the very first holds 5%."""


def skewed_chunk(widths: tuple[int, ...], nnz: int, block_id: tuple[int, ...]) -> fb.Tensor:
    shape, random = (widths[block_id[0]], *SHAPE[1:]), np.random.default_rng(block_id[0])
    others = [(random.random(nnz) ** SKEW * extent).astype(np.int32) for extent in SHAPE[1:]]
    return fb.from_coords([random.integers(shape[0], size=nnz), *others], random.random(nnz), shape)


def generate(folder: Path, entries: int, per_chunk: int) -> None:
    count = -(-entries // per_chunk)
    bounds = (np.linspace(0, 1, count + 1) ** SKEW * (SHAPE[0] - count)).astype(int)
    widths = tuple((np.diff(bounds) + 1).tolist())
    make = partial(skewed_chunk, widths, entries // count)
    chunks = (widths, *((extent,) for extent in SHAPE[1:]))
    fbd.write(folder, dask.array.map_blocks(make, chunks=chunks, meta=fb.zeros((0, 0, 0))))


def checksum(x: Any, axes: tuple[int, ...]) -> int:
    """Each value's bits times its flat index, with the axes in this order, modulo 2^64."""

    def of_chunk(corner: list[int], chunk: fb.Tensor) -> int:
        index = np.zeros(chunk.nnz, np.uint64)
        for axis in axes:
            index = index * x.shape[axis] + (chunk.coords[axis].astype(np.uint64) + corner[axis])
        return int(index @ chunk.data.view(np.uint64))

    blocks, sums = x.to_delayed(), []
    for place in np.ndindex(blocks.shape):
        corner = [sum(extents[:k]) for extents, k in zip(x.chunks, place, strict=True)]
        sums.append(dask.delayed(of_chunk)(corner, blocks[place]))
    return int(sum(dask.compute(*sums)) % 2**64)


def usage(dask_worker: Any) -> tuple[int, float]:
    """The most bytes that it has held, and those that it has spilled."""
    spilled = dask_worker.data.cumulative_metrics.get(("disk-write", "bytes"), 0)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024, spilled


@contextmanager
def local_workers(count: int, memory: int, folder: Path) -> Iterator[Any]:
    options = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", **options) as cluster,
        Client(cluster) as client,
    ):
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address]
        command += [f"--nworkers={count}", "--nthreads=1", f"--memory-limit={memory}"]
        command += ["--host=127.0.0.1", "--no-dashboard", f"--local-directory={folder}"]
        with (folder / "log").open("w") as log, subprocess.Popen(command, stderr=log) as workers:
            try:
                client.wait_for_workers(count, timeout=120)
                yield client
            finally:
                workers.terminate()


def run(entries: int, arguments: argparse.Namespace, folder: Path) -> bool:
    with local_workers(arguments.workers, arguments.memory, folder) as client:
        workers = client.run(usage).keys()
        generate(folder / "source", entries, arguments.per_chunk)
        start = time.perf_counter()
        source = fbd.read(folder / "source")
        fbd.write(folder / "result", lazy := fbd.reshape(source.transpose(2, 0, 1), source.shape))
        result = fbd.read(folder / "result")
        means = result.mean(axis=(1, 2)).compute()
        seconds = time.perf_counter() - start
        used = client.run(usage)
        is_right = checksum(source, (2, 0, 1)) == checksum(result, (0, 1, 2)) and np.isclose(
            means.sum() * SHAPE[1] * SHAPE[2], source.sum().compute(), rtol=1e-9
        )
    size, restarted = entries * ENTRY_BYTES, len(workers - used.keys())
    peaks, spills = zip(*used.values(), strict=True)
    print(
        f"{entries:.1e} entries, {size / 1e9:.2f} GB, "
        f"{size / (arguments.workers * arguments.memory):.1f} times the workers' memory: "
        f"{seconds:.1f} s, {result.npartitions} chunks, {len(lazy.dask)} tasks, "
        f"peak {max(peaks) / 1e6:.0f} MB a worker, {sum(spills) / 1e9:.2f} GB spilled, "
        f"{restarted} restarted, {'right' if is_right else 'WRONG'}",
        flush=True,
    )
    return bool(is_right) and restarted == 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("entries", nargs="+", type=float)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory", type=int, default=750_000_000, help="bytes for each worker")
    parser.add_argument("--per-chunk", type=int, default=750_000, help="entries")
    arguments = parser.parse_args()
    passes = []
    for entries in arguments.entries:
        with tempfile.TemporaryDirectory() as folder:
            passes.append(run(int(entries), arguments, Path(folder)))
    return 0 if all(passes) else 1


if __name__ == "__main__":
    sys.exit(main())
