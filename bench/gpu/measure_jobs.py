"""Run measure.py over the jobs that prepare-fixes.mjs or prepare-recipe.mjs listed, on a GPU of 80 GiB or more.

python measure_jobs.py FOLDER OUT.json [PROCESSES]
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch

# The largest fix reserves about 11 GiB, so this many never run out of memory because of each other.
JOBS_AT_ONCE = 6
EXPANDABLE = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
MEASURE = Path(__file__).resolve().with_name("measure.py")


def measure(folder: Path, index: int, job: dict[str, Any]) -> dict[str, Any]:
    out = folder / f"{index}.json"
    cap = ["--cap", str(job["capBytes"])] if "capBytes" in job else []
    batch = ["--batch-size", str(job["batchSize"])] if "batchSize" in job else []
    # measure.py has started the allocator by the time that the script sets this.
    setting = EXPANDABLE if "expandable-segments" in job.get("fixes", []) else {}
    process = subprocess.run(
        ["timeout", "240", sys.executable, str(MEASURE), *cap, str(out), job["script"], *job["args"], *batch],
        cwd=folder / job["folder"],
        env={**os.environ, **setting, "OMP_NUM_THREADS": "2"},
        capture_output=True,
        text=True,
    )
    result = {key: value for key, value in job.items() if key != "folder"}
    if process.returncode == 0:
        figures = json.loads(out.read_text())
        result.update({key: figures[key] for key in ("peakAllocatedBytes", "peakReservedBytes", "outOfMemory")})
    else:
        result["error"] = f"exit status {process.returncode}: {process.stderr[-600:]}"
    print(json.dumps(result), flush=True)
    return result


def main() -> None:
    folder, output = Path(sys.argv[1]).resolve(), Path(sys.argv[2])
    jobs = json.loads((folder / "jobs.json").read_text())
    with ThreadPoolExecutor(int(sys.argv[3]) if len(sys.argv) > 3 else JOBS_AT_ONCE) as pool:
        runs = list(pool.map(lambda index: measure(folder, index, jobs[index]), range(len(jobs))))
    results = {"gpu": torch.cuda.get_device_name(), "torch": torch.__version__, "runs": runs}
    output.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
