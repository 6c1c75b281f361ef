"""What the readers and writers share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from numpy.typing import DTypeLike

from fibril import _core
from fibril._arguments import Integers, as_shape, integer
from fibril._arrays import core_dtype
from fibril._core import Tensor
from fibril._format import FormatLike, maybe_format

Progress: TypeAlias = Callable[[float], None]

# Deflate cannot shrink its input by more than this.
_BEST_COMPRESSION = 1032


def read_options(
    format: FormatLike | None = None,
    shape: Integers | None = None,
    dtype: DTypeLike | None = None,
    index_base: int | None = None,
    pattern: bool = False,
    header: bool | None = None,
    progress: Progress | None = None,
    mmap: bool = False,
) -> _core.ReadOptions:
    return _core.ReadOptions(
        maybe_format(format),
        None if shape is None else as_shape(shape),
        None if dtype is None else core_dtype(dtype),
        None if index_base is None else integer(index_base, "index_base", bits=32),
        bool(pattern),
        None if header is None else bool(header),
        progress,
        bool(mmap),
    )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the file's place if the block succeeds."""
    file = _core.OutputFile(path)
    try:
        yield file.draft
        file.commit()
    finally:
        file.discard()


@contextmanager
def blaming(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Reports what goes wrong with a file's contents as a ParseError."""
    symptoms: tuple[type[Exception], ...]
    symptoms = (ValueError, TypeError, OverflowError, IndexError, *errors)
    try:
        yield
    except _core.ParseError:
        raise
    except KeyError as error:
        raise _core.ParseError(f"{path}: it has no {error.args[0]!r}") from error
    except symptoms as error:
        raise _core.ParseError(f"{path}: {error}") from error


def check_claim(name: str, claimed: int, stored: int) -> None:
    """Refuses an array whose declared bytes the file, or else the memory, cannot hold."""
    if claimed > stored * _BEST_COMPRESSION:
        raise ValueError(f"{name!r} claims {claimed} bytes, but the file has {stored} for it")
    _core.require_memory(claimed, f"the array {name!r}")


def require_no_fill(tensor: Tensor, holder: str) -> None:
    """For a file that cannot say what the unstored cells hold."""
    if tensor.fill_value != 0 and tensor.nnz != tensor.size:
        raise ValueError(
            f"write: {holder} cannot hold the fill value {tensor.fill_value}; "
            "write .fib or .parquet"
        )
