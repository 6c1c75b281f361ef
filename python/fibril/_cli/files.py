"""Reading and writing as the flags say, with a progress bar on a terminal."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fibril import _core, _io
from fibril._cli.terminal import note, printable
from fibril._interop.labels import Contents, Labels, is_numbering
from fibril._io.common import Progress
from fibril._io.places import DELIMITED, TABLES, kind_of, readable
from fibril._io.request import Column, Request
from fibril._typing import Tensor

# The options of `read` and `read_labelled` that have a flag of the same name.
OPTIONS = ["index_base", "pattern", "header", "dtype", "filetype", "labels"]
OPTIONS += ["values", "total_row", "dates", "day_first", "decimal", "encoding"]

_MATRIX_MARKET = ("mtx", "mm", "ttx")


@contextmanager
def _progress_bar(label: str) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(desc=printable(label), total=100, delay=0.5, leave=False, bar_format=layout) as bar:

        def advance(share: float) -> None:
            bar.update(int(share * 100) - bar.n)

        yield advance


def load(path: Path, arguments: Namespace, *, labelled: bool = True) -> Contents:
    """Reads a tensor with the file's own labels, or with the labels that the flags name.

    With `labelled=False`, the labels may be skipped.
    """
    axes, values, kind = arguments.axes_from, arguments.values, kind_of(path, arguments.filetype)
    if kind in TABLES:
        has_coordinates = arguments.index_base is not None or arguments.input_shape is not None
        labelled = (axes is not None or values is not None) and not has_coordinates
        if arguments.header is False:
            axes, values = axes and list(map(column, axes)), values and column(values)
    else:
        labelled = labelled or axes is not None
    options = {name: getattr(arguments, name) for name in OPTIONS}
    options |= {"axes": axes, "values": values, "shape": arguments.input_shape}
    options["labels"] = arguments.labels and dict(arguments.labels)
    with _progress_bar(f"reading {path.name}") as progress:
        tensor, labels = _io.load(Request(path, labelled, progress=progress, **options))
    # Columns such as dim_0[1..5] are coordinates, and must not be written as labels from 0.
    is_bare = kind in DELIMITED and all(map(is_numbering, (labels or {}).values()))
    return tensor, None if is_bare else labels


def column(text: str) -> Column:
    """A column's position if `text` is a whole number, and otherwise a column's name."""
    return int(text) if text.removeprefix("-").isdecimal() else text


def style_of(path: Path, arguments: Namespace) -> _core.MtxStyle | None:
    """Whether a Matrix Market file is symmetric or a pattern.

    None for other types of file, and for a pipe, which cannot be read twice.
    """
    if kind_of(path, arguments.filetype) not in _MATRIX_MARKET or not path.is_file():
        return None
    with readable(path, arguments.filetype) as (plain, _):
        return _core.mtx_style_of(plain)


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Turns SIGTERM into SystemExit, so that `kill` or `timeout` leaves no temporary file."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def save(
    path: Path, tensor: Tensor, labels: Labels | None = None, style: _core.MtxStyle | None = None
) -> None:
    kept = labels if _io.keeps_labels(path) else None
    with unwinding_on_sigterm(), _progress_bar(f"writing {path.name}") as progress:
        _io.store(path, tensor, kept, progress, style or _core.MtxStyle())
    if kept is not labels:
        note_lost_labels(f"{path} cannot hold them")


def note_lost_labels(reason: str) -> None:
    note(f"the labels are left out, since {reason}")
