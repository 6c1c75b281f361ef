"""Finds a file's type, and makes a plain local copy of a compressed, misnamed or open file."""

import os
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple, TypeAlias

from fibril._core import ParseError
from fibril._io.common import blaming, replacing

PathLike: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = PathLike | IO[bytes] | IO[str]

CORE_TEXT = ("mtx", "mm", "ttx", "tns", "txt")
DELIMITED = ("csv", "tsv")
TABLES = (*DELIMITED, "parquet")
TENX_FOLDER = "10x"
_BINARY = ("fib", "npz", "h5", "hdf5", "h5ad", "parquet")
_FOLDERS = ("parquet", "zarr", TENX_FOLDER)

# Formats that another library reads in one line, by their extensions.
_READ_ELSEWHERE = {
    "loom": "anndata.io.read_loom(path).X",
    r"svm|svmlight|libsvm": "sklearn.datasets.load_svmlight_file(path)[0]",
    r"hb|rb|[rcpi][suhzr][ae]": "scipy.io.hb_read(path)",
}


# Each extension's module, and the bytes that its files start with.
_COMPRESSIONS = {"gz": ("gzip", b"\x1f\x8b"), "bz2": ("bz2", b"BZh"), "xz": ("lzma", b"\xfd7zXZ\0")}


class FileType(NamedTuple):
    kind: str
    compression: str | None

    @classmethod
    def of(cls, name: str, stated: str | None = None) -> "FileType":
        """The type that `stated` names, or by default the type of the extension of `name`."""
        *_, rest, last = "", "", *(name if stated is None else f".{stated}").lower().split(".")[1:]
        return cls(rest, last) if last in _COMPRESSIONS else cls(last, None)

    def check(self, name: str, is_read: bool) -> "FileType":
        binary, text = _BINARY + (("zarr", "mat") if is_read else ()), CORE_TEXT + DELIMITED
        if self.kind in text or (self.kind in binary and not self.compression):
            return self
        for extensions, call in _READ_ELSEWHERE.items() if is_read else ():
            if re.fullmatch(extensions, self.kind):
                raise ParseError(f"{name}: read a .{self.kind} file with fibril.asarray({call})")
        raise ParseError(
            f"{name}: the extension '.{'.'.join(filter(None, self))}' is unknown; use one of "
            f".{' .'.join(binary)}, or of .{' .'.join(text)} with or without .gz, .bz2 or .xz"
            + (", or pass filetype=" if is_read else "")
        )


def kind_of(path: Path, filetype: str | None) -> str:
    """A file's type by its extension. A folder's type is found from its contents, unless its
    extension is that of a folder format."""
    kind = FileType.of(path.name, filetype).kind
    if not path.is_dir() or kind in _FOLDERS:
        return kind
    if any(path.glob("*matrix.mtx*")):
        return TENX_FOLDER
    if (path / ".zgroup").exists() or (path / "zarr.json").exists():
        return "zarr"
    has_parquet = any(path.glob("*.parquet")) or any(path.glob("*=*/"))
    return "parquet" if has_parquet else kind or TENX_FOLDER


@contextmanager
def readable(source: Source, filetype: str | None) -> Iterator[tuple[Path, str]]:
    """Yields a path to read and its type. The path is a folder, or has that type's extension."""
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    if path and path.is_dir() and (kind := kind_of(path, filetype)) in _FOLDERS:
        yield path, kind
        return
    name = str(path or getattr(source, "name", None) or "the open file")
    own = FileType.of(Path(name).name)
    if filetype is None and path is None and "." not in name:
        raise ValueError("read: an open file has no extension, so pass filetype=, such as 'mtx'")
    kind, compression = FileType.of(Path(name).name, filetype).check(name, is_read=True)
    compression = compression or own.compression
    # The core inflates its own formats while it parses them.
    is_packed = compression is not None and not (compression == "gz" and kind in CORE_TEXT)
    # Only the core's text readers make a single pass, so other types need a copy of a pipe.
    is_pipe = path and path.is_fifo() and kind not in CORE_TEXT
    if path and kind == own.kind and not is_packed and not is_pipe:
        yield path, kind
        return
    with TemporaryDirectory(prefix="fibril-", ignore_cleanup_errors=True) as folder:
        local = Path(folder, f"file.{kind}")
        try:
            if path is None or is_pipe:
                with path.open("rb") if path else nullcontext(source) as stream:
                    _save(stream, local)
            else:
                path.stat()
                # On Windows, making a link takes a privilege.
                (shutil.copyfile if os.name == "nt" else os.symlink)(path.absolute(), local)
            if path is None or is_packed:
                _unpack(local)
            yield local, kind
        except ParseError as error:
            raise ParseError(str(error).replace(str(local), name)) from error.__cause__


def _save(stream: Any, path: Path) -> None:
    is_text = isinstance(stream.read(0), str)
    with path.open("w", encoding="utf-8", newline="") if is_text else path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)


def _unpack(path: Path) -> None:
    """Decompresses a file in place. The compression is detected from the contents, since an open
    file may have the name of an archive that it has already unpacked."""
    with path.open("rb") as file:
        start = file.read(8)
    for module, magic in _COMPRESSIONS.values():
        if start.startswith(magic):
            packed = path.rename(path.with_name("packed"))
            with import_module(module).open(packed) as stream, path.open("wb") as plain:
                while block := _next_block(stream, path):
                    plain.write(block)


def _next_block(stream: IO[bytes], path: Path) -> bytes:
    import lzma  # Some builds of Python lack it.

    with blaming(path, OSError, EOFError, zlib.error, lzma.LZMAError):
        return stream.read(1 << 20)


@contextmanager
def packing(path: Path, kind: str, compression: str) -> Iterator[Path]:
    """A plain file to write, which is then compressed into `path`."""
    packer = import_module(_COMPRESSIONS[compression][0])
    with replacing(path) as draft, TemporaryDirectory(prefix="fibril-") as folder:
        plain = Path(folder, f"file.{kind}")
        try:
            yield plain
        except ValueError as error:
            raise ValueError(str(error).replace(str(plain), str(path))) from None
        with plain.open("rb") as file, packer.open(draft, "wb") as out:
            shutil.copyfileobj(file, out)
