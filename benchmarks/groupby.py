#!/usr/bin/env python3
"""Sums events by month: a table in pandas, against a cube of them under xarray.

    python benchmarks/groupby.py [--events 5e6]

Neither side is timed for building its input, and pandas is given each row's month for nothing.
A "period" is a month of one year, by `resample`. It exits 1 if `reduce_groups` is behind pandas.
"""

import argparse
import sys
from collections.abc import Callable
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from measure import best_times_in_turns

import fibril as fb
from fibril.xarray import reduce_groups

USERS, DAYS, SHOPS = 200_000, 1096, 500


def events(count: int) -> pd.DataFrame:
    """Over three years, in the order of time. A few users and shops have most of them."""
    random = np.random.default_rng(0)
    days = np.sort(random.integers(DAYS, size=count))
    return pd.DataFrame(
        {
            "user": (random.random(count) ** 3 * USERS).astype(int),
            "day": pd.date_range("2024-01-01", periods=DAYS)[days],
            "shop": (random.random(count) ** 3 * SHOPS).astype(int),
            "amount": random.random(count),
        }
    )


def race(table: pd.DataFrame, cube: Any, keys: list[str], group: Callable[[Any], Any]) -> float:
    others = [dim for dim in ("user", "shop") if dim not in keys]

    def groups() -> Any:
        return group(cube.sum(others, skipna=False) if others else cube)

    calls: list[Callable[[], Any]] = [
        lambda: table.groupby(keys)["amount"].sum(),
        lambda: reduce_groups(groups(), "sum"),
        lambda: groups().sum(),
    ]
    expected, *results = (call() for call in calls)
    for result in results:
        np.testing.assert_allclose(fb.asarray(result.data, format="coo").data, expected.to_numpy())
    theirs, ours, xarrays = best_times_in_turns(calls, budget=1)
    print(
        f"by {', '.join(keys)}: pandas {theirs:.3f} s, reduce_groups {ours:.3f} s "
        f"({theirs / ours:.1f} times as fast), xarray's {xarrays:.3f} s ({theirs / xarrays:.1f})"
    )
    return theirs / ours


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--events", type=float, default=5e6)
    table = events(int(parser.parse_args().events))
    amounts, labels = fb.from_frame(table, ["user", "day", "shop"], "amount")
    cube, day = xr.DataArray(amounts, labels, list(labels)), table["day"].dt
    table = table.assign(month=day.month, period=12 * day.year + day.month)
    by_month, by_period = methodcaller("groupby", "day.month"), methodcaller("resample", day="MS")
    leads = [
        race(table, cube, ["user", "month", "shop"], by_month),
        race(table, cube, ["user", "month"], by_month),
        race(table, cube, ["period", "shop"], by_period),
        race(table, cube, ["month"], by_month),
    ]
    return 0 if min(leads) >= 1 else 1


if __name__ == "__main__":
    sys.exit(main())
