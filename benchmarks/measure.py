"""Timing a call, its peak memory on Linux, and the copy that is the yardstick."""

import os
import re
import time
import timeit
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")


def best_time(call: Callable[[], Result], budget: float = 2.0) -> tuple[float, Result]:
    """The best of at least three runs, or of as many as fit in `budget` seconds. A call that takes
    ten seconds is only run once."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        if times[-1] > 10 or (len(times) >= 3 and sum(times) > budget):
            return min(times), result
        del result


def best_times_in_turns(calls: Sequence[Callable[[], object]], budget: float) -> list[float]:
    """The best time of each, over at least three turns, so that a busy moment hurts all alike.
    Within a turn, a quick call is repeated for a few milliseconds."""
    timers = [timeit.Timer(call) for call in calls]
    best = [timer.timeit(1) for timer in timers]
    turns, end = 0, time.perf_counter() + budget
    while turns < 3 or time.perf_counter() < end:
        for k, timer in enumerate(timers):
            repeats = int(0.003 / best[k]) + 1
            best[k] = min(best[k], timer.timeit(repeats) / repeats)
        turns += 1
    return best


def peak_bytes(call: Callable[[], object]) -> int:
    """How far the call raises the resident memory. Only large arrays show reliably."""
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = _bytes_in_status("VmHWM")
    call()
    return _bytes_in_status("VmHWM") - before


def resident_bytes() -> int:
    return _bytes_in_status("VmRSS")


def _bytes_in_status(field: str) -> int:
    [kilobytes] = re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024


@cache
def copy_time(nbytes: int) -> float:
    """Seconds to copy that many bytes into new memory, on every core or, if faster, on one."""
    source = np.ones(nbytes, np.uint8)
    cores = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(cores) as pool:

        def in_parallel() -> None:
            parts = np.array_split(np.empty_like(source), cores), np.array_split(source, cores)
            list(pool.map(np.copyto, *parts))

        return min(best_time(in_parallel, 0.3)[0], best_time(source.copy, 0.1)[0])
