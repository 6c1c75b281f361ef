"""The fibril command."""

import os
import re
import signal
import sys
from collections.abc import Sequence

from fibril._cli.files import OPTIONS
from fibril._cli.parser import build_parser, join_negative_lists
from fibril._cli.terminal import note

_BAD_INPUT = (ValueError, TypeError, IndexError, OverflowError, MemoryError, OSError, ImportError)

# The library's error messages name Python arguments, for which the command shows its flags. Most
# flags are named after their option, and these are the exceptions.
_FLAGS = {
    "pattern=False": "no --pattern",
    "shape=": "--input-shape",
    "use read_labelled with axes=": "name its columns with --axes-from",
    "axes=['cell', 'gene']": "--axes-from cell,gene",
    "axes=": "--axes-from",
    "labels={axis: (path, name)}": "--labels AXIS:NAME=FILE",
    "labels={axis: (path, 0)}": "--labels AXIS:0=FILE",
    "labels={axis: (path, [0, 1, 2])}": "--labels AXIS:0,1,2=FILE",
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
    for option in OPTIONS:
        flag = option.replace("_", "-")
        message = message.replace(f" {option}=True", f" --{flag}")
        message = message.replace(f" {option}=False", f" --no-{flag}")
        message = re.sub(rf" {option}=(?=[\w'])", f" --{flag} ", message)  # A value follows.
        message = message.replace(f" {option}=", f" --{flag}")
    return " ".join(message.splitlines())
