"""Comparing two files cell by cell."""

from argparse import Namespace

import numpy as np

import fibril
from fibril._adapt.arrays import Array
from fibril._cli.files import load

_CELLS_SHOWN = 10


def diff(arguments: Namespace) -> int:
    """Compare two tensors' cells, whatever their formats and dtypes. Exit 1 if they differ."""
    a, a_labels = load(arguments.input, arguments)
    b, b_labels = load(arguments.other, arguments)
    if a.shape != b.shape:
        print(f"the shapes differ: {a.shape} and {b.shape}")
        return 1
    pairs = zip(a_labels.values(), b_labels.values(), strict=True) if a_labels and b_labels else ()
    for axis, (ours, theirs) in enumerate(pairs):
        if not ours.equals(theirs):
            print(f"the labels of axis {axis} differ")
            return 1
    a, b = _stored_wherever_either_is(a, b), _stored_wherever_either_is(b, a)
    fills = np.array([a.fill_value]), np.array([b.fill_value])
    unstored = a.size - a.nnz if _differ(*fills, arguments.rtol, arguments.atol)[0] else 0
    if unstored:
        print(f"the fills differ: {a.fill_value} and {b.fill_value}")
    [differing] = _differ(a.data, b.data, arguments.rtol, arguments.atol).nonzero()
    for entry in differing[:_CELLS_SHOWN]:
        cell = tuple(int(axis[entry]) for axis in a.coords)
        print(f"{cell}: {a.data[entry]!s} and {b.data[entry]!s}")
    if count := unstored + len(differing):
        print(f"{count:,} of {a.size:,} cells differ")
    return int(count > 0)


def _stored_wherever_either_is(tensor: fibril.Tensor, other: fibril.Tensor) -> fibril.Tensor:
    coords = map(np.concatenate, zip(tensor.coords, other.coords, strict=True))
    values = np.concatenate([tensor.data, np.full(other.nnz, tensor.fill_value)])
    fill = tensor.fill_value
    return fibril.from_coords(coords, values, tensor.shape, duplicates="first", fill_value=fill)


def _differ(a: Array, b: Array, rtol: float, atol: float) -> Array:
    with np.errstate(all="ignore"):
        if rtol > 0 or atol > 0:
            close = np.isclose(a.astype(complex), b.astype(complex), rtol, atol, equal_nan=True)
            return np.asarray(~close)
        same = (a == b) | ((a != a) & (b != b))
        for whole, other in ((a, b), (b, a)):
            if whole.dtype.kind in "iu":  # NumPy would round an integer to compare it with a float.
                same &= whole == other.real.astype(whole.dtype)
        return np.asarray(~same)
