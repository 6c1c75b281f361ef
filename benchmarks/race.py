#!/usr/bin/env python3
"""Races Fibril against the peers that are installed, on the same inputs, and checks every answer.

    python benchmarks/race.py                   # every job
    python benchmarks/race.py layout --cores 1  # a group: layout, files or compute
    python benchmarks/race.py build spmv --peers scipy,torch --chart race.svg

Each contender runs in a process of its own. A time is the best of several runs, and a wrong answer
has none. "copies" is Fibril's time over that of copying 20 bytes an entry into new memory.
"""

import argparse
import ctypes
import json
import math
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import jobs
from contenders import CONTENDERS, DISTRIBUTIONS
from measure import best_time, copy_time

Outcomes = dict[str, float | str]
"""For each job, its seconds or the reason for none."""

PR_SET_THP_DISABLE = 41


def version_of(contender: str) -> str | None:
    try:
        return metadata.version(DISTRIBUTIONS.get(contender, contender))
    except metadata.PackageNotFoundError:
        return None


def is_right(job: str, answer: Any, data: jobs.Inputs) -> bool:
    kept = data.folder / f"{job}.json"
    if not kept.exists():
        kept.write_text(json.dumps(jobs.digest(jobs.expected(job, data))))
    exact, approximate = jobs.digest(answer)
    right_exact, right_approximate = json.loads(kept.read_text())
    return exact == right_exact and math.isclose(approximate, right_approximate, rel_tol=1e-9)


def run(contender: str, chosen: list[str], data: jobs.Inputs) -> Outcomes:
    known, read = CONTENDERS[contender](data)
    outcomes: Outcomes = {}
    for job in filter(known.__contains__, chosen):
        try:
            seconds, result = best_time(known[job]())
            outcomes[job] = seconds if is_right(job, read(result), data) else "WRONG"
            del result
        except Exception as error:
            print(f"{contender} {job}: {error!r}", file=sys.stderr)
            outcomes[job] = "error"
    return outcomes


def run_apart(contender: str, chosen: list[str], data: jobs.Inputs) -> Outcomes:
    print(f"running {contender} {version_of(contender) or ''}", file=sys.stderr)
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(run, contender, chosen, data).result()


def speed_ups(table: dict[str, Outcomes]) -> dict[str, float]:
    """Over the fastest peer, for the jobs that Fibril and some peer got right."""
    ratios = {}
    for job, mine in table["fibril"].items():
        others = [outcomes.get(job) for name, outcomes in table.items() if name != "fibril"]
        timed = [seconds for seconds in others if isinstance(seconds, float)]
        if timed and isinstance(mine, float):
            ratios[job] = min(timed) / mine
    return ratios


def print_table(table: dict[str, Outcomes], copy: float) -> None:
    def cell(outcome: float | str, scale: float = 1e3, spec: str = ".4g") -> str:
        return f"{outcome if isinstance(outcome, str) else format(outcome * scale, spec):>10}"

    ratios = speed_ups(table)
    print(f"{'milliseconds':17}", *map(cell, [*table, "copies", "speed-up"]), sep="")
    for job, mine in table["fibril"].items():
        times = [cell(outcomes.get(job, "-")) for outcomes in table.values()]
        summary = cell(mine, 1 / copy, ".2f"), cell(ratios.get(job, "-"), 1, ".1f")
        print(f"{job:17}", *times, *summary, sep="")


def draw_chart(ratios: dict[str, float], path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(7.5, 0.9 + 0.24 * len(ratios)), layout="constrained")
    # Each bar starts at 1, so a loss points to the left.
    lengths = [ratio - 1 for ratio in ratios.values()]
    colours = ["#2a6f97" if length > 0 else "#c1440e" for length in lengths]
    bars = axes.barh([jobs.TITLES[job] for job in ratios], lengths, left=1, color=colours)
    axes.bar_label(bars, [f"{ratio:.1f}" for ratio in ratios.values()], padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="Times as fast as the fastest other library")
    axes.set_xticks(ticks := [0.5, 1, 2, 5, 10, 20, 50], map(str, ticks))
    axes.set(xlim=(0.4, 60), ylim=(len(ratios) - 0.4, -0.6))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    installed = [name for name in CONTENDERS if name != "fibril" and version_of(name)]
    parser.add_argument("jobs", nargs="*", default=list(jobs.GROUPS), help="jobs or groups")
    parser.add_argument("--peers", default=",".join(installed), help="default: %(default)s")
    parser.add_argument("--nnz", type=int, default=10**7, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cores", type=int, help="keep every contender to this many")
    parser.add_argument("--no-huge-pages", action="store_true")
    parser.add_argument("--chart", type=Path, help="draw the speed-ups into this file")
    arguments = parser.parse_args()
    arguments.jobs = [job for name in arguments.jobs for job in jobs.GROUPS.get(name, [name])]
    if unknown := set(arguments.jobs).difference(*jobs.GROUPS.values()):
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    # Both settings pass to the contenders' processes.
    if arguments.cores:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.cores])
    if arguments.no_huge_pages:
        ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)

    with tempfile.TemporaryDirectory() as folder:
        data = jobs.Inputs(arguments.nnz, arguments.seed, Path(folder))
        names = [*filter(None, arguments.peers.split(",")), "fibril"]
        table = {name: run_apart(name, arguments.jobs, data) for name in names}
    print_table(table, copy_time(20 * arguments.nnz))
    if arguments.chart:
        draw_chart(speed_ups(table), arguments.chart)
    return any(isinstance(outcome, str) for outcome in table["fibril"].values())


if __name__ == "__main__":
    sys.exit(main())
