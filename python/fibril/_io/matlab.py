"""MATLAB's .mat files. SciPy reads versions up to 7, and h5py reads 7.3, which is HDF5."""

import warnings
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fibril._adapt.arrays import Array
from fibril._extras import require
from fibril._interop.hosts import asarray, is_sparse
from fibril._io import hdf5
from fibril._io.common import blaming, one_of
from fibril._ops.create import assemble, zeros
from fibril._typing import Tensor

_DTYPES = {"double": "float64", "single": "float32", "logical": "bool"}
_DTYPES |= {x: x for bits in (8, 16, 32, 64) for x in (f"int{bits}", f"uint{bits}")}


def read(path: Path, name: str | None) -> Tensor:
    """Reads a variable, or a struct's field such as "Problem/A". The default is the only sparse
    matrix, or else the only array."""
    name = name and name.replace(".", "/")
    with path.open("rb") as file:
        is_hdf5 = file.read(128)[124:] in (b"\0\2IM", b"\2\0MI")
    return _read_hdf5(path, name) if is_hdf5 else _read_classic(path, name)


def _read_classic(path: Path, name: str | None) -> Tensor:
    matlab = require("scipy.io.matlab", extra="matlab")
    load = partial(matlab.loadmat, path, appendmat=False, spmatrix=False)
    with blaming(path, matlab.MatReadError, OSError, zlib.error):
        arrays = dict(_arrays_in(load()))
        name = one_of([*arrays], name, [x for x in arrays if is_sparse(arrays[x])] or [*arrays])
        array = arrays[name]
        # MATLAB saves doubles as narrow integers where it can. mat_dtype undoes that for dense
        # arrays alone, and drops the imaginary part of any array that has one.
        if array.dtype.kind in "iu" and not is_sparse(array):
            with warnings.catch_warnings(action="ignore"):
                return asarray(dict(_arrays_in(load(mat_dtype=True)))[name])
        if (name, array.shape, "logical") in matlab.whosmat(path, appendmat=False):
            return asarray(array, dtype=bool)
        is_narrowed = array.dtype.kind in "iu" and array.dtype.itemsize < 8
        return asarray(array, dtype="float64" if is_narrowed else None)


def _arrays_in(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in fields.items():
        if name.startswith("__") or not hasattr(value, "dtype"):
            continue
        if value.dtype.names and value.size == 1:
            struct = dict(zip(value.dtype.names, value.item(), strict=True))
            yield from _arrays_in(struct, f"{prefix}{name}/")
        elif value.dtype.kind in "biufc":
            yield prefix + name, value


def _read_hdf5(path: Path, name: str | None) -> Tensor:
    with hdf5.reading(path) as file:
        places: list[str] = []
        file.visit(places.append)
        arrays = [x for x in places if not x.startswith("#") and _class_of(file[x]) in _DTYPES]
        sparse = [x for x in arrays if "MATLAB_sparse" in file[x].attrs]
        name = one_of(arrays, name, sparse or arrays)
        variable, dtype = file[name], _DTYPES[_class_of(file[name])]
        if variable.attrs.get("MATLAB_empty"):  # An empty array's dataset holds its shape.
            return zeros(hdf5.array_of(file, name).ravel().tolist(), dtype=dtype)
        if name not in sparse:
            return asarray(_numbers(hdf5.array_of(file, name), dtype).T)
        # A matrix without entries has no "ir" and no "data".
        starts = hdf5.array_of(variable, "jc")
        rows, data = (hdf5.array_of(variable, x) if starts[-1] else starts for x in ("ir", "data"))
        shape, used = (int(variable.attrs["MATLAB_sparse"]), len(starts) - 1), slice(starts[-1])
        return assemble(shape, "csc", {1: starts}, {1: rows[used]}, _numbers(data[used], dtype))


def _class_of(variable: Any) -> str:
    return str(np.asarray(variable.attrs.get("MATLAB_class", "")).astype(str))


def _numbers(stored: Array, dtype: str) -> Array:
    return stored["real"] + 1j * stored["imag"] if stored.dtype.names else stored.astype(dtype)
