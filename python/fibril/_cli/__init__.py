"""The fibril command."""

import os
import signal
import sys
from collections.abc import Sequence

from fibril._cli.parser import build_parser, join_negative_lists
from fibril._cli.terminal import note

_BAD_INPUT = (ValueError, TypeError, IndexError, OverflowError, MemoryError, OSError, ImportError)

# The library's error messages name Python arguments. The command shows these flags instead.
_FLAGS = {
    "index_base=0": "--index-base 0",
    "index_base=1": "--index-base 1",
    "index_base=": "--index-base",
    "pattern=True": "--pattern",
    "pattern=False": "no --pattern",
    "header=True": "--header",
    "header=False": "--no-header",
    "shape=": "--input-shape",
    "dtype=": "--dtype ",
    "use read_labelled with axes=": "name its columns with --axes-from",
    "axes=['cell', 'gene']": "--axes-from cell,gene",
    "axes=": "--axes-from",
    "values=": "--values",
    "filetype='": "--filetype '",
    "filetype=": "--filetype",
    "total_row=True": "--total-row",
    "total_row=False": "--no-total-row",
    "dates=False": "--no-dates",
    "labels={axis: (path, name)}": "--labels AXIS:NAME=FILE",
    "labels={axis: (path, 0)}": "--labels AXIS:0=FILE",
    "labels={axis: (path, [0, 1, 2])}": "--labels AXIS:0,1,2=FILE",
    "labels=": "--labels",
    "day_first=True": "--day-first",
    "day_first=False": "--no-day-first",
    "decimal=": "--decimal ",
    "encoding=": "--encoding",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    arguments = build_parser().parse_args(join_negative_lists(words))
    try:
        status = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141  # A shell reports this status after SIGPIPE, a signal that Windows lacks.
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except _BAD_INPUT as error:
        note(_one_line(error))
        return 2
    return int(status or 0)


def _one_line(error: Exception) -> str:
    message = str(error)
    if isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}"
    for argument, flag in _FLAGS.items():
        message = message.replace(f" {argument}", f" {flag}")
    return " ".join(message.splitlines())
