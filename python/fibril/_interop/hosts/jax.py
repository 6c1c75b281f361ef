"""JAX's BCOO and BCSR, whose batches are padded to one length with indices out of range."""

import sys
from typing import Any

import numpy as np

from fibril._adapt.arrays import Array, Dtype, is_on_gpu
from fibril._extras import require
from fibril._interop.hosts import levels
from fibril._interop.hosts.common import cast, require_zero_fill
from fibril._interop.hosts.levels import Compressed, compressed_arrays, from_fibers, listed_format
from fibril._typing import MaybeDtype, Tensor

_MODULE = "jax.experimental.sparse"
_CLASSES = ("BCOO", "BCSR", "COO", "CSR", "CSC")
_PROMISES = ("indices_sorted", "unique_indices")


def owns(x: object) -> bool:
    return any(isinstance(x, getattr(sys.modules.get(_MODULE), name, ())) for name in _CLASSES)


def _arrays_for(x: Any) -> Any:
    """NumPy or jax.numpy, whichever can drop the padding while the entries stay on their device."""
    if all(device.platform == "cpu" for device in x.data.devices()):
        return np
    if len(x.data.devices()) == 1 and is_on_gpu(x.data):
        return sys.modules["jax.numpy"]
    raise ValueError(
        "asarray: an array on an accelerator is not copied unasked; move it to the CPU"
    )


def load(x: Any, dtype: MaybeDtype = None) -> Tensor:
    xp = _arrays_for(x)
    if not hasattr(x, "n_batch"):
        return _load_matrix(xp, x, cast(xp.asarray(x.data), dtype))
    if hasattr(x, "indptr"):  # A BCSR array may have padding inside its rows too.
        return load(x.to_bcoo(), dtype).asformat(Compressed(x.n_batch, x.n_dense).format)
    batches = x.shape[: x.n_batch]

    def per_batch(array: Any) -> Any:
        """Broadcasts the batch axes, since JAX may keep one copy for all the batches of an axis."""
        return xp.broadcast_to(xp.asarray(array), batches + array.shape[x.n_batch :])

    values, indices = cast(per_batch(x.data), dtype), per_batch(x.indices)
    # As JAX's todense does, count negative indices from the end, and ignore those out of range.
    extents = np.array(x.shape[x.n_batch : x.n_batch + x.n_sparse], np.int64)
    if xp is not np and extents.max(initial=0) > np.iinfo(indices.dtype).max:
        raise ValueError(
            f"asarray: shape {x.shape} does not fit {indices.dtype}; move it to the CPU"
        )
    indices = xp.where(indices < 0, indices + extents, indices) if (indices < 0).any() else indices
    inside = ((indices >= 0) & (indices < extents)).all(axis=-1)
    coords = [*xp.nonzero(inside)[:-1], *indices[inside].T]
    listed = from_fibers(x.shape, coords, values[inside])
    return listed.asformat(listed_format(x.ndim, x.n_batch, x.n_dense))


def _load_matrix(xp: Any, x: Any, values: Array) -> Tensor:
    """Loads JAX's older COO, CSR and CSC classes, which have no batches."""
    if hasattr(x, "indptr"):
        kind = Compressed(by_columns=isinstance(x, sys.modules[_MODULE].CSC))
        return kind.load(x.shape, xp.asarray(x.indptr), xp.asarray(x.indices), values)
    rows, columns = xp.asarray(x.row), xp.asarray(x.col)
    inside = (rows < x.shape[0]) & (columns < x.shape[1])
    return from_fibers(x.shape, [rows[inside], columns[inside]], values[inside])


def export_like(tensor: Tensor, like: Any, nse: int | None) -> Any:
    if not owns(like):
        raise TypeError(f"to_jax: like must be a sparse array of JAX's, not {type(like).__name__}")
    sparse = sys.modules[_MODULE]
    batch, dense = getattr(like, "n_batch", 0), getattr(like, "n_dense", 0)
    listed_axes = tensor.ndim - batch - dense
    if listed_axes < 0 or (listed_axes != 2 and not isinstance(like, sparse.BCOO)):
        raise ValueError(
            f"to_jax: a {type(like).__name__} with {batch} batch and {dense} dense axes cannot "
            f"have shape {tensor.shape}"
        )
    is_compressed, by_columns = hasattr(like, "indptr"), isinstance(like, sparse.CSC)
    rows = tensor.T if by_columns else tensor
    if is_compressed:
        rows = rows.asformat(Compressed(batch, dense).format)
    elif Compressed.of(rows) == Compressed(batch, dense):
        rows = rows.asformat(listed_format(rows.ndim, batch, dense))
    alike = tensor.shape == like.shape
    array = export(rows, batch, dense, nse, least_nse=like.nse if alike else 0)

    indices = [array.indices, array.indptr] if is_compressed else [array.indices]
    index = (like.row if isinstance(like, sparse.COO) else like.indices).dtype
    largest = max((*tensor.shape[batch : batch + listed_axes], array.nse * is_compressed))
    if alike and largest <= np.iinfo(index).max:
        indices = [x.astype(index) for x in indices]
    if isinstance(like, sparse.COO):
        return sparse.COO((array.data, *indices[0].T), shape=tensor.shape, rows_sorted=True)
    flags = {name: getattr(array, name) for name in _PROMISES if hasattr(like, name)}
    return type(like)((array.data, *indices), shape=tensor.shape, **flags)


def export(tensor: Tensor, batch: int, dense: int, nse: int | None, least_nse: int = 0) -> Any:
    sparse, jax = require(_MODULE, extra="jax"), require("jax", extra="jax")
    require_zero_fill(tensor, "JAX")
    shape, listed_axes = tensor.shape, tensor.ndim - batch - dense
    if min(batch, dense, listed_axes) < 0:
        raise ValueError(
            f"to_jax: shape {shape} does not have {batch} batch and {dense} dense axes"
        )
    extents, fiber = shape[batch : batch + listed_axes], shape[batch + listed_axes :]
    index = np.dtype(np.int32 if max(*extents, tensor.nnz, 0) < 2**31 else np.int64)
    _refuse_narrowing(jax, "values", tensor.dtype, way_out="astype")
    _refuse_narrowing(jax, "indices", index, way_out="reshape")

    if tensor.device != "cpu":
        if batch or dense or tensor.ndim == 0 or (nse or max(least_nse, tensor.nnz)) != tensor.nnz:
            raise ValueError(
                "to_jax: batches, dense axes and padding are made on the CPU only; "
                "call to_device('cpu') first"
            )
        return _export_on_gpu(sparse, jax.numpy, tensor, index)

    # With no axis left to list, each batch is one entry of an axis of extent 1.
    lengths = extents or (1,)
    format = listed_format(batch + len(lengths) + dense, batch, dense)
    listed = tensor.reshape(shape[:batch] + lengths + fiber, format=format)
    starts, rows = compressed_arrays(listed, np.int64, batch)
    counts = np.diff(starts).reshape(*shape[:batch], 1)
    most = int(counts.max(initial=0))
    if nse is not None and nse < most:
        raise ValueError(f"to_jax: nse is {nse}, but a batch has {most} entries; none is dropped")
    used = np.arange(max(most, least_nse) if nse is None else nse) < counts

    values = np.zeros(used.shape + fiber, tensor.dtype)
    values[used] = listed.storage.values.reshape(len(rows), *fiber)
    indices = np.empty((*used.shape, listed_axes), index)
    indices[...] = extents
    for axis in range(listed_axes):
        indices[..., axis][used] = listed.storage.coordinates(batch + axis)
    promises = {"shape": shape, "indices_sorted": True, "unique_indices": bool(extents)}
    if Compressed.of(tensor) != Compressed(batch, dense):
        return sparse.BCOO(tuple(map(jax.numpy.asarray, (values, indices))), **promises)
    per_row = np.diff(compressed_arrays(tensor, index, batch + 1)[0]).reshape(shape[: batch + 1])
    indptr = np.insert(per_row.cumsum(axis=-1, dtype=index), 0, 0, axis=-1)
    return sparse.BCSR(tuple(map(jax.numpy.asarray, (values, indices[..., 1], indptr))), **promises)


def _refuse_narrowing(jax: Any, purpose: str, dtype: Dtype, way_out: str) -> None:
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise ValueError(
            f"to_jax: the {purpose} need {dtype}, which JAX would narrow; "
            f"turn on jax_enable_x64, or {way_out} the tensor"
        )


def _export_on_gpu(sparse: Any, jnp: Any, tensor: Tensor, index: Dtype) -> Any:
    rows = tensor if Compressed.of(tensor) == Compressed() else tensor.asformat("coo")
    name, values, arrays = levels.arrays_on_gpu(rows, jnp.from_dlpack)
    indices = [x.astype(index) for x in arrays]
    promises = {"shape": tensor.shape, "indices_sorted": True, "unique_indices": True}
    if name == "csr":
        return sparse.BCSR((values, *indices[::-1]), **promises)
    return sparse.BCOO((values, jnp.stack(indices, axis=1)), **promises)
