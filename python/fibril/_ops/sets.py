"""Which values occur, and how often. The fill occurs once for each unstored cell."""

from __future__ import annotations

from itertools import compress
from typing import Any, Generic, Literal, NamedTuple, SupportsIndex, TypeVar, overload

import numpy as np

from fibril import _core
from fibril._adapt.arguments import integer
from fibril._adapt.arrays import Array, view
from fibril._adapt.devices import handed_over
from fibril._adapt.operands import as_tensor, cells_of, dense_argument
from fibril._typing import Axis, Tensor, TensorLike

__all__ = [
    "bincount",
    "histogram",
    "isin",
    "unique",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

Listed = TypeVar("Listed", Array, Tensor)
"""`fibril.array_api` gives tensors where `fibril` gives NumPy arrays."""


class UniqueAll(NamedTuple, Generic[Listed]):
    values: Listed
    indices: Listed
    inverse_indices: Tensor
    counts: Listed


class UniqueCounts(NamedTuple, Generic[Listed]):
    values: Listed
    counts: Listed


class UniqueInverse(NamedTuple, Generic[Listed]):
    values: Listed
    inverse_indices: Tensor


# fmt: off
@overload
def unique(ar: TensorLike, return_index: Literal[False] = ..., return_inverse: Literal[False] = ...,
           return_counts: Literal[False] = ..., axis: Axis = ..., *, equal_nan: bool = ...,
           sorted: bool = ...) -> Array: ...
@overload
def unique(ar: TensorLike, return_index: Literal[True], return_inverse: Literal[False] = ...,
           return_counts: Literal[False] = ..., axis: Axis = ..., *, equal_nan: bool = ...,
           sorted: bool = ...) -> tuple[Array, Array]: ...
@overload
def unique(ar: TensorLike, return_index: Literal[False] = ..., *, return_inverse: Literal[True],
           return_counts: Literal[False] = ..., axis: Axis = ..., equal_nan: bool = ...,
           sorted: bool = ...) -> tuple[Array, Tensor]: ...
@overload
def unique(ar: TensorLike, return_index: Literal[False] = ..., return_inverse: Literal[False] = ...,
           *, return_counts: Literal[True], axis: Axis = ..., equal_nan: bool = ...,
           sorted: bool = ...) -> tuple[Array, Array]: ...
@overload
def unique(ar: TensorLike, return_index: bool = ..., return_inverse: bool = ...,
           return_counts: bool = ..., axis: Axis = ..., *, equal_nan: bool = ...,
           sorted: bool = ...) -> Any: ...
# fmt: on
def unique(
    ar: TensorLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Axis = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The sorted distinct values, as a NumPy array. The fill is included if any cell holds it.

    Args:
        ar: A tensor, or anything that `asarray` takes.
        return_index: Also give an array of each value's first row-major position.
        return_inverse: Also give a tensor of each cell's index into the distinct values.
        return_counts: Also give an array of how many cells hold each value.
        axis: None, or a vector's only axis.
        equal_nan: Count all NaNs as one value.
        sorted: Ignored.

    Raises:
        TypeError: `axis` asks for whole slices to be compared.
        OverflowError: A position or a count is past int64.

    Examples:
        >>> fb.unique(fb.asarray([0, 5, 0, 5, 2]), return_counts=True)
        (array([0, 2, 5]), array([2, 1, 2]))
    """
    tensor = as_tensor(ar)
    if axis is not None and (tensor.ndim != 1 or axis not in (0, -1)):
        raise TypeError("unique: it compares cells, and not slices along an axis; leave axis out")
    wanted = bool(return_index), bool(return_inverse), bool(return_counts)
    parts: tuple[Any, ...] = _core.unique(tensor, *wanted, bool(equal_nan))
    found = compress(parts, (True, *wanted))
    results = tuple(x if isinstance(x, Tensor) else handed_over(x) for x in found)
    return results if any(wanted) else results[0]


def unique_values(x: TensorLike) -> Array:
    """The values that occur, sorted, in a NumPy array. Each NaN is a value of its own.

    Args:
        x: A tensor, or anything that `asarray` takes.

    Examples:
        >>> fb.unique_values(fb.asarray([0, 5, 0, 5]))
        array([0, 5])
    """
    return unique(x, equal_nan=False)


def unique_counts(x: TensorLike) -> UniqueCounts[Array]:
    """`unique_values`, and how many cells hold each.

    Args:
        x: A tensor, or anything that `asarray` takes.

    Raises:
        OverflowError: A count is past int64.

    Examples:
        >>> fb.unique_counts(fb.asarray([0, 5, 0]))
        UniqueCounts(values=array([0, 5]), counts=array([2, 1]))
    """
    return UniqueCounts(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: TensorLike) -> UniqueInverse[Array]:
    """`unique_values`, and a tensor of each cell's index into those values.

    Args:
        x: A tensor, or anything that `asarray` takes.

    Examples:
        >>> fb.unique_inverse(fb.asarray([0, 5, 0])).inverse_indices.todense()
        array([0, 1, 0])
    """
    return UniqueInverse(*unique(x, return_inverse=True, equal_nan=False))


def unique_all(x: TensorLike) -> UniqueAll[Array]:
    """`unique_values`, with their first positions, the inverse and the counts.

    Args:
        x: A tensor, or anything that `asarray` takes.

    Raises:
        OverflowError: There are more than 2^63 - 1 cells.

    Examples:
        >>> fb.unique_all(fb.asarray([0, 0, 5])).indices
        array([0, 2])
    """
    return UniqueAll(*unique(x, True, True, True, equal_nan=False))


def isin(
    element: TensorLike,
    test_elements: TensorLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Tensor:
    """Whether each cell's value is among those of `test_elements`.

    Args:
        element: A tensor, or anything that `asarray` takes.
        test_elements: The values to look for, in any shape.
        assume_unique: Ignored.
        invert: Negate the result.
        kind: Ignored.

    Examples:
        >>> fb.isin(fb.asarray([0, 5, 2]), [2, 3]).todense()
        array([False, False,  True])
    """
    found = _core.isin(as_tensor(element), cells_of(test_elements))
    return ~found if invert else found


def bincount(
    x: TensorLike, weights: TensorLike | None = None, minlength: SupportsIndex = 0
) -> Tensor:
    """How many cells of a vector hold each integer, or their total weight. The result is sparse.

    Args:
        x: A vector of non-negative integers.
        weights: A weight for each cell, in place of 1.
        minlength: The least length of the result.

    Raises:
        TypeError: The values are not integers.
        ValueError: A value is negative, `x` is not a vector, or the weights' shape is not that of
            `x`.

    Examples:
        >>> fb.bincount(fb.asarray([0, 3, 0, 3, 0])).todense()
        array([3, 0, 0, 2])
    """
    masses = None if weights is None else cells_of(weights)
    return _core.bincount(as_tensor(x), masses, integer(minlength, "minlength"))


def histogram(
    a: TensorLike,
    bins: TensorLike = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: TensorLike | None = None,
) -> tuple[Array, Array]:
    """How many cells lie in each bin, and the bins' edges, as NumPy arrays.

    Args:
        a: A tensor, or anything that `asarray` takes.
        bins: The number of equal bins, or their edges.
        range: The lower and upper ends of equal bins. By default, the minimum and the maximum.
        density: Scale the counts so that they integrate to 1.
        weights: A weight for each cell, in place of 1.

    Raises:
        TypeError: `bins` names one of NumPy's rules, which need every cell.
        ValueError: The weights have another shape.
        OverflowError: There are more than 2^63 - 1 cells to count.

    Examples:
        >>> fb.histogram(fb.asarray([0, 0, 1, 4]), bins=2)
        (array([3, 1]), array([0., 2., 4.]))
    """
    if isinstance(bins, str):
        raise TypeError(f"histogram: the rule {bins!r} needs every cell; give a number or edges")
    tensor, bins = as_tensor(a), dense_argument(bins)
    tensor = tensor.astype(np.uint8) if tensor.dtype == bool else tensor
    needs_ends = tensor.size > 0 and bins.ndim == 0 and range is None
    ends = np.array([tensor.min(), tensor.max()] if needs_ends else [], tensor.dtype)
    edges = np.histogram_bin_edges(ends, bins, range)
    masses = None if weights is None else cells_of(weights)
    counts = handed_over(_core.histogram(tensor, view(edges), masses))
    return (counts / np.diff(edges).astype(np.float64) / counts.sum() if density else counts), edges
