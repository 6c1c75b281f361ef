"""Tensors as the chunks of a `dask.array`, for those that outgrow one machine."""

from fibril._extras import require as _require

_require("dask.array", extra="dask")

from fibril.dask._create import from_tensor  # noqa: E402
from fibril.dask._files import read, write  # noqa: E402
from fibril.dask._layout import reshape, unfold  # noqa: E402
from fibril.dask._products import mttkrp  # noqa: E402

__all__ = ["from_tensor", "mttkrp", "read", "reshape", "unfold", "write"]
