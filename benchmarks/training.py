#!/usr/bin/env python3
"""Times one forward and backward step of the two training examples, against each framework's own
sparse arrays and against its plain indexing. Every contender's gradients are checked.

    python benchmarks/training.py
    python benchmarks/training.py attention --width 64

Each contender runs in a process of its own. A time is the best of several steps. The memory is the
peak of all that the contender holds during a step, its pattern included.
"""

import argparse
import ctypes
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
from measure import best_time, peak_bytes, resident_bytes
from training_steps import JOBS, Problem

import fibril as fb


class Outcome(NamedTuple):
    seconds: float
    peak: int
    gradients: list[Any]


def power_law_problem(rank: int, nnz: int, width: int) -> Problem:
    """Along each axis, the numbers of entries follow a power law. A graph has 16 edges a node, and
    a tensor 100 entries a slice."""
    rng = np.random.default_rng(0)
    extent = nnz // (16 if rank == 2 else 100)
    weights = rng.permutation(np.arange(1, extent + 1) ** -0.75)
    drawn = rng.choice(extent, (rank, 2 * nnz), p=weights / weights.sum())
    cells = np.array(fb.from_coords(drawn, True, (extent,) * rank).coords)
    kept = np.sort(rng.choice(cells.shape[1], nnz, replace=False))
    dense = [rng.standard_normal((extent, width), np.float32) / 4 for _ in range(3)]
    return Problem((extent,) * rank, cells[:, kept], rng.standard_normal(nnz, np.float32), dense)


def held_bytes() -> int:
    ctypes.CDLL(None).malloc_trim(0)  # Or else a step could reuse freed memory unseen.
    return resident_bytes()


def run(job: str, contender: str, toy: Problem, problem: Problem) -> Outcome:
    prepare = JOBS[job].contenders[contender]
    prepare(toy)()  # The libraries' code and threads are loaded before anything is counted.
    before = held_bytes()
    step = prepare(problem)
    step()
    peak = held_bytes() - before + peak_bytes(step)
    seconds, gradients = best_time(step)
    return Outcome(seconds, peak, [np.array(x) for x in gradients])


def agree(found: Sequence[Any], expected: Sequence[Any]) -> bool:
    pairs = zip(found, expected, strict=True)
    return all(np.linalg.norm(x - y) <= 1e-3 * np.linalg.norm(y) for x, y in pairs)


def race(job: str, nnz: int, width: int) -> bool:
    """Prints a table, and says whether all the gradients agree."""
    problems = [power_law_problem(JOBS[job].rank, count, width) for count in (2000, nnz)]
    print(f"{job}: {nnz} entries in shape {problems[1].shape}, width {width}")
    print(f"{'':26}{'ms':>9}{'MB':>7}{'speed-up':>10}")
    outcomes: list[Outcome] = []
    for name in JOBS[job].contenders:  # Fibril is the first.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            outcomes.append(process.submit(run, job, name, *problems).result())
        ours, (seconds, peak, gradients) = outcomes[0], outcomes[-1]
        verdict = f"{seconds / ours.seconds:.1f}" if agree(ours.gradients, gradients) else "WRONG"
        print(f"{name:26}{seconds * 1e3:9.1f}{peak / 1e6:7.0f}{verdict:>10}", flush=True)
    return all(agree(outcomes[0].gradients, other.gradients) for other in outcomes)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("job", nargs="?", choices=JOBS, help="default: each that is installed")
    parser.add_argument("--nnz", type=int, default=2_000_000, help="default: %(default)s")
    parser.add_argument("--width", type=int, default=16, help="features, or the rank of the model")
    arguments = parser.parse_args()
    installed = [name for name, job in JOBS.items() if find_spec(job.framework)]
    chosen = [arguments.job] if arguments.job else installed
    verdicts = [race(job, arguments.nnz, arguments.width) for job in chosen]
    return not all(verdicts)


if __name__ == "__main__":
    sys.exit(main())
