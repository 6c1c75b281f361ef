"""The blanks around a cell of a text table."""

from typing import Any

from fibril._files.tables.arrow import arrow


def trimmed(cells: Any) -> Any:
    """Without them, and without the quotes that a blank in front hid from the parser."""
    compute = arrow("compute")
    if compute.any(compute.starts_with(cells, " ")).as_py():
        cells = compute.replace_substring_regex(cells, r'^ +"([^"]*)" *$', r"\1")
    return compute.utf8_trim_whitespace(cells)
