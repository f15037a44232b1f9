"""Lists the largest live tensors by the names that the program knows them by, without running any of its code."""

from __future__ import annotations

import gc
from collections import deque
from itertools import islice
from types import FrameType, FunctionType, ModuleType
from typing import Any, Hashable, Iterator

from .channel import Event
from .frames import is_user_file, thread_frames
from .runtime import Runtime

MAX_LISTED = 40
# The walk takes about a second at this many objects. Tensors beyond it are listed without a name.
MAX_VISITED = 300_000
MAX_ITEMS = 10_000
MAX_NAME_LENGTH = 160
# Layers keep their children in these dictionaries and offer them as attributes.
ATTRIBUTE_TABLES = frozenset(("_modules", "_sub_layers", "_parameters", "_buffers"))
LEAVES = (str, bytes, int, float, type(None), type, ModuleType, FunctionType)


def largest_tensors(runtime: Runtime) -> list[Event]:
    """The fields of one `tensors` event per device. Call it only while the program is paused."""
    by_storage: dict[Hashable, Event] = {}
    unnamed = ((None, each) for each in gc.get_objects() if issubclass(type(each), runtime.tensor_type))
    for source in (_named_tensors(runtime), unnamed):
        for name, tensor in source:
            try:
                facts = runtime.tensor_facts(tensor)
            except Exception:
                continue  # Sparse, released and wrapper tensors have no storage of their own.
            entry = by_storage.setdefault(facts.storage, {**facts._asdict(), "name": name})
            entry["bytes"] = max(entry["bytes"], facts.bytes)
    by_device: dict[str, list[Event]] = {}
    for entry in sorted(by_storage.values(), key=lambda each: -each["bytes"]):
        del entry["storage"]
        by_device.setdefault(entry.pop("device"), []).append(entry)
    return [
        {
            "device": device,
            "tensors": entries[:MAX_LISTED],
            "count": len(entries),
            "totalBytes": sum(entry["bytes"] for entry in entries),
        }
        for device, entries in by_device.items()
    ]


def _variables() -> Iterator[tuple[str, object]]:
    for innermost in thread_frames().values():
        frame: FrameType | None = innermost
        while frame is not None:
            if is_user_file(frame.f_code.co_filename):
                for scope in (frame.f_locals, frame.f_globals):
                    yield from ((name, value) for name, value in list(scope.items()) if not name.startswith("__"))
            frame = frame.f_back


def _named_tensors(runtime: Runtime) -> Iterator[tuple[str | None, Any]]:
    """Breadth first, so that each tensor gets its shortest name."""
    queue = deque(_variables())
    # Holds each object, since an id can be reused once its object is gone.
    seen: dict[int, object] = {}
    while queue and len(seen) < MAX_VISITED:
        name, value = queue.popleft()
        if id(value) in seen or issubclass(type(value), LEAVES):
            continue
        seen[id(value)] = value
        try:
            if issubclass(type(value), runtime.tensor_type):
                yield name[:MAX_NAME_LENGTH], value
                queue.appendleft((f"{name}.grad", runtime.gradient(value)))
            elif len(queue) < MAX_VISITED:
                queue.extend(_children(name, value))
        except Exception:
            continue  # It has no attributes, or a thread that the debugger did not stop changed it.


def _children(name: str, value: Any) -> Iterator[tuple[str, object]]:
    # The base classes' methods are called directly, since a subclass may override them with the program's code.
    if issubclass(type(value), dict):
        for key, item in islice(dict.items(value), MAX_ITEMS):
            yield f"{name}[{repr(key) if type(key) in (str, int) else '…'}]", item
        return
    for base in (list, tuple, deque, set):
        if issubclass(type(value), base):
            for index, item in enumerate(islice(base.__iter__(value), MAX_ITEMS)):
                yield f"{name}[{index}]", item
            return
    for key, item in object.__getattribute__(value, "__dict__").items():
        members = dict.items(item) if key in ATTRIBUTE_TABLES and issubclass(type(item), dict) else [(key, item)]
        for member, child in members:
            yield (f"{name}[{member}]" if member.isdecimal() else f"{name}.{member}"), child
