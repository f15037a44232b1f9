"""Processes, run one after another in this one."""

from __future__ import annotations

import sys
from os import cpu_count
from queue import Queue, SimpleQueue
from threading import Barrier, Event, Lock, RLock, Semaphore, Thread
from typing import Any

from _vramlens import inert

from .pool import Pool

set_start_method = get_start_method = freeze_support = current_process = inert("multiprocessing")


class Process(Thread):
    exitcode = 0
    pid = inert("a process id")

    def terminate(self) -> None:
        pass

    kill = close = terminate


def get_context(method: str | None = None) -> Any:
    return sys.modules[__name__]


class Manager:
    """What it shares are plain objects, since there is one process."""

    dict, list, Queue, Lock = dict, list, Queue, Lock

    def __enter__(self) -> Manager:
        return self

    def shutdown(self, *error: object) -> None:
        pass

    __exit__ = shutdown
