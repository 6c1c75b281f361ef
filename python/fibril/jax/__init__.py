"""Fibril's kernels on JAX's arrays, under jit, vmap and derivatives of any order.

The pattern is a Fibril tensor, which a traced function closes over. The values to learn are dense
JAX arrays.
"""

from fibril._extras import require as _require

_require("jax", extra="jax")

from fibril.jax._functions import einsum, sampled, softmax  # noqa: E402
from fibril.jax._reshape import reshape  # noqa: E402

__all__ = ["einsum", "reshape", "sampled", "softmax"]
