"""Acting once another library is imported, without importing it."""

import importlib
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, cast


def when_imported(name: str, action: Callable[[], None]) -> None:
    """Acts now if the module is there already, and else before its import returns."""
    if sys.modules.get(name) is None:
        sys.meta_path.insert(0, _Finder(name, action))
    else:
        importlib.import_module(name)  # Waits for another thread that is still importing it.
        action()


@dataclass(frozen=True, eq=False)  # A reload adds another, which `index` must tell from this one.
class _Finder:
    name: str
    action: Callable[[], None]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.name:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                spec.loader = cast(Any, _Loader(spec, spec.loader, self.action))
                return spec
        return None


@dataclass(frozen=True)
class _Loader:
    spec: ModuleSpec
    loader: Any
    action: Callable[[], None]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self.spec.loader = self.loader
        self.loader.exec_module(module)
        self.action()
