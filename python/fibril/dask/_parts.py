"""Parts of the input that fit one worker: byte ranges of a text file, or any other file whole."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fibril import ParseError, Tensor, _core, read
from fibril._io.places import CORE_TEXT, FileType, readable
from fibril._io.request import Request
from fibril.dask._chunks import Sample, Shape, chunk_bytes


@dataclass(frozen=True)
class Survey:
    shape: Shape
    fill: Any
    sample: Sample
    ends: list[Shape]
    """The first and last cells that the part stores, or an empty list."""
    rows: int = 0
    declared_rows: int | None = None
    """The number of entries that the header declares for the whole file."""
    doubts: Mapping[str, int | None] = field(default_factory=dict)
    """Reasons to refuse the file, which apply if every part reports them. A reason with a count
    applies only if the file has exactly that many rows."""
    is_pattern: bool = False


@dataclass(frozen=True)
class Part:
    path: Path
    stamp: tuple[int, int]
    bytes: tuple[int, int] | None
    options: dict[str, Any]

    def load(self) -> tuple[Tensor, _core.Part | None]:
        """The part's entries as COO, and for a byte range what `check_whole_files` needs."""
        if _stamp(self.path) != self.stamp:
            raise ParseError(f"{self.path}: it has changed since it was opened; read it again")
        if self.bytes is None:
            return read(self.path, format="coo", **self.options), None
        request = Request(self.path, format="coo", **self.options)
        with readable(self.path, request.filetype) as (path, _):
            return _core.read_part(path, request.core_options(), *self.bytes)

    def survey(self) -> Survey:
        tensor, text = self.load()
        ends = [tuple(int(axis[k]) for axis in tensor.coords) for k in (0, -1) if tensor.nnz]
        found = tensor.shape, tensor.fill_value, Sample.of(tensor), ends
        if text is None:
            return Survey(*found)
        return Survey(*found, text.rows, text.declared_rows, text.doubts, text.is_pattern)


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def parts_of(path: Path, options: dict[str, Any]) -> list[Part]:
    stamp, step = _stamp(path), chunk_bytes()
    stated, own = FileType.of(path.name, options.get("filetype")), FileType.of(path.name)
    is_plain_text = stated.kind in CORE_TEXT and not stated.compression and not own.compression
    # These text formats have no named columns. Reading the file whole lets `fibril.read` raise that
    # error.
    if not is_plain_text or stamp[0] <= step or options.keys() & {"axes", "values"}:
        return [Part(path, stamp, None, options)]
    return [Part(path, stamp, (start, start + step), options) for start in range(0, stamp[0], step)]


def check_whole_files(parts: Sequence[Part], surveys: Sequence[Survey]) -> None:
    """Raises the errors of `fibril.read` that no single part of a file can detect."""
    files: dict[Path, list[Survey]] = defaultdict(list)
    for part, survey in zip(parts, surveys, strict=True):
        files[part.path].append(survey)
    for path, found in files.items():
        rows, declared = sum(survey.rows for survey in found), found[0].declared_rows
        if declared not in (None, rows):
            raise ParseError(f"{path}: it declares {declared} entries, but has {rows}")
        for doubt, count in found[0].doubts.items():
            if count in (None, rows) and all(doubt in survey.doubts for survey in found):
                raise ParseError(f"{path}, {doubt}")
