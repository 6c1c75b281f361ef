"""The commands and their flags."""

import argparse
import csv
import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import fibril
from fibril._cli import layout, spy
from fibril._cli.files import column
from fibril._cli.reports import diff, info
from fibril._cli.terminal import printable

_FILES = """\
Files go by extension: .fib, .npz, .h5, .h5ad and .parquet, and .mtx, .mm, .ttx, .tns, .txt, .csv
and .tsv with or without .gz, .bz2 or .xz. These are only read: .mat, .zarr, a folder of Parquet
files, and one of 10x Genomics'. Axes and coordinates count from 0."""


class _Parser(ArgumentParser):
    """A parser whose help ends with examples, and whose errors take one line."""

    def __init__(self, examples: Sequence[str], **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self.formatter_class = argparse.RawDescriptionHelpFormatter
        lines = "".join(f"  {self.prog} {example}\n" for example in examples)
        self.epilog = f"examples:\n{lines}\n{_FILES}"

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)}; see {self.prog} --help\n")


def _integer_list(text: str) -> tuple[int, ...]:
    items = text.strip("()[] ").rstrip(",")
    with suppress(ValueError):
        return tuple(map(int, re.split("[,x]", items))) if items else ()
    raise ArgumentTypeError(f"expected integers with commas between, not {text!r}")


def _names(text: str) -> list[str]:
    """A name that has a comma goes in double quotes."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True))]


def _file_of_labels(text: str) -> tuple[str, Any]:
    """Parses `AXIS=FILE` or `AXIS:COLUMN,COLUMN=FILE` as an item of `read_labelled`'s `labels`."""
    axis, _, path = text.partition("=")
    name, _, columns = axis.partition(":")
    if not name or not path:
        raise ArgumentTypeError(f"expected AXIS=FILE or AXIS:COLUMN=FILE, not {text!r}")
    return name, (path, list(map(column, _names(columns)))) if columns else path


def _tolerance(text: str) -> float:
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise ArgumentTypeError(f"expected a number of at least 0, not {text!r}")


def join_negative_lists(words: Sequence[str]) -> list[str]:
    """Turns `--shape -1,4` into `--shape=-1,4`, since argparse would take the list for a flag."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1] in ("--shape", "--axes") and re.match(r"-\d", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _add_reading_flags(command: ArgumentParser) -> None:
    add = command.add_argument_group("reading").add_argument
    add("--index-base", type=int, choices=(0, 1), help="the first index of a table or a text file")
    add("--pattern", action="store_true", help="rows have no value, and every entry is 1")
    add("--header", action=BooleanOptionalAction, help="whether names or sizes come first")
    add("--input-shape", type=_integer_list, metavar="N,N", help="the shape, if the file has none")
    add("--dtype", help="the type of the values, such as float32 or int64")
    add("--filetype", metavar="EXT", help="the type of an input whose extension does not tell")
    add(
        "--labels",
        type=_file_of_labels,
        action="append",
        metavar="AXIS=FILE",
        help="the labels of each axis in turn; AXIS:COLUMN=FILE picks a column",
    )
    add = command.add_argument_group("reading a table").add_argument
    add(
        "--axes-from",
        type=_names,
        metavar="NAME,NAME",
        help="the axes' columns: labels, or with --index-base coordinates",
    )
    add("--values", metavar="NAME", help="the column of values, or one of a file's matrices")
    add("--total-row", action=BooleanOptionalAction, help="whether the last row holds totals")
    add("--no-dates", dest="dates", action="store_false", help="keep dates as text")
    add("--day-first", action=BooleanOptionalAction, help="whether 01/02/2026 is in February")
    add("--decimal", choices=(".", ","), metavar="MARK", help="a point or a comma")
    add("--encoding", metavar="NAME", help="such as cp1252 (default: UTF-8)")


def build_parser() -> ArgumentParser:
    about = "Look at sparse tensor files, and change their layout exactly."
    parser = _Parser(["info events.tns.gz", "reshape --help"], prog="fibril", description=about)
    parser.add_argument("--version", action="version", version=f"fibril {fibril.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)

    def command(
        run: Callable[[Namespace], int | None], files: str, *examples: str
    ) -> Callable[..., object]:
        name, summary = run.__name__, run.__doc__
        sub = commands.add_parser(name, help=summary, description=summary, examples=examples)
        sub.set_defaults(run=run)
        for dest, metavar in zip(("input", "other"), files.split(), strict=False):
            sub.add_argument(dest, type=Path, metavar=metavar)
        if files == "IN OUT":
            sub.add_argument("--format", help="storage for .fib, .npz and .h5: coo, csr, csf, ...")
        _add_reading_flags(sub)
        return sub.add_argument

    listed = {"type": _integer_list, "metavar": "N,N"}
    add = command(info, "FILE", "events.tns.gz", "triples.txt --pattern --index-base 0 --json")
    add("--json", action="store_true", help="print one JSON object")

    add = command(
        layout.reshape,
        "IN OUT",
        "cube.tns wide.mtx --shape 4000,-1",
        "cube.tns tall.fib --axes 1,0,2 --shape -1,50 --format csr --explain",
    )
    add("--shape", required=True, help="the new extents, of which one may be -1", **listed)
    add("--axes", help="permute the axes first", **listed)
    add("--order", choices=("C", "F"), default="C", help="last axis fastest (C) or first (F)")
    add("--explain", action="store_true", help="print the plan")

    add = command(layout.transpose, "IN OUT", "cube.tns turned.tns --axes 2,0,1", "a.mtx at.mtx")
    add("--axes", help="the old axis for each new one (default: reversed)", **listed)

    add = command(layout.unfold, "IN OUT", "cube.tns mode1.npz --axis 1 --format csr")
    add("--axis", type=int, required=True, metavar="N", help="the axis that becomes the rows")

    command(
        layout.convert,
        "IN OUT",
        "events.tns.gz events.fib",
        "a.mtx a.h5 --format csc",
        "events.csv cube.fib --axes-from user,day,shop --values amount",
    )

    add = command(diff, "A B", "a.mtx a.npz", "old.tns new.tns --rtol 1e-9")
    add("--rtol", type=_tolerance, default=0.0, metavar="R", help="allow |a - b| up to R |b|")
    add("--atol", type=_tolerance, default=0.0, metavar="A", help="and allow A more than that")

    add = command(spy.spy, "FILE OUT.png", "a.mtx a.png", "cube.tns side.png --axes 0,2")
    add("--axes", default=(0, 1), help="the axes down and across (default: 0,1)", **listed)
    return parser
