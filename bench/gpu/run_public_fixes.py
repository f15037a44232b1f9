"""Runs the scripts that prepare-public-fixes.mjs listed on a GPU, with stand-in data, and records peaks and losses.

python run_public_fixes.py FOLDER OUT.jsonl
"""

import contextlib
import io
import json
import os
import random
import runpy
import subprocess
import sys
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from operator import not_
from pathlib import Path
from typing import TypedDict

import torch
import torchvision
from PIL import Image
from torch.optim.optimizer import register_optimizer_step_post_hook

JOBS_AT_ONCE = 14
CLASSES = 10
# The original with other random draws on the GPU. Its losses show how far chance alone moves them.
RESEEDED = "reseeded"


class Job(TypedDict):
    source: str
    folder: str
    args: list[str]
    fix: str | None


class EpochEnded(BaseException):
    """Unwinds a script whose number of epochs cannot be set."""


class Patterns(torch.utils.data.Dataset[tuple[object, int]]):
    """Noisy copies of one picture for each class, so that there is something to learn."""

    def __init__(self, count: int, shape: tuple[int, ...], transform: Callable[[Image.Image], object] | None) -> None:
        generator = torch.Generator().manual_seed(0)
        pictures = torch.randint(192, (CLASSES, *shape), generator=generator, dtype=torch.uint8)
        self.targets = torch.arange(count) % CLASSES
        self.data = pictures[self.targets] + torch.randint(64, (count, *shape), generator=generator, dtype=torch.uint8)
        self.transform = transform

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: int) -> tuple[object, int]:
        image = Image.fromarray(self.data[index].numpy())
        return self.transform(image) if self.transform else image, int(self.targets[index])


def use_stand_in_data(source: str) -> None:
    def dataset(count: int, shape: tuple[int, ...]) -> Callable[..., Patterns]:
        return lambda *_, transform=None, **__: Patterns(count, shape, transform)

    # The residual network's 80 epochs come before its only validation.
    torchvision.datasets.CIFAR10 = dataset(100 if "deep_residual" in source else 1300, (32, 32, 3))
    torchvision.datasets.MNIST = dataset(1300 if "tutorial" in source else 8300, (28, 28))
    torchvision.datasets.FakeData = lambda *args: Patterns(650, (224, 224, 3), args[-1])
    os.popen = lambda *_: io.StringIO("40 120")  # type: ignore[assignment]


def reseed_gpu() -> None:
    def manual_seed(seed: int) -> None:
        torch.default_generator.manual_seed(seed)

    torch.cuda.manual_seed(12345)
    torch.manual_seed = manual_seed  # type: ignore[assignment]


def record_losses() -> list[float]:
    """For each update, the sum of the losses of its backward passes."""
    losses = [0.0]
    backward = torch.Tensor.backward

    def recorded(loss: torch.Tensor) -> None:
        losses[-1] += loss.item()
        backward(loss)

    torch.Tensor.backward = recorded  # type: ignore[method-assign, assignment]
    register_optimizer_step_post_hook(lambda *_: losses.append(0.0))
    return losses


def end_after_second_epoch() -> list[int]:
    """Gives the peaks before the second epoch apart: in the first, cudnn.benchmark tries algorithms on each shape."""
    earlier_peaks: list[int] = []

    def step(scheduler: torch.optim.lr_scheduler.LRScheduler) -> None:
        if scheduler.last_epoch >= 1:
            raise EpochEnded
        scheduler.last_epoch += 1
        earlier_peaks.append(torch.cuda.max_memory_allocated())
        torch.cuda.reset_peak_memory_stats()

    torch.optim.lr_scheduler.CosineAnnealingLR.step = step  # type: ignore[method-assign, assignment]
    return earlier_peaks


def run(folder: Path, job: Job, output: Path) -> None:
    os.chdir(folder / job["folder"])
    Path("results").mkdir(exist_ok=True)
    sys.argv, sys.path[0] = ["main.py", *job["args"]], os.getcwd()
    torch.manual_seed(0)
    random.seed(0)
    if job["fix"] == RESEEDED:
        reseed_gpu()
    use_stand_in_data(job["source"])
    earlier_peaks = end_after_second_epoch()
    losses, error = record_losses(), None
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(EpochEnded):
            runpy.run_path("main.py", run_name="__main__")
    except Exception:
        error = traceback.format_exc()[-800:]
    peaks = {"peakAllocatedBytes": torch.cuda.max_memory_allocated(), "trialsBytes": max(earlier_peaks, default=None)}
    result = {**job, **peaks, "losses": losses[:-1], "error": error}
    with output.open("a") as lines:
        lines.write(json.dumps(result) + "\n")


def main() -> None:
    folder, output = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    jobs: list[Job] = json.loads((folder / "jobs.json").read_text())
    if len(sys.argv) > 3:
        return run(folder, jobs[int(sys.argv[3])], output)
    commands = [[sys.executable, *sys.argv, str(index)] for index in range(len(jobs))]
    # cudnn.benchmark chooses by the clock, so a script that sets it has the GPU to itself.
    timed = ["benchmark = True" in (folder / job["folder"] / "main.py").read_text() for job in jobs]
    with ThreadPoolExecutor(JOBS_AT_ONCE) as pool:
        list(pool.map(subprocess.run, compress(commands, map(not_, timed))))
    for command in compress(commands, timed):
        subprocess.run(command)


if __name__ == "__main__":
    main()
