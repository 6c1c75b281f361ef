"""A picture of where the entries lie."""

from argparse import Namespace
from typing import Any

import numpy as np

import fibril
from fibril._adapt.arrays import Array
from fibril._cli.files import load, unwinding_on_sigterm
from fibril._extras import require
from fibril._io.common import replacing

# The bins are few enough that a lone entry is a visible dot.
_MOST_BINS = 256

# The picture has the matrix's proportions up to this ratio, past which it would be only a line.
_MOST_ELONGATED = 8


def spy(arguments: Namespace) -> None:
    """Draw the density of entries over two axes."""
    figures = require("matplotlib.figure", extra="plot")
    kind = arguments.other.suffix.lower().lstrip(".")
    if kind not in ("png", "svg", "pdf"):
        raise ValueError(f"{arguments.other}: the picture must be a .png, .svg or .pdf file")
    tensor = load(arguments.input, arguments, labelled=False)[0]
    shape = " x ".join(map(str, tensor.shape))
    if tensor.ndim < 2:
        tensor = tensor.reshape(-1, 1)
    axes = [axis % tensor.ndim for axis in arguments.axes if -tensor.ndim <= axis < tensor.ndim]
    if not len(set(axes)) == len(arguments.axes) == 2:
        raise ValueError(f"--axes must name two different axes from 0 to {tensor.ndim - 1}")

    extents = [max(tensor.shape[axis], 1) for axis in axes]
    # Bins are square in the picture.
    steps = [-(-min(max(extents), _MOST_ELONGATED * extent) // _MOST_BINS) for extent in extents]
    coords = tensor.coords
    bins = [coords[axis].astype(np.int64) // step for axis, step in zip(axes, steps, strict=True)]
    grid = [-(-extent // step) for extent, step in zip(extents, steps, strict=True)]
    figure = figures.Figure((7.5, 6.5), 120, layout="constrained")
    plot = _draw(figure, fibril.from_coords(bins, 1, grid).todense(), extents, steps)
    plot.set(ylabel=f"axis {axes[0]}", xlabel=f"axis {axes[1]}")
    name = ascii(arguments.input.name)[1:-1]  # The font lacks most other scripts.
    figure.suptitle(f"{name}\n{shape}, {tensor.nnz:,} entries", parse_math=False, wrap=True)
    with unwinding_on_sigterm(), replacing(arguments.other) as draft:
        figure.savefig(draft, format=kind)


def _draw(figure: Any, counts: Array, extents: list[int], steps: list[int]) -> Any:
    from matplotlib import colormaps, colors, ticker

    plot = figure.add_subplot()
    height, width = (float(bins * step) for bins, step in zip(counts.shape, steps, strict=True))
    image = plot.imshow(
        np.ma.masked_equal(counts, 0),
        # The densest bins are darkest. The map's palest colours would vanish among the empty bins.
        cmap=colors.ListedColormap(colormaps["viridis"](np.linspace(0.8, 0, 256))),
        norm=colors.LogNorm(1, max(counts.max(), 2)),
        extent=(-0.5, width - 0.5, height - 0.5, -0.5),
        aspect="auto",
        interpolation="nearest",
    )
    plot.set(ylim=(extents[0] - 0.5, -0.5), xlim=(-0.5, extents[1] - 0.5))
    tallness = float(np.clip(extents[0] / extents[1], 1 / _MOST_ELONGATED, _MOST_ELONGATED))
    plot.set_box_aspect(tallness)
    for axis, share in ("x", 1 / tallness), ("y", tallness):
        plot.locator_params(axis, integer=True, nbins=2 + int(4 * min(share, 1)), min_n_ticks=1)
    label = f"entries in each bin of {steps[0]:,} x {steps[1]:,}"
    ticks = ticker.LogLocator(subs=(1, 2, 5) if counts.max() < 1000 else (1,))
    figure.colorbar(image, label=label, ticks=ticks, format="{x:,.0f}").minorticks_off()
    return plot
