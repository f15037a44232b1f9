"""Turns one device's readings into events."""

from __future__ import annotations

from .channel import Event
from .outbox import Outbox
from .runtime import Device, Runtime, heaviest_lines


class Meter:
    def __init__(self, runtime: Runtime, device: Device, outbox: Outbox) -> None:
        self.runtime = runtime
        self.device = device
        self._outbox = outbox
        self._highest_sample = 0
        self._last_step = 0
        self._last_run_peak = 0

    def emit(self, kind: str, fields: Event | None) -> bool:
        if fields is not None:
            self._outbox.add(kind, device=self.device.name, **fields)
        return fields is not None

    def sample(self) -> Event:
        reading = self.device.read()
        self._highest_sample = max(self._highest_sample, reading["allocatedBytes"])
        self.emit("sample", reading)
        return reading

    def end_step(self, step: int) -> None:
        """The program's peak counter is never reset, so it tells a step's peak only when that step raised it."""
        reading = self.device.read()
        allocated, run_peak = reading["allocatedBytes"], reading.get("peakAllocatedBytes", 0)
        is_exact = run_peak > self._last_run_peak
        fields = {
            "step": step,
            "stepCount": step - self._last_step,
            "allocatedBytes": allocated,
            "peakBytes": run_peak if is_exact else max(self._highest_sample, allocated),
            "isPeakExact": is_exact,
        }
        self._highest_sample, self._last_step, self._last_run_peak = allocated, step, run_peak
        self.emit("step", fields)

    def report_capacity(self) -> Event | None:
        try:
            capacity = self.device.capacity()
        except Exception:
            return None  # Some drivers and devices cannot say; the counters are still worth having.
        self.emit("capacity", capacity)
        return capacity

    def report_lines(self, step: int) -> None:
        by_line = self.device.live_bytes_by_line()
        if by_line is not None:
            self.emit("lines", {"step": step, "lines": heaviest_lines(by_line)})

    def report_segments(self) -> bool:
        return self.emit("segments", self.device.segments())
