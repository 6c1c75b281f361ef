"""What a layout change would do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """What a layout change would do. Its text is for people, and its wording may change."""

    __module__ = "fibril"

    sorts: bool
    _description: str

    def __repr__(self) -> str:
        return self._description
