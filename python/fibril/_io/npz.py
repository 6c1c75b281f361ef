"""The .npz files of SciPy, pydata/sparse and Binsparse."""

import math
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from fibril._adapt.arguments import as_shape
from fibril._adapt.arrays import Array
from fibril._interop.hosts import pydata, scipy
from fibril._interop.hosts.common import require_dtype
from fibril._io import binsparse
from fibril._io.common import blaming, check_claim
from fibril._ops.create import assemble
from fibril._typing import Tensor

# More errors that a damaged zip can cause. It may ask for a password, or seek before its start.
_DAMAGE = (BadZipFile, zlib.error, EOFError, RuntimeError, OSError, SyntaxError, TokenError)


class _Members:
    """An archive's arrays as attributes, each read on first use and never unpickled."""

    def __init__(self, archive: ZipFile, file_size: int) -> None:
        self._archive, self._file_size = archive, file_size
        self.names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        value = self.__dict__[name] = self._load(name)
        return value

    def _load(self, name: str) -> Array:
        member = self._archive.getinfo(f"{name}.npy")
        with self._archive.open(member) as file:
            is_short = npy.read_magic(file) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_short else npy.read_array_header_2_0
            shape, _, dtype = read_header(file)
            if dtype.hasobject:
                raise ValueError(f"{name!r} is pickled, and unpickling could run any code")
            stored = min(member.compress_size, self._file_size)
            check_claim(name, math.prod(shape) * dtype.itemsize, stored)
            file.seek(0)
            return npy.read_array(file, allow_pickle=False)


def read(path: Path) -> Tensor:
    with path.open("rb") as file, blaming(path, *_DAMAGE), ZipFile(file) as archive:
        members = _Members(archive, path.stat().st_size)
        if "binsparse" in members:
            return binsparse.from_arrays(members.binsparse.item(), members.__getattr__, path)
        return _tensor_of(members)


def _tensor_of(members: Any) -> Tensor:
    if "shape" not in members or "data" not in members:
        raise ValueError(
            f"a sparse array needs 'shape' and 'data', but it has {members.names}; give sparse "
            "ones of other names to fibril.assemble, and dense ones to fibril.asarray"
        )
    if "format" in members:
        members.format = members.format.astype(str).item().lower()
    else:
        members.format = _unnamed_format(members)
    if members.format == "gcxs":
        fill = members.fill_value if "fill_value" in members else 0
        return pydata.from_gcxs(members, members.data, fill)
    if "row" in members:
        members.coords = members.row, members.col
    tensor = scipy.load(members)
    return tensor.with_fill(members.fill_value) if "fill_value" in members else tensor


def _unnamed_format(members: Any) -> str:
    """Infers the format of a file that was saved by hand, or by pydata/sparse up to 0.19.2."""
    telling = {"coords": "coo", "row": "coo", "compressed_axes": "gcxs", "offsets": "dia"}
    for member, format in telling.items():
        if member in members:
            return format
    shape, lines = as_shape(members.shape), members.indptr.size - 1
    if len(shape) != 2:
        return "csr" if len(shape) == 1 and lines == 1 else "gcxs"
    if members.data.ndim == 3:
        return "bsr"
    if shape[0] == shape[1] and not _reads_alike_either_way(members):
        raise ValueError(
            "it has no 'format', and a square matrix's indptr may be of rows or of columns; "
            "save it with format='csr' or 'csc', or give its arrays to fibril.assemble"
        )
    return "csc" if shape[0] != lines == shape[1] else "csr"


def _reads_alike_either_way(members: Any) -> bool:
    arrays = {1: members.indptr}, {1: members.indices}, members.data
    rows, columns = (assemble(members.shape, f, *arrays).asformat("coo") for f in ("csr", "csc"))
    return np.array_equal(rows.coords, columns.coords) and np.array_equal(rows.data, columns.data)


def write(path: Path, tensor: Tensor) -> None:
    """Writes one archive that both SciPy and pydata/sparse load, if each can hold the tensor."""
    require_dtype(tensor, "an .npz file", lacks=["bfloat16"])
    suits_scipy = tensor.fill_value == 0 or tensor.nnz == tensor.size
    named = suits_scipy or tensor.format in ("csr", "csc")
    name, members = scipy.members_of(tensor if named else tensor.asformat("coo"))
    members |= {"shape": np.array(tensor.shape, np.int64), "fill_value": tensor.fill_value}
    if name == "coo":
        if tensor.ndim == 2 and suits_scipy:  # SciPy up to 1.16 knows only these names.
            members["row"], members["col"] = members["coords"]
        members["coords"] = np.stack(members["coords"] or [[]])[: tensor.ndim]
    elif name != "bsr":
        members["compressed_axes"] = np.array([0 if name == "csr" else 1])
    if not suits_scipy:  # SciPy would ignore this fill, so the format gets a name that it refuses.
        name = "COO" if name == "coo" else "GCXS"
    members |= {"format": name, "_is_array": True}
    with path.open("wb") as file:
        np.savez(file, **members)
