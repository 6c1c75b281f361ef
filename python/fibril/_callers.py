"""Who is asking. It is the last resort, where a library makes one call for two purposes."""

import sys
import traceback


def is_within(package: str, *functions: str) -> bool:
    """Whether one of these functions of that package is among the callers, however far up."""
    return any(
        frame.f_code.co_name in functions and frame.f_globals.get("__package__") == package
        for frame, _ in traceback.walk_stack(sys._getframe())
    )


def caller() -> str:
    """The full name of what called the function that asks."""
    frame = sys._getframe(1).f_back
    return f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}" if frame else ""
