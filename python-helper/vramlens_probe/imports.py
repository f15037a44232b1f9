"""Calls back after the program imports a module, without ever importing it."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable, Sequence

Callback = Callable[[ModuleType], None]


def when_imported(names: Sequence[str], callback: Callback) -> None:
    def guarded(module: ModuleType) -> None:
        try:
            callback(module)
        except Exception as error:
            sys.stderr.write(f"vramlens: cannot watch {module.__name__}: {error!r}\n")

    pending = {name for name in names if name not in sys.modules}
    for name in names:
        if name not in pending:
            guarded(sys.modules[name])
    if pending:
        sys.meta_path.insert(0, _Finder(pending, guarded))


class _Finder:
    def __init__(self, pending: set[str], callback: Callback) -> None:
        self._pending = pending
        self._callback = callback
        self._is_searching = False

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        # Other import hooks delegate just as this one does, and would call it back for ever.
        if name not in self._pending or self._is_searching:
            return None
        self._is_searching = True
        try:
            for finder in sys.meta_path:
                spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                if spec is not None:
                    if hasattr(spec.loader, "exec_module"):
                        loader: Any = _Loader(spec, self._loaded)
                        spec.loader = loader
                    return spec
        finally:
            self._is_searching = False
        return None

    def _loaded(self, module: ModuleType) -> None:
        self._pending.discard(module.__name__)
        self._callback(module)


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec, callback: Callback) -> None:
        self._loader: Any = spec.loader
        self._spec = spec
        self._callback = callback

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._spec.loader = self._loader
        self._loader.exec_module(module)
        self._callback(module)
