"""Measures the scripts that prepare-remedies.mjs wrote, before and after their remedies.

python measure_remedies.py FOLDER OUT.json
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from random_weights import write_random_weights

MEASURE = Path(__file__).resolve().with_name("measure.py")


def peaks_of(folder: Path, script: str) -> tuple[int, int]:
    with tempfile.NamedTemporaryFile(suffix=".json") as result:
        subprocess.run([sys.executable, MEASURE, result.name, script], cwd=folder, check=True)
        figures = json.loads(Path(result.name).read_text())
    return figures["peakAllocatedBytes"], figures["peakReservedBytes"]


def main(folder: Path, out: Path) -> None:
    write_random_weights(folder)
    cases = []
    for promise in json.loads((folder / "promises.json").read_text()):
        before, after = (peaks_of(folder, prefix + promise["script"]) for prefix in ("", "mended_"))
        allocated = {"measuredBefore": before[0], "measuredAfter": after[0]}
        cases.append({**promise, **allocated, "reservedBefore": before[1], "reservedAfter": after[1]})
        measured = {"gpu": torch.cuda.get_device_name(), "torch": torch.__version__, "cases": cases}
        out.write_text(json.dumps(measured, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
