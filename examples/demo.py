"""Reshapes ten million entries among more than 2^64 cells."""

import math
import time
from collections.abc import Callable

import fibril as fb

SHAPE = (4_821_207, 1_774_269, 1_805_187, 24)
NEW_SHAPE = (24, 1_805_187, 4_821_207, 1_774_269)


def timed(label: str, change: Callable[[], fb.Tensor]) -> fb.Tensor:
    change()
    start = time.perf_counter()
    result = change()
    seconds = time.perf_counter() - start
    print(f"{label}: {seconds * 1e3:.0f} ms, {result.nnz / seconds / 1e6:.0f} million entries/s")
    return result


def cell_and_flat_index(tensor: fb.Tensor, entry: int) -> str:
    """Counts in Python's own integers, which cannot overflow."""
    cell = [int(axis[entry]) for axis in tensor.coords]
    flat = sum(at * math.prod(tensor.shape[axis + 1 :]) for axis, at in enumerate(cell))
    return f"{tuple(cell)!s:34} is cell number {flat:,}"


def main() -> None:
    tensor = fb.random(SHAPE, nnz=10_000_000, seed=0)
    print(tensor)
    print(f"It has {tensor.size:,} cells, {tensor.size / 2**64:.0f} times 2^64.\n")

    print(f"The plan for shape {NEW_SHAPE}:\n{tensor.plan(NEW_SHAPE)}\n")
    reshaped = timed("reshape", lambda: tensor.reshape(NEW_SHAPE))
    print(f"The last entry, at {cell_and_flat_index(tensor, -1)},")
    print(f"       went to     {cell_and_flat_index(reshaped, -1)}.")
    print(f"Coordinates are still {reshaped.coords[0].dtype}.\n")

    print(f"The plan for a transposition:\n{tensor.T.plan(format='coo')}\n")
    timed("transpose", lambda: tensor.transpose(format="coo"))


if __name__ == "__main__":
    main()
