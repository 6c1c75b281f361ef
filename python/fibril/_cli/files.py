"""Reading and writing as the flags say, with a progress bar on a terminal."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fibril
from fibril._files import Progress
from fibril._files.reading import has_labels
from fibril._files.writing import keeps_labels
from fibril._labels import Labelled, Labels


@contextmanager
def _progress_bar(label: str) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(desc=label, total=100, delay=0.5, leave=False, bar_format=layout) as bar:

        def advance(share: float) -> None:
            bar.update(int(share * 100) - bar.n)

        yield advance


def load(path: Path, arguments: Namespace) -> fibril.Tensor:
    if _names_columns(arguments):
        return _load_labelled(path, arguments)[0]
    return _load_bare(path, arguments)


def load_with_labels(path: Path, arguments: Namespace) -> tuple[fibril.Tensor, Labels | None]:
    """With the file's own labels, or those of the columns that the flags name."""
    if _names_columns(arguments) or has_labels(path, arguments.filetype):
        return _load_labelled(path, arguments)
    return _load_bare(path, arguments), None


def _names_columns(arguments: Namespace) -> bool:
    return arguments.axes_from is not None or arguments.values is not None


def _load_labelled(path: Path, arguments: Namespace) -> Labelled:
    bare_flags = arguments.input_shape, arguments.index_base, arguments.header
    if arguments.pattern or any(flag is not None for flag in bare_flags):
        raise ValueError(
            f"{path} is read by its labels, so --input-shape, --index-base, --pattern and --header "
            "do not apply"
        )
    return fibril.read_labelled(
        path,
        axes=arguments.axes_from,
        values=arguments.values,
        filetype=arguments.filetype,
        dtype=arguments.dtype,
        day_first=arguments.day_first,
        decimal=arguments.decimal,
        encoding=arguments.encoding,
    )


def _load_bare(path: Path, arguments: Namespace) -> fibril.Tensor:
    with _progress_bar(f"reading {path.name}") as progress:
        return fibril.read(
            path,
            filetype=arguments.filetype,
            shape=arguments.input_shape,
            dtype=arguments.dtype,
            index_base=arguments.index_base,
            pattern=arguments.pattern,
            header=arguments.header,
            progress=progress,
        )


@contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """By default `kill` and `timeout` end the process on the spot, and would leave its draft."""
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def save(path: Path, tensor: fibril.Tensor, labels: Labels | None = None) -> None:
    kept = labels if keeps_labels(path) else None
    with unwinding_on_sigterm(), _progress_bar(f"writing {path.name}") as progress:
        fibril.write(path, tensor, labels=kept, progress=progress)
    if kept is not labels:
        note_lost_labels(f"{path} cannot hold them")


def note_lost_labels(reason: str) -> None:
    print(f"fibril: the labels are left out, since {reason}", file=sys.stderr)
