#!/usr/bin/env python3
"""Variable genes, totals by cell type and principal components, from an .h5ad and a .csv of the
same name with the columns cell and type."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sample_data import command_line, write_counts

import fibril as fb


def load(path: Path) -> tuple[fb.Tensor, pd.Series, pd.Index]:
    """The counts by cell and gene, each cell's type, and the genes."""
    counts, labels = fb.read_labelled(path)
    cells, genes = labels.values()
    return counts, pd.read_csv(path.with_suffix(".csv"), index_col="cell")["type"][cells], genes


def filtered(counts: fb.Tensor) -> tuple[fb.Tensor, NDArray[np.bool_], NDArray[np.bool_]]:
    """Without cells that show few genes, and then without genes that few cells show."""
    good_cells = fb.count_nonzero(counts, axis=1).todense() >= 50
    counts = counts[good_cells]
    good_genes = fb.count_nonzero(counts, axis=0).todense() >= 3
    return counts[:, good_genes], good_cells, good_genes


def normalised(counts: fb.Tensor) -> fb.Tensor:
    """The logarithm of counts per ten thousand."""
    levels: fb.Tensor = fb.log1p(1e4 * fb.normalize(counts, axis=1, ord=1))
    return levels


def variable_genes(levels: fb.Tensor, count: int) -> NDArray[np.intp]:
    """Those with the most variance, the most first."""
    return np.argsort(-levels.var(axis=0).todense(), kind="stable")[:count]


def totals_by_type(counts: fb.Tensor, types: pd.Series) -> pd.DataFrame:
    codes, names = pd.factorize(types, sort=True)
    return pd.DataFrame(fb.reduce_by(counts, codes, axis=0).todense(), names)


def principal_components(levels: fb.Tensor, count: int) -> NDArray[np.floating]:
    """Each cell's scores. The genes' means are subtracted without making the levels dense."""
    u, s, _ = fb.linalg.svds(levels, count, center=True)
    scores: NDArray[np.floating] = u * s
    return scores


def main() -> None:
    with command_line(__doc__, write_counts) as arguments:
        counts, types, genes = load(arguments.file)
    counts, good_cells, good_genes = filtered(counts)
    print(f"{good_cells.sum()} cells and {good_genes.sum()} genes pass")
    levels = normalised(counts)
    chosen = np.sort(variable_genes(levels, 16))
    totals = totals_by_type(counts, types[good_cells]).set_axis(genes[good_genes], axis=1)
    markers = totals.iloc[:, chosen]
    print("the top variable gene of each type:", markers.idxmax(axis=1).to_dict())
    scores = principal_components(levels[:, np.sort(variable_genes(levels, 2000))], 10)
    print("the variances of the principal components:", scores.var(axis=0).round(1))
    if arguments.plot:
        axes = markers.T.plot.bar(stacked=True, ylabel="counts", xlabel="gene", figsize=(6, 3))
        axes.legend(title="cell type", loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        axes.figure.savefig(arguments.plot, bbox_inches="tight")


if __name__ == "__main__":
    main()
