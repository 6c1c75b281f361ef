"""Tables in files: a column for each axis, and one of values. Arrow parses them."""

from typing import Any

from fibril._extras import require

# All whitespace, the zero-width spaces, and the NUL that pads fixed-width exports.
PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\u200b\ufeff\0"


def arrow(part: str = "") -> Any:
    """Arrow, or one of its modules, which is imported on use."""
    return require(f"pyarrow.{part}" if part else "pyarrow", extra="tables")


def pandas() -> Any:
    return require("pandas", extra="tables")


def as_index(cells: Any) -> Any:
    """A pandas index of an Arrow array."""
    return pandas().Index(cells.to_pandas(deduplicate_objects=False))
