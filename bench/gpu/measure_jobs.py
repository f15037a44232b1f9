"""Run measure.py over the jobs that prepare-fixes.mjs listed, as many at a time as fit in a share of the GPU.

python measure_jobs.py FOLDER OUT.json
"""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

SHARE_BYTES = 24 * 2**30
CONTEXT_BYTES = 800 * 2**20
MEASURE = Path(__file__).resolve().with_name("measure.py")
# The slow imports need no GPU memory, so every job does them at once and then waits for its turn.
WAIT_THEN_MEASURE = f"""
import runpy, torch, torch._dynamo, torchvision
print(flush=True)
input()
runpy.run_path({str(MEASURE)!r}, run_name="__main__")
"""


class Share:
    def __init__(self) -> None:
        self.free = SHARE_BYTES
        self.changed = threading.Condition()

    def take(self, size: int) -> None:
        with self.changed:
            self.changed.wait_for(lambda: self.free >= size)
            self.free -= size

    def give(self, size: int) -> None:
        with self.changed:
            self.free += size
            self.changed.notify_all()


def measure(folder: Path, index: int, job: dict[str, Any], share: Share) -> dict[str, Any]:
    out = folder / f"{index}.json"
    cap = ["--cap", str(job["capBytes"])] if "capBytes" in job else []
    batch = ["--batch-size", str(job["batchSize"])] if "batchSize" in job else []
    process = subprocess.Popen(
        [sys.executable, "-c", WAIT_THEN_MEASURE, *cap, str(out), job["script"], *job["args"], *batch],
        cwd=folder / job["folder"],
        env={**os.environ, "OMP_NUM_THREADS": "2"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert process.stdout is not None
    process.stdout.readline()
    size = min(SHARE_BYTES, CONTEXT_BYTES + (job.get("capBytes") or job["expectedReservedBytes"]))
    share.take(size)
    log, _ = process.communicate("\n")
    share.give(size)
    result = {key: value for key, value in job.items() if key not in ("folder", "expectedReservedBytes")}
    if process.returncode == 0:
        figures = json.loads(out.read_text())
        result.update({key: figures[key] for key in ("peakAllocatedBytes", "outOfMemory")})
    else:
        result["error"] = log[-600:]
    print(json.dumps(result), flush=True)
    return result


def main() -> None:
    folder, output = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    jobs = json.loads((folder / "jobs.json").read_text())
    share = Share()
    with ThreadPoolExecutor(len(jobs)) as pool:
        runs = list(pool.map(lambda index: measure(folder, index, jobs[index], share), range(len(jobs))))
    results = {"gpu": torch.cuda.get_device_name(), "torch": torch.__version__, "runs": runs}
    output.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
