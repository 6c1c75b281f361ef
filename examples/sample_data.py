"""Makes up an input file for each recipe, of any size."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import fibril as fb


def _skewed(rng: np.random.Generator, extent: int, size: int) -> NDArray[np.int64]:
    """Low numbers are far more common, as hubs and best-sellers are."""
    return (extent * rng.random(size) ** 2.5).astype(np.int64)


def _named(prefix: str, numbers: NDArray[np.int64]) -> pd.Categorical:
    return pd.Categorical(numbers).rename_categories(lambda number: f"{prefix}{number}")


def write_triples(folder: Path, size: int) -> Path:
    rng, entities = np.random.default_rng(0), size // 8
    relations = np.array(["cites", "wrote", "works_at", "mentions", "part_of"])
    triples = {
        "head": _named("e", rng.integers(entities, size=size)),
        "relation": relations[_skewed(rng, len(relations), size)],
        "tail": _named("e", _skewed(rng, entities, size)),
    }
    pd.DataFrame(triples).to_csv(path := folder / "triples.tsv", sep="\t", index=False)
    return path


def write_counts(folder: Path, size: int) -> Path:
    """Each type of cell has ten marker genes. The types go into a table beside the counts."""
    rng, cells, genes = np.random.default_rng(0), size // 200, min(size // 100, 20_000)
    kinds, cell, gene = (
        rng.integers(4, size=cells),
        _skewed(rng, cells, size),
        _skewed(rng, genes, size),
    )
    cell = np.where(rng.random(size) < 0.7, rng.integers(cells, size=size), cell)
    gene = np.where(rng.random(size) < 0.1, genes - 1 - 10 * kinds[cell] - gene % 10, gene)
    counts = fb.from_coords([cell, gene], 1, (cells, genes), dtype="float32", format="csr")
    labels = {"cell": [f"c{k}" for k in range(cells)], "gene": [f"g{k}" for k in range(genes)]}
    fb.write(path := folder / "counts.h5ad", counts, labels=labels)
    types = np.array(["B", "NK", "T", "monocyte"])[kinds]
    pd.DataFrame({"cell": labels["cell"], "type": types}).to_csv(
        path.with_suffix(".csv"), index=False
    )
    return path


def write_events(folder: Path, size: int) -> Path:
    rng = np.random.default_rng(0)
    days = (365 * rng.beta(1.5, 1.2, size)).astype("timedelta64[D]")
    events = {
        "user": _named("u", _skewed(rng, size // 20, size)).astype(str),
        "day": np.datetime64("2026-01-01") + days,
        "shop": _named("shop", _skewed(rng, max(size // 10_000, 4), size)).astype(str),
        "amount": rng.gamma(2, 10, size).round(2),
    }
    pd.DataFrame(events).to_parquet(path := folder / "events.parquet")
    return path


def write_mesh(folder: Path, size: int) -> Path:
    """The unit square, as triangles that together add about `size` terms to a matrix."""
    side = int((size / 18) ** 0.5) + 1
    points = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j].reshape(2, -1).T
    corners = np.arange(side * side, dtype=np.int32).reshape(side, side)[:-1, :-1].reshape(-1, 1, 1)
    triangles = (corners + np.array([[0, side, 1], [1, side, side + 1]], np.int32)).reshape(-1, 3)
    is_fixed = ((points == 0) | (points == 1)).any(axis=1)
    np.savez(path := folder / "mesh.npz", points=points, triangles=triangles, is_fixed=is_fixed)
    return path


def write_names(folder: Path, size: int) -> Path:
    """Made-up brands, and a tenth of them again with one letter left out."""
    rng = np.random.default_rng(0)
    syllables = np.array([first + vowel for first in "bdfgklmnprstvz" for vowel in "aeiou"])
    known = ["".join(parts).title() for parts in rng.choice(syllables, (size // 10, 5))]
    gaps = rng.integers(1, 10, len(known) // 10)
    asked = [name[:gap] + name[gap + 1 :] for name, gap in zip(known, gaps, strict=False)]
    (path := folder / "brands.txt").write_text("\n".join(asked))
    path.with_suffix(".known").write_text("\n".join(known))
    return path


@contextmanager
def command_line(
    about: str | None, write: Callable[[Path, int], Path]
) -> Iterator[argparse.Namespace]:
    """A recipe's arguments. Without a file, it gets a small one that is made up."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("file", nargs="?", type=Path, help="by default, a small made-up one")
    parser.add_argument("--plot", metavar="PICTURE", help="draw the answer into this file")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        arguments.file = arguments.file or write(Path(folder), 40_000)
        yield arguments
