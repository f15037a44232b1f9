"""Runs tables of operator cases in real PyTorch and writes what each did, as TABLE.DEVICE.json.

Usage: record_operators.py cpu|cuda OUTPUT_FOLDER TABLE...

A table has one case a line; see test/tensor/differential.ts. On CUDA every allocation (+) and free (-) is recorded.
"""

from __future__ import annotations

import json
import sys
import warnings
from pathlib import Path
from typing import Any

import torch

DRIVER = Path(__file__).resolve().parents[2] / "test/fixtures/operators/driver.py"
SIGNS = {"alloc": 1, "free_requested": -1}


class Recorder:
    def __init__(self, device: str) -> None:
        self.device = device
        self.result: dict[str, Any] = {}
        self.current = "end"
        self.start = 0

    def section(self, number: int, name: str) -> None:
        if self.device != "cuda":
            return
        history = torch.cuda.memory._snapshot()["device_traces"][0]
        if self.current in ("forward", "backward"):
            events = history[self.start :]
            self.result[self.current] = [SIGNS[e["action"]] * e["size"] for e in events if e["action"] in SIGNS]
        self.current, self.start = name, len(history)

    def report(self, number: int, found: dict[str, Any]) -> None:
        self.result.update(found)


def warm_up() -> None:
    """Makes both threads' library workspaces, which belong to no case."""
    layer = torch.nn.Linear(64, 64).cuda()
    layer(torch.rand(64, 64, device="cuda", requires_grad=True)).sum().backward()


def record(table: Path, device: str) -> dict[str, Any]:
    recorder = Recorder(device)
    scope = {"DEVICE": device, "section": recorder.section, "report": recorder.report}
    exec(DRIVER.read_text(), scope)
    lines = table.read_text().splitlines()
    exec("\n".join(line for line in lines if not line.startswith("lambda")), scope)
    results = {}
    for line in lines:
        source, _, flags = line.partition("  # ")
        if not line.startswith("lambda") or ("cuda" in flags.split() and device != "cuda"):
            continue
        recorder.result, recorder.current = {}, "end"
        try:
            scope["check"](0, eval(source, scope), "values" in flags.split())
        except Exception as error:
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
