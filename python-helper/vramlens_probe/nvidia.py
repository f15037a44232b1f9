"""Asks NVIDIA's management library what nvidia-smi would say. Unlike cudaMemGetInfo, it needs no CUDA context."""

from __future__ import annotations

import ctypes
import os
from ctypes import byref, c_int, c_uint, c_ulonglong, c_void_p
from functools import lru_cache
from typing import Callable

from .channel import Event

DRIVER_LIBRARY = "nvcuda.dll" if os.name == "nt" else "libcuda.so.1"
MAX_PROCESSES = 256
# The driver keeps a few megabytes that it charges to no process, while the smallest CUDA context is well above this.
SMALLEST_TENANT_BYTES = 32 << 20
NOT_AVAILABLE = (1 << 64) - 1


class _Memory(ctypes.Structure):
    _fields_ = [("version", c_uint), *((name, c_ulonglong) for name in ("total", "reserved", "free", "used"))]


class _Process(ctypes.Structure):
    _fields_ = [("pid", c_uint), ("used", c_ulonglong), ("gpu_instance", c_uint), ("compute_instance", c_uint)]


@lru_cache(maxsize=None)
def _libraries() -> tuple[ctypes.CDLL, ctypes.CDLL]:
    cuda, nvml = ctypes.CDLL(DRIVER_LIBRARY), ctypes.CDLL("nvml.dll" if os.name == "nt" else "libnvidia-ml.so.1")
    _check(nvml.nvmlInit_v2())
    return cuda, nvml


def _check(status: int) -> None:
    if status != 0:
        raise OSError(f"the NVIDIA driver returned status {status}")


def find_card(ordinal: int) -> Card | None:
    """The card behind a CUDA ordinal that the program already uses; None on other makers' GPUs and old drivers."""
    try:
        return Card(ordinal)
    except (OSError, AttributeError):
        return None


class Card:
    def __init__(self, ordinal: int) -> None:
        cuda, self._nvml = _libraries()
        # CUDA_VISIBLE_DEVICES and CUDA_DEVICE_ORDER renumber cards, so they are matched by UUID.
        device, raw = c_int(), ctypes.create_string_buffer(16)
        _check(cuda.cuDeviceGet(byref(device), ordinal))
        _check(cuda.cuDeviceGetUuid_v2(raw, device))
        digits = raw.raw.hex()
        uuid = "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))
        self._handle, index = c_void_p(), c_uint()
        if self._nvml.nvmlDeviceGetHandleByUUID(f"GPU-{uuid}".encode(), byref(self._handle)) == 0:
            _check(self._nvml.nvmlDeviceGetIndex(self._handle, byref(index)))
            prefix = f"GPU {index.value}"
        else:
            _check(self._nvml.nvmlDeviceGetHandleByUUID(f"MIG-{uuid}".encode(), byref(self._handle)))
            prefix = f"MIG-{uuid}"
        name = ctypes.create_string_buffer(96)
        _check(self._nvml.nvmlDeviceGetName(self._handle, name, len(name)))
        self.label = f"{prefix}: {name.value.decode(errors='replace')}"
        self._memory()

    def capacity(self, read_reserved: Callable[[], int]) -> Event | None:
        reserved = read_reserved()
        memory, processes = self._memory(), self._processes()
        if read_reserved() != reserved:
            return None  # The allocator moved meanwhile, so the figures would not add up.
        total = memory.total - memory.reserved
        fields = {"totalBytes": total, "freeBytes": memory.free, "budgetBytes": min(total, reserved + memory.free)}
        own = own_bytes(processes, os.getpid(), reserved)
        if own is not None:
            outside = max(0, total - memory.free - reserved)
            # In a container the list may lack other tenants, so they are whatever this process does not explain.
            context = min(outside, own - reserved)
            if outside - context < SMALLEST_TENANT_BYTES:
                context = outside
            fields.update(contextBytes=context, otherProcessBytes=outside - context)
        return fields

    def _memory(self) -> _Memory:
        memory = _Memory(version=ctypes.sizeof(_Memory) | 2 << 24)
        _check(self._nvml.nvmlDeviceGetMemoryInfo_v2(self._handle, byref(memory)))
        return memory

    def _processes(self) -> list[tuple[int, int]]:
        count, entries = c_uint(MAX_PROCESSES), (_Process * MAX_PROCESSES)()
        if self._nvml.nvmlDeviceGetComputeRunningProcesses_v3(self._handle, byref(count), entries) != 0:
            return []
        return [(entry.pid, entry.used) for entry in entries[: count.value] if entry.used != NOT_AVAILABLE]


def own_bytes(processes: list[tuple[int, int]], pid: int, reserved: int) -> int | None:
    """What this process holds on the card. A container's ids differ from the driver's, so size may have to tell."""
    large_enough = [(other, used) for other, used in processes if used >= reserved]
    candidates = [used for other, used in large_enough if other == pid] or [used for _, used in large_enough]
    return candidates[0] if len(candidates) == 1 else None
