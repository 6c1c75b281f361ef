#!/usr/bin/env python3
"""Times each step of the recipes in examples/ beside its usual form in SciPy or pandas."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import scipy.sparse as sp
from measure import best_time
from scipy.sparse.linalg import cg

sys.path.append(str(Path(__file__).parents[1] / "examples"))

import event_cube
import finite_elements
import knowledge_graph
import sample_data
import single_cell

import fibril as fb


def race(step: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> tuple[Any, Any]:
    (our_time, our_answer), (their_time, their_answer) = (best_time(x, 0.5) for x in (ours, theirs))
    print(
        f"| {step} | {our_time * 1e3:.0f} | {their_time * 1e3:.0f} | {their_time / our_time:.1f} |",
        flush=True,
    )
    return our_answer, their_answer


def agree(ours: Any, theirs: Any) -> None:
    if isinstance(ours, fb.Tensor):
        assert fb.allclose(ours, fb.asarray(theirs), rtol=1e-4)
    else:
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-12)


def race_knowledge_graph(folder: Path, size: int) -> None:
    path = sample_data.write_triples(folder, size)

    def load() -> list[Any]:
        """A matrix for each relation."""
        table = pd.read_csv(path, sep="\t", engine="pyarrow")
        ends, entities = pd.factorize(pd.concat([table["head"], table["tail"]]), sort=True)
        kinds, relations = pd.factorize(table["relation"], sort=True)
        cells, shape = ends.reshape(2, -1), (len(entities),) * 2
        return [
            sp.csr_array((np.ones((kinds == k).sum()), cells[:, kinds == k]), shape)
            for k in range(len(relations))
        ]

    def pagerank() -> Any:
        links = sum(matrices[1:], matrices[0])
        links = (sp.diags_array(1 / np.maximum(links.sum(axis=1), 1)) @ links).T.tocsr()
        rank = np.full(links.shape[0], 1 / links.shape[0])
        while True:
            before, rank = rank, 0.85 * (links @ rank)
            rank += (1 - rank.sum()) / len(rank)
            if np.abs(rank - before).sum() < 1e-10:
                return rank

    (graph, _, _), matrices = race("Graph: load", lambda: knowledge_graph.load(path), load)
    agree(
        *race(
            "Graph: paths",
            lambda: knowledge_graph.paths(graph, 0, -1),
            lambda: matrices[0] @ matrices[-1],
        )
    )
    agree(*race("Graph: PageRank", lambda: knowledge_graph.pagerank(graph), pagerank))
    b, c = (np.random.default_rng(0).random((n, 8)) for n in graph.shape[1:])
    agree(
        *race(
            "Graph: a step of CP",
            lambda: fb.einsum("ijk,jr,kr->ir", graph, b, c),
            lambda: sum((matrix @ c) * row for matrix, row in zip(matrices, b, strict=True)),
        )
    )


def race_single_cell(folder: Path, size: int) -> None:
    path = sample_data.write_counts(folder, size)

    def load() -> Any:
        data = anndata.read_h5ad(path)
        data.obs["type"] = pd.read_csv(path.with_suffix(".csv"), index_col="cell")["type"]
        return sp.csr_array(data.X)

    def filtered() -> Any:
        cells = matrix[matrix.count_nonzero(axis=1) >= 50]
        return cells[:, cells.count_nonzero(axis=0) >= 3]

    def normalised() -> Any:
        shares = their_counts.copy()
        shares.data *= np.repeat(1e4 / shares.sum(axis=1), np.diff(shares.indptr))
        np.log1p(shares.data, out=shares.data)
        return shares

    def variable_genes() -> Any:
        wide = their_levels.astype(np.float64)
        return np.argsort(wide.mean(axis=0) ** 2 - wide.power(2).mean(axis=0))[:16]

    def totals() -> Any:
        codes, _ = pd.factorize(types[good], sort=True)
        members = sp.csr_array((np.ones(len(codes), "f"), (codes, np.arange(len(codes)))))
        return (members @ their_counts).toarray()

    (tensor, types, _), matrix = race("Cells: load", lambda: single_cell.load(path), load)
    (counts, good, _), their_counts = race(
        "Cells: filter", lambda: single_cell.filtered(tensor), filtered
    )
    levels, their_levels = race(
        "Cells: normalise", lambda: single_cell.normalised(counts), normalised
    )
    agree(levels, their_levels)
    agree(
        *race(
            "Cells: variable genes", lambda: single_cell.variable_genes(levels, 16), variable_genes
        )
    )
    agree(
        *race(
            "Cells: totals by type", lambda: single_cell.totals_by_type(counts, types[good]), totals
        )
    )


def race_event_cube(folder: Path, size: int) -> None:
    path = sample_data.write_events(folder, size)

    def load() -> Any:
        return pd.read_parquet(path, read_dictionary=["user", "shop"])

    def monthly() -> Any:
        month = pd.Grouper(key="day", freq="MS")
        return table.groupby(["user", month, "shop"], observed=True)["amount"].sum()

    def trend() -> Any:
        days = table.groupby(["day", "shop"], observed=True)["amount"].sum().unstack(fill_value=0)
        return days.asfreq("D", fill_value=0).rolling(28).mean()

    def best_customers() -> Any:
        totals = table.groupby(["shop", "user"], observed=True)["amount"].sum()
        return totals.sort_values(ascending=False).groupby("shop", observed=True).head(10)

    cube, table = race("Events: load", lambda: event_cube.load(path), load)
    ours, theirs = race("Events: monthly", lambda: event_cube.monthly(cube), monthly)
    agree(np.sort(ours.data.data), np.sort(theirs[theirs != 0]))
    ours, theirs = race("Events: trend", lambda: event_cube.trend(cube), trend)
    agree(ours.data.todense(), theirs[ours["shop"].values])
    ours, theirs = race(
        "Events: best customers", lambda: event_cube.best_customers(cube, 10), best_customers
    )
    agree(np.sort(ours["amount"]), np.sort(theirs))


def race_finite_elements(folder: Path, size: int) -> None:
    with np.load(sample_data.write_mesh(folder, size)) as mesh:
        points, triangles, is_free = mesh["points"], mesh["triangles"], ~mesh["is_fixed"]
    stiffness, heat = finite_elements.elements(points, triangles)

    def assemble() -> Any:
        cells = np.repeat(triangles, 3, axis=1).ravel(), np.tile(triangles, 3).ravel()
        return sp.csr_array((stiffness.ravel(), cells))

    (tensor, places), matrix = race(
        "Mesh: assemble", lambda: finite_elements.assemble(triangles, stiffness), assemble
    )
    agree(
        *race("Mesh: refill", lambda: finite_elements.refill(tensor, places, stiffness), assemble)
    )
    ours, theirs = race(
        "Mesh: constrain",
        lambda: finite_elements.constrain(tensor, is_free),
        lambda: matrix[is_free][:, is_free],
    )
    load = heat[is_free]
    agree(
        *race(
            "Mesh: solve",
            lambda: finite_elements.solve(ours, load),
            lambda: cg(theirs, load, rtol=1e-8, M=sp.diags_array(1 / theirs.diagonal()))[0],
        )
    )


RACES = {
    "graph": race_knowledge_graph,
    "cells": race_single_cell,
    "events": race_event_cube,
    "mesh": race_finite_elements,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=RACES)
    parser.add_argument(
        "--size", type=int, default=5_000_000, help="rows or terms; default: %(default)s"
    )
    arguments = parser.parse_args()
    print("| Step | Fibril, ms | SciPy or pandas, ms | Speed-up |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for name in [arguments.only] if arguments.only else RACES:
            RACES[name](Path(folder), arguments.size)


if __name__ == "__main__":
    main()
