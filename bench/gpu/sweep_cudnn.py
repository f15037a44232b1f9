"""Record the scratch space that cuDNN asks for, over random configurations of single operators.

    python sweep_cudnn.py conv|points|benchmark|rnn|packed SEED SECONDS OUT.jsonl.gz

Sizes are drawn from those that networks commonly use. No configuration is taken from a training script.
"""

import gzip
import json
import math
import random
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from operator_prelude import DEVICE, mark
from sweep_operators import phases, recorded_events, start_recording

MAX_ELEMENTS = 140_000_000
MIN_ELEMENTS = 1_500_000
MAX_FLOPS = 4e11
BATCHES = [1, 2, 4, 8, 16, 32, 64, 128, 256] * 3 + [3, 6, 12, 24, 48, 96, 100, 512]
WIDTHS = [32, 64, 128, 256, 512] * 5 + [16, 96, 192, 384, 768, 1024] * 2
WIDTHS += [8, 24, 40, 48, 80, 144, 160, 320, 576, 640, 960, 1280, 2048, 10, 21, 100]
POINT_FEATURES = [3, 6, 9, 67, 131, 259, 1088]
NEIGHBOURS = [1, 16, 20, 32, 64, 128]
SIDES = {
    1: [32, 50, 100, 128, 200, 256, 512, 1000, 1024, 2048, 3000, 4096, 8192, 16000],
    2: [4, 7, 8, 14, 16, 28, 32, 56, 64, 112, 128, 224, 256] * 3 + [12, 20, 24, 40, 48, 80, 96, 160, 384, 512],
    3: [4, 7, 8, 14, 16, 24, 28, 32, 48, 56, 64, 96, 112, 128],
}


def random_convolution(rng: random.Random, points: bool) -> dict[str, Any]:
    """With `points`, it runs along a sequence or over the neighbours of a cloud's points, mostly with a kernel of 1."""
    while True:
        rank = rng.choices([1, 2, 3], [75, 25, 0] if points else [10, 78, 12])[0]
        kind = rng.choices(["plain", "stem", "head", "depthwise", "grouped", "up"], [58, 10, 7, 7, 4, 14])[0]
        inputs = rng.choice(WIDTHS)
        outputs = rng.choice([inputs, inputs, inputs * 2, inputs // 2, inputs * 4, inputs // 4, rng.choice(WIDTHS)])
        kernel, stride = rng.choices(
            [(3, 1), (1, 1), (3, 2), (1, 2), (4, 2), (2, 2), (5, 1), (7, 1), (5, 2)], [42, 24, 10, 4, 7, 3, 5, 3, 2]
        )[0]
        groups = 1
        if kind == "stem":
            inputs, outputs = rng.choice([1, 3, 3, 3, 4]), rng.choice([16, 32, 32, 64, 64, 96, 128])
            kernel, stride = rng.choice([(3, 1), (3, 1), (3, 2), (7, 2), (4, 2), (4, 4), (5, 1), (7, 1), (16, 16)])
            outputs = rng.choice([192, 384, 768, 1024]) if kernel == 16 else outputs
        elif kind == "head":
            outputs, kernel, stride = rng.choice([1, 2, 3, 3, 4, 8]), rng.choice([1, 3]), 1
        elif kind == "depthwise":
            outputs = groups = inputs
            kernel, stride = rng.choice([(3, 1), (3, 1), (3, 2), (5, 1), (7, 1)])
        elif kind == "grouped":
            groups = rng.choice([2, 4, 8, 16, 32])
        elif kind == "up":
            outputs = rng.choice([inputs, inputs // 2, inputs // 2, inputs // 2, 3, 1])
            kernel, stride = rng.choice([(4, 2), (4, 2), (2, 2), (3, 2), (3, 1)])
        size = [rng.choice(SIDES[rank])] * rank
        if rank > 1 and rng.random() < 0.2:
            size[0] = rng.choice(SIDES[rank])
        if points and (rank == 2 or (kind != "up" and rng.random() < 0.6)):
            kind, kernel, stride, groups = "plain", 1, 1, 1
            inputs = rng.choice([inputs] * 4 + [rng.choice(POINT_FEATURES)])
            size = size if rank == 1 else rng.sample([rng.choice(SIDES[1][:10]), rng.choice(NEIGHBOURS)], 2)
        dilation = rng.choice([2, 4]) if (kernel, stride) == (3, 1) and rng.random() < 0.05 else 1
        padding = 0 if kernel == stride or rng.random() < 0.05 else dilation * (kernel - 1) // 2
        batch = rng.choice(BATCHES)
        positions = batch * math.prod(size)
        output_positions = positions * stride**rank if kind == "up" else positions / stride**rank
        weights = inputs * outputs * kernel**rank / groups
        elements = positions * inputs + output_positions * outputs + weights
        if inputs % groups or outputs % groups or min(size) + 2 * padding <= dilation * (kernel - 1):
            continue
        if (
            MIN_ELEMENTS < elements < MAX_ELEMENTS
            and weights < 3e7
            and weights * min(positions, output_positions) < MAX_FLOPS
        ):
            dtype = rng.choices(["float32", "bfloat16", "float16"], [60, 22, 18])[0]
            last = rank > 1 and rng.random() < 0.2
            names = "batch inputs outputs size kernel stride padding dilation groups transposed dtype channelsLast"
            values = [
                batch,
                inputs,
                outputs,
                size,
                kernel,
                stride,
                padding,
                dilation,
                groups,
                kind == "up",
                dtype,
                last,
            ]
            return dict(zip(names.split(), values))


def transient_bytes(run: Callable[[], Any]) -> int:
    """The most that `run` held beyond what it returns."""
    if DEVICE == "cpu":
        return 0 * len([run()])
    torch.cuda.reset_peak_memory_stats()
    result = run()
    requested = torch.cuda.memory_stats_as_nested_dict()["requested_bytes"]["all"]
    del result
    return int(requested["peak"] - requested["current"])


def measure_convolution(rng: random.Random, points: bool = False) -> dict[str, Any]:
    config = random_convolution(rng, points)
    rank, groups = len(config["size"]), config["groups"]
    layout = torch.contiguous_format
    if config["channelsLast"]:
        layout = torch.channels_last if rank == 2 else torch.channels_last_3d
    options = {"dtype": getattr(torch, config["dtype"]), "device": DEVICE, "memory_format": layout}
    outer, inner = ("inputs", "outputs") if config["transposed"] else ("outputs", "inputs")
    x = torch.empty([config["batch"], config["inputs"], *config["size"]], **options)
    w = torch.empty([config[outer], config[inner] // groups, *[config["kernel"]] * rank], **options)
    geometry = [*([config[name]] * rank for name in ["stride", "padding", "dilation"]), config["transposed"]]
    geometry += [[0] * rank, groups]
    made: list[torch.Tensor] = []

    def forward() -> None:
        made.append(torch.ops.aten.convolution(x, w, None, *geometry))

    def backward(mask: list[bool]) -> Callable[[], Any]:
        return lambda: torch.ops.aten.convolution_backward(made[0], x, w, None, *geometry, mask)

    passes = [forward, backward([True, False, False]), backward([False, True, False])]
    config["scratch"] = [transient_bytes(run) for run in passes]
    if torch.backends.cudnn.benchmark:
        config["trials"], config["scratch"] = config["scratch"], [transient_bytes(run) for run in passes]
    return config


def measure_rnn(rng: random.Random, packed: bool = False) -> dict[str, Any]:
    config: dict[str, Any] = {
        "mode": rng.choice(["LSTM", "LSTM", "GRU", "GRU", "RNN"]),
        "steps": rng.choice([1, 1, 2, 8, 20, 35, 50, 64, 100, 128, 256]),
        "batch": rng.choice([1, 4, 16, 20, 32, 64, 100, 128, 256]),
        "inputs": rng.choice([1, 10, 40, 64, 128, 256, 300, 512, 1024]),
        "hidden": rng.choice([32, 64, 100, 128, 200, 256, 512, 650, 1024]),
        "layers": rng.choice([1, 1, 2, 2, 3, 4]),
        "bidirectional": rng.random() < 0.35,
        "dropout": rng.choice([0.0, 0.0, 0.2]),
        "dtype": rng.choice(["float32", "float32", "float16"]),
    }
    options = {"device": DEVICE, "dtype": getattr(torch, config["dtype"])}
    if config["steps"] * config["batch"] * config["hidden"] * config["layers"] > 40_000_000:
        return measure_rnn(rng, packed)
    sizes = config["inputs"], config["hidden"], config["layers"]
    shape = {"bidirectional": config["bidirectional"], "dropout": config["dropout"] if config["layers"] > 1 else 0}
    layer = getattr(torch.nn, config["mode"])(*sizes, **shape, **options)
    x: Any = torch.zeros(config["steps"], config["batch"], config["inputs"], **options).requires_grad_()
    if packed:
        config["packed"] = True
        x = torch.nn.utils.rnn.pack_padded_sequence(x.detach(), [config["steps"]] * config["batch"])
        x.data.requires_grad_()
    start_recording()
    mark()
    y = layer(x)[0].data if packed else layer(x)[0]
    mark()
    y.backward(y.detach())
    mark()
    with torch.no_grad():
        layer.eval()(x)
    mark()
    return {**config, "phases": phases(recorded_events())}


def main() -> None:
    kind, seed, seconds, path = sys.argv[1:]
    deadline = time.time() + float(seconds)
    rng = random.Random(int(seed))
    torch.backends.cudnn.benchmark = kind == "benchmark"
    measure = {
        "rnn": measure_rnn,
        "packed": lambda rng: measure_rnn(rng, packed=True),
        "points": lambda rng: measure_convolution(rng, points=True),
    }.get(kind, measure_convolution)
    with gzip.open(path, "wt") as out:
        while time.time() < deadline:
            failures = torch.cuda.memory_stats().get("num_ooms", 0)
            try:
                row = measure(rng)
                # Short of memory, PyTorch falls back to another algorithm, which would mislabel the row.
                if torch.cuda.memory_stats().get("num_ooms", 0) == failures:
                    print(json.dumps(row), file=out)
            except RuntimeError as error:
                print(str(error)[:100], file=sys.stderr)
            if torch.cuda.memory_reserved() > 3 * 2**30:
                torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
