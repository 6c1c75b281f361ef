#!/usr/bin/env python3
"""Paths, PageRank and a CP fit, from a table with the columns head, relation and tail."""

from pathlib import Path

import numpy as np
import pandas as pd
from cp_als import cp_als
from numpy.typing import NDArray
from sample_data import command_line, write_triples

import fibril as fb


def load(path: Path) -> tuple[fb.Tensor, pd.Index, pd.Index]:
    """How often each (head, relation, tail) is stated, the entities, and the relations."""
    graph, labels = fb.read_labelled(
        path, axes=["head", "relation", "tail"], dtype="float64", shared_labels=["head", "tail"]
    )
    return graph, labels["head"], labels["relation"]


def paths(graph: fb.Tensor, first: int, second: int) -> fb.Tensor:
    """How many ways lead from each entity to each, by one relation and then another."""
    return graph[:, first] @ graph[:, second]


def pagerank(graph: fb.Tensor, damping: float = 0.85) -> NDArray[np.float64]:
    links = fb.normalize(graph.sum(axis=1).asformat("csr"), axis=1, ord=1)
    rank: NDArray[np.float64] = np.full(len(links), 1 / len(links))
    while True:
        before, rank = rank, damping * (rank @ links)
        rank += (1 - rank.sum()) / len(rank)  # Random jumps, also from entities without links.
        if np.abs(rank - before).sum() < 1e-10:
            return rank


def main() -> None:
    with command_line(__doc__, write_triples) as arguments:
        graph, entities, relations = load(arguments.file)
    ways = paths(graph, 0, -1)
    print(f"{ways.nnz} pairs are joined by {relations[0]}, then {relations[-1]}")
    top = pd.Series(pagerank(graph), entities).nlargest(10)
    print("highest PageRank:", ", ".join(map(str, top.index[:3])))
    _, factors, fit = cp_als(graph, rank=8, sweeps=10)
    leaders = entities[np.abs(factors[2]).argmax(axis=0)]
    print(f"CP fit {fit:.3f}, with components led by", ", ".join(map(str, leaders)))
    if arguments.plot:
        axes = top[::-1].plot.barh(xlabel="PageRank", ylabel="entity", figsize=(6, 3))
        axes.figure.savefig(arguments.plot, bbox_inches="tight")


if __name__ == "__main__":
    main()
