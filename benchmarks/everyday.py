#!/usr/bin/env python3
"""Races Fibril against SciPy on the calls of everyday programs, and checks every answer.

    python benchmarks/everyday.py
    python benchmarks/everyday.py --calls 'sum|@ x' --sizes small medium --inputs graph

A figure is SciPy's time over Fibril's, so above 1 Fibril is ahead. Fibril's results are sorted, so
where SciPy leaves compressed indices unsorted, its time includes sorting them.
"""

import argparse
import re
import sys
from collections.abc import Callable
from functools import partial
from itertools import product
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
from everyday_calls import LISTS, Call
from everyday_inputs import INPUTS, SIZES, Operands, TooLargeError
from measure import best_times_in_turns

import fibril as fb

LEVEL = 0.9
"""A ratio below this is a loss. Nearer to 1, it may be noise."""

SKIPPED = "-"


class Case(NamedTuple):
    list: str
    call: str
    size: str
    input: str


Outcomes = dict[Case, float | str]
"""For each case, its ratio or the reason for none."""


def agree(mine: Any, theirs: Any) -> bool:
    """To within the rounding of SciPy's sums, which it takes in float32 for such values."""
    if mine.shape != theirs.shape:
        return False
    if sp.issparse(theirs) and theirs.ndim == 2:
        found = mine.asformat("csr").to_scipy().astype(float)
        expected = theirs.tocsr().astype(float)
        return bool((abs(found - expected) > 1e-4 * abs(expected)).nnz == 0)
    found = mine.todense() if isinstance(mine, fb.Tensor) else mine
    expected = theirs.toarray() if sp.issparse(theirs) else theirs
    return bool(np.allclose(found, expected, rtol=1e-3, atol=0))


def then_sorted(call: Callable[[], Any]) -> None:
    call().sort_indices()


def race(call: Call, mine: Operands, theirs: Operands, budget: float) -> float | str:
    by_fibril, by_scipy = partial(call.fibril, mine), partial(call.scipy, theirs)
    expected = by_scipy()
    if not getattr(expected, "has_sorted_indices", True):
        by_scipy = partial(then_sorted, by_scipy)
    if not agree(by_fibril(), expected):
        return "WRONG"
    del expected
    fibril_seconds, scipy_seconds = best_times_in_turns([by_fibril, by_scipy], budget)
    return scipy_seconds / fibril_seconds


def run(calls: dict[tuple[str, str], Call], arguments: argparse.Namespace) -> Outcomes:
    outcomes: Outcomes = {}
    for size, kind in product(arguments.sizes, arguments.inputs):
        print(f"running {size} {kind}", file=sys.stderr)
        matrix = INPUTS[kind](SIZES[size], np.random.default_rng(arguments.seed))
        mine, theirs = (Operands(lib, matrix, arguments.seed + 1) for lib in (fb, sp))
        for (listed_in, name), call in calls.items():
            case = Case(listed_in, name, size, kind)
            try:
                outcomes[case] = race(call, mine, theirs, arguments.budget)
            except TooLargeError:
                outcomes[case] = SKIPPED
            except Exception as error:
                print(f"{name}: {error!r}", file=sys.stderr)
                outcomes[case] = "error"
    return outcomes


def print_row(label: str, cells: list[float | str]) -> None:
    texts = (cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells)
    print(f"{label:24}", *(f"{text:>8}" for text in texts), sep="")


def print_ratios(outcomes: Outcomes) -> None:
    columns = dict.fromkeys((case.size, case.input) for case in outcomes)
    for listed_in in dict.fromkeys(case.list for case in outcomes):
        print_row("", [size for size, _ in columns])
        print_row(f"The {listed_in} list", [kind for _, kind in columns])
        for call in dict.fromkeys(case.call for case in outcomes if case.list == listed_in):
            print_row(call, [outcomes[Case(listed_in, call, *column)] for column in columns])
        print()


def print_summary(outcomes: Outcomes) -> None:
    ratios = {case: ratio for case, ratio in outcomes.items() if isinstance(ratio, float)}
    losses = sorted((ratio, case) for case, ratio in ratios.items() if ratio < LEVEL)
    print(f"Below {LEVEL} in {len(losses)} of {len(ratios)} cases")
    for ratio, case in losses:
        print(f"{ratio:8.2f}  {case.call}, on the {case.size} {case.input}")

    def mean(listed_in: str, size: str) -> float | str:
        found = [r for case, r in ratios.items() if (case.list, case.size) == (listed_in, size)]
        return geometric_mean(found) if found else SKIPPED

    sizes = dict.fromkeys(case.size for case in outcomes)
    print()
    print_row("Geometric means", [*sizes])
    for listed_in in dict.fromkeys(case.list for case in outcomes):
        print_row(listed_in, [mean(listed_in, size) for size in sizes])


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--calls", type=re.compile, default="", help="a pattern in their names")
    for option, names in (("--lists", [*LISTS]), ("--sizes", [*SIZES]), ("--inputs", [*INPUTS])):
        parser.add_argument(option, nargs="+", choices=names, default=names)
    parser.add_argument("--budget", type=float, default=0.06, help="seconds to time each case for")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    calls = {
        (listed_in, name): call
        for listed_in in arguments.lists
        for name, call in LISTS[listed_in].items()
        if arguments.calls.search(name)
    }
    if not calls:
        parser.error(f"no call's name matches {arguments.calls.pattern}")

    outcomes = run(calls, arguments)
    print_ratios(outcomes)
    print_summary(outcomes)
    return int(not {"WRONG", "error"}.isdisjoint(outcomes.values()))


if __name__ == "__main__":
    sys.exit(main())
