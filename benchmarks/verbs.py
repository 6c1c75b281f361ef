#!/usr/bin/env python3
"""Races the work on stored entries against the ways to do it with SciPy, scikit-learn and pandas.

    python benchmarks/verbs.py
    python benchmarks/verbs.py --jobs reduce_by --inputs graph --at-least 3

Each way is run once and checked, and the fastest is then timed in turns with Fibril. All start from
a CSR matrix of two million entries, and a matrix that they give is sorted, as Fibril's is.
"""

import argparse
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp
from everyday import agree
from everyday_inputs import INPUTS, MOST_DENSE_CELLS, SIZES, TooLargeError, canonical
from measure import best_times_in_turns
from sklearn.preprocessing import normalize
from sklearn.utils.sparsefuncs import csc_median_axis_0

import fibril as fb

KEPT = 3


def rows_of(a: Any) -> Any:
    return np.repeat(np.arange(a.shape[0], dtype=np.int32), np.diff(a.indptr))


def with_data(a: Any, data: Any) -> Any:
    return sp.csr_array((data, a.indices, a.indptr), a.shape)


def per_entry(ufunc: np.ufunc, a: Any, data: Any) -> Any:
    """Each row's reduction, repeated for its entries."""
    lengths = np.diff(a.indptr)
    return np.repeat(ufunc.reduceat(data, a.indptr[:-1][lengths > 0]), lengths[lengths > 0])


def only(a: Any, is_kept: Any) -> Any:
    starts = np.append(0, np.cumsum(is_kept, dtype=np.int32))[a.indptr]
    return sp.csr_array((a.data[is_kept], a.indices[is_kept], starts), a.shape)


def padded(a: Any, value: float) -> tuple[Any, Any]:
    """Each row's values at the front of a dense row, and where those lie."""
    lengths = np.diff(a.indptr)
    if a.shape[0] * lengths.max() > MOST_DENSE_CELLS:
        raise TooLargeError
    is_entry = np.arange(lengths.max()) < lengths[:, None]
    cells = np.full(is_entry.shape, value, a.dtype)
    cells[is_entry] = a.data
    return cells, is_entry


def largest_by_rank(a: Any) -> Any:
    ranks = pd.Series(a.data).groupby(rows_of(a)).rank(method="first", ascending=False)
    return only(a, ranks.to_numpy() <= KEPT)


def largest_by_loop(a: Any) -> Any:
    is_kept = np.zeros(a.nnz, bool)
    for begin, end in zip(a.indptr[:-1].tolist(), a.indptr[1:].tolist(), strict=True):
        is_kept[begin:end][np.argsort(-a.data[begin:end], stable=True)[:KEPT]] = True
    return only(a, is_kept)


def largest_by_argmax(a: Any) -> Any:
    cells, is_entry = padded(a, -np.inf)
    for _ in range(KEPT):
        cells[np.arange(len(cells)), cells.argmax(axis=1)] = -np.inf
    return only(a, cells[is_entry] == -np.inf)


def largest_by_reduceat(a: Any) -> Any:
    data, rows = a.data.copy(), rows_of(a)
    for _ in range(KEPT):
        best = np.flatnonzero(data == per_entry(np.maximum, a, data))
        data[best[np.diff(rows[best], prepend=-1) > 0]] = -np.inf
    return only(a, data == -np.inf)


def sums_by_product(a: Any, keys: Any) -> Any:
    members = np.ones(len(keys), a.dtype), keys, np.arange(len(keys) + 1, dtype=np.int32)
    sums = sp.csc_array(members, (keys.max() + 1, len(keys))).tocsr() @ a
    sums.sort_indices()
    return sums


def sums_by_columns(a: Any, keys: Any) -> Any:
    """Two transposes sort the entries without comparing any."""
    columns = a.tocsc()
    shape = keys.max() + 1, a.shape[1]
    sums = sp.csc_array((columns.data, keys[columns.indices], columns.indptr), shape).tocsr()
    sums.sum_duplicates()
    return sums


def sums_by_bincount(a: Any, keys: Any) -> Any:
    shape = int(keys.max()) + 1, a.shape[1]
    if shape[0] * shape[1] > MOST_DENSE_CELLS:
        raise TooLargeError
    cells = np.repeat(keys * shape[1], np.diff(a.indptr)) + a.indices
    return sp.csr_array(np.bincount(cells, a.data, shape[0] * shape[1]).reshape(shape))


def softmax_by_reduceat(a: Any) -> Any:
    weights = np.exp(a.data - per_entry(np.maximum, a, a.data))
    weights /= per_entry(np.add, a, weights)
    return with_data(a, weights)


def median_of_dense(a: Any) -> Any:
    if a.shape[0] * a.shape[1] > MOST_DENSE_CELLS:
        raise TooLargeError
    return np.median(a.toarray(), axis=1, overwrite_input=True)


def middles_by_groupby(a: Any) -> Any:
    medians = pd.Series(a.data).groupby(rows_of(a)).median()
    return medians.reindex(range(a.shape[0])).to_numpy()


def middles_by_sorting(a: Any) -> Any:
    cells, lengths = padded(a, np.nan)[0], np.diff(a.indptr)
    cells.sort(axis=1)
    rows = np.arange(len(cells))
    return (cells[rows, (lengths - 1) // 2] + cells[rows, lengths // 2]) / 2


class Job(NamedTuple):
    fibril: Callable[..., Any]
    rivals: dict[str, Callable[..., Any]]
    groups: Callable[[int], int] | None = None
    """For so many rows, if the job takes a key for each."""


SUMS: dict[str, Callable[..., Any]] = {
    "a product": sums_by_product,
    "two transposes": sums_by_columns,
    "bincount": sums_by_bincount,
}

JOBS = {
    "keep_largest": Job(
        lambda t: t.keep_largest(KEPT, axis=1),
        {
            "pandas' rank": largest_by_rank,
            "a loop": largest_by_loop,
            "padded argmax": largest_by_argmax,
            "reduceat": largest_by_reduceat,
        },
    ),
    "reduce_by, 100 groups": Job(partial(fb.reduce_by, axis=0), SUMS, lambda rows: 100),
    "reduce_by, groups of 4": Job(partial(fb.reduce_by, axis=0), SUMS, lambda rows: rows // 4),
    "normalize": Job(
        partial(fb.normalize, axis=1),
        {
            "scikit-learn": normalize,
            "reduceat": lambda a: with_data(a, a.data / np.sqrt(per_entry(np.add, a, a.data**2))),
        },
    ),
    "softmax": Job(partial(fb.softmax, axis=1), {"reduceat": softmax_by_reduceat}),
    "median": Job(
        partial(fb.median, axis=1),
        {"scikit-learn": lambda a: csc_median_axis_0(a.T), "dense": median_of_dense},
    ),
    "median of the entries": Job(
        lambda t: fb.nanmedian(t.with_fill(np.nan), axis=1),
        {"pandas' groupby": middles_by_groupby, "padded sort": middles_by_sorting},
    ),
}


def fastest_rival(job: Job, operands: tuple[Any, ...], mine: fb.Tensor) -> str:
    seconds = {}
    for name, rival in job.rivals.items():
        start = time.perf_counter()
        try:
            theirs = rival(*operands)
        except TooLargeError:
            continue
        seconds[name] = time.perf_counter() - start
        if not agree(fb.nan_to_num(mine), theirs if theirs.ndim == 2 else np.nan_to_num(theirs)):
            sys.exit(f"Fibril and {name} disagree")
    return min(seconds, key=seconds.__getitem__)


def race(job: Job, matrix: Any, rng: np.random.Generator) -> tuple[str, float, float]:
    rows = matrix.shape[0]
    keys = [rng.integers(job.groups(rows), size=rows, dtype=np.int32)] if job.groups else []
    mine = partial(job.fibril, fb.asarray(matrix), *keys)
    name = fastest_rival(job, (matrix, *keys), mine())
    own, other = best_times_in_turns([mine, partial(job.rivals[name], matrix, *keys)], 0.3)
    return name, own, other


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--jobs", default="", help="a part of their names")
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=[*INPUTS])
    parser.add_argument("--at-least", type=float, default=0, help="fail below this ratio")
    arguments = parser.parse_args()

    ratios = []
    print(f"{'':24}{'':8}{'Fibril, ms':>12}{'other, ms':>12}{'ratio':>8}  the fastest other way")
    for kind in arguments.inputs:
        rng = np.random.default_rng(1)
        matrix = canonical(INPUTS[kind](SIZES["large"], rng))
        for title in (title for title in JOBS if arguments.jobs in title):
            rival, own, other = race(JOBS[title], matrix, rng)
            ratios.append(other / own)
            print(
                f"{title:24}{kind:8}{own * 1e3:12.2f}{other * 1e3:12.2f}{ratios[-1]:8.1f}  {rival}"
            )
    return int(min(ratios, default=0) < arguments.at_least)


if __name__ == "__main__":
    sys.exit(main())
