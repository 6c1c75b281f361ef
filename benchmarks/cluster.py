#!/usr/bin/env python3
"""Reads, transposes, reshapes and writes a tensor that the workers of a local cluster cannot hold.

    python benchmarks/cluster.py 23e6 230e6

The source is a folder of chunks, made beforehand. The result is checked by a sum over its entries.
"""

import argparse
import resource
import tempfile
import time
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


def random_chunk(shape: tuple[int, ...], nnz: int, block_id: tuple[int, ...]) -> fb.Tensor:
    return fb.random(shape, nnz, seed=block_id[0])


def generate(folder: Path, entries: int, per_chunk: int) -> None:
    count = -(-entries // per_chunk)
    slab = (SHAPE[0] // count, *SHAPE[1:])
    make = partial(random_chunk, slab, entries // count)
    chunks = ((slab[0],) * count, *((extent,) for extent in slab[1:]))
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


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def run(entries: int, arguments: argparse.Namespace, folder: Path) -> None:
    with (
        LocalCluster(
            host="127.0.0.1",
            dashboard_address=None,
            n_workers=arguments.workers,
            threads_per_worker=1,
            memory_limit=arguments.memory,
            local_directory=folder / "spill",
            silence_logs=40,
        ) as cluster,
        Client(cluster) as client,
    ):
        generate(folder / "source", entries, arguments.per_chunk)
        workers = client.run(lambda: None).keys()
        start = time.perf_counter()
        source = fbd.read(folder / "source")
        result = fbd.reshape(source.transpose(2, 0, 1), source.shape)
        fbd.write(folder / "result", result)
        seconds = time.perf_counter() - start
        peaks = client.run(peak_bytes)
        is_right = checksum(source, (2, 0, 1)) == checksum(fbd.read(folder / "result"), (0, 1, 2))
    size = entries * ENTRY_BYTES
    print(
        f"{entries:.1e} entries, {size / 1e9:.2f} GB, "
        f"{size / (arguments.workers * arguments.memory):.1f} times the workers' memory: "
        f"{seconds:.1f} s, {result.npartitions} chunks, "
        f"{len(result.dask) + result.npartitions} tasks, "
        f"peak {max(peaks.values()) / 1e6:.0f} MB a worker, "
        f"{len(workers - peaks.keys())} restarted, {'right' if is_right else 'WRONG'}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("entries", nargs="+", type=float)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--memory", type=int, default=750_000_000, help="bytes for each worker")
    parser.add_argument("--per-chunk", type=int, default=750_000, help="entries")
    arguments = parser.parse_args()
    # The interpreter itself takes much of so small a limit, so spilling has to start early.
    dask.config.set({"distributed.worker.memory.target": 0.3})
    for entries in arguments.entries:
        with tempfile.TemporaryDirectory() as folder:
            run(int(entries), arguments, Path(folder))


if __name__ == "__main__":
    main()
