"""The methods of a tensor that hand it to another device or another library."""

from __future__ import annotations

from typing import Any

from fibril import _core
from fibril._adapt.devices import gpu_named
from fibril._interop import frames, hosts
from fibril._types.format import FormatLike
from fibril._typing import Tensor


def to_device(self: Tensor, device: str, *, stream: None = None) -> Tensor:
    """The tensor on another device.

    Args:
        device: "cpu", "cuda", which is GPU 0, or "cuda:1" and so on.
        stream: Must be None, since the copy is complete when this returns.

    Raises:
        ValueError: The device has no such name, or a stream is given.

    Examples:
        >>> fb.eye(2).to_device("cpu").device
        'cpu'
    """
    if stream is not None:
        raise ValueError("to_device: the copy is complete when it returns, so give no stream")
    gpu = gpu_named(device)
    return _core.to_device(self, _core.Device.cpu) if gpu is None else _core.to_gpu(self, gpu)


def to_cupy(self: Tensor, copy: bool = True) -> Any:
    """A CuPy sparse matrix on the same GPU: CSR or CSC if the tensor is, and otherwise COO.

    Args:
        copy: If false, the result shares the tensor's arrays where it can. Do not write to the
            shared arrays.

    Raises:
        ValueError: The tensor is on the CPU, an unstored cell is not zero, or CuPy lacks its
            rank, its dtype or indices wide enough.

    Examples:
        >>> fb.eye(2, format="csr").to_device("cuda").to_cupy().format  # doctest: +SKIP
        'csr'
    """
    return hosts.cupy.export(self, copy)


def to_scipy(self: Tensor, copy: bool = True, *, format: FormatLike | None = None) -> Any:
    """A SciPy sparse array: CSR, CSC or BSR if the tensor is, and else COO.

    Args:
        copy: If false, the result shares the tensor's arrays where it can. Do not write to the
            shared arrays.
        format: "coo", "csr", "csc" or a block format such as "bsr(2,2)". By default, the result
            follows the tensor's format.

    Raises:
        ValueError: An unstored cell is not zero, the tensor is on a GPU, or SciPy lacks its
            dtype, its rank or that format.

    Examples:
        >>> fb.eye(2, format="csr").to_scipy().format
        'csr'
    """
    return hosts.scipy.export(self, copy, format)


def to_pydata(self: Tensor, copy: bool = True) -> Any:
    """A pydata/sparse array: GCXS if the tensor's format matches GCXS, and otherwise COO.

    Args:
        copy: If false, the result shares the tensor's arrays where it can. Do not write to the
            shared arrays.

    Raises:
        ValueError: The tensor is on a GPU, is of bfloat16, or has 2^63 cells or more.

    Examples:
        >>> fb.eye(2).to_pydata().nnz
        2
    """
    return hosts.pydata.export(self, copy)


def to_torch(self: Tensor, copy: bool = True) -> Any:
    """A sparse PyTorch tensor: CSR, CSC, BSR or BSC if the tensor is, and else COO.

    Args:
        copy: If false, the result shares the tensor's arrays where it can. Do not write to the
            shared arrays.

    Raises:
        ValueError: An unstored cell is not zero, PyTorch lacks the dtype, or there are 2^63
            cells or more.

    Examples:
        >>> fb.eye(2).to_torch().layout
        torch.sparse_coo
    """
    return hosts.torch.export(self, copy)


def to_jax(
    self: Tensor,
    n_batch: int = 0,
    n_dense: int = 0,
    nse: int | None = None,
    *,
    like: Any = None,
) -> Any:
    """A JAX sparse array: BCSR if the tensor's sparse axes are stored as CSR, otherwise BCOO.

    Args:
        n_batch: How many leading axes are batches.
        n_dense: How many trailing axes are dense.
        nse: The number of entries that each batch is padded to. By default, the most in any batch.
        like: A JAX sparse array whose class, `n_batch` and `n_dense` the result takes. If `like`
            also has the tensor's shape, its `nse` and index dtype are kept wherever they suffice.

    Raises:
        ValueError: An unstored cell is not zero, `nse` is too small, or `like` comes with
            `n_batch` or `n_dense`.

    Examples:
        >>> fb.eye(2, dtype="float32").to_jax()
        BCOO(float32[2, 2], nse=2)
    """
    if like is None:
        return hosts.jax.export(self, n_batch, n_dense, nse)
    if n_batch or n_dense:
        raise ValueError("to_jax: like sets n_batch and n_dense; leave them out")
    return hosts.jax.export_like(self, like, nse)


def to_frame(self: Tensor, labels: Any = None, *, name: str = "value") -> Any:
    """A pandas frame with a row for each entry.

    Args:
        labels: Each axis's labels, as `from_frame` returns them, or the DataArray that holds this
            tensor.
        name: The name of the column of values.

    Raises:
        ValueError: The labels do not fit the shape, or an axis is called `name`.

    Examples:
        >>> fb.asarray([5, 0, 3]).to_frame({"shop": ["a", "b", "c"]})
          shop  value
        0    a      5
        1    c      3
    """
    return frames.to_frame(self, labels, name)
