#!/usr/bin/env python3
"""Monthly totals, trends and best customers, from a table of user, day, shop and amount."""

from pathlib import Path

import pandas as pd
import xarray as xr
from sample_data import command_line, write_events

import fibril as fb
import fibril.xarray as fbx


def load(path: Path) -> xr.DataArray:
    spent, labels = fb.read_labelled(path, axes=["user", "day", "shop"], values="amount")
    return xr.DataArray(spent, labels, list(labels))


def monthly(cube: xr.DataArray) -> xr.DataArray:
    """What each user spent in each shop, by month."""
    months: xr.DataArray = fbx.reduce_groups(cube.resample(day="MS"), "sum")
    return months


def trend(cube: xr.DataArray) -> xr.DataArray:
    """Each shop's mean takings over four weeks. Days without any event count as 0."""
    days: xr.DataArray = fbx.reduce_groups(cube.sum("user").resample(day="D"), "sum")
    return days.rolling(day=28).mean()


def best_customers(cube: xr.DataArray, count: int) -> pd.DataFrame:
    """A row for each of the users who spent the most, for each shop."""
    totals = cube.sum("day")
    best = totals.data.keep_largest(count, axis=totals.get_axis_num("user"))
    return best.to_frame(totals, name="amount")


def main() -> None:
    with command_line(__doc__, write_events) as arguments:
        cube = load(arguments.file)
    print(f"{cube.data.nnz} of {cube.size} cells are stored")
    print(f"{monthly(cube).data.nnz} months in which a user went to a shop")
    print(best_customers(cube, 2).to_string(index=False))
    means = trend(cube)
    if arguments.plot:
        table = means.copy(data=means.data.todense()).to_pandas()
        axes = table.iloc[:, :6].plot(ylabel="mean takings a day", xlabel="", figsize=(6, 3))
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        axes.figure.savefig(arguments.plot, bbox_inches="tight")


if __name__ == "__main__":
    main()
