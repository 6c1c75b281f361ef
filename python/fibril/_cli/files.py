"""Reading and writing as the flags say, with a progress bar on a terminal."""

import signal
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import fibril
from fibril._files import Progress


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
    with _progress_bar(f"reading {path.name}") as progress:
        return fibril.read(
            path,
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


def save(path: Path, tensor: fibril.Tensor) -> None:
    with unwinding_on_sigterm(), _progress_bar(f"writing {path.name}") as progress:
        fibril.write(path, tensor, progress=progress)
