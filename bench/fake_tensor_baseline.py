"""The speed baseline: PyTorch's own GPU-free estimate (MemTracker over fake tensors) of two training steps.

    python fake_tensor_baseline.py gpt|resnet50 [--cold]

With --cold, time the whole process. Without, it prints the warm figure: a repeat with every import already done.
"""

import sys
import time
from pathlib import Path

import torch
import torch.nn.functional as F
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed._tools.mem_tracker import MemTracker

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent / "test" / "fixtures" / "estimate"))


def build(name: str) -> tuple[torch.nn.Module, torch.Tensor, torch.Tensor]:
    if name == "gpt":
        import gpt

        return gpt.LanguageModel(gpt.Settings()), torch.randint(9, (16, 512)), torch.randint(9, (16 * 512,))
    import torchvision

    return torchvision.models.resnet50(), torch.randn(64, 3, 224, 224), torch.randint(9, (64,))


def estimate(name: str) -> None:
    with FakeTensorMode():
        model, inputs, targets = build(name)
        optimizer = torch.optim.AdamW(model.parameters(), foreach=True)
        tracker = MemTracker()
        tracker.track_external(model, optimizer)
        with tracker:
            for _ in range(2):
                F.cross_entropy(model(inputs).flatten(0, -2), targets).backward()
                optimizer.step()
                optimizer.zero_grad()
                tracker.reset_mod_stats()


if sys.argv[1] == "resnet50":
    import torchvision  # noqa: F401  (must be imported outside fake mode)
estimate(sys.argv[1])
if "--cold" not in sys.argv:
    start = time.perf_counter()
    estimate(sys.argv[1])
    print(f"warm {time.perf_counter() - start:.3f} s")
