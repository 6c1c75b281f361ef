"""Tables in files: a column for each axis, and one of values. Arrow parses them."""

from typing import Any

from fibril._extras import require

# All whitespace, the zero-width spaces, and the NUL that pads fixed-width exports.
PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\ufeff\0"


class _Deferred:
    """Stands for a module of the `tables` extra, which is imported on first use."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(require(self._module, extra="tables"), name)


arrow, arrow_csv = _Deferred("pyarrow"), _Deferred("pyarrow.csv")
compute, pandas = _Deferred("pyarrow.compute"), _Deferred("pandas")
arrow_dataset, arrow_parquet = _Deferred("pyarrow.dataset"), _Deferred("pyarrow.parquet")


def as_index(cells: Any) -> Any:
    """A pandas index of an Arrow array."""
    return pandas.Index(cells.to_pandas(deduplicate_objects=False))
