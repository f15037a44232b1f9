"""Record what single operators allocate on a CUDA GPU, forward and backward.

    python sweep_operators.py OUT.json.gz [SHARD SHARDS]

Each case becomes a small program whose phases are separated by `mark()`: the call, dropping the inputs, dropping the
output, and backward. An event is a size in bytes, negative for a free.
"""

import gzip
import json
import re
import sys
import warnings
from typing import Any

import operator_prelude
import torch
from operator_cases import Case, all_cases


def program(case: Case) -> str:
    assigned = re.findall(r"(?:^|; )([\w, ]+) = ", case.inputs)
    names = ", ".join(name for name in assigned if name != "layer")
    call = f"with {case.context}: y = first({case.call})" if case.context else f"y = first({case.call})"
    return "\n".join(
        [
            case.inputs,
            f"mark()\n{call}\nmark()",
            "layout = (tuple(y.shape), y.stride(), str(y.dtype))",
            f"del {names}\nmark()",
            "loss = (y * torch.empty_like(y)).sum()\ndel y\nmark()",
            "if loss.requires_grad: loss.backward()\nmark()\n",
        ]
    )


def start_recording() -> None:
    if torch.cuda.is_available():
        torch.cuda.memory._record_memory_history(None)
        torch.cuda.memory._record_memory_history(context=None, stacks="python", clear_history=True)


def recorded_events() -> list[int]:
    if not torch.cuda.is_available():
        return []
    signs = {"alloc": 1, "free_requested": -1}
    events = torch.cuda.memory._snapshot()["device_traces"][0]
    return [signs[event["action"]] * event["size"] for event in events if event["action"] in signs]


def phases(events: list[int]) -> list[list[int]]:
    found: list[list[int]] = [[]]
    for event in events:
        if event == operator_prelude.MARK_BYTES:
            found.append([])
        elif event != -operator_prelude.MARK_BYTES:
            found[-1].append(event)
    return found[1:-1]


def record(case: Case) -> dict[str, Any]:
    source = program(case)
    # The first run leaves the libraries' permanent workspaces out of the second.
    for _ in range(2):
        operator_prelude.leaves.clear()
        scope = dict(vars(operator_prelude))
        start_recording()
        exec(source, scope)
    node = scope["loss"].grad_fn
    kernel = node.next_functions[0][0].next_functions[0][0].name() if node else ""
    result = {"program": source, "kernel": kernel, "layout": scope["layout"], "phases": phases(recorded_events())}
    return {**case._asdict(), **result}


def main() -> None:
    warnings.simplefilter("ignore")
    shard, shards = map(int, sys.argv[2:4] or (0, 1))
    with gzip.open(sys.argv[1], "wt") as out:
        for case in all_cases()[shard::shards]:
            try:
                print(json.dumps(record(case)), file=out, flush=True)
            except Exception as error:
                print(case, str(error)[:150], file=sys.stderr)


if __name__ == "__main__":
    main()
