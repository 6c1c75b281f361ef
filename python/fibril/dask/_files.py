"""Reading and writing on Dask's workers. The workers and the client must see the same files."""

import glob
import json
import os
import re
import shutil
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import dask
import numpy as np

import fibril
from fibril._io.common import blaming, replacing
from fibril._io.places import DELIMITED, PathLike, kind_of
from fibril.dask._chunks import Sample, Shape, balanced_chunks, boxes_of, chunk_bytes, given_chunks
from fibril.dask._graph import Graph, meta_of
from fibril.dask._layout import reshape
from fibril.dask._parts import Part, check_whole_files, parts_of
from fibril.dask._routing import Piece, Router, flat_index

_MANIFEST = "fibril.json"
_VERSION = 1


def read(path: PathLike, chunks: Any = "auto", **options: Any) -> Any:
    """A Dask array of a folder that `write` made, of a file, or of all files that match a pattern.

    Several files are taken as parts of one tensor. The workers read the files once during this
    call, to learn the shape and where the entries lie.

    Args:
        path: The folder, the file or the pattern.
        chunks: The chunks' extents, as in `from_tensor`.
        **options: Any options of `fibril.read` except `format`.

    Raises:
        ValueError: The files disagree in rank, dtype or fill.
        TypeError: A folder is given options.
        OSError: A file cannot be opened.

    Examples:
        >>> import fibril.dask as fbd
        >>> fb.write("eye.mtx", fb.eye(4))
        >>> fbd.read("eye.mtx", chunks=2).compute().nnz
        4
    """
    kind = kind_of(Path(path), options.get("filetype"))
    if Path(path).is_dir() and kind not in ("parquet", "zarr"):
        if options:
            raise TypeError(f"read: a folder takes no {', '.join(options)}")
        x = _read_folder(Path(path).absolute())
        return x if chunks in ("auto", None) else reshape(x, x.shape, chunks)
    paths = [str(path)] if Path(path).exists() else sorted(glob.glob(str(path))) or [str(path)]
    if "axes" not in options:
        _refuse_partitions(paths)
    parts = [part for one in paths for part in parts_of(Path(one).absolute(), options)]
    surveys = dask.compute(*(dask.delayed(Part.survey)(part) for part in parts))
    check_whole_files(parts, surveys)
    is_table = all(kind_of(part.path, options.get("filetype")) in DELIMITED for part in parts)
    if is_table and len({survey.fill.dtype for survey in surveys}) > 1:
        # Text has no dtype, and one file's values may happen to be whole.
        return read(path, chunks, **options | {"dtype": "float64"})
    if len({(len(s.shape), repr(s.fill)) for s in surveys}) > 1:
        raise ValueError(f"read: the files of {path} must agree in rank, dtype and fill")

    shape: Shape = tuple(map(max, zip(*(survey.shape for survey in surveys), strict=True)))
    if chunks in ("auto", None):
        grid = balanced_chunks(shape, Sample.joined([s.sample for s in surveys]), chunk_bytes())
    else:
        grid = given_chunks(chunks, shape)
    graph, fill = Graph("read", parts, grid), surveys[0].fill
    pieces = []
    for part, survey in zip(parts, surveys, strict=True):
        if survey.ends:
            key = graph.add("parse", partial(_read_part, part, shape))
            first, last = (flat_index(cell, shape) for cell in survey.ends)
            pieces.append(Piece(key, first, last, survey.sample))
    Router(graph, grid, graph.hold(fill)).route(pieces)
    x = graph.array(grid, meta_of(len(shape), fill))
    # A cell that several parts list has been summed, so a pattern's values must be reset to 1.
    is_pattern = options.get("pattern") or all(survey.is_pattern for survey in surveys)
    return x.map_blocks(_with_ones, meta=x._meta) if is_pattern and len(parts) > 1 else x


def _refuse_partitions(paths: list[str]) -> None:
    """A folder such as year=2026 holds a column, which a file in it lacks when it is read alone."""
    folders = {Path(one).parent for one in paths if one.lower().endswith(".parquet")}
    if len({tuple(name for name in x.parts if "=" in name) for x in folders}) > 1:
        raise fibril.ParseError(
            f"{os.path.commonpath(paths)}: its folders are partitions, whose column would be "
            "summed away; read this folder to keep it, or name the other columns with axes="
        )


def _with_ones(chunk: fibril.Tensor) -> fibril.Tensor:
    return chunk.with_values(np.ones(chunk.nnz, chunk.dtype))


def _read_part(part: Part, shape: Shape) -> fibril.Tensor:
    return part.load()[0].with_shape(shape)


def _chunk_path(folder: Path, place: Shape) -> Path:
    return folder / ".".join(["chunk", *map(str, place), "fib"])


def _read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / _MANIFEST
    if not path.exists():
        raise fibril.ParseError(f"{folder}: it has no {_MANIFEST}, so it was not written whole")
    with blaming(path):
        manifest: dict[str, Any] = json.loads(path.read_bytes())
        if manifest["version"] > _VERSION:
            raise ValueError(f"it is of version {manifest['version']}; upgrade Fibril to read it")
        if not re.fullmatch("chunks-[0-9a-f]{32}", manifest["folder"]):
            raise ValueError(f"{manifest['folder']!r} is not a folder of chunks")
        manifest["chunks"] = given_chunks(manifest["chunks"], tuple(map(sum, manifest["chunks"])))
    return manifest


def _read_folder(folder: Path) -> Any:
    manifest = _read_manifest(folder)
    files, grid = folder / manifest["folder"], manifest["chunks"]
    meta = fibril.read(files / "meta.fib")
    graph = Graph("read", files)
    for place, box in boxes_of(grid):
        shape = tuple(axis.stop - axis.start for axis in box)
        graph.set_chunk(place, (partial(_read_chunk, _chunk_path(files, place), shape),))
    return graph.array(grid, meta)


def _read_chunk(path: Path, shape: Shape) -> fibril.Tensor:
    chunk = fibril.read(path)
    if chunk.shape != shape:
        raise fibril.ParseError(f"{path}: it has shape {chunk.shape}, but should have {shape}")
    return chunk


def write(folder: PathLike, x: Any) -> None:
    """Computes `x` into a folder of .fib files. Old contents stay until the write is complete.

    Args:
        folder: The folder to write, which is created if it does not exist.
        x: A Dask array of tensors.

    Raises:
        OSError: The folder cannot be written.

    Examples:
        >>> import fibril.dask as fbd
        >>> fbd.write("eye", fbd.from_tensor(fb.eye(4), chunks=2))
        >>> fbd.read("eye").chunks
        ((2, 2), (2, 2))
    """
    target = Path(folder).absolute()
    chunks = [list(map(int, extents)) for extents in x.chunks]
    old = _current_chunks(target)
    files = target / f"chunks-{uuid.uuid4().hex}"
    made = [path for path in (files, *files.parents) if not path.exists()]
    try:
        files.mkdir(parents=True)
        for path in made:
            _sync(path.parent)
        blocks, save = np.ndenumerate(x.to_delayed()), dask.delayed(_write_chunk)
        fills = dask.compute(*(save(_chunk_path(files, place), block) for place, block in blocks))
        fibril.write(files / "meta.fib", meta_of(x.ndim, fills[0]))
        manifest = {"version": _VERSION, "folder": files.name, "chunks": chunks}
        with replacing(target / _MANIFEST) as draft:
            draft.write_text(json.dumps(manifest))
    finally:
        # The manifest tells which chunks to keep, even if Ctrl-C came just after it was replaced.
        if _current_chunks(target) != files:
            _remove_unfinished(files, made[1:])
        elif old is not None:
            shutil.rmtree(old, ignore_errors=True)


def _current_chunks(folder: Path) -> Path | None:
    return folder / _read_manifest(folder)["folder"] if (folder / _MANIFEST).exists() else None


def _sync(folder: Path) -> None:
    """Makes what was created in a folder last through a crash, where the system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _remove_unfinished(files: Path, new_parents: list[Path]) -> None:
    with suppress(OSError):
        # Rename the folder first, so that workers that are still running cannot add files to it.
        shutil.rmtree(files.rename(files.with_suffix(".failed")), ignore_errors=True)
        for folder in new_parents:
            folder.rmdir()


def _write_chunk(path: Path, chunk: Any) -> Any:
    tensor = fibril.asarray(chunk)
    fibril.write(path, tensor)
    return tensor.fill_value
