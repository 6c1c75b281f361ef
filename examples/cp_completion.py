#!/usr/bin/env python3
"""Completes a tensor in JAX: fits a CP model to the observed cells alone, and predicts others."""

import argparse
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from tqdm import trange

import fibril as fb
import fibril.jax as fbj


def predict(factors: list[Any], cells: fb.Tensor) -> Any:
    """The model's value at each of the stored cells. No other is ever computed."""
    return fbj.sampled("ir,jr,kr->ijk", *factors, mask=cells)


def planted_cells(shape: tuple[int, ...], rank: int, count: int) -> tuple[fb.Tensor, fb.Tensor]:
    """Some cells of a tensor of low rank, split nine to one."""
    rng = np.random.default_rng(0)
    truth = [rng.normal(size=(extent, rank)) for extent in shape]
    cells = fb.random(shape, count, seed=rng)
    coords, values = np.array(cells.coords), np.asarray(predict(truth, cells))
    seen = rng.random(count) < 0.9
    return (
        fb.from_coords(coords[:, seen], values[seen], shape),
        fb.from_coords(coords[:, ~seen], values[~seen], shape),
    )


def complete(observed: fb.Tensor, rank: int, steps: int) -> list[Any]:
    """One factor for each axis, by gradient descent with Adam."""
    rng = np.random.default_rng(1)
    factors = [jnp.asarray(rng.normal(0, 0.1, (extent, rank))) for extent in observed.shape]
    means = squares = [jnp.zeros_like(factor) for factor in factors]
    values = jnp.asarray(observed.data)

    def step(factors: Any, means: Any, squares: Any, values: Any, rate: float) -> Any:
        loss, slopes = jax.value_and_grad(lambda f: jnp.mean((predict(f, observed) - values) ** 2))(
            factors
        )
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, slopes)
        squares = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, squares, slopes)
        factors = jax.tree.map(
            lambda f, m, s: f - rate * m / (jnp.sqrt(s) + 1e-12), factors, means, squares
        )
        return factors, means, squares, loss

    compiled = jax.jit(step)
    for k in (progress := trange(steps, desc="Fitting", unit="step", disable=None)):
        rate = 0.05 * (1 - k / steps)
        factors, means, squares, loss = compiled(factors, means, squares, values, rate)
        progress.set_postfix(loss=f"{loss:.2e}", refresh=False)
    return factors


def relative_error(factors: list[Any], cells: fb.Tensor) -> float:
    return float(np.linalg.norm(predict(factors, cells) - cells.data) / np.linalg.norm(cells.data))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--extent", type=int, default=300, help="default: %(default)s")
    parser.add_argument("--cells", type=int, default=300_000, help="default: %(default)s")
    parser.add_argument("--rank", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--steps", type=int, default=400, help="default: %(default)s")
    arguments = parser.parse_args()
    seen, unseen = planted_cells((arguments.extent,) * 3, arguments.rank, arguments.cells)
    # With no terms to spare, descent may settle in a local minimum.
    factors = complete(seen, 2 * arguments.rank, arguments.steps)
    print(f"relative error on the cells held out: {relative_error(factors, unseen):.4f}")


if __name__ == "__main__":
    main()
