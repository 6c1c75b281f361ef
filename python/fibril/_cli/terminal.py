"""Prints text from files and file names safely on a terminal."""

import sys


def printable(text: str) -> str:
    """Escapes control characters, so that the terminal does not act on them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def note(message: str) -> None:
    print(f"fibril: {printable(message)}", file=sys.stderr)
