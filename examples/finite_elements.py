#!/usr/bin/env python3
"""The temperature of a heated plate, from an .npz of points, triangles and is_fixed."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from sample_data import command_line, write_mesh

import fibril as fb

Reals: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.integer]


def elements(points: Reals, triangles: Indices) -> tuple[Reals, Reals]:
    """Each triangle's 3 x 3 stiffness matrix, and each point's share of the heat."""
    edges = points[triangles[:, [2, 0, 1]]] - points[triangles[:, [1, 2, 0]]]
    areas = np.abs(edges[:, 0, 0] * edges[:, 1, 1] - edges[:, 0, 1] * edges[:, 1, 0]) / 2
    heat = np.bincount(triangles.ravel(), np.repeat(areas / 3, 3), len(points))
    return edges @ edges.mT / (4 * areas[:, None, None]), np.asarray(heat, np.float64)


def assemble(triangles: Indices, stiffness: Reals) -> tuple[fb.Tensor, Indices]:
    """The matrix, and the entry that each of the triangles' terms went into."""
    cells = np.repeat(triangles, 3, axis=1).ravel(), np.tile(triangles, 3).ravel()
    return fb.from_coords(cells, stiffness.ravel(), format="csr", return_inverse=True)


def refill(matrix: fb.Tensor, places: Indices, stiffness: Reals) -> fb.Tensor:
    """The same pattern with other terms, which needs no sort."""
    return matrix.with_values(np.bincount(places, stiffness.ravel(), matrix.nnz))


def constrain(matrix: fb.Tensor, is_free: NDArray[np.bool_]) -> fb.Tensor:
    """The fixed points are held at 0, so their rows and columns go."""
    return matrix[np.ix_(is_free, is_free)]


def solve(matrix: fb.Tensor, load: Reals, tolerance: float = 1e-8) -> Reals:
    """By conjugate gradients, with each equation scaled by its diagonal."""
    return fb.linalg.cg(matrix, load, rtol=tolerance, M=fb.diags(1 / matrix.diagonal()))[0]


def main() -> None:
    with command_line(__doc__, write_mesh) as arguments, np.load(arguments.file) as mesh:
        points, triangles, is_free = mesh["points"], mesh["triangles"], ~mesh["is_fixed"]
    stiffness, heat = elements(points, triangles)
    matrix, places = assemble(triangles, stiffness)
    temperature = np.zeros(len(points))
    temperature[is_free] = solve(constrain(matrix, is_free), heat[is_free])
    print(f"the hottest point is at {temperature.max():.4f}")

    is_copper = points[triangles, 0].mean(axis=1) > np.median(points[:, 0])
    matrix = refill(matrix, places, stiffness * np.where(is_copper, 8, 1)[:, None, None])
    temperature[is_free] = solve(constrain(matrix, is_free), heat[is_free])
    print(f"with one half of copper, at {temperature.max():.4f}")
    if arguments.plot:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(4, 3))
        axes = figure.add_subplot(aspect="equal", xlabel="x", ylabel="y")
        bands = axes.tricontourf(points[:, 0], points[:, 1], triangles, temperature)
        figure.colorbar(bands, label="temperature")
        figure.savefig(arguments.plot, bbox_inches="tight")


if __name__ == "__main__":
    main()
