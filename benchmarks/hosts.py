#!/usr/bin/env python3
"""Times conversions from and to SciPy, against copying the same bytes."""

from functools import partial

from measure import best_time, copy_time

import fibril as fb


def main() -> None:
    print(f"{'':32}{'ms':>9}{'copies':>8}")
    for nnz in (10**5, 10**7):
        for format in ("csr", "coo"):
            tensor = fb.random((1_000_000, 600_000), nnz, seed=0, format=format)
            for label, call in {
                "asarray": partial(fb.asarray, tensor.to_scipy()),
                "to_scipy": partial(tensor.to_scipy, copy=True),
                "to_scipy, shared": partial(tensor.to_scipy, copy=False),
            }.items():
                seconds = best_time(call, budget=0.5)[0]
                copies = seconds / copy_time(tensor.nbytes)
                print(f"{f'{nnz:.0e} {format}: {label}':32}{seconds * 1e3:9.3f}{copies:8.2f}")


if __name__ == "__main__":
    main()
