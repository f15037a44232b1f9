"""The process's heap and the machine's memory, for frameworks that keep no counter of their own."""

from __future__ import annotations

import ctypes
import os
import sys
from typing import Callable, NamedTuple

from .channel import Event

TEST_BYTES = 1 << 20


class Counter(NamedTuple):
    backend: str
    # Returns the bytes in use and, if known, the bytes held from the system.
    read: Callable[[], tuple[int, int | None]]


class _Mallinfo2(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_size_t)
        for name in "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keepcost".split()
    ]


class _ZoneStatistics(ctypes.Structure):
    _fields_ = [
        ("blocks_in_use", ctypes.c_uint),
        ("size_in_use", ctypes.c_size_t),
        ("max_size_in_use", ctypes.c_size_t),
        ("size_allocated", ctypes.c_size_t),
    ]


class _ProcessMemoryCounters(ctypes.Structure):
    _fields_ = [("cb", ctypes.c_uint32), ("faults", ctypes.c_uint32), ("sizes", ctypes.c_size_t * 8)]


def choose_counter(allocate: Callable[[int], object]) -> Counter:
    """The C heap if the framework's tensors show in it, which they do not under jemalloc, tcmalloc or mimalloc."""
    heap = _heap_reader()
    if heap is not None:
        before = heap()[0]
        block = allocate(TEST_BYTES)
        grown = heap()[0] - before
        del block
        if grown >= TEST_BYTES // 2:
            return Counter("heap", heap)
    return Counter("process", lambda: (_process_bytes(), None))


def _heap_reader() -> Callable[[], tuple[int, int]] | None:
    if os.name != "posix":
        return None
    # PyDLL keeps the GIL, which costs less than handing it over for a call of microseconds.
    libc = ctypes.PyDLL(None)
    if hasattr(libc, "mallinfo2"):
        libc.mallinfo2.restype = _Mallinfo2

        def read_glibc() -> tuple[int, int]:
            info = libc.mallinfo2()
            return info.uordblks + info.hblkhd, info.arena + info.hblkhd

        return read_glibc
    if hasattr(libc, "malloc_zone_statistics"):

        def read_macos() -> tuple[int, int]:
            statistics = _ZoneStatistics()
            libc.malloc_zone_statistics(None, ctypes.byref(statistics))
            return statistics.size_in_use, statistics.size_allocated

        return read_macos
    return None


def _process_bytes() -> int:
    if sys.platform == "win32":
        counters = _ProcessMemoryCounters()
        this_process = ctypes.c_void_p(-1)
        ctypes.WinDLL("psapi").GetProcessMemoryInfo(this_process, ctypes.byref(counters), ctypes.sizeof(counters))
        working_set: int = counters.sizes[1]
        return working_set
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def host_capacity(held_bytes: int) -> Event | None:
    """The machine's memory, or the container's share of it. Linux only."""
    machine = _read_table("/proc/meminfo")
    if "MemAvailable:" not in machine:
        return None
    total, free = machine["MemTotal:"] * 1024, machine["MemAvailable:"] * 1024
    limit = _read_text("/sys/fs/cgroup/memory.max").strip()
    if limit.isdecimal() and int(limit) < total:
        total = int(limit)
        group = _read_table("/sys/fs/cgroup/memory.stat")
        free = max(0, min(free, total - group.get("anon", 0) - group.get("shmem", 0)))
    return {"totalBytes": total, "freeBytes": free, "budgetBytes": min(total, held_bytes + free)}


def _read_table(path: str) -> dict[str, int]:
    rows = (line.split() for line in _read_text(path).splitlines())
    return {row[0]: int(row[1]) for row in rows if len(row) > 1 and row[1].isdecimal()}


def _read_text(path: str) -> str:
    try:
        with open(path) as file:
            return file.read()
    except OSError:
        return ""
