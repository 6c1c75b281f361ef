"""What the readers and writers share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from fibril import _core

Progress: TypeAlias = Callable[[float], None]

# Deflate cannot shrink its input by more than this.
_BEST_COMPRESSION = 1032


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path to write to, which replaces the file if the `with` block succeeds."""
    file = _core.OutputFile(path)
    try:
        yield file.draft
        file.commit()
    finally:
        file.discard()


@contextmanager
def blaming(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Reports what goes wrong with a file's contents as a ParseError."""
    errors += (ValueError, TypeError, OverflowError, IndexError)
    try:
        yield
    except _core.ParseError:
        raise
    except KeyError as error:
        raise _core.ParseError(f"{path}: it has no {error.args[0]!r}") from error
    except errors as error:
        raise _core.ParseError(f"{path}: {error}") from error


def one_of(matrices: list[str], name: str | None, likely: list[str]) -> str:
    """The name of the matrix to read: `name` if given, and otherwise the only item of `likely`."""
    if name in matrices or (name is None and len(likely) == 1):
        return name or likely[0]
    problem = "it has the matrices" if name is None else f"it has no matrix {name!r}, but"
    raise ValueError(
        f"{problem} {matrices}; name one with values=" if matrices else "it has no matrix"
    )


def check_claim(name: str, claimed: int, stored: int) -> None:
    """Refuses an array whose declared bytes the file, or else the memory, cannot hold."""
    if claimed > stored * _BEST_COMPRESSION:
        raise ValueError(f"{name!r} claims {claimed} bytes, but the file has {stored} for it")
    _core.require_memory(claimed, f"the array {name!r}")
