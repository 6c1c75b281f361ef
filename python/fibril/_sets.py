"""Which values occur, and how often. The unstored cells are one more value, with their number."""

from __future__ import annotations

from typing import Any, Generic, Literal, NamedTuple, SupportsIndex, TypeVar, overload

import numpy as np

from fibril import _core
from fibril._arguments import integer
from fibril._arrays import Array, as_array
from fibril._core import Tensor
from fibril._create import from_coords, full
from fibril._elementwise import apply, choose_by
from fibril._hosts import asarray, is_sparse
from fibril._operands import borrowed, dense_argument
from fibril._typing import Axis, TensorLike

Listed = TypeVar("Listed", Array, Tensor)
"""`fibril.array_api` gives tensors where `fibril` gives NumPy arrays."""


_VALUES_PER_STEP = 2**20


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


def _held_values(tensor: Tensor) -> Array:
    """The entries' values, and then the fill if some cell holds it."""
    return tensor.data if tensor.nnz == tensor.size else np.append(tensor.data, tensor.fill_value)


def _sort_in_steps(values: Array) -> None:
    """Sorts in place, in calls that are short enough for Ctrl-C to be seen between them."""
    middle = len(values) // 2
    if middle < _VALUES_PER_STEP // 2:
        values.sort()
    else:
        values.partition(middle)
        _sort_in_steps(values[:middle])
        _sort_in_steps(values[middle:])


def _heads(ordered: Array, equal_nan: bool) -> Array:
    """Whether each of the sorted values is the first of its kind."""
    is_head = np.ones(len(ordered), bool)
    is_head[1:] = ordered[1:] != ordered[:-1]
    if equal_nan:
        is_head[1:] &= ordered[:-1] == ordered[:-1]  # The NaNs come last.
    return is_head


def _as_count(name: str, cells: int) -> int:
    if cells >= 2**63:
        raise OverflowError(f"{name}: {cells} cells are too many for int64; pass t.data alone")
    return cells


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
    """The values that occur, sorted, in a NumPy array. The fill is one if some cell holds it.

    Args:
        ar: A tensor, or anything that `asarray` takes.
        return_index: Also give an array of their first row-major positions.
        return_inverse: Also give a tensor of each cell's place among them.
        return_counts: Also give an array of how many cells hold each.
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
    tensor = asarray(ar)
    if axis is not None and (tensor.ndim != 1 or axis not in (0, -1)):
        raise TypeError("unique: it compares cells, and not slices along an axis; leave axis out")
    if not equal_nan and np.isnan(tensor.fill_value):  # Each such cell is a value of its own.
        tensor = asarray(tensor.todense())
    listed = tensor.asformat("coo") if return_index or return_inverse else tensor
    held = _held_values(listed)
    has_gap = len(held) > listed.nnz
    if return_index or return_inverse:
        order = _core.argsort(borrowed(held), 0, False).data
        ordered = held[order]
    else:
        _sort_in_steps(ordered := held.copy())
    is_head = _heads(ordered, equal_nan)
    values = ordered[is_head]
    if not (return_index or return_inverse or return_counts):
        return values

    # Where the fill is among the values. Any NaN is the last of them.
    place = min(int(values.searchsorted(tensor.fill_value)), len(values) - 1)
    results: list[Any] = [values]
    if return_index:
        _as_count("unique", tensor.size)
        positions = listed.reshape(-1).coords[0].astype(np.int64)
        gap = np.count_nonzero(positions == np.arange(listed.nnz))
        results.append(np.append(positions, gap)[order[is_head]])
        if has_gap:
            results[-1][place] = min(results[-1][place], gap)
    if return_inverse:
        inverse = np.empty(len(held), np.intp)
        inverse[order] = np.cumsum(is_head) - 1
        numbered = listed.with_fill(0).with_values(inverse[: listed.nnz])
        results.append(numbered.with_fill(place if has_gap else 0).prune())
    if return_counts:
        counts = np.diff(np.flatnonzero(is_head), append=len(held))
        if has_gap:
            counts[place] = _as_count("unique", int(counts[place]) - 1 + tensor.size - listed.nnz)
        results.append(counts)
    return tuple(results)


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
    """`unique_values`, and a tensor of each cell's place among them.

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
        invert: Give whether it is not among them.
        kind: Ignored.

    Examples:
        >>> fb.isin(fb.asarray([0, 5, 2]), [2, 3]).todense()
        array([False, False,  True])
    """
    is_tensor = is_sparse(test_elements)
    wanted = _held_values(asarray(test_elements)) if is_tensor else as_array(test_elements)
    return apply("isin", lambda cells: np.isin(cells, wanted, invert=invert), element)


def _weighted_values(name: str, tensor: Tensor, weights: Any) -> tuple[Array, Array]:
    """`_held_values`, and the weight of each: by default, how many cells it stands for."""
    listed = tensor.asformat("coo")
    values = _held_values(listed)
    if weights is None:
        unstored = _as_count(name, listed.size) - listed.nnz
        return values, np.append(np.ones(listed.nnz, np.int64), unstored)[: len(values)]
    masses = asarray(weights, format="coo")
    if masses.shape != tensor.shape:
        raise ValueError(f"{name}: weights have shape {masses.shape}, and not {tensor.shape}")
    own = masses[listed.coords].todense() if listed.ndim else masses.todense().ravel()[: listed.nnz]
    rest = choose_by(_core.pattern(listed), masses.dtype.type(0), masses).sum(
        dtype=own.dtype if own.dtype != bool else None
    )
    return values, np.append(own, rest)[: len(values)]


def bincount(
    x: TensorLike, weights: TensorLike | None = None, minlength: SupportsIndex = 0
) -> Tensor:
    """How many cells of a vector hold each whole number, or their weight. The result is sparse.

    Args:
        x: A vector of integers from 0.
        weights: A weight for each cell, in place of 1.
        minlength: The least length of the result.

    Raises:
        TypeError: The values are not integers.
        ValueError: One is negative, `x` is not a vector, or the weights have another shape.

    Examples:
        >>> fb.bincount(fb.asarray([0, 3, 0, 3, 0])).todense()
        array([3, 0, 0, 2])
    """
    tensor, least = asarray(x), integer(minlength, "minlength")
    if tensor.ndim != 1 or least < 0:
        raise ValueError(
            f"bincount: give a vector and a minlength from 0, not {tensor.shape} and {least}"
        )
    if tensor.dtype.kind not in "biu":
        raise TypeError(f"bincount: the values must be integers, not {tensor.dtype}")
    if tensor.size == 0:
        return full(least, 0)
    masses = None if weights is None else asarray(weights).astype(np.float64, casting="safe")
    values, counts = _weighted_values("bincount", tensor, masses)
    if values.min() < 0:
        raise ValueError(f"bincount: the values must not be negative, but one is {values.min()}")
    length = max(int(values.max()) + 1, least)
    return from_coords([values.astype(np.int64)], counts, length).prune()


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
        range: The ends of equal bins. By default, the least cell and the greatest.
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
    tensor, bins = asarray(a), dense_argument(bins)
    tensor = tensor.astype(np.uint8) if tensor.dtype == bool else tensor
    if weights is not None:
        values, masses = _weighted_values("histogram", tensor, weights)
        return np.histogram(values, bins, range, density=density, weights=masses)
    values, unstored = _held_values(tensor), _as_count("histogram", tensor.size) - tensor.nnz
    counts, edges = np.histogram(values, bins, range)
    counts += np.histogram(values[tensor.nnz :], edges)[0] * (unstored - 1)
    return (counts / np.diff(edges).astype(np.float64) / counts.sum() if density else counts), edges
