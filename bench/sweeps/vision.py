"""Builds torchvision and timm models, and prints their parameter counts and output shapes.

    python vision.py              every torchvision classifier, and 100 timm models drawn across families
    python vision.py LIBRARY NAME one model; VRAM Lens interprets this same file to be compared

The first form's output is test/fixtures/vision/models.txt.
"""

import random
import sys

import timm
import torch
import torchvision

TIMM_SAMPLE = 100


def describe(library: str, name: str, device: str = "cpu") -> str:
    if library == "timm":
        model = timm.create_model(name)
        size = model.pretrained_cfg["input_size"]
    else:
        model = torchvision.models.get_model(name)
        size = (3, 299, 299) if name == "inception_v3" else (3, 224, 224)
    count = sum(parameter.numel() for parameter in model.parameters())
    output = model.to(device).eval()(torch.empty(2, *size, device=device))
    return f"{library} {name} {count} {tuple(output.shape)}"


def describe_quickly(library: str, name: str) -> str:
    """Meta tensors spare the arithmetic, but a few models read values or switch autocast."""
    try:
        return describe(library, name, "meta")
    except (RuntimeError, NotImplementedError):
        return describe(library, name)


def drawn_from_timm() -> list[str]:
    """One model of each family in turn, so that the large families do not crowd out the small."""
    generator = random.Random(0)
    families = [timm.list_models(module=module) for module in sorted(timm.list_modules())]
    generator.shuffle(families)
    for family in families:
        generator.shuffle(family)
    in_turn = [family[turn] for turn in range(2) for family in families if len(family) > turn]
    return sorted(in_turn[:TIMM_SAMPLE])


def skip_initialisation() -> None:
    """Untouched weights take no memory and no time, however large the model."""
    for name in "uniform_ normal_ fill_ zero_ erfinv_ clamp_ mul_ add_".split():
        original = getattr(torch.Tensor, name)
        setattr(
            torch.Tensor, name, lambda self, *a, _f=original, **k: self if self.numel() > 4096 else _f(self, *a, **k)
        )
    torch.nn.init.trunc_normal_ = lambda tensor, *args, **options: tensor


if len(sys.argv) == 3:
    print(describe(*sys.argv[1:]))
else:
    skip_initialisation()
    for name in torchvision.models.list_models(torchvision.models):
        print(describe_quickly("torchvision", name), flush=True)
    for name in drawn_from_timm():
        print(describe_quickly("timm", name), flush=True)
