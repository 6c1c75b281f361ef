"""The usual spellings of dates. A column keeps to one, and pandas parses it."""

import re
from contextlib import suppress
from typing import Any

from fibril._extras import require
from fibril._files.tables.arrow import arrow

_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH_OF_NAME = {name[:size]: n for n, name in enumerate(_MONTHS, 1) for size in (3, 4, 9)}
_YEAR, _DAY, _NAME = r"(?P<year>\d{4})", r"(?P<day>\d\d?)", r"(?P<month>[A-Za-z]{3,9})\.?"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d{1,9})?)?)"
    r" ?(?P<half>[AaPp][Mm])? ?(?P<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
)
_YEAR_LAST = rf"{_DAY}[-/.](?P<month>\d\d?)[-/.]{_YEAR}"
_SPELLINGS = (
    rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.]{_DAY}",
    rf"{_DAY}[- ]{_NAME}[- ]{_YEAR}",
    rf"{_NAME} {_DAY},? {_YEAR}",
    _YEAR_LAST,
)


def as_dates(cells: Any, name: str, day_first: bool | None) -> Any:
    """A pandas index, or None unless every cell is a date. Times with a zone are given in UTC."""
    spelling = next((x for x in _SPELLINGS if re.fullmatch(x + _TIME, cells[0].as_py())), None)
    if spelling is None:
        return None
    found = arrow("compute").extract_regex(cells.cast("string"), f"^{spelling}{_TIME}$")
    if found.null_count > 0:
        return None
    parts = {field.name: found.field(field.name) for field in found.type}
    as_written = _parsed(parts)
    if spelling != _YEAR_LAST:
        return as_written
    swapped = _parsed(parts | {"day": parts["month"], "month": parts["day"]})
    if day_first is not None:
        chosen, other = (as_written, swapped) if day_first else (swapped, as_written)
        if chosen is None and other is not None:
            raise ValueError(f"the dates in column {name!r} do not fit day_first={day_first}")
        return chosen
    if as_written is None or swapped is None or as_written.equals(swapped):
        return swapped if as_written is None else as_written
    example = cells[int((as_written != swapped).argmax())].as_py()
    raise ValueError(
        f"the date {example!r} in column {name!r} may have its day or its month first; "
        "pass day_first=True or day_first=False"
    )


def _parsed(parts: dict[str, Any]) -> Any:
    """By way of ISO 8601."""
    pandas, compute = require("pandas", extra="tables"), arrow("compute")

    def has(part: str) -> Any:
        return compute.not_equal(parts[part], "")

    def padded(cells: Any) -> Any:
        return compute.utf8_lpad(cells.cast("string"), 2, "0")

    is_zoned = compute.any(has("zone")).as_py()
    if is_zoned and not compute.all(has("zone")).as_py():
        return None
    with suppress(ValueError):
        month, day, hour = map(padded, (_month(parts["month"]), parts["day"], _hour(parts)))
        rest = compute.if_else(has("rest"), parts["rest"], ":00")
        zone = compute.replace_substring(parts["zone"], "UTC", "Z")
        pieces = parts["year"], "-", month, "-", day, "T", hour, rest, zone
        texts = compute.binary_join_element_wise(*pieces, "").to_numpy(zero_copy_only=False)
        return pandas.to_datetime(texts, format="ISO8601", utc=is_zoned)
    return None


def _month(cells: Any) -> Any:
    if cells[0].as_py().isdigit():
        return cells
    pyarrow, compute = arrow(), arrow("compute")
    places = compute.index_in(compute.utf8_lower(cells), pyarrow.array(_MONTH_OF_NAME))
    if places.null_count > 0:
        raise ValueError("not a month")
    return pyarrow.array(_MONTH_OF_NAME.values()).take(places)


def _hour(parts: dict[str, Any]) -> Any:
    compute = arrow("compute")
    hour = compute.utf8_lpad(parts["hour"], 1, "0").cast("int64").to_numpy()
    half = compute.utf8_lower(parts["half"])
    is_am, is_pm = (compute.equal(half, x).to_numpy(zero_copy_only=False) for x in ("am", "pm"))
    if ((is_am | is_pm) & (hour > 12)).any():
        raise ValueError("not an hour")
    return arrow().array(hour - 12 * ((is_am | is_pm) & (hour == 12)) + 12 * is_pm)
