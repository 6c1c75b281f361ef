#!/usr/bin/env python3
"""For each name in a file, the most similar names in the file beside it whose name ends in .known.
Both have one name on each line."""

from pathlib import Path

import numpy as np
import pandas as pd
from sample_data import command_line, write_names

import fibril as fb


def load(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


def pieces(names: list[str]) -> fb.Tensor:
    """How often each run of three bytes occurs in each name. The run itself is the column."""
    padded = [f" {name.casefold()} ".encode() for name in names]
    text = np.frombuffer(b"".join(padded), np.uint8).astype(np.int32)
    owners = np.repeat(np.arange(len(names)), list(map(len, padded)))
    runs = text[:-2] << 16 | text[1:-1] << 8 | text[2:]
    is_inside = owners[:-2] == owners[2:]
    cells = owners[:-2][is_inside], runs[is_inside]
    return fb.from_coords(cells, 1, (len(names), 2**24), dtype="float32", format="csr")


def weighted(counts: fb.Tensor) -> fb.Tensor:
    """Rare pieces count for more, and each name has length 1, so that a product is a cosine."""
    used, _ = fb.compact(counts, axis=1)
    rarity = np.log1p(used.shape[0] / used.pattern.sum(axis=0).todense())
    return fb.normalize(used * rarity.astype("float32"), axis=1)


def best_pairs(asked: list[str], known: list[str], count: int, least: float = 0.3) -> pd.DataFrame:
    """Up to `count` rows for each name that is asked for, the best first."""
    vectors = weighted(pieces(asked + known))
    best = fb.matmul(vectors[: len(asked)], vectors[len(asked) :].T, keep=count, threshold=least)
    scores, matches = fb.topk(best, count)
    rows, ranks = np.nonzero(matches >= 0)
    return pd.DataFrame(
        {
            "name": pd.Index(asked)[rows],
            "match": pd.Index(known)[matches[rows, ranks]],
            "score": scores[rows, ranks],
        }
    )


def main() -> None:
    with command_line(__doc__, write_names) as arguments:
        asked, known = load(arguments.file), load(arguments.file.with_suffix(".known"))
    pairs = best_pairs(asked, known, 3)
    print(pairs.head(6).to_string(index=False, float_format="%.2f"))
    print(f"{pairs['name'].nunique()} of {len(set(asked))} names have a match")
    if arguments.plot:
        axes = pairs.groupby("name")["score"].max().plot.hist(bins=20, figsize=(5, 3))
        axes.set(xlabel="score of the best match", ylabel="names")
        axes.figure.savefig(arguments.plot, bbox_inches="tight")


if __name__ == "__main__":
    main()
