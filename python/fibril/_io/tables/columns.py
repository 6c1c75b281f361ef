"""Choosing a table's columns, and making a tensor of them."""

import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

import numpy as np

from fibril._adapt.arrays import Array, as_dtype
from fibril._interop.labels import Contents
from fibril._io.request import Column, Request
from fibril._io.tables import arrow, pandas
from fibril._io.tables.coding import Coded, with_shared_labels
from fibril._ops.create import from_coords
from fibril._threads import get_num_threads

VALUE = "value"
FOR_LABELS = "for a table of labels, use read_labelled with axes="
_NAMES_SHOWN = 12


class Table(Protocol):
    """A table whose columns are identified by position in `names`. Each is read only once."""

    names: list[Any]

    ranges: dict[int, range]
    """The coordinates that the table states for some of its columns."""

    def where(self, row: int) -> str: ...
    def numbers(self, place: int, is_axis: bool) -> Array: ...
    def labels(self, place: int) -> Coded: ...


def folded(name: Column) -> str:
    """Letter case, padding, and spaces for underscores make no difference to a column's name."""
    plain = unicodedata.normalize("NFC", str(name)).lstrip("'").replace("_", " ")
    return " ".join(plain.split()).casefold()


def values_wanted(request: Request) -> Column | None:
    if request.values is not None or request.pattern:
        return request.values
    if request.labelled and request.labels is None:
        return VALUE if request.axes is None else None
    return -1 if request.header is False else VALUE


def chosen(names: Sequence[Any], request: Request) -> tuple[dict[Column, int], int | None]:
    """The position of each axis's column, by the axis's name, and the position of the values."""
    wanted = values_wanted(request)
    values = None if wanted is None else place_of(wanted, names)
    axes = request.axes
    if axes is None:
        others = (name for at, name in enumerate(names) if at != values and name != "")
        axes = [name for name in others if not (request.pattern and folded(name) == VALUE)]
    places = [place_of(name, names) for name in axes]
    if not places or len({*places, values}) <= len(places):
        raise ValueError(f"axes= must name one or more of {names}, and none twice, not {axes}")
    return dict(zip(axes, places, strict=True)), None if request.pattern else values


def place_of(name: Column, names: Sequence[Any]) -> int:
    """The position of a column. In a table without a header, `names` holds the positions."""
    name = len(names) + name if isinstance(name, int) and name < 0 else name
    is_alike = not names or isinstance(name, str) == isinstance(names[0], str)
    places = [at for at, column in enumerate(names) if is_alike and folded(column) == folded(name)]
    if len(places) > 1:
        alike = " and ".join(repr(names[at]) for at in places)
        raise ValueError(f"the columns {alike} differ at most in case or spacing; rename one")
    if not places:
        grid = " and more; for a dense grid, use fibril.asarray(pandas.read_csv(path, index_col=0))"
        listed = f"{list(names[:_NAMES_SHOWN])}{grid if len(names) > _NAMES_SHOWN else ''}"
        raise ValueError(
            f"it has no column {name!r}, only {listed}; name the columns with axes= and values=, "
            "or pass pattern=True if none has values, or header=False to go by position"
        )
    return places[0]


def contents_of(
    table: Table, axes: dict[Column, int], values: int | None, request: Request
) -> Contents:
    has_labels = request.labelled and request.labels is None
    labelled = [at for at in axes.values() if has_labels and at not in table.ranges]
    if labelled and request.index_base is not None:
        raise ValueError("it is read by its labels, so index_base= does not apply")

    def column(at: int) -> Any:
        return table.labels(at) if at in labelled else table.numbers(at, is_axis=at != values)

    # Arrow and NumPy release the GIL, so threads can convert the columns in parallel.
    places = [at for at in (*axes.values(), values) if at is not None]
    with ThreadPoolExecutor(get_num_threads()) as pool:
        columns = dict(zip(places, pool.map(column, places), strict=True))
    arrow.default_memory_pool().release_unused()
    numbers = np.array(1.0 if request.pattern else 1) if values is None else columns.pop(values)
    for at in labelled:
        if (row := columns[at].first_missing()) is not None:
            raise ValueError(f"{table.where(row)} has no label for {table.names[at]!r}; add one")
    coordinates = {at: x for at, x in columns.items() if at not in labelled}
    columns |= _counted_from_zero(table, coordinates, request.index_base)
    if request.shared_labels:
        sharing = [places[place_of(name, list(axes))] for name in request.shared_labels]
        columns |= with_shared_labels({at: columns[at] for at in sharing})
    if request.dtype is not None and np.can_cast(numbers.dtype, as_dtype(request.dtype)):
        # Duplicates are summed in this dtype.
        numbers = numbers.astype(as_dtype(request.dtype), copy=False)
    tensor = from_coords(
        [axis.codes for axis in columns.values()],
        numbers,
        [len(axis.labels) for axis in columns.values()],
        format=request.format or "coo",
        duplicates="first" if request.pattern else request.duplicates,
    )
    return tensor, {name: columns[at].labels for name, at in axes.items()} if has_labels else None


def _counted_from_zero(
    table: Table, columns: dict[int, Array], base: int | None
) -> dict[int, Coded]:
    """Makes coordinates count from 0. They start where the table states, or otherwise at `base`."""
    unstated = [column for at, column in columns.items() if at not in table.ranges and column.size]
    if base is None and unstated and all(column.min() > 0 for column in unstated):
        raise ValueError("its coordinates may count from 0 or 1; pass index_base=0 or index_base=1")
    coded = {}
    for at, column in columns.items():
        allowed = table.ranges.get(at, range(base or 0, (base or 0) + 2**63 - 1))
        if base not in (None, allowed.start):
            raise ValueError(f"it says that it counts from {allowed.start}; leave out index_base=")
        with np.errstate(invalid="ignore"):
            whole = column.astype(np.int64)
        wrong = (whole != column) | (whole < allowed.start) | (whole > allowed.stop - 1)
        if column.dtype.kind == "f":  # A large float may have been rounded.
            wrong |= np.abs(column) >= 2 ** (np.finfo(column.dtype).nmant + 1)
        if wrong.any():
            row = int(wrong.argmax())
            raise ValueError(
                f"{table.where(row)} has {column[row]} for {table.names[at]!r}, not a coordinate "
                f"from {allowed.start} to {allowed.stop - 1}"
            )
        whole -= allowed.start
        extent = len(allowed) if at in table.ranges else int(whole.max(initial=-1)) + 1
        coded[at] = Coded(whole, pandas.RangeIndex(extent))
    return coded
