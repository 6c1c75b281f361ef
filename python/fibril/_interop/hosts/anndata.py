"""The sparse matrices of a backed AnnData, which stay in its file until they are asked for."""

import sys
from typing import Any

from numpy.typing import DTypeLike

from fibril._interop.hosts import scipy
from fibril._typing import Tensor


def owns(x: object) -> bool:
    kinds = sys.modules.get("anndata.abc")
    return kinds is not None and isinstance(x, (kinds.CSRDataset, kinds.CSCDataset))


def load(matrix: Any, dtype: DTypeLike | None = None) -> Tensor:
    return scipy.load(matrix.to_memory(), dtype)
