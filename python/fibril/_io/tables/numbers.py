"""Numbers in a text table, however their decimal mark is spelt."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn, TypeAlias

import numpy as np

from fibril._adapt.arrays import Array
from fibril._io.tables import PADDING, arrow

# A function that says where a row is in its file, such as "line 7".
Where: TypeAlias = Callable[[int], str]


def as_number_labels(cells: Any, decimal: str | None) -> Array | None:
    """The labels as numbers, or None if any would print differently, as `007` and `1.10` would."""
    if not re.match(r"-?\d", cells[0].as_py()):
        return None
    cells = _swap_marks(cells) if decimal == "," else cells
    for dtype in ("int64", "uint64"):
        with suppress(ValueError):
            numbers = cells.cast(dtype)
            return numbers.to_numpy() if numbers.cast(cells.type).equals(cells) else None
    with suppress(ValueError):
        floats: Array = cells.cast("float64").to_numpy()
        texts, spellings = cells.to_pylist(), map(repr, floats.tolist())
        pairs = zip(texts, spellings, strict=True)
        is_spelt_so = all(text in (own, own.removesuffix(".0")) for text, own in pairs)
        if is_spelt_so and np.isfinite(floats).all() and len(np.unique(floats)) == len(set(texts)):
            return floats
    return None


def as_numbers(cells: Any, name: Any, decimal: str | None, where: Where, advice: str) -> Array:
    """Parses integers if every cell is an integer, and otherwise floats.

    Thousands separators are allowed only if `decimal` is given.
    """
    numbers = None if decimal == "," else _parsed(cells)
    if numbers is None:
        compute = arrow("compute")
        cells = compute.replace_substring(compute.utf8_trim(cells, PADDING), "\u2212", "-")
        numbers = _parsed(_plain(cells, decimal))
    if numbers is None:
        with suppress(ValueError):
            return np.asarray(cells.cast("bool").cast("int64").to_numpy())
        _refuse(cells, name, decimal, where, advice)
    if numbers.dtype.kind == "f" and np.isinf(numbers).any():
        for cell in cells.filter(np.isinf(numbers)).unique().to_pylist():
            if "inf" not in cell.lower():
                raise ValueError(f"{cell!r} in column {name!r} does not fit float64")
    return numbers


def refuse_doubtful_points(cells: Any, name: Any) -> None:
    """Raises if every point in the column could separate thousands, as in `1.200`.

    This is for coordinates, and for files separated by semicolons, where that reading is likely.
    """
    compute = arrow("compute")
    pointed = cells.filter(compute.match_substring(cells, "."))
    is_doubtful = compute.match_substring_regex(pointed, r"^ *[-+]?[1-9]\d?\d?\.\d{3} *$")
    if compute.all(is_doubtful).as_py():
        raise ValueError(
            f"the point of {pointed[0].as_py()!r} in column {name!r} may mark decimals or "
            "thousands; pass decimal='.' for decimals, or else decimal=','"
        )


def refuse_rounded(cells: Any, name: Any, where: Where) -> None:
    """Raises for rounded coordinates. R's `1e+05` is exact, but Excel's `1.23457E+11` is not."""
    is_rounded = arrow("compute").match_substring_regex(cells, r"[.,]\d{1,9}[eE]\+?1[1-9]")
    if (row := is_rounded.index(True).as_py()) >= 0:
        found = f"{where(row)} has {cells[row].as_py()!r} for {name!r}"
        raise ValueError(f"{found}, which may have been rounded; save it as an integer")


def _swap_marks(cells: Any) -> Any:
    for old, new in (".", "\0"), (",", "."), ("\0", ","):
        cells = arrow("compute").replace_substring(cells, old, new)
    return cells


def _plain(cells: Any, decimal: str | None) -> Any:
    """Makes the decimal mark a point, and removes correctly placed thousands separators."""
    if decimal is None:
        return cells
    compute = arrow("compute")
    cells = _swap_marks(cells) if decimal == "," else cells
    mark = "[, \u00a0\u202f]"
    is_grouped = compute.match_substring_regex(
        cells, rf"^[-+]?[1-9]\d?\d?({mark}\d{{3}})+(\.\d*)?$"
    )
    if not compute.any(is_grouped).as_py():
        return cells
    return compute.if_else(is_grouped, compute.replace_substring_regex(cells, mark, ""), cells)


def _parsed(cells: Any) -> Array | None:
    for dtype in ("int64", "uint64", "float64"):
        with suppress(ValueError):
            # Try a few cells first, since Arrow does not stop at a failure.
            cells[:100].cast(dtype)
            return np.asarray(cells.cast(dtype).to_numpy())
    return None


def _refuse(cells: Any, name: Any, decimal: str | None, where: Where, advice: str) -> NoReturn:
    """Raises for the first cell that is not a number, which is found by bisection."""
    plain, low, high = _plain(cells, decimal), 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if _parsed(plain[low:middle]) is None else (middle, high)
    cell = cells[low].as_py()
    if decimal is None and re.fullmatch(r"[-+]?\d+([,.\s]\d+)+", cell):
        advice = "pass decimal=',' if the file has decimal commas, or else decimal='.'"
    found = f"{cell!r}, which is not a number, for {name!r}; {advice}"
    raise ValueError(f"{where(low)} has {found if cell else f'no value for {name!r}; give it one'}")
