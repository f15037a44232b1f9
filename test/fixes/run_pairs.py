"""Runs scripts before and after a fix on the CPU, from the same seed, and reports how their results differ.

Reads {"framework": ..., "pairs": {title: [before, after]}} on stdin.
"""

import contextlib
import importlib
import io
import json
import sys
import traceback
import warnings

import numpy as np

request = json.load(sys.stdin)
is_torch = request["framework"] == "torch"
framework = importlib.import_module(request["framework"])
base = framework.nn.Module if is_torch else framework.nn.Layer
warnings.simplefilter("ignore")
counts = {"layerCalls": 0, "halfOutputs": 0}

if is_torch:
    # Autocast and scalers for CUDA do nothing on the CPU, so they are pointed at the CPU's own.
    autocast, scaler = framework.autocast, framework.amp.GradScaler
    framework.autocast = lambda _device, **options: autocast("cpu", **options)
    framework.amp.GradScaler = lambda _device: scaler("cpu", init_scale=256.0)
    binary_cross_entropy = framework.nn.functional.binary_cross_entropy

    def as_strict_as_cuda(*args, **options):
        assert not framework.is_autocast_enabled("cpu"), "binary_cross_entropy is unsafe to autocast"
        return binary_cross_entropy(*args, **options)

    framework.nn.functional.binary_cross_entropy = as_strict_as_cuda

linear = framework.nn.Linear.forward
layer_norm = framework.nn.LayerNorm.forward


def counted(forward):
    def run_layer(self, x):
        counts["layerCalls"] += 1
        output = forward(self, x)
        counts["halfOutputs"] += "float16" in str(output.dtype)
        return output

    return run_layer


framework.nn.Linear.forward = counted(linear)
framework.nn.LayerNorm.forward = counted(layer_norm)


def run(source):
    (framework.manual_seed if is_torch else framework.seed)(0)
    counts.update(layerCalls=0, halfOutputs=0)
    names = {"__name__": "__main__"}
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(source, "script.py", "exec"), names)
    holders = {**names, **vars(names["trainer"])} if "trainer" in names else names
    models = {name: holders[name] for name in ("model", "generator", "critic") if isinstance(holders.get(name), base)}
    weights = {f"{name}.{key}": p for name, model in models.items() for key, p in model.named_parameters()}
    values = [p.detach().numpy().ravel() for p in weights.values()]
    gradients = [p.grad.numpy().ravel() for p in weights.values() if p.grad is not None]
    return {
        "keys": [key for model in models.values() for key in model.state_dict()],
        "printed": printed.getvalue(),
        "weights": np.concatenate(values),
        "gradients": np.concatenate([[0], *gradients]),
        **counts,
    }


def compare(before, after):
    old, new = run(before), run(after)
    untrained = run(before.replace("lr=0.1", "lr=0.0").replace("SGD(0.1", "SGD(0.0"))
    return {
        "weightError": float(np.abs(old["weights"] - new["weights"]).max()),
        "gradientError": float(np.abs(old["gradients"] - new["gradients"]).max()),
        "trainedBy": float(np.abs(old["weights"] - untrained["weights"]).max()),
        **{key: [old[key], new[key]] for key in ("keys", "printed", "layerCalls", "halfOutputs")},
    }


results = {}
for title, (before, after) in request["pairs"].items():
    try:
        results[title] = compare(before, after)
    except Exception:
        results[title] = {"error": traceback.format_exc()}
print(json.dumps(results))
