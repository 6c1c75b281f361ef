"""Fibril's kernels on PyTorch's tensors, under autograd, torch.func and torch.compile.

The pattern is a Fibril tensor. The values to learn are dense PyTorch tensors.
"""

from fibril._extras import require as _require

_require("torch", extra="torch")

from fibril.torch._functions import einsum, sampled, softmax  # noqa: E402

__all__ = ["einsum", "sampled", "softmax"]
