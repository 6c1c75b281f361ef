"""Reading and writing files, by extension. The core has .fib and the text formats of tensors."""

from fibril._io.reading import read, read_labelled
from fibril._io.writing import write

__all__ = ["read", "read_labelled", "write"]
