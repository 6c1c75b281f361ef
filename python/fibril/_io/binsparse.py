"""Binsparse, in HDF5 or in any other container of named arrays."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from fibril import _core
from fibril._adapt.arguments import as_axes, as_shape, choose, integer
from fibril._adapt.arrays import Array
from fibril._interop.hosts.common import require_dtype
from fibril._io import hdf5
from fibril._ops.create import assemble
from fibril._types.format import Format, from_levels, listed_kinds
from fibril._typing import Tensor

# A function that reads one of the container's arrays, by its name.
_Load: TypeAlias = Callable[[str], Array]

_NAMED = {
    "CVEC": Format("coo", 1),
    "CSR": Format("csr"),
    "CSC": Format("csc"),
    "DCSR": Format("dcsr"),
    "DCSC": Format("dcsc"),
    "COOR": Format("coo", 2),
    "COOC": from_levels([1, 0], listed_kinds(2)),
    "DVEC": Format("dense", 1),
    "DMATR": Format("dense", 2),
    "DMATC": from_levels([1, 0], ["dense"] * 2),
}
_ALIASES = {"COO": _NAMED["COOR"], "DMAT": _NAMED["DMATR"], "VEC": _NAMED["CVEC"]}
_STRUCTURES = {
    f"{name}_{triangle}": symmetry
    for name, symmetry in _core.Symmetry.__members__.items()
    for triangle in ("lower", "upper")
}
_MAX_RANK = 64


def from_hdf5(group: Any, path: Path) -> Tensor:
    if "binsparse" not in group.attrs:
        names: list[str] = []
        group.visititems(lambda name, x: names.append(name) if "binsparse" in x.attrs else None)
        if len(names) != 1:
            raise ValueError(f"expected one group with a 'binsparse' attribute, but found {names}")
        group = group[names[0]]
    return from_arrays(group.attrs["binsparse"], partial(hdf5.array_of, group), path)


def from_arrays(text: str | bytes, load: _Load, path: Path) -> Tensor:
    descriptor = json.loads(text)["binsparse"]
    version = str(descriptor["version"])
    if version.split(".")[0] != "0":
        raise ValueError(f"Binsparse version {version!r} is later than 0.1, which Fibril reads")
    format = _format_of(descriptor)
    tensor = _stored(descriptor, lambda name: load(name).reshape(-1), format)
    if tensor.ndim > 0 and all(level.kind == "dense" for level in format.levels):
        tensor = tensor.asformat("coo", prune=True)
    structure = descriptor.get("structure", "general")
    if structure == "general":
        return tensor
    symmetry = choose(_STRUCTURES, structure, "the structure")
    if tensor.ndim != 2 or tensor.shape[0] != tensor.shape[1]:
        raise ValueError(f"a {structure} matrix must be square, not {tensor.shape}")
    return _core.mirror(tensor, symmetry, path).asformat(tensor.format)


def _format_of(descriptor: dict[str, Any]) -> Format:
    name = descriptor.get("format", "custom")
    custom = descriptor.get("custom", descriptor.get("tensor"))
    if name != "custom" or custom is None:
        return choose(_NAMED | _ALIASES, name, "the format")
    kinds: list[str] = []
    level = custom["level"]
    while (kind := level.get("level_desc", level.get("level_kind"))) != "element":
        rank = integer(level["rank"], "a level's rank")
        if kind not in ("dense", "sparse") or not 0 < rank <= _MAX_RANK - len(kinds):
            raise ValueError(f"there is no level of kind {kind!r} and rank {rank}")
        kinds += ["dense"] * rank if kind == "dense" else listed_kinds(rank)
        level = level["level"]
    return from_levels(as_axes(custom.get("transpose", range(len(kinds)))), kinds)


def _stored(descriptor: dict[str, Any], load: _Load, format: Format) -> Tensor:
    positions, coordinates = {}, {}
    for depth, level in enumerate(format.levels):
        if level.kind != "dense":
            coordinates[depth] = load(f"indices_{depth}")
        if level.kind == "compressed":
            root = np.array([0, coordinates[depth].size])
            positions[depth] = load(f"pointers_to_{depth}") if depth > 0 else root
    types, shape = descriptor["data_types"], as_shape(descriptor["shape"])
    fill: Any = _typed("fill_value", types, load).reshape(1)[0] if descriptor.get("fill") else 0
    values = _typed("values", types, load)
    count = integer(descriptor["number_of_stored_values"], "number_of_stored_values")
    if types["values"].startswith("iso["):
        values = np.broadcast_to(values.reshape(()), count)
    if values.size != count:
        raise ValueError(f"it declares {count} stored values, but has {values.size}")
    return assemble(shape, format, positions, coordinates, values, fill_value=fill)


def _typed(name: str, types: dict[str, str], load: _Load) -> Array:
    """An array of values, in the type that the descriptor gives it."""
    declared = types.get(name, types["values"]).removeprefix("iso[").rstrip("]")
    array = load(name)
    if declared == "bint8":
        return array.astype(bool)
    dtype = np.dtype(declared.removeprefix("complex["))
    with np.errstate(all="ignore"):
        typed = array.astype(dtype, copy=False)
    if typed is not array and not np.array_equal(typed, array, equal_nan=True):
        raise ValueError(f"{name!r} is declared as {declared}, which cannot hold its values")
    return typed.view(f"c{2 * dtype.itemsize}") if declared.startswith("complex[") else typed


def write(path: Path, tensor: Tensor) -> None:
    require_dtype(tensor, "Binsparse", lacks=("float16", "bfloat16"))
    if not _can_name(tensor.format):
        tensor = tensor.asformat("coo")
    arrays = _arrays_of(tensor)
    descriptor = {
        "version": "0.1.0",
        **_describe(tensor.format),
        "shape": tensor.shape,
        "number_of_stored_values": tensor.nnz,
        "data_types": {name: _type_name(array) for name, array in arrays.items()},
    }
    if "fill_value" in arrays:
        descriptor["fill"] = True
    with hdf5.writing(path) as file:
        file.attrs["binsparse"] = json.dumps({"binsparse": descriptor})
        for name, array in arrays.items():
            file[name] = array.view(np.uint8 if array.dtype == bool else array.real.dtype)


def _can_name(format: Format) -> bool:
    """Whether Binsparse can store the format. An all-dense format does not count, since reading it
    back would drop the stored zeros."""
    kinds = {level.kind if level.part == "whole" else "blocked" for level in format.levels}
    return "compressed" in kinds and kinds <= {"dense", "compressed", "singleton"}


def _arrays_of(tensor: Tensor) -> dict[str, Array]:
    storage, fill = tensor.storage, np.array([tensor.fill_value])
    arrays = {"values": storage.values, "fill_value": fill if any(fill.tobytes()) else None}
    for depth in range(tensor.ndim):
        arrays[f"pointers_to_{depth}"] = storage.positions(depth) if depth > 0 else None
        arrays[f"indices_{depth}"] = storage.coordinates(depth)
    return {name: array for name, array in arrays.items() if array is not None}


def _describe(format: Format) -> dict[str, Any]:
    for name, known in _NAMED.items():
        if format == known:
            return {"format": name}
    tree: dict[str, Any] = {"level_desc": "element"}
    rank = 0
    for level in reversed(format.levels):
        rank += 1
        if level.kind != "singleton":
            kind = "dense" if level.kind == "dense" else "sparse"
            tree, rank = {"level_desc": kind, "rank": rank, "level": tree}, 0
    axes = [level.axis for level in format.levels]
    custom = {"level": tree} if axes == sorted(axes) else {"level": tree, "transpose": axes}
    return {"format": "custom", "custom": custom}


def _type_name(array: Array) -> str:
    if array.dtype.kind == "c":
        return f"complex[{array.real.dtype}]"
    return "bint8" if array.dtype == bool else array.dtype.name
