"""Optional dependencies, which are imported on use."""

import importlib
from typing import Any


def require(module: str, *, extra: str) -> Any:
    """Imports a module, or says which extra provides it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        message = f"this needs {module}; install it with: pip install 'fibril[{extra}]'"
        raise ModuleNotFoundError(message, name=error.name) from error
