"""What a layout change would do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """What a layout change would do. Its text is for people, and its wording may change.

    Examples:
        >>> fb.eye(3, format="csr").plan(format="csc").sorts
        True
    """

    __module__ = "fibril"

    sorts: bool
    """Whether the entries have to be sorted."""
    _description: str

    def __repr__(self) -> str:
        return self._description
