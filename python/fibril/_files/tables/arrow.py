"""Arrow, which is imported on use."""

from typing import Any

from fibril._extras import require


def arrow(part: str = "") -> Any:
    return require(f"pyarrow.{part}" if part else "pyarrow", extra="tables")
