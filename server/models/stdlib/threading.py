"""Threads run one after another: each runs to its end when started, and a daemon only when joined or waited for."""

from __future__ import annotations

from typing import Any

from _vramlens import inert

Timer = inert("threading")
_only_thread = inert("threading")


def current_thread() -> object:
    """Always the same, since state is often kept in a table by thread."""
    return _only_thread


main_thread = get_ident = current_thread


_waiting_daemons: list[Thread] = []


class local:
    pass


class Lock:
    def __init__(self, *args: Any) -> None:
        pass

    def acquire(self, *args: Any, **options: Any) -> bool:
        return True

    __enter__ = acquire

    def release(self, *args: Any) -> None:
        pass

    __exit__ = notify = notify_all = release
    wait = acquire


RLock = Semaphore = BoundedSemaphore = Condition = Barrier = Lock


class Event:
    _flag = False

    def set(self) -> None:
        self._flag = True

    def clear(self) -> None:
        self._flag = False

    def is_set(self) -> bool:
        return self._flag

    def wait(self, timeout: Any = None) -> bool:
        return True


class Thread:
    daemon = False
    _finished = False

    def __init__(
        self,
        group: Any = None,
        target: Any = None,
        name: Any = None,
        args: Any = (),
        kwargs: Any = None,
        *,
        daemon: Any = None,
    ) -> None:
        self._target, self._args, self._kwargs = target, args, kwargs or {}
        self.name, self.daemon = name, bool(daemon)

    def run(self) -> None:
        if self._target is not None:
            self._target(*self._args, **self._kwargs)

    def start(self) -> None:
        if self.daemon:
            _waiting_daemons.append(self)
        else:
            self.join()

    def join(self, timeout: Any = None) -> None:
        if not self._finished:
            self._finished = True
            self.run()

    def is_alive(self) -> bool:
        return False
