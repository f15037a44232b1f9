"""Prints the first rank's peak of host memory for each argument list given as JSON, under the fake process group."""

import gc
import json
import os
import runpy
import sys
from pathlib import Path

import torch
from torch.profiler import ProfilerActivity, profile

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench" / "gpu"))
from measure_distributed import CASES, stand_in_for_other_ranks  # noqa: E402

sys.path.insert(0, str(CASES))
stand_in_for_other_ranks()
peaks = []
for case in json.loads(sys.argv[1]):
    os.environ.update(LOCAL_RANK="0", WORLD_SIZE=str(case["gpus"]))
    sys.argv = ["train.py", *case["args"]]
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as recording:
        runpy.run_path(str(CASES / "train.py"))
        torch.distributed.destroy_process_group()
        gc.collect()
    events = [event for event in recording.profiler.kineto_results.events() if event.name() == "[memory]"]
    live = peak = 0
    for event in sorted(events, key=lambda event: event.start_ns()):
        live += event.nbytes()
        peak = max(peak, live)
    peaks.append(peak)
print(json.dumps(peaks))
