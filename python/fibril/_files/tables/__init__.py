"""Tables in files: a column of labels for each axis, and one of values. Arrow parses them."""

from fibril._files.tables.columns import Request
from fibril._files.tables.text import Spelling

__all__ = ["Request", "Spelling"]
