"""Tensors as the chunks of a `dask.array`, for those that outgrow one machine."""

from fibril._extras import require as _require

_config = _require("dask.config", extra="dask")

# The other method, which Dask picks on a cluster, moves only chunks that are one flat buffer.
if _config.get("array.rechunk.method", None) is None:
    _config.set({"array.rechunk.method": "tasks"})

from fibril.dask._create import from_tensor  # noqa: E402
from fibril.dask._files import read, write  # noqa: E402
from fibril.dask._layout import reshape, unfold  # noqa: E402
from fibril.dask._products import mttkrp  # noqa: E402

__all__ = ["from_tensor", "mttkrp", "read", "reshape", "unfold", "write"]
