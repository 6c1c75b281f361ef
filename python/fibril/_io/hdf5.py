"""What the formats that live in HDF5 share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from fibril._adapt.arguments import as_shape
from fibril._adapt.arrays import Array
from fibril._extras import require
from fibril._io.common import blaming, check_claim
from fibril._ops.create import assemble
from fibril._typing import Tensor


@contextmanager
def reading(path: Path) -> Iterator[Any]:
    h5py = require("h5py", extra="hdf5")
    path.open("rb").close()  # Has the system, and not HDF5, say why a file cannot be opened.
    with blaming(path, OSError, AttributeError, RuntimeError), h5py.File(path) as file:
        yield file


@contextmanager
def writing(path: Path) -> Iterator[Any]:
    h5py = require("h5py", extra="hdf5")
    with path.open("w+b") as stream, h5py.File(stream, "w") as file:
        yield file


def array_of(group: Any, name: str) -> Array:
    return np.asarray(affordable(group, name)[()])


def texts_of(group: Any, name: str) -> Array:
    return np.asarray(affordable(group, name).asstr("utf-8")[()])


def affordable(group: Any, name: str) -> Any:
    """Returns a dataset, but raises if it declares more bytes than the file or memory can hold."""
    if name not in group:
        raise KeyError(name)
    dataset = group[name]
    stored = min(dataset.id.get_storage_size(), group.file.id.get_filesize())
    check_claim(name, dataset.nbytes, stored)
    return dataset


def compressed(shape: Any, format: str, starts: Array, indices: Array, values: Array) -> Tensor:
    """A matrix of SciPy's `indptr`, `indices` and `data`. The matrix may borrow those arrays."""
    arguments = as_shape(shape), format, {1: starts}, {1: indices}, values
    if starts.dtype == indices.dtype == np.int32:
        with suppress(ValueError):  # Most files are sorted already, and so need no copy.
            return assemble(*arguments, copy=False)
    return assemble(*arguments)
