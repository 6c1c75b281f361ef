#!/usr/bin/env python3
"""Races whole programs against their usual forms in SciPy, scikit-learn and two top-k packages.

    python benchmarks/programs.py
    python benchmarks/programs.py --only rank --inputs FOLDER

The matrices are made up, unless FOLDER has a SciPy .npz file of the same name: `mesh` is symmetric
and positive definite, `graph` is square, and `counts` has a row for each document. A figure is the
time of the fastest usual form over Fibril's. Every answer is checked.
"""

import argparse
import importlib
import inspect
import statistics
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import everyday_inputs
import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as sla
from measure import best_time
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

import fibril as fb

Form = Callable[[], Any]
Forms = tuple[Form, dict[str, Form]]
"""Fibril's form of a program, and the usual ones by name."""


@cache
def matrix(name: str, folder: Path | None) -> Any:
    if folder:
        return everyday_inputs.canonical(sp.load_npz(folder / f"{name}.npz"))
    made = everyday_inputs.INPUTS[name](1_000_000, np.random.default_rng(1))
    if name == "mesh":
        weights = made + made.T
        made = sp.diags_array(1.001 * weights.sum(axis=1)) - weights
    return everyday_inputs.canonical(made)


def best_by_blocks(a: Any, b: Any, k: int) -> Any:
    """The sum of each row's k largest cells, from dense blocks of the product."""
    blocks = ((a[first : first + 256] @ b).toarray() for first in range(0, a.shape[0], 256))
    return np.concatenate([np.partition(cells, -k)[:, -k:].sum(axis=1) for cells in blocks])


def ranking_forms(a: Any, b: Any, k: int) -> Iterator[tuple[str, Form]]:
    installed = [name for name in ("sparse_dot_topn", "sp_matmul_rs") if find_spec(name)]
    if not installed:
        yield "SciPy, by blocks", partial(best_by_blocks, a, b, k)

    def with_package(name: str) -> Any:
        top = importlib.import_module(name).sp_matmul_topn
        best = top(sp.csr_matrix(a), sp.csr_matrix(b), k, n_threads=fb.get_num_threads())
        return np.ravel(best.sum(axis=1))

    yield from ((name, partial(with_package, name)) for name in installed)


def rank(documents: Any, k: int) -> Forms:
    """Ties may fall either way, so the total of each row is compared."""
    known = sp.csr_array(normalize(documents))
    asked = known[:2000]
    ours, theirs = fb.asarray(asked), fb.asarray(known)
    usual = dict(ranking_forms(asked, known.T, k))
    return lambda: fb.matmul(ours, theirs.T, keep=k).sum(axis=1), usual


def rank_the_nearest_document(counts: Any) -> Forms:
    return rank(counts, 1)


def rank_1000_documents(counts: Any) -> Forms:
    return rank(counts, 1000)


def rank_10_neighbours(graph: Any) -> Forms:
    return rank(graph, 10)


def solve_a_mesh(mesh: Any) -> Forms:
    t, load = fb.asarray(mesh), np.cos(np.arange(mesh.shape[0]))
    return (
        lambda: fb.linalg.cg(t, load, rtol=1e-10, M=fb.diags(1 / t.diagonal()))[0],
        {"cg": lambda: sla.cg(mesh, load, rtol=1e-10, M=sp.diags_array(1 / mesh.diagonal()))[0]},
    )


def find_10_modes(mesh: Any) -> Forms:
    t = fb.asarray(mesh)
    return lambda: fb.linalg.eigsh(t, 10)[0], {"eigsh": lambda: sla.eigsh(mesh, 10)[0]}


def find_30_topics(counts: Any) -> Forms:
    rows = sp.csr_array(normalize(counts.astype("float64")))
    t = fb.asarray(rows)
    return (
        lambda: fb.linalg.svds(t, 30)[1],
        {"svds": lambda: np.sort(sla.svds(rows, 30, rng=0)[1])[::-1]},
    )


def find_20_principal_components(counts: Any) -> Forms:
    t, model = fb.asarray(counts), PCA(20, svd_solver="arpack", random_state=0)
    return (
        lambda: fb.linalg.svds(t, 20, center=True)[1],
        {"scikit-learn": lambda: model.fit(counts).singular_values_},
    )


def page_rank(graph: Any) -> Forms:
    def iterate(walk: Any) -> Any:
        score = np.ones(graph.shape[0])
        for _ in range(50):
            score = 0.85 * (walk @ score) + 0.15
        return score

    t = fb.asarray(graph)
    return (
        lambda: iterate(fb.prepare(fb.normalize(t, 1, ord=1).T)),
        {"SciPy": lambda: iterate(normalize(graph, "l1").T.tocsr())},
    )


PROGRAMS: list[Callable[..., Forms]] = [
    rank_the_nearest_document,
    rank_1000_documents,
    rank_10_neighbours,
    solve_a_mesh,
    find_10_modes,
    find_30_topics,
    find_20_principal_components,
    page_rank,
]


def race(program: Callable[..., Forms], folder: Path | None) -> tuple[str, float, float]:
    ours, usual = program(*(matrix(name, folder) for name in inspect.signature(program).parameters))
    seconds, answer = best_time(ours, 1)
    times = {}
    for name, form in usual.items():
        times[name], expected = best_time(form, 1)
        if abs(np.asarray(answer) - expected).max() > 1e-4 * abs(expected).max():
            sys.exit(f"{program.__name__}: Fibril and {name} disagree")
    fastest = min(times, key=times.__getitem__)
    return fastest, seconds, times[fastest]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", default="", help="a part of the programs' names")
    parser.add_argument("--inputs", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()

    ratios = []
    print(f"{'':30}{'Fibril, ms':>12}{'other, ms':>12}{'ratio':>8}  the fastest other way")
    for program in (p for p in PROGRAMS if arguments.only in p.__name__):
        rival, own, other = race(program, arguments.inputs)
        ratios.append(other / own)
        title = program.__name__.replace("_", " ")
        print(f"{title:30}{own * 1e3:12.1f}{other * 1e3:12.1f}{ratios[-1]:8.1f}  {rival}")
    print(f"The median is {statistics.median(ratios):.1f}.")


if __name__ == "__main__":
    main()
