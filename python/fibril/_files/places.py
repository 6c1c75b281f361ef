"""A file's type, and a plain local copy of one that is compressed, misnamed or already open."""

import importlib
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple, TypeAlias

from fibril._core import ParseError
from fibril._files.common import blaming, replacing

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathLike | IO[bytes] | IO[str]

CORE_TEXT = ("mtx", "mm", "ttx", "tns", "txt")
DELIMITED = ("csv", "tsv")
_BINARY = ("fib", "npz", "h5", "hdf5", "h5ad", "parquet")


class _Compression(NamedTuple):
    module: str
    magic: bytes

    def open(self, path: Path, mode: str) -> Any:
        return importlib.import_module(self.module).open(path, mode)


_COMPRESSIONS = {
    "gz": _Compression("gzip", b"\x1f\x8b"),
    "bz2": _Compression("bz2", b"BZh"),
    "xz": _Compression("lzma", b"\xfd7zXZ\0"),
}


class FileType(NamedTuple):
    kind: str
    compression: str | None

    @classmethod
    def of(cls, name: str, stated: str | None = None) -> "FileType":
        """By the end of a file's name, unless it is stated."""
        *_, rest, last = "", "", *(name if stated is None else f".{stated}").lower().split(".")[1:]
        return cls(rest, last) if last in _COMPRESSIONS else cls(last, None)

    def check(self, name: str, way_out: str = "") -> "FileType":
        if self.kind in CORE_TEXT + DELIMITED or (self.kind in _BINARY and not self.compression):
            return self
        binary, text = (" .".join(kinds) for kinds in (_BINARY, CORE_TEXT + DELIMITED))
        raise ParseError(
            f"{name}: the extension '.{'.'.join(filter(None, self))}' is unknown; use one of "
            f".{binary}, or of .{text} with or without .gz, .bz2 or .xz{way_out}"
        )


@contextmanager
def readable(
    source: Source, filetype: str | None, gzipped: tuple[str, ...] = ()
) -> Iterator[tuple[Path, str]]:
    """A path that ends in the file's kind, and that kind. Those in `gzipped` may stay so."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    name = str(path or getattr(source, "name", None) or "the open file")
    own = FileType.of(Path(name).name)
    if filetype is None and path is None and "." not in name:
        raise ValueError("read: an open file has no extension, so pass filetype=, such as 'mtx'")
    kind, compression = FileType.of(Path(name).name, filetype).check(name, ", or pass filetype=")
    compression = compression or own.compression
    is_packed = compression is not None and not (compression == "gz" and kind in gzipped)
    if path and kind == own.kind and not is_packed:
        yield path, kind
        return
    with TemporaryDirectory(prefix="fibril-") as folder:
        local = Path(folder, f"file.{kind}")
        try:
            if path is None:
                _save(source, local)
            else:
                path.stat()
                local.symlink_to(path.absolute())
            if path is None or is_packed:
                _unpack(local)
            yield local, kind
        except ParseError as error:
            raise ParseError(str(error).replace(str(local), name)) from error.__cause__


def _save(stream: Any, path: Path) -> None:
    with ExitStack() as stack:
        is_text = isinstance(stream.read(0), str)
        copy = path.open("w", encoding="utf-8", newline="") if is_text else path.open("wb")
        shutil.copyfileobj(stream, stack.enter_context(copy))


def _unpack(path: Path) -> None:
    """Goes by the contents, since the name of an open file may be of what it was unpacked from."""
    with path.open("rb") as file:
        start = file.read(8)
    for compression in _COMPRESSIONS.values():
        if start.startswith(compression.magic):
            packed = path.rename(path.with_name("packed"))
            with compression.open(packed, "rb") as stream, path.open("wb") as plain:
                while block := _next_block(stream, path):
                    plain.write(block)


def _next_block(stream: IO[bytes], path: Path) -> bytes:
    import lzma  # Some builds of Python lack it.

    with blaming(path, OSError, EOFError, zlib.error, lzma.LZMAError):
        return stream.read(1 << 20)


@contextmanager
def packing(path: Path, filetype: FileType) -> Iterator[Path]:
    """A plain file to write, which is then compressed into `path`."""
    assert filetype.compression is not None
    with replacing(path) as draft, TemporaryDirectory(prefix="fibril-") as folder:
        plain = Path(folder, f"file.{filetype.kind}")
        try:
            yield plain
        except ValueError as error:
            raise ValueError(str(error).replace(str(plain), str(path))) from None
        with plain.open("rb") as file, _COMPRESSIONS[filetype.compression].open(draft, "wb") as out:
            shutil.copyfileobj(file, out)
