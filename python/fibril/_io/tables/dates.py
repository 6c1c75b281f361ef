"""The usual spellings of dates, which pandas parses."""

from functools import reduce
from typing import Any

from fibril._io.tables import arrow, pandas

_SPELLING = (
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


def as_dates(cells: Any, name: Any, day_first: bool | None) -> Any:
    """Parses distinct strings as a pandas index of dates, or gives None if most are not dates.

    Times that have a zone are converted to UTC.
    """
    compute = arrow("compute")
    parts = compute.extract_regex(cells.cast("string"), _SPELLING)
    if 2 * parts.null_count > len(cells):
        return None
    days, times, zones = (field.fill_null("") for field in parts.flatten())
    days = compute.replace_substring_regex(days, _ENDING, r"\1")
    days = compute.replace_substring_regex(days, "[-/., ]+", "-").dictionary_encode()
    texts = days.dictionary.to_pandas()

    def parsed(*formats: str) -> Any:
        tries = (pandas().to_datetime(texts, format=x, errors="coerce") for x in formats)
        return pandas().Index(reduce(pandas().Series.fillna, tries)).take(days.indices)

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
    texts = arrow("compute").binary_join_element_wise("1970-01-01 ", times, zones, "")
    places, distinct = pandas().factorize(texts.to_pandas())
    moments = pandas().to_datetime(distinct, format="mixed", utc=True, errors="coerce")
    return (moments - pandas().Timestamp("1970", tz="UTC")).take(places)
