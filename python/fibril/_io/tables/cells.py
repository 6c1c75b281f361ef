"""What the cells of a text table mean. Text becomes numbers or dates only if nothing is lost."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import Any, NoReturn, TypeAlias

import numpy as np

from fibril._adapt.arrays import Array
from fibril._io.request import Request
from fibril._io.tables import PADDING, arrow, compute, pandas

# A function that says where a row is in its file, such as "line 7".
Where: TypeAlias = Callable[[int], str]

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA = r"'*[=+\-@\t\r]"

_DATE = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(?P<day>\d{1,4}(?:[-/.]|\. )\d\d?(?:[-/.]|\. )\d{1,4}"
    r"|(?:\d\d?(?:st|nd|rd|th|\.)?|\d{4})[-/ ][a-z]{3,9}[.,]?[-/ ]\d{2,4}"
    r"|[a-z]{3,9}\.?[-/ ]\d\d?(?:st|nd|rd|th)?,?[-/ ]\d{2,4})"
    r"(?:(?:T|,? +)(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d{1,9})?)?[ \x{202f}]?(?:[ap]m)?)"
    r" ?(?P<zone>Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?)?$"
)
# What follows the first three letters of a month, or the number of a day such as 5th.
_ENDING = r"(?i)\b([a-z]{3}|\d\d?)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember|st|nd|rd|th)\b"

# These formats expect a dash between the parts, and a month's name cut to three letters.
_PLAIN_ORDER = ("%Y-%m-%d", "%Y-%b-%d", "%d-%b-%Y", "%b-%d-%Y")
_YEAR_LAST = ("%d-%m-%Y", "%m-%d-%Y")
_BY_ORDER = {
    True: ("%d-%m-%Y", "%d-%m-%y", "%d-%b-%y", "%b-%d-%y"),
    False: ("%m-%d-%Y", "%m-%d-%y", "%d-%b-%y", "%b-%d-%y"),
}


def guarded(cells: Any) -> Any:
    """Escapes text that a spreadsheet would run as a formula. `cleaned` undoes the escape."""
    return compute.replace_substring_regex(cells, f"^({_FORMULA})", r"'\1")


def cleaned(cells: Any) -> Any:
    """Trims padding, undoes `guarded` and normalizes to NFC. An empty cell becomes null."""
    cells = compute.utf8_trim(cells, PADDING)
    if compute.any(compute.starts_with(cells, "'")).as_py():
        cells = compute.replace_substring_regex(cells, f"^'({_FORMULA})", r"\1")
    if not compute.all(compute.string_is_ascii(cells), min_count=0).as_py():
        composed = [unicodedata.normalize("NFC", cell) for cell in cells.to_pylist()]
        cells = arrow.array(composed, cells.type)
    return compute.if_else(compute.equal(cells, ""), None, cells)


def cleaned_names(cells: list[str]) -> list[str]:
    return list(cleaned(arrow.array(cells)).fill_null("").to_pylist())


def as_labels(cells: Any, name: Any, request: Request) -> Any:
    """A pandas index of numbers or of dates, or else the text as an Arrow array."""
    cells = cleaned(cells)
    meant = None
    if len(cells) > 0 and cells.null_count == 0:
        meant = _as_number_labels(cells, request.decimal)
        if meant is None and request.dates:
            meant = _as_dates(cells, name, request.day_first)
    return cells if meant is None else pandas.Index(meant)


def _as_number_labels(cells: Any, decimal: str | None) -> Array | None:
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
    pointed = cells.filter(compute.match_substring(cells, "."))
    is_doubtful = compute.match_substring_regex(pointed, r"^ *[-+]?[1-9]\d?\d?\.\d{3} *$")
    if compute.all(is_doubtful).as_py():
        raise ValueError(
            f"the point of {pointed[0].as_py()!r} in column {name!r} may mark decimals or "
            "thousands; pass decimal='.' for decimals, or else decimal=','"
        )


def refuse_rounded(cells: Any, name: Any, where: Where) -> None:
    """Raises for rounded coordinates. R's `1e+05` is exact, but Excel's `1.23457E+11` is not."""
    is_rounded = compute.match_substring_regex(cells, r"[.,]\d{1,9}[eE]\+?1[1-9]")
    if (row := is_rounded.index(True).as_py()) >= 0:
        found = f"{where(row)} has {cells[row].as_py()!r} for {name!r}"
        raise ValueError(f"{found}, which may have been rounded; save it as an integer")


def _swap_marks(cells: Any) -> Any:
    for old, new in (".", "\0"), (",", "."), ("\0", ","):
        cells = compute.replace_substring(cells, old, new)
    return cells


def _plain(cells: Any, decimal: str | None) -> Any:
    """Makes the decimal mark a point, and removes correctly placed thousands separators."""
    if decimal is None:
        return cells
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


def _as_dates(cells: Any, name: Any, day_first: bool | None) -> Any:
    """Parses distinct strings as a pandas index of dates, or gives None if most are not dates.

    Times that have a zone are converted to UTC.
    """
    parts = compute.extract_regex(cells.cast("string"), _DATE)
    if 2 * parts.null_count > len(cells):
        return None
    days, times, zones = (field.fill_null("") for field in parts.flatten())
    days = compute.replace_substring_regex(days, _ENDING, r"\1")
    days = compute.replace_substring_regex(days, "[-/., ]+", "-").dictionary_encode()
    texts = days.dictionary.to_pandas()

    def parsed(*formats: str) -> Any:
        tries = (pandas.to_datetime(texts, format=x, errors="coerce") for x in formats)
        return pandas.Index(reduce(pandas.Series.fillna, tries)).take(days.indices)

    clock = _times_of_day(times, zones)
    readings = {order: parsed(*_PLAIN_ORDER, *_BY_ORDER[order]) + clock for order in _BY_ORDER}
    odd = readings[True].isna() & readings[False].isna()
    if 2 * odd.sum() > len(cells):
        return None

    def refuse(doubtful: Any, problem: str) -> None:
        if doubtful.any():
            example = f"{cells[int(doubtful.argmax())].as_py()!r} among the dates of {name!r}"
            raise ValueError(f"{example} {problem}, or pass dates=False to keep them as text")

    refuse(odd, "cannot be read as a date; correct it")
    is_zoned = compute.not_equal(zones, "").to_numpy(zero_copy_only=False)
    refuse(~is_zoned & is_zoned.any(), "has no time zone, as others have; give it one")
    if day_first is None:
        advice = "; pass day_first=True or day_first=False"
        is_plain, differ = parsed(*_PLAIN_ORDER).notna(), readings[True] != readings[False]
        refuse(parsed(*_PLAIN_ORDER, *_YEAR_LAST).isna(), "has a year of two digits" + advice)
        refuse(is_plain & ~is_plain.all(), "is not spelt as the others are" + advice)
        if not readings[True].hasnans and not readings[False].hasnans:
            refuse(differ, "may have its day or its month first" + advice)
        day_first = not readings[True].hasnans
    dates = readings[bool(day_first)]
    refuse(dates.isna(), f"does not fit day_first={day_first}; correct it")
    return dates.tz_localize("UTC") if is_zoned.any() else dates


def _times_of_day(times: Any, zones: Any) -> Any:
    """The time since midnight in UTC. pandas parses each distinct text once."""
    texts = compute.binary_join_element_wise("1970-01-01 ", times, zones, "")
    places, distinct = pandas.factorize(texts.to_pandas())
    moments = pandas.to_datetime(distinct, format="mixed", utc=True, errors="coerce")
    return (moments - pandas.Timestamp("1970", tz="UTC")).take(places)
