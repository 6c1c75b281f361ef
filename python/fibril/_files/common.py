"""What the containers' readers and writers share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fibril import _core

# Deflate cannot shrink its input by more than this.
_BEST_COMPRESSION = 1032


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
