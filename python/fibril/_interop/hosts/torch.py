"""PyTorch's sparse tensors."""

import sys
import warnings
from typing import Any

import numpy as np

from fibril._adapt.arrays import Array, as_array, as_dtype, is_torch, refuse_gradient
from fibril._extras import require
from fibril._interop.hosts import levels
from fibril._interop.hosts.common import cast, require_dtype, require_flat_index, require_zero_fill
from fibril._interop.hosts.levels import Compressed, from_fibers, index_dtype, listed_format
from fibril._typing import MaybeDtype, Tensor

_LACKED = ("uint16", "uint32", "uint64")


def owns(x: Any) -> bool:
    return is_torch(x) and str(x.layout).startswith("torch.sparse_")


def load(x: Any, dtype: MaybeDtype = None) -> Tensor:
    on_gpu = x.device.type == "cuda"
    if x.device.type != "cpu" and not on_gpu:
        raise ValueError(
            f"asarray: a sparse tensor on {x.device} is not copied unasked; call its cpu()"
        )
    refuse_gradient(x)
    x, layout = x.detach(), str(x.layout).removeprefix("torch.sparse_")

    def taken(array: Any, dtype: MaybeDtype = None) -> Any:
        if not on_gpu:
            return cast(as_array(array), dtype)
        torch = sys.modules["torch"]
        return array if dtype is None else array.to(getattr(torch, as_dtype(dtype).name))

    # Unlike indices() and values(), _indices() and _values() take an uncoalesced tensor.
    if layout == "coo":
        return from_fibers(x.shape, taken(x._indices()), taken(x._values(), dtype))
    by_columns = layout.endswith("c")
    starts = x.ccol_indices() if by_columns else x.crow_indices()
    indices = x.row_indices() if by_columns else x.col_indices()
    values, batch = taken(x.values(), dtype), starts.ndim - 1
    if batch and on_gpu:
        raise ValueError("asarray: on the GPU, batches come in as COO; call to_sparse_coo()")
    block = tuple(values.shape[batch + 1 : batch + 3]) if layout.startswith("b") else ()
    kind = Compressed(batch, x.dense_dim(), by_columns, block)
    return kind.load(x.shape, taken(starts), taken(indices), values)


def export(tensor: Tensor, copy: bool) -> Any:
    torch = require("torch", extra="torch")
    require_zero_fill(tensor, "PyTorch")
    require_dtype(tensor, "PyTorch's sparse tensors", lacks=_LACKED, takes_gpu=True)
    require_flat_index(tensor, "PyTorch")
    with warnings.catch_warnings():
        # The caller has promised not to write to a shared array, and a tensor is always canonical.
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        warnings.filterwarnings("ignore", "Sparse invariant checks are implicitly disabled")
        arrays_of = _arrays_on_cpu if tensor.device == "cpu" else _arrays_on_gpu
        name, arrays = arrays_of(torch, tensor, copy)
        options = {"size": tensor.shape, "device": arrays[-1].device, "check_invariants": False}
        if name == "coo":
            return torch.sparse_coo_tensor(*arrays, is_coalesced=True, **options)
        layout = getattr(torch, f"sparse_{name}")
        return torch.sparse_compressed_tensor(*arrays, layout=layout, **options)


def _arrays_on_gpu(torch: Any, tensor: Tensor, copy: bool) -> tuple[str, list[Any]]:
    """The name of PyTorch's layout, and the arrays that its constructor takes, values last."""

    def take(array: Any) -> Any:
        return torch.from_dlpack(array).clone() if copy else torch.from_dlpack(array)

    name, values, indices = levels.arrays_on_gpu(tensor, take)
    if name != "coo":
        index = getattr(torch, index_dtype(tensor).__name__)
        return name, [*(x.to(index) for x in indices), values]
    listed = values.new_empty((tensor.ndim, tensor.nnz), dtype=torch.int64)
    for axis, coordinates in enumerate(indices):
        listed[axis] = coordinates
    return name, [listed, values]


def _arrays_on_cpu(torch: Any, tensor: Tensor, copy: bool) -> tuple[str, list[Any]]:
    shape, ndim, kind = tensor.shape, tensor.ndim, Compressed.of(tensor)

    # PyTorch's compressed batches must all store equally many entries, so batches go out as COO.
    if kind and not kind.batch and kind.divides(shape):
        starts, indices = levels.compressed_arrays(tensor, index_dtype(tensor))
        values = tensor.storage.values.reshape(len(indices), *kind.block, *shape[2:])
        return kind.name, [_from_numpy(torch, x, copy) for x in (starts, indices, values)]

    dense = next((n for n in range(ndim) if tensor.format == listed_format(ndim, dense=n)), 0)
    listed, sparse = tensor.asformat(listed_format(ndim, dense=dense)), ndim - dense
    columns: list[Any] = [listed.storage.coordinates(level) for level in range(sparse)]
    count = len(columns[0]) if columns else listed.nnz
    coords = np.array(columns, np.int64).reshape(sparse, count)
    values = listed.storage.values.reshape(count, *shape[sparse:])
    return "coo", [torch.from_numpy(coords), _from_numpy(torch, values, copy)]


def _from_numpy(torch: Any, array: Array, copy: bool) -> Any:
    if array.dtype.name == "bfloat16":
        return _from_numpy(torch, array.view(np.int16), copy).view(torch.bfloat16)
    if array.size == 0:  # NumPy gives an empty array strides of 0, but PyTorch requires 1.
        return torch.empty(array.shape, dtype=getattr(torch, array.dtype.name), device="cpu")
    return torch.from_numpy(np.array(array, copy=copy))
