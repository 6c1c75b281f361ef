"""Parts that one worker can hold: ranges of a text file's bytes, or any other file whole."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import fibril
from fibril import _core
from fibril._core import Tensor
from fibril._files import read_options
from fibril.dask._chunks import Shape, chunk_bytes
from fibril.dask._samples import Sample

_TEXT = (".tns", ".txt", ".mtx", ".ttx")


@dataclass(frozen=True)
class Survey:
    shape: Shape
    fill: Any
    sample: Sample
    ends: list[Shape]
    """The first and last cells that it stores, if any."""
    rows: int
    declared_rows: int | None
    """In the whole file."""


@dataclass(frozen=True)
class Part:
    path: Path
    stamp: tuple[int, int]
    bytes: tuple[int, int] | None
    options: dict[str, Any]

    def read(self) -> tuple[Tensor, int, int | None]:
        """Its entries as COO, its rows, and the rows that the whole file declares."""
        if _stamp(self.path) != self.stamp:
            raise fibril.ParseError(
                f"{self.path}: it has changed since it was opened; read it again"
            )
        if self.bytes is None:
            return fibril.read(self.path, format="coo", **self.options), 0, None
        options = read_options(format="coo", **self.options)
        return _core.read_part(self.path, options, *self.bytes)

    def survey(self) -> Survey:
        tensor, rows, declared = self.read()
        ends = [tuple(int(axis[k]) for axis in tensor.coords) for k in (0, -1) if tensor.nnz]
        return Survey(tensor.shape, tensor.fill_value, Sample.of(tensor), ends, rows, declared)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def parts_of(path: Path, options: dict[str, Any]) -> list[Part]:
    stamp, step = _stamp(path), chunk_bytes()
    if path.suffix.lower() not in _TEXT or stamp[0] <= step:
        return [Part(path, stamp, None, options)]
    return [Part(path, stamp, (start, start + step), options) for start in range(0, stamp[0], step)]


def check_counts(parts: Sequence[Part], surveys: Sequence[Survey]) -> None:
    found: Counter[Path] = Counter()
    for part, survey in zip(parts, surveys, strict=True):
        found[part.path] += survey.rows
    for part, survey in zip(parts, surveys, strict=True):
        if survey.declared_rows not in (None, found[part.path]):
            raise fibril.ParseError(
                f"{part.path}: it declares {survey.declared_rows} entries, "
                f"but has {found[part.path]}"
            )
