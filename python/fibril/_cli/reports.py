"""The commands that print what a file holds, or how two files differ."""

import json
from argparse import Namespace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import fibril
from fibril._adapt.arrays import Array
from fibril._cli.files import load
from fibril._interop.labels import Labels
from fibril._types.display import count_text, density, size_text

_LABELS_SHOWN = 4
_CELLS_SHOWN = 10


class _Spread(NamedTuple):
    """How the entries lie along one axis."""

    extent: int
    used: int
    first: int | None
    last: int | None
    most_entries: int


def info(arguments: Namespace) -> None:
    """Show the shape, dtype, density, labels, spread along each axis, and size in each format."""
    tensor, labels = load(arguments.input, arguments)
    axes = [_spread(*axis) for axis in zip(tensor.coords, tensor.shape, strict=True)]
    sizes = _sizes(tensor, axes)
    if not arguments.json:
        return _print_for_people(tensor, axes, sizes, labels)
    facts = {
        "shape": tensor.shape,
        "dtype": tensor.dtype.name,
        "nnz": tensor.nnz,
        "format": str(tensor.format),
        "fill_value": str(tensor.fill_value),
        "density": float(density(tensor)),
        "axes": [axis._asdict() for axis in axes],
        "nbytes": sizes,
    }
    if labels:
        facts["labels"] = [
            {"name": str(name), "dtype": str(index.dtype), "sample": _sample(index)}
            for name, index in labels.items()
        ]
    print(json.dumps(facts))


def _sample(index: Any) -> list[str]:
    """The first few labels and the last, with dots for those between."""
    if len(index) <= _LABELS_SHOWN:
        return list(index.astype(str))
    *first, last = index[[*range(_LABELS_SHOWN - 1), -1]].astype(str)
    return [*first, "...", last]


def _spread(coordinates: Array, extent: int) -> _Spread:
    slices = fibril.from_coords([coordinates], 1, (extent,))
    if slices.nnz == 0:
        return _Spread(extent, 0, None, None, 0)
    [used] = slices.coords
    return _Spread(extent, slices.nnz, int(used[0]), int(used[-1]), int(slices.data.max()))


def _sizes(tensor: fibril.Tensor, axes: list[_Spread]) -> dict[str, int]:
    """Bytes in each common format, smallest first.

    Sizes that grow with the shape are calculated without building the tensor in that format.
    """
    sizes = {name: tensor.asformat(name).nbytes for name in ("coo", "csf")[: max(tensor.ndim, 1)]}
    if tensor.ndim == 2:
        position = _index_bytes(tensor.nnz)
        for name, (major, minor) in {"csr": axes, "csc": axes[::-1]}.items():
            entries = tensor.nnz * (_index_bytes(minor.extent) + tensor.dtype.itemsize)
            sizes[name] = entries + (major.extent + 1) * position
        sizes["dcsc"] = tensor.asformat("dcsc").nbytes
    sizes["dense"] = tensor.size * tensor.dtype.itemsize
    return dict(sorted(sizes.items(), key=lambda item: item[1]))


def _index_bytes(size: int) -> int:
    return 4 if size < 2**31 else 8


def _print_for_people(
    tensor: fibril.Tensor, axes: list[_Spread], sizes: dict[str, int], labels: Labels | None
) -> None:
    print(f"shape    {' x '.join(map(str, tensor.shape)) or 'scalar'}")
    print(f"dtype    {tensor.dtype}, with {tensor.fill_value} in the unstored cells")
    print(f"nnz      {tensor.nnz:,}")
    print(f"density  {density(tensor):.3g} of {count_text(tensor.size)} cells")
    print(f"format   {tensor.format}")
    for number, (name, index) in enumerate((labels or {}).items()):
        shown = (x if x.isprintable() else repr(x) for x in (str(name), *_sample(index)))
        print(f"{'' if number else 'labels':9}{next(shown)} ({index.dtype}): {', '.join(shown)}")
    rows = [["axis", "extent", "used", "first", "last", "most entries in a slice"]]
    for number, axis in enumerate(axes):
        rows.append([str(number), *("-" if n is None else f"{n:,}" for n in axis)])
    if axes:
        _print_table(rows)
    rows = [[name, size_text(nbytes), ""] for name, nbytes in sizes.items()]
    rows[0][2] = "<- smallest"
    _print_table([["format", "in memory", ""], *rows])


def _print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for label, *cells in rows:
        print(label.ljust(7), *map(str.rjust, cells, widths[1:]), sep="  ")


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
    differ = partial(_differ, rtol=arguments.rtol, atol=arguments.atol)
    stored = a.pattern | b.pattern
    do_fills_differ = differ(np.array([a.fill_value]), np.array([b.fill_value]))[0]
    unstored = a.size - int(stored.sum()) if do_fills_differ else 0
    if unstored:
        print(f"the fills differ: {a.fill_value} and {b.fill_value}")
    differing = fibril.argwhere(fibril.elemwise(differ, a, b) & stored)
    for cell in map(tuple, differing[:_CELLS_SHOWN].tolist()):
        print(f"{cell}: {a[cell]!s} and {b[cell]!s}")
    if count := unstored + len(differing):
        print(f"{count:,} of {a.size:,} cells differ")
    return int(count > 0)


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
