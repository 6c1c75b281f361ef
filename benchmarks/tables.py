"""Reads labelled rows from CSV and Parquet against pandas and SciPy, and .h5ad against anndata.

Each contender runs in a fresh process, so that its peak memory is its own, and must give the same
matrix and labels. It exits 1 if Fibril is short of a target.
"""

import argparse
import hashlib
import multiprocessing
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import scipy.sparse
from measure import peak_bytes

import fibril as fb

AXES = ["user", "day", "shop"]
LEAST_SPEEDUP = {"csv": 2, "parquet": 2, "h5ad": 1}
MOST_GROWTH = 12


class Run(NamedTuple):
    seconds: float
    peak: int
    digest: str


def make_table(path: Path, rows: int, population: int) -> None:
    """Users who are all as active, a year of days, and shops of which a few are popular."""
    random = np.random.default_rng(0)
    users = pa.array([f"user{n:x}" for n in random.permutation(population) * 7919])
    shops = pa.array([f"shop {n}" for n in range(5000)])
    days = np.datetime64("2026-01-01") + np.sort(random.integers(365, size=rows))
    columns = {
        "user": users.take(random.integers(len(users), size=rows)),
        "day": days if path.suffix == ".csv" else days.astype("datetime64[us]"),
        "shop": shops.take(random.zipf(1.3, rows) % len(shops)),
        "amount": random.integers(1, 10_000, rows) / 4,
    }
    if path.suffix == ".csv":
        plain = pyarrow.csv.WriteOptions(quoting_style="none")
        pyarrow.csv.write_csv(pa.table(columns), path, plain)
    else:
        pyarrow.parquet.write_table(pa.table(columns), path)


def make_counts(path: Path, entries: int) -> None:
    import anndata

    counts = fb.random((entries // 1000, 20_000), entries, seed=0, dtype="float32", format="csr")
    cells = anndata.AnnData(counts.to_scipy())
    cells.obs_names = [f"ACGT{n:012}-1" for n in range(cells.n_obs)]
    cells.var_names = [f"GENE{n}" for n in range(cells.n_vars)]
    cells.write_h5ad(path)


def by_fibril(path: Path) -> tuple[Any, list[Any]]:
    options: dict[str, Any] = {} if path.suffix == ".h5ad" else {"axes": AXES, "values": "amount"}
    tensor, labels = fb.read_labelled(path, **options)
    return tensor, list(labels.values())


def by_peer(path: Path) -> tuple[Any, list[Any]]:
    if path.suffix == ".h5ad":
        cells = sys.modules["anndata"].read_h5ad(path)
        return cells.X, [cells.obs_names, cells.var_names]
    frame = pd.read_csv(path) if path.suffix == ".csv" else pd.read_parquet(path)
    (user, users), (day, days), (shop, shops) = (pd.factorize(frame[x], sort=True) for x in AXES)
    # SciPy sums repeats far faster on the way to CSR than in a COO array of three axes.
    cells = frame["amount"].to_numpy(), (user, day * len(shops) + shop)
    matrix = scipy.sparse.coo_array(cells, (len(users), len(days) * len(shops))).tocsr()
    return matrix, [users, pd.to_datetime(days), shops]


def measure(read: Callable[[Path], tuple[Any, list[Any]]], path: Path, small: Path) -> Run:
    if path.suffix == ".h5ad":
        import anndata  # noqa: F401
    read(small)  # Imports are not what is timed.
    results: list[tuple[Any, list[Any]]] = []

    def timed() -> float:
        results.clear()
        start = time.perf_counter()
        results.append(read(path))
        return time.perf_counter() - start

    times: list[float] = []
    peak = peak_bytes(lambda: times.append(timed()))
    while len(times) < 3 or sum(times) < 1:
        times.append(timed())
    return Run(min(times), peak, digest_of(*results[0]))


def digest_of(array: Any, labels: list[Any]) -> str:
    matrix = fb.asarray(array).reshape(len(labels[0]), -1, format="csr")
    digest = hashlib.sha256(repr([x.astype(str).tolist() for x in labels]).encode())
    for part in (*matrix.coords, matrix.data):
        digest.update(part.astype(np.float64).tobytes())
    return digest.hexdigest()


def in_fresh_process(*arguments: Any) -> Run:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def race(kind: str, rows: int, folder: Path, growing: bool) -> bool:
    def made(size: int, population: int) -> Path:
        path = folder / f"{size}-{population}.{kind}"
        if not path.exists():
            make_counts(path, size) if kind == "h5ad" else make_table(path, size, population)
        return path

    users = rows // 20
    tiny, whole = made(2000, 100), made(rows, users)
    tenth = made(rows // 10, users // 10 if growing else users)
    ours, theirs = (in_fresh_process(read, whole, tiny) for read in (by_fibril, by_peer))
    small = in_fresh_process(by_fibril, tenth, tiny)
    if ours.digest != theirs.digest:
        sys.exit(f"{kind}: the results differ")
    growth = ours.seconds / small.seconds, ours.peak / small.peak
    print(
        f"{kind:8} Fibril {ours.seconds:.3f} s, {ours.peak / 1e6:.0f} MB; "
        f"peer {theirs.seconds:.3f} s, {theirs.peak / 1e6:.0f} MB; "
        f"{theirs.seconds / ours.seconds:.2f} times as fast; from a tenth of the rows, "
        f"time grows {growth[0]:.1f} times and memory {growth[1]:.1f}",
        flush=True,
    )
    is_smaller = kind == "h5ad" or ours.peak < theirs.peak
    is_faster = theirs.seconds >= LEAST_SPEEDUP[kind] * ours.seconds
    return is_smaller and is_faster and max(growth) <= MOST_GROWTH


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(LEAST_SPEEDUP))
    parser.add_argument("--rows", type=int, default=10**7)
    parser.add_argument("--folder", type=Path, help="where to keep the inputs between runs")
    parser.add_argument("--growing", action="store_true", help="the users grow with the rows")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        met = [race(kind, arguments.rows, folder, arguments.growing) for kind in arguments.kinds]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
