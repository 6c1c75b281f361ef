"""Reading and writing files, by extension. The core has all but the containers."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from numpy.typing import DTypeLike

from fibril import _core
from fibril._arguments import Integers, as_shape, integer
from fibril._arrays import core_dtype
from fibril._core import Tensor
from fibril._files import binsparse, npz
from fibril._files.common import replacing
from fibril._format import FormatLike, maybe_format
from fibril._hosts import asarray

PathLike: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[float], None]

_CONTAINERS = {".npz": npz, ".h5": binsparse, ".hdf5": binsparse}


def read(
    path: PathLike,
    *,
    format: FormatLike | None = None,
    shape: Integers | None = None,
    dtype: DTypeLike | None = None,
    index_base: int | None = None,
    pattern: bool = False,
    header: bool | None = None,
    progress: Progress | None = None,
) -> Tensor:
    """Reads .fib, .npz or .h5, or .mtx, .ttx, .tns or .txt with or without .gz.

    Every entry must lie inside `shape`, and an integer `dtype` must hold every value. For text,
    `index_base` is 0 or 1, `pattern` says that rows have no value, and `header` whether a .tns
    file starts with sizes. `progress` is told the share of a text file that is read.
    """
    path = Path(path)
    options = read_options(format, shape, dtype, index_base, pattern, header, progress)
    if container := _CONTAINERS.get(path.suffix.lower()):
        return _core.conform(container.read(path), path, options)
    return _core.read(path, options)


def read_options(
    format: FormatLike | None = None,
    shape: Integers | None = None,
    dtype: DTypeLike | None = None,
    index_base: int | None = None,
    pattern: bool = False,
    header: bool | None = None,
    progress: Progress | None = None,
) -> _core.ReadOptions:
    return _core.ReadOptions(
        maybe_format(format),
        None if shape is None else as_shape(shape),
        None if dtype is None else core_dtype(dtype),
        None if index_base is None else integer(index_base, "index_base", bits=32),
        bool(pattern),
        None if header is None else bool(header),
        progress,
    )


def write(path: PathLike, t: Tensor, *, progress: Progress | None = None) -> None:
    """Writes a file that reads back as the same tensor. The old file stays until this is whole."""
    path, tensor = Path(path), asarray(t)
    container = _CONTAINERS.get(path.suffix.lower())
    if container is None:
        return _core.write(path, tensor, progress)
    with replacing(path) as draft:
        container.write(draft, tensor)
