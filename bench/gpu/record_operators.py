"""Runs tables of operator cases in real PyTorch and writes what each did, as TABLE.DEVICE.json.

Usage: record_operators.py cpu|cuda OUTPUT_FOLDER TABLE...

A table has one case a line; see test/tensor/differential.ts. Every allocation (+) and free (-) is recorded.
"""

from __future__ import annotations

import json
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

DRIVER = Path(__file__).resolve().parents[2] / "test/fixtures/operators/driver.py"
SIGNS = {"alloc": 1, "free_requested": -1}


class Recorder:
    def __init__(self, device: str) -> None:
        self.device = device
        self.result: dict[str, Any] = {}
        self.stop: Callable[[], list[int]] | None = None
        self.name = ""

    def section(self, number: int, name: str) -> None:
        if self.stop:
            self.result[self.name] = self.stop()
        watch = watch_cuda if self.device == "cuda" else watch_cpu
        self.name, self.stop = name, watch() if name in ("forward", "backward") else None

    def report(self, number: int, found: dict[str, Any]) -> None:
        self.result.update(found)


def watch_cuda() -> Callable[[], list[int]]:
    def history() -> Any:
        return torch.cuda.memory._snapshot()["device_traces"][0]

    start = len(history())
    return lambda: [SIGNS[event["action"]] * event["size"] for event in history()[start:] if event["action"] in SIGNS]


def watch_cpu() -> Callable[[], list[int]]:
    profile = torch.autograd.profiler.profile(profile_memory=True, use_kineto=True)
    profile.__enter__()

    def stop() -> list[int]:
        profile.__exit__(None, None, None)
        events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
        return [event.nbytes() for event in events if event.name() == "[memory]"]

    return stop


def warm_up() -> None:
    """Makes both threads' library workspaces, which belong to no case."""
    layer = torch.nn.Linear(64, 64).cuda()
    layer(torch.rand(64, 64, device="cuda", requires_grad=True)).sum().backward()


def record(table: Path, device: str) -> dict[str, Any]:
    recorder = Recorder(device)
    scope: dict[str, Any] = {"DEVICE": device, "section": recorder.section, "report": recorder.report}
    exec(DRIVER.read_text(), scope)
    lines = table.read_text().splitlines()
    exec("\n".join(line for line in lines if not line.startswith("lambda")), scope)
    results = {}
    for line in lines:
        source, _, flags = line.partition("  # ")
        if not line.startswith("lambda") or ("cuda" in flags.split() and device != "cuda"):
            continue
        recorder.result = {}
        try:
            scope["check"](0, eval(source, scope), "values" in flags.split())
        except Exception as error:
            recorder.section(0, "end")
            recorder.result = {"error": f"{type(error).__name__}: {error}"[:200]}
        results[source] = recorder.result
    return results


def main() -> None:
    device, folder, *tables = sys.argv[1:]
    warnings.simplefilter("ignore")
    if device == "cuda":
        warm_up()
        torch.cuda.memory._record_memory_history(context="alloc", stacks="python", max_entries=2_000_000)
    machine = f"{torch.cuda.get_device_name() if device == 'cuda' else 'CPU'}, PyTorch {torch.__version__}"
    for table in map(Path, tables):
        entries = {"recordedOn": machine, **record(table, device)}
        rows = ",\n".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        Path(folder, f"{table.stem}.{device}.json").write_text(f"{{\n{rows}\n}}\n")


if __name__ == "__main__":
    main()
