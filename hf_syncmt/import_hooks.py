"""Running a function once another library has been imported, without importing it."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


class _ImportWatcher:
    """An entry of `sys.meta_path` that lets the other finders work, and notes when an import has ended."""

    def __init__(self) -> None:
        self.waiting: list[tuple[str, Callable[[], None]]] = []
        self.depth = 0  # How many of the watched modules, and of ours, are being executed.

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        awaited = [module for module, _ in self.waiting]
        if not awaited or not (name in awaited or name.startswith(f"{__package__}.")):
            return None
        others = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def watched(module: ModuleType) -> None:
                self.depth += 1
                try:
                    execute(module)
                finally:
                    self.depth -= 1
                self.run_due()

            spec.loader.exec_module = watched  # type: ignore[method-assign]
        return spec

    def run_due(self) -> None:
        # The functions import our modules, so they must wait while one of those is half executed.
        while not self.depth and (due := [entry for entry in self.waiting if entry[0] in sys.modules]):
            self.waiting.remove(due[0])
            self.depth += 1
            try:
                due[0][1]()
            finally:
                self.depth -= 1


_watcher = _ImportWatcher()
sys.meta_path.insert(0, _watcher)


def when_imported(module: str, function: Callable[[], None]) -> None:
    """Call `function` now if `module` is imported, and otherwise as soon as it has been."""
    _watcher.waiting.append((module, function))
    _watcher.run_due()
