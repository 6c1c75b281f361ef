"""Counts, sizes and tensors, for people to read."""

from decimal import Decimal
from html import escape

from fibril._typing import Tensor


def count_text(number: int) -> str:
    return f"{number:,}" if number < 10**15 else f"{Decimal(number):.3g}"


def size_text(nbytes: int) -> str:
    for power, unit in enumerate(("B", "kB", "MB", "GB", "TB", "PB")):
        if nbytes < 999.5 * 1000**power:
            return f"{nbytes / 1000**power:.3g} {unit}"
    return f"{Decimal(nbytes):.2g} B"


def density(tensor: Tensor) -> Decimal:
    """The fraction of cells that are stored. It is a Decimal, since a float could underflow."""
    return Decimal(tensor.nnz) / max(tensor.size, 1)


def as_html(tensor: Tensor) -> str:
    facts = {
        "shape": tensor.shape,
        "dtype": tensor.dtype,
        "format": tensor.format,
        "fill": tensor.fill_value,
        "entries": count_text(tensor.nnz),
        "density": f"{density(tensor):.3g}",
        "size": f"{size_text(tensor.nbytes)} on {tensor.device}",
    }
    names = "".join(f"<th>{name}</th>" for name in facts)
    cells = "".join(f"<td>{escape(str(fact))}</td>" for fact in facts.values())
    return f"<table><caption>fibril.Tensor</caption><tr>{names}</tr><tr>{cells}</tr></table>"
