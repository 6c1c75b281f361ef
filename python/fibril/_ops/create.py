"""Making a tensor."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any, Literal, SupportsIndex, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fibril import _core
from fibril._adapt import arrays
from fibril._adapt.arguments import Integers, as_duplicates, as_shape, integer
from fibril._adapt.arrays import Array, Number, as_array, core_dtype, core_scalar, is_on_gpu, view
from fibril._adapt.devices import contiguous_view, list_view, row_views, take_in, view_anywhere
from fibril._types.format import FormatLike, core_format
from fibril._typing import Dense, MaybeDtype, Seed, SupportsDLPack, Tensor

__all__ = ["assemble", "eye", "from_coords", "full", "random", "zeros"]


class _Options(TypedDict, total=False):
    format: FormatLike
    dtype: MaybeDtype
    duplicates: str
    fill_value: Number


# fmt: off
@overload
def from_coords(coords: Iterable[Dense] | SupportsDLPack, values: Dense,
                shape: Integers | None = ..., *, return_inverse: Literal[False] = ...,
                **options: Unpack[_Options]) -> Tensor: ...
@overload
def from_coords(coords: Iterable[Dense] | SupportsDLPack, values: Dense,
                shape: Integers | None = ..., *, return_inverse: Literal[True],
                **options: Unpack[_Options]) -> tuple[Tensor, Array]: ...
# fmt: on
def from_coords(
    coords: Iterable[Dense] | SupportsDLPack,
    values: Dense,
    shape: Integers | None = None,
    *,
    format: FormatLike = "coo",
    dtype: MaybeDtype = None,
    duplicates: str = "sum",
    fill_value: Number = 0,
    return_inverse: bool = False,
) -> Tensor | tuple[Tensor, Array]:
    """A tensor of entries given in any order. Arrays on a GPU give a tensor there.

    Args:
        coords: One integer array per axis.
        values: A value for each entry, or one value for all. If the array has further axes, they
            become the tensor's last axes.
        shape: By default, the smallest that holds the entries.
        format: How to store the result.
        dtype: By default, that of `values`.
        duplicates: How entries that name the same cell are combined, after the cast to `dtype`:
            "sum", "mean", "first", "last", "min", "max" or "error".
        fill_value: What the unstored cells hold.
        return_inverse: Also give each value's place in `t.data`, so that
            `t.with_values(np.bincount(inverse, values, t.nnz))` refills the pattern without a sort.

    Raises:
        ValueError: A coordinate is outside the shape, the arrays differ in length, or a cell
            repeats under "error".
        OverflowError: The format fixes an index width that is too narrow for the indices.

    Examples:
        >>> fb.from_coords([[0, 1, 0], [2, 0, 2]], [1, 5, 3]).todense()
        array([[0, 0, 4],
               [5, 0, 0]])
    """
    rows: Any = coords if is_on_gpu(coords) else list(coords)  # type: ignore[arg-type]
    row: list[int] = []
    if is_on_gpu(rows) or any(map(is_on_gpu, rows)) or is_on_gpu(values):
        axes = row_views(rows)
        listed = _values_on_gpu(values, dtype, axes)
    else:
        axes = arrays.coordinate_views(rows)
        listed, row = _values_on_cpu(values, dtype, axes[0].size if axes else 1)
    extents = [*_core.bounding_shape(axes), *row] if shape is None else as_shape(shape)
    if row and list(extents[len(axes) :]) != row:
        raise ValueError(
            f"from_coords: shape {tuple(extents)} must have an axis for each of {len(axes)} arrays "
            f"of coordinates, and then the values' last axes, {tuple(row)}"
        )
    tensor, inverse = _core.from_coords(
        axes,
        listed,
        extents,
        core_format(format),
        arrays.maybe_dtype(dtype),
        as_duplicates(duplicates),
        core_scalar(fill_value),
        len(row),
        bool(return_inverse),
    )
    if inverse is None:
        return tensor
    return tensor, inverse.own(np.shape(values) if row else [inverse.size])  # type: ignore[arg-type]


def _values_on_cpu(values: Any, dtype: MaybeDtype, count: int) -> tuple[_core.View, list[int]]:
    """The values as one flat view, and the shape of a single entry's values."""
    if (direct := _core.plain_view(values)) is not None:
        return direct, []
    data = as_array(values, dtype)
    if data.ndim == 0:
        return view(np.broadcast_to(data, count)), []
    return view(data.reshape(-1)), list(data.shape[1:])


def _values_on_gpu(values: Any, dtype: MaybeDtype, axes: list[_core.View]) -> _core.View:
    if isinstance(values, int | float | complex | np.generic):
        values = _uploaded(as_array(values, dtype), axes[0])
    cells = take_in(values)
    return list_view(cells) if cells.shape else cells.view(0, axes[0].size if axes else 1, 0)


def _uploaded(cells: Array, beside: _core.View) -> Any:
    tensor = _core.borrow_dense(view(cells.reshape(-1)), cells.shape, _core.Order.C)
    return _core.to_gpu(tensor, _core.gpu_at(beside.address)).todense()


def assemble(
    shape: Integers,
    format: FormatLike,
    positions: Mapping[int, ArrayLike | None],
    coordinates: Mapping[int, ArrayLike | None],
    values: ArrayLike,
    *,
    fill_value: Number = 0,
    copy: bool = True,
) -> Tensor:
    """A tensor made from a format's raw arrays, such as CSR's `indptr`, `indices` and `data`.

    Unsorted coordinates are sorted, and duplicates are summed.

    Args:
        shape: The extent of each axis.
        format: The levels that the arrays describe.
        positions: By level number, where each parent's children start. CSR's `indptr` is
            `positions[1]`.
        coordinates: By level number, the coordinate of each node. CSR's `indices` is
            `coordinates[1]`.
        values: The stored values, including any padding in blocks. Values on a GPU are copied into
            a tensor on that GPU.
        fill_value: What the unstored cells hold.
        copy: If false, the tensor borrows the arrays. They must be sorted and free of duplicates,
            and must never change.

    Raises:
        ValueError: The arrays do not fit the shape and the format, or cannot be borrowed.

    Examples:
        >>> fb.assemble((2, 3), "csr", {1: [0, 1, 2]}, {1: [2, 0]}, [7, 8]).todense()
        array([[0, 0, 7],
               [8, 0, 0]])
    """
    extents = as_shape(shape)
    ranked = core_format(format).with_ndim(len(extents))
    levels = range(len(ranked.levels))
    if strays := [level for level in (*positions, *coordinates) if level not in levels]:
        raise ValueError(f"assemble: format '{ranked}' has no level {strays[0]!r}")
    if not copy:
        _require_borrowable([*positions.values(), *coordinates.values(), values])

    stored = view_anywhere(values)

    def indices(by_level: Mapping[int, Any], name: str, level: int) -> _core.View | None:
        if (array := by_level.get(level)) is None:
            return None
        if not is_on_gpu(values):
            return arrays.index_view(array, f"the {name} of level {level}")
        return list_view(take_in(array if is_on_gpu(array) else _uploaded(as_array(array), stored)))

    pairs = [
        (indices(positions, "positions", level), indices(coordinates, "coordinates", level))
        for level in levels
    ]
    fill = core_scalar(fill_value)
    return _core.assemble(extents, ranked, pairs, stored, fill, bool(copy))


def _require_borrowable(given: Iterable[ArrayLike | None]) -> None:
    for array in given:
        if array is None or np.size(array) == 0:
            continue
        if isinstance(array, list | tuple) or not np.may_share_memory(as_array(array), array):
            raise ValueError(
                "assemble: only aligned arrays in native byte order can be borrowed; "
                "leave copying on to have that put right"
            )


def from_dense(cells: object, format: FormatLike, dtype: MaybeDtype, fill_value: Number) -> Tensor:
    """The cells that differ from the fill."""
    if is_on_gpu(cells):
        given = take_in(cells)
        flat, order = contiguous_view(given)
        shape = given.shape
    else:
        array = as_array(cells, dtype)
        order = _core.Order.F if array.flags.fnc else _core.Order.C
        flat = view(array.ravel("F" if order is _core.Order.F else "C"))
        shape = list(array.shape)
    held = flat.dtype if dtype is None else core_dtype(dtype)
    return _core.from_dense(flat, shape, core_format(format), held, core_scalar(fill_value), order)


def zeros(shape: Integers, *, dtype: DTypeLike = "float64", format: FormatLike = "coo") -> Tensor:
    """A tensor with no entries, whose fill is zero. It may have any number of cells.

    Args:
        shape: The extent of each axis.
        dtype: The dtype of the values.
        format: How to store the result.

    Raises:
        ValueError: An extent is negative, or past 2^63 - 1.

    Examples:
        >>> fb.zeros((10**12, 10**12)).nnz
        0
    """
    return full(shape, 0.0, dtype=dtype, format=format)


def full(
    shape: Integers, value: Number, *, dtype: MaybeDtype = None, format: FormatLike = "coo"
) -> Tensor:
    """A tensor with no entries, whose fill is `value`.

    Args:
        shape: The extent of each axis.
        value: What every cell holds.
        dtype: By default, that of `value`.
        format: How to store the result.

    Raises:
        ValueError: An extent is negative, or `value` is not one number.

    Examples:
        >>> fb.full(3, 7).todense()
        array([7, 7, 7])
    """
    fill = core_scalar(value)
    held = fill.dtype if dtype is None else core_dtype(dtype)
    return _core.full(as_shape(shape), fill, held, core_format(format))


def eye(
    n: SupportsIndex,
    m: SupportsIndex | None = None,
    k: SupportsIndex = 0,
    *,
    dtype: DTypeLike = "float64",
    format: FormatLike = "coo",
) -> Tensor:
    """A matrix with ones on one diagonal.

    Args:
        n: The number of rows.
        m: The number of columns, by default `n`.
        k: The diagonal. Positive ones lie above the main one.
        dtype: The dtype of the values.
        format: How to store the result.

    Raises:
        ValueError: A size is negative.

    Examples:
        >>> fb.eye(2, 3, k=1).todense()
        array([[0., 1., 0.],
               [0., 0., 1.]])
    """
    rows, columns = integer(n, "the size"), integer(n if m is None else m, "the size")
    return _core.eye(rows, columns, integer(k, "k"), core_dtype(dtype), core_format(format))


def random(
    shape: Integers,
    nnz: SupportsIndex | None = None,
    *,
    density: float | None = None,
    seed: Seed | None = None,
    dtype: DTypeLike = "float64",
    format: FormatLike = "coo",
) -> Tensor:
    """A tensor with random values at distinct, uniformly chosen cells.

    No value is zero: floats lie in (0, 1], and integers run from 1 to 100.

    Args:
        shape: The extent of each axis.
        nnz: The exact number of entries.
        density: The fraction of all cells that are entries. Give either this or `nnz`.
        seed: An integer or a NumPy generator.
        dtype: The dtype of the values.
        format: How to store the result.

    Raises:
        ValueError: Both or neither of `nnz` and `density` are given, or there are too few cells.
        MemoryError: The entries do not fit in memory.

    Examples:
        >>> fb.random((100, 100), density=0.01, seed=0).nnz
        100
    """
    extents = as_shape(shape)
    if nnz is None and density is not None and 0 <= density <= 1:
        nnz = round(Fraction(float(density)) * math.prod(extents))
    elif nnz is None or density is not None:
        raise ValueError("random: give either nnz, or a density from 0 to 1")
    if int(nnz) >= 2**63:
        raise MemoryError(f"random: {nnz} entries need more than {nnz} bytes; ask for fewer")
    if not (isinstance(seed, int | np.integer) and 0 <= seed < 2**64):
        seed = np.random.default_rng(seed).integers(2**63)
    count = integer(nnz, "nnz")
    return _core.random(extents, count, int(seed), core_dtype(dtype), core_format(format))
