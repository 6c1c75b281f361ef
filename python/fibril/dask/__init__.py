"""Tensors as the chunks of a `dask.array`, for data that outgrows one machine."""

import sys as _sys

from fibril._extras import require as _require
from fibril._interop import chunk_type

_require("dask.array", extra="dask")
chunk_type.register()
_config = _require("dask.config", extra="dask")

# A cluster may pick peer-to-peer rechunking, which needs the buffer protocol. Python 3.11 lets only
# C classes implement that protocol.
if _sys.version_info < (3, 12) and _config.get("array.rechunk.method", None) is None:
    _config.set({"array.rechunk.method": "tasks"})

from fibril.dask._files import read, write  # noqa: E402
from fibril.dask._layout import from_tensor, reshape, unfold  # noqa: E402
from fibril.dask._reductions import mttkrp, reduce_by  # noqa: E402

__all__ = ["from_tensor", "mttkrp", "read", "reduce_by", "reshape", "unfold", "write"]
