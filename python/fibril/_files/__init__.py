"""Reading and writing files, by extension. The core has .fib and the text formats of tensors."""

from fibril._files.common import Progress, read_options
from fibril._files.places import PathLike
from fibril._files.reading import read, read_labelled
from fibril._files.writing import write

__all__ = ["PathLike", "Progress", "read", "read_labelled", "read_options", "write"]
