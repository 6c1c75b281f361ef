"""Storage formats, and plans for changing them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from fibril import _core
from fibril._adapt.arguments import integer


@dataclass(frozen=True)
class Level:
    """One level of storage.

    Examples:
        >>> fb.Format("csr").levels[1].kind
        'compressed'
    """

    __module__ = "fibril"

    axis: int
    """The axis whose coordinates it holds."""
    kind: str
    """One of dense, compressed, singleton, loose_compressed and structured."""
    unique: bool
    """Whether a coordinate occurs at most once under each parent."""
    part: str
    """The part of its axis that the level holds: the "whole", or "floordiv" or "mod" by `block`."""
    block: int
    """The divisor of a "floordiv" or a "mod" part."""
    slots: int
    """The n of structured[n, m]."""


class Format:
    """How axes map to levels.

    Formats are equal if their levels are, whatever index widths they fix. A format can also be
    compared with a string, such as "csr".

    Args:
        spelling: A name, a list of level kinds, MLIR's map text or another format.
        ndim: The number of axes. Without it, "coo", "csf" and "dense" fit any number.

    Raises:
        ValueError: The spelling is not a format, or not one of that rank.
        TypeError: `spelling` is not a string, a list of level kinds or a format.

    Examples:
        >>> fb.Format(["dense", "compressed"]) == "csr"
        True
    """

    __module__ = "fibril"
    __slots__ = ("_handle",)
    _handle: _core.Format

    def __init__(self, spelling: FormatLike, ndim: int | None = None) -> None:
        parsed = core_format(spelling)
        self._handle = parsed if ndim is None else parsed.with_ndim(integer(ndim, "ndim", bits=32))

    @property
    def ndim(self) -> int | None:
        """The number of axes, or None if the format fits any number."""
        return self._handle.ndim

    @property
    def levels(self) -> tuple[Level, ...]:
        """The levels, from the outermost."""
        return tuple(
            Level(level.axis, level.kind, level.unique, level.part.name, level.block, level.slots)
            for level in self._handle.levels
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Format | str):
            return NotImplemented
        try:
            return self._handle.equals(core_format(other))
        except ValueError:
            return False

    def __hash__(self) -> int:
        # "coo", "csf" and "dense" can be equal at low ranks, and each equals its form without a
        # rank, so all three need the same hash.
        name = str(self._handle.unpinned())
        return hash("coo" if name in ("csf", "dense") else name)

    def __str__(self) -> str:
        return str(self._handle)

    def __repr__(self) -> str:
        return f"Format({str(self)!r}, ndim={self.ndim})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Format, (str(self), self.ndim)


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


FormatLike: TypeAlias = Format | str | Sequence[str]

_parse = lru_cache(maxsize=256)(_core.Format)


def core_format(format: FormatLike) -> _core.Format:
    if isinstance(format, str):
        return _parse(format)
    if isinstance(format, Format):
        return format._handle
    if isinstance(format, list | tuple):
        return _parse(",".join(format))
    raise TypeError(f"a format is a Format, a string or a list of level kinds, not {format!r}")


def maybe_format(format: FormatLike | None) -> _core.Format | None:
    return None if format is None else core_format(format)


def wrap_format(core: _core.Format) -> Format:
    format = object.__new__(Format)
    format._handle = core
    return format


def from_levels(axes: Sequence[int], kinds: Sequence[str]) -> Format:
    """The format that stores these axes, in this order, in levels of these kinds."""
    names = ", ".join(f"d{axis}" for axis in range(len(axes)))
    levels = ", ".join(f"d{axis} : {kind}" for axis, kind in zip(axes, kinds, strict=True))
    return Format(f"({names}) -> ({levels})")


def listed_kinds(count: int) -> list[str]:
    """The kinds of `count` levels that list coordinates side by side, as COO does."""
    kinds = ["compressed", *["singleton"] * (count - 1)][:count]
    return [f"{kind}(nonunique)" for kind in kinds[:-1]] + kinds[-1:]
