"""What the probe needs from a framework and its devices. Field names are those of docs/live.md."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, Callable, Hashable, NamedTuple

from .channel import Event

MAX_LINES = 50


class Device(ABC):
    """One allocator's counters. Reading them never synchronises, resets or initialises anything."""

    # As the program names it, such as "cuda:0".
    name: str
    is_host = False

    @abstractmethod
    def describe(self) -> Event:
        """The fields of its `device` event."""

    @abstractmethod
    def read(self) -> Event:
        """The fields of a `sample` event."""

    def capacity(self) -> Event | None:
        return None

    def segments(self) -> Event | None:
        return None

    def live_bytes_by_line(self) -> dict[tuple[str, int], int] | None:
        return None


class TensorFacts(NamedTuple):
    # Equal for views of one storage.
    storage: Hashable
    device: str
    bytes: int
    shape: list[int]
    dtype: str


class Listener(NamedTuple):
    on_step: Callable[[], None]
    on_out_of_memory: Callable[[str, Event], None]


class Runtime(ABC):
    name: str
    version: str
    tensor_type: type

    @abstractmethod
    def install(self, listener: Listener) -> None:
        """Called on the importing thread, before the program can use the framework."""

    @abstractmethod
    def uninstall(self) -> None: ...

    @abstractmethod
    def accelerators(self, known: set[str]) -> list[Device]:
        """The accelerators that the program has used, less the `known` names."""

    @abstractmethod
    def host(self, name: str) -> Device: ...

    @abstractmethod
    def track_lines(self, is_on: bool) -> bool:
        """Returns whether the framework can do it."""

    @abstractmethod
    def tensor_facts(self, tensor: Any) -> TensorFacts: ...

    @abstractmethod
    def gradient(self, tensor: Any) -> object: ...


def heaviest_lines(by_line: dict[tuple[str, int], int]) -> list[Event]:
    heaviest = sorted(by_line.items(), key=lambda item: -item[1])[:MAX_LINES]
    return [{"file": file, "line": line, "bytes": size} for (file, line), size in heaviest if size]
