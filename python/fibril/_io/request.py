"""What a caller asks of a file."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import DTypeLike

from fibril import _core
from fibril._adapt.arguments import Integers, as_shape
from fibril._adapt.arrays import maybe_dtype
from fibril._io.common import Progress
from fibril._io.places import Source
from fibril._types.format import FormatLike, maybe_format

# A table's column, by its name or by its position.
Column: TypeAlias = str | int


class Request(NamedTuple):
    """The arguments of `read` and `read_labelled`, and which of the two was called."""

    path: Source
    labelled: bool = False
    axes: Sequence[Column] | None = None
    values: Column | None = None
    header: bool | None = None
    labels: Mapping[Any, Any] | None = None
    filetype: str | None = None
    mmap: bool = False
    format: FormatLike | None = None
    shape: Integers | None = None
    dtype: DTypeLike | None = None
    index_base: int | None = None
    pattern: bool = False
    duplicates: str = "sum"
    dates: bool = True
    day_first: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    total_row: bool | None = None
    shared_labels: Sequence[Column] = ()
    progress: Progress | None = None

    def core_options(self) -> _core.ReadOptions:
        if self.index_base not in (None, 0, 1):
            raise ValueError(f"read: index_base must be 0 or 1, not {self.index_base!r}")
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"read: decimal must be '.' or ',', not {self.decimal!r}")
        return _core.ReadOptions(
            maybe_format(self.format),
            None if self.shape is None else as_shape(self.shape),
            maybe_dtype(self.dtype),
            None if self.index_base is None else int(self.index_base),
            bool(self.pattern),
            None if self.header is None else bool(self.header),
            self.progress,
            bool(self.mmap),
        )
