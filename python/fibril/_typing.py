"""The types in public signatures.

A type checker sees neither a tensor's rank nor its dtype. So a reduction along an axis, or a
product, is typed by what it gives when an axis is left. When none is, it gives a NumPy scalar.
"""

from collections.abc import Mapping, Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal, Protocol, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fibril._adapt.arguments import Integers
from fibril._adapt.arrays import Number

if TYPE_CHECKING:
    from fibril._types.tensor import Tensor as Tensor
else:
    # The Tensor class has the package's functions as its methods, so those functions cannot import
    # the class. They only need isinstance checks, for which its base class will do.
    from fibril._core import TensorBase as Tensor


class SupportsToDense(Protocol):
    """A sparse array of SciPy, pydata/sparse, CuPy or JAX."""

    def todense(self) -> object: ...


class SupportsDLPack(Protocol):
    """A dense array of any library, on any device."""

    def __dlpack_device__(self) -> object: ...


Sparse: TypeAlias = Tensor | SupportsToDense
# mypy takes `[[0, 0.5], [2, 0]]` for a list of objects, which `ArrayLike` refuses.
Dense: TypeAlias = ArrayLike | SupportsDLPack | Sequence[object]
TensorLike: TypeAlias = Sparse | Dense
"""Whatever `asarray` takes: a tensor, another library's array, nested lists or a number."""
Operand: TypeAlias = Sparse | SupportsDLPack | Number | Sequence[object]
"""An operand for which an operator gives a tensor. xarray and Dask give their own types."""

Scalar: TypeAlias = np.number[Any]
"""A NumPy scalar. For a boolean tensor, the scalar is in fact an `np.bool`."""
TensorOrScalar: TypeAlias = Any
"""A tensor or a scalar, depending on the rank. A union type would force every caller to check."""

Axis: TypeAlias = SupportsIndex | None
Axes: TypeAlias = Integers | None
MaybeDtype: TypeAlias = DTypeLike | None
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
# In quotes, since NumPy imports `random` only when it is named.
Seed: TypeAlias = "Integer | Sequence[int] | np.random.SeedSequence | np.random.Generator"
Widths: TypeAlias = ArrayLike | Mapping[int, int | tuple[int, int]]

Integer: TypeAlias = int | np.integer[Any]
Index: TypeAlias = SupportsIndex | slice | EllipsisType | TensorLike | None
