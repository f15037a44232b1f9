"""Line tracking for CPU tensors, whose allocator keeps no history: a dispatch mode notes each new storage."""

from __future__ import annotations

import sys
import threading
import weakref
from typing import Any, Iterable

from .frames import frame_place


class HostLines:
    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._mode: Any = None
        self._thread = 0
        self._live: dict[int, tuple[weakref.ref[Any], tuple[str, int], int]] = {}

    def switch(self, is_on: bool) -> None:
        """Modes form a stack per thread. This one goes only at the bottom, so the program's own stay in order."""
        if is_on == (self._mode is not None):
            return
        depth = self._torch._C._len_torch_dispatch_stack()
        if is_on and depth == 0:
            self._mode, self._thread = self._make_mode(), threading.get_ident()
            self._mode.__enter__()
        elif not is_on and depth == 1 and threading.get_ident() == self._thread:
            self._mode.__exit__(None, None, None)
            self._mode = None
            self._live.clear()

    def live_bytes(self) -> dict[tuple[str, int], int] | None:
        if self._mode is None:
            return None
        totals: dict[tuple[str, int], int] = {}
        for _, line, size in self._live.copy().values():
            totals[line] = totals.get(line, 0) + size
        return totals

    def _make_mode(self) -> Any:
        def dispatch(_: Any, operator: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            result = operator(*args, **(kwargs or {}))
            try:
                self._note(args, result if isinstance(result, (tuple, list)) else (result,))
            except Exception:
                pass  # Sparse and other exotic tensors have no single storage.
            return result

        base = sys.modules["torch.utils._python_dispatch"].TorchDispatchMode
        # Without the last entry, operators such as torch.cond refuse to run under a mode.
        return type(
            "LineTracking", (base,), {"__torch_dispatch__": dispatch, "supports_higher_order_operators": True}
        )()

    def _storages(self, values: Iterable[Any]) -> list[Any]:
        return [value.untyped_storage() for value in values if isinstance(value, self._torch.Tensor) and value.is_cpu]

    def _note(self, inputs: Iterable[Any], outputs: Iterable[Any]) -> None:
        fresh = [storage for storage in self._storages(outputs) if storage._cdata not in self._live]
        place = frame_place(sys._getframe()) if fresh else None
        if place is None:
            return
        # A view, or an operator that works in place, allocates nothing.
        existing = {storage._cdata for storage in self._storages(inputs)}
        for storage in fresh:
            if storage._cdata not in existing:
                self._follow(storage, (place["file"], place["line"]))

    def _follow(self, storage: Any, line: tuple[str, int]) -> None:
        key, live = storage._cdata, self._live
        live[key] = (weakref.ref(storage, lambda _: live.pop(key, None)), line, storage.nbytes())
