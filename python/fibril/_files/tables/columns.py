"""From Arrow's columns to a tensor, and back."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from fibril._arrays import Array, as_dtype
from fibril._core import Tensor
from fibril._create import from_coords
from fibril._files.common import Progress
from fibril._files.tables.arrow import arrow
from fibril._files.tables.coding import Coded, with_shared_labels
from fibril._format import FormatLike
from fibril._hosts.common import require_dtype
from fibril._labels import Labelled, Labels, is_numbering
from fibril._threads import get_num_threads

VALUE = "value"
_ROWS_AT_A_TIME = 1 << 20


class Request(NamedTuple):
    """What the caller wants of a table."""

    axes: list[str] | None = None
    values: str | None = None
    duplicates: str = "sum"
    format: FormatLike | None = None
    dtype: DTypeLike | None = None
    shared_labels: tuple[str, ...] = ()

    def named(self) -> list[str]:
        """The columns that the table must have."""
        if self.axes is None:
            return [self.values or VALUE]
        return self.axes if self.values is None else [*self.axes, self.values]

    def find(self, header: Sequence[str]) -> tuple[dict[str, int], int | None]:
        """The place of each axis's column, and of the values'."""
        places = [_place_of(name, header, self.axes is None) for name in self.named()]
        if len(set(places)) < len(places):
            raise ValueError(f"a column is named twice in {self.named()}")
        if self.axes is None:
            others = [x.strip() for at, x in enumerate(header) if at not in places and x.strip()]
            axes = {name: _place_of(name, header) for name in others}
        else:
            axes = dict(zip(self.axes, places, strict=False))
        if not axes:
            raise ValueError("a table needs a column for at least one axis; name them with axes=")
        return axes, places[-1] if self.axes is None or self.values is not None else None


def folded(name: str) -> str:
    """Letter case, padding, and spaces for underscores make no difference to a column's name."""
    return " ".join(str(name).replace("_", " ").split()).casefold()


def _place_of(name: str, header: Sequence[str], is_default: bool = False) -> int:
    places = [at for at, column in enumerate(header) if folded(column) == folded(name)]
    if len(places) > 1:
        alike = " and ".join(repr(header[at]) for at in places)
        raise ValueError(f"the columns {alike} differ at most in case or spacing; rename one")
    if not places:
        advice = "; name the columns to read with axes= and values=" if is_default else ""
        raise ValueError(f"it has no column {name!r}, only {list(header)}{advice}")
    return places[0]


def in_parallel(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    """Arrow and NumPy let go of the interpreter, so columns can be worked on side by side."""
    with ThreadPoolExecutor(get_num_threads()) as pool:
        results = [job.result() for job in [pool.submit(job) for job in jobs]]
    arrow().default_memory_pool().release_unused()
    return results


def one_ahead(make: Callable[[int], Any], count: int) -> Iterator[Any]:
    """`make(0)`, `make(1)` and so on. Another thread makes each while the last is in use."""
    if count < 2 or get_num_threads() == 1:
        yield from map(make, range(count))
        return
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(make, 0)
        for number in range(1, count):
            ready, coming = coming.result(), pool.submit(make, number)
            yield ready
        yield coming.result()


def tensor_of(axes: dict[str, Coded], values: Array | None, request: Request) -> Labelled:
    if request.shared_labels:
        names = list(axes)
        sharing = [names[_place_of(name, names)] for name in request.shared_labels]
        axes = axes | with_shared_labels({name: axes[name] for name in sharing})
    if values is not None and request.dtype is not None:  # Sums get the room that is asked for.
        wanted = as_dtype(request.dtype)
        values = values.astype(wanted, copy=False) if np.can_cast(values.dtype, wanted) else values
    tensor = from_coords(
        [axis.codes for axis in axes.values()],
        1 if values is None else values,
        [len(axis.index) for axis in axes.values()],
        format=request.format or "coo",
        duplicates=request.duplicates,
    )
    return tensor, {name: axis.index.rename(name) for name, axis in axes.items()}


def header_for(tensor: Tensor, labels: Labels | None) -> list[str]:
    """The columns' names, for a tensor that a table can hold."""
    require_dtype(tensor, "a table", lacks=("float16", "bfloat16", "complex64", "complex128"))
    if tensor.ndim == 0:
        raise ValueError("write: a table needs an axis; reshape the tensor to (1,)")
    names = [*map(str, labels or (f"dim_{axis}" for axis in range(tensor.ndim))), VALUE]
    if len(set(map(folded, names)) - {""}) < len(names):
        raise ValueError(f"write: the columns {names} need names that differ in more than case")
    for name, index in (labels or {}).items():
        if not index.is_unique or index.nlevels > 1 or (not is_numbering(index) and index.hasnans):
            raise ValueError(
                f"write: a table needs one distinct label for each place, but those of {name!r} "
                "repeat, or are missing or nested; change them, or write .fib"
            )
    return names


def batches_of(
    tensor: Tensor, labels: Sequence[Any], first: int, progress: Progress | None
) -> Iterator[list[Any]]:
    """The entries' columns, a few rows at a time. An axis without labels counts from `first`."""
    pyarrow, listed = arrow(), tensor.asformat("coo")
    coords, data = listed.coords, listed.data
    for start in range(0, max(listed.nnz, 1), _ROWS_AT_A_TIME):
        rows = slice(start, start + _ROWS_AT_A_TIME)
        columns = [
            pyarrow.array(codes[rows].astype(np.int64) + first)
            if cells is None
            else cells.take(codes[rows])
            for cells, codes in zip(labels, coords, strict=True)
        ]
        yield [*columns, pyarrow.array(data[rows])]
        if progress:
            progress(min(rows.stop / max(listed.nnz, 1), 1.0))
