"""Reads and writes files, by extension. The core handles .fib and the tensor text formats."""

from fibril._io.reading import read, read_labelled
from fibril._io.writing import write

__all__ = ["read", "read_labelled", "write"]
