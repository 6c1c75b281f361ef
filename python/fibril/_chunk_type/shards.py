"""Peer-to-peer rechunking, which a cluster chooses for large graphs. It pickles the slices that it
sends, but first takes their size from a `memoryview`."""

import numpy as np

from fibril._callers import is_within
from fibril._core import Tensor


def register() -> None:
    """Python reads `__buffer__` from 3.12 on."""
    Tensor.__buffer__ = _values_to_measure  # type: ignore[attr-defined]


def _values_to_measure(tensor: Tensor, flags: int) -> memoryview:
    if not is_within("distributed.shuffle", "_mean_shard_size"):
        raise TypeError("a tensor is not one buffer; its storage has the arrays")
    return tensor.storage.values.view(np.uint8).data
