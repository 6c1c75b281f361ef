#!/usr/bin/env python3
"""Fits a CP decomposition to a tensor file by alternating least squares."""

import argparse
import string
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import trange

import fibril as fb

Matrix = NDArray[np.float64]


def cp_als(tensor: Any, rank: int, sweeps: int) -> tuple[Matrix, list[Matrix], float]:
    """Each component's weight, one factor with unit columns for each axis, and the fit."""
    letters = string.ascii_lowercase[: tensor.ndim]
    rng = np.random.default_rng(0)
    factors = [rng.random((extent, rank)) for extent in tensor.shape]
    squares = float((tensor * tensor).sum())
    fit = 0.0
    for _ in (progress := trange(sweeps, desc="CP-ALS", unit="sweep", disable=None)):
        for axis, letter in enumerate(letters):
            others = factors[:axis] + factors[axis + 1 :]
            inputs = [letters, *(f"{other}R" for other in letters if other != letter)]
            # MTTKRP: one pass over the entries, with nothing large in between.
            mttkrp = np.asarray(np.einsum(f"{','.join(inputs)}->{letter}R", tensor, *others))
            gram = np.prod([other.T @ other for other in others], axis=0)
            solved = mttkrp @ np.linalg.pinv(gram)
            weights = np.linalg.norm(solved, axis=0)
            factors[axis] = solved / np.where(weights > 0, weights, 1)
        # After a least-squares step, the model is orthogonal to what it leaves unexplained.
        before, fit = fit, 1 - np.sqrt(max(1 - np.sum(solved * mttkrp) / squares, 0))
        progress.set_postfix(fit=f"{fit:.4f}")
        if abs(fit - before) < 1e-7:
            break
    return weights, factors, fit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="any tensor file of rank 2 or more")
    parser.add_argument("--rank", type=int, default=16, help="default: %(default)s")
    parser.add_argument("--sweeps", type=int, default=50, help="at most; default: %(default)s")
    parser.add_argument("--out", help="save the weights and factors to this .npz")
    arguments = parser.parse_args()
    tensor = fb.read(arguments.file, dtype="float64")
    weights, factors, fit = cp_als(tensor, arguments.rank, arguments.sweeps)
    print(f"fit {fit:.4f}, weights {np.sort(weights)[::-1].round(3)}")
    if arguments.out:
        np.savez(arguments.out, *factors, weights=weights)


if __name__ == "__main__":
    main()
