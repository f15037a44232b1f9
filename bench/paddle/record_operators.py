"""Runs a table of operator cases in real Paddle on the CPU, and prints what each did as JSON.

Usage: record_operators.py DRIVER TABLE

A table has one case a line; see test/paddle/operators.slow.test.ts. For each section of a case it gives the bytes that
were held at its end and at its peak, over those held at its start.
"""

from __future__ import annotations

import gc
import json
import os
import sys
import warnings
from pathlib import Path
from typing import Any

from paddle.base import core


class Recorder:
    def __init__(self) -> None:
        self.result: dict[str, Any] = {}
        self.current = "end"
        self.start = 0

    def section(self, number: int, name: str) -> None:
        held = core.host_memory_stat_current_value("Allocated", 0)
        peak = core.host_memory_stat_peak_value("Allocated", 0)
        self.result[self.current] = {"held": held - self.start, "peak": max(0, peak - self.start)}
        core.host_memory_stat_reset_peak_value("Allocated", 0)
        self.current, self.start = name, held

    def report(self, number: int, found: dict[str, Any]) -> None:
        self.result.update(found)


def main() -> None:
    driver, table = (Path(path).read_text() for path in sys.argv[1:])
    warnings.simplefilter("ignore")
    # A collection in the middle of a case would free the layers of earlier ones.
    gc.disable()
    recorder = Recorder()
    scope: dict[str, Any] = {"section": recorder.section, "report": recorder.report}
    lines = table.splitlines()
    exec("\n".join([driver, *(line for line in lines if not line.startswith("lambda"))]), scope)
    results = {}
    for line in lines:
        source, _, flags = line.partition("  # ")
        if line.startswith("lambda"):
            results[source] = recorder.result = {}
            try:
                scope["check"](0, eval(f"lambda: ({source})", scope), "values" in flags.split())
            except Exception as error:
                results[source] = {"error": f"{type(error).__name__}: {error}"[:200]}
    print(json.dumps(results), flush=True)
    # With its memory counters in use, Paddle 3.3 can spin forever while Python shuts down.
    os._exit(0)


if __name__ == "__main__":
    main()
