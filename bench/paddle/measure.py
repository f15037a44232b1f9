"""Runs a script in real Paddle on the CPU, and prints what its host allocator counted as JSON.

Usage: measure.py SCRIPT [ARGUMENTS]

The fields mean what `vramlens estimate --device cpu --json` means by them.
"""

from __future__ import annotations

import contextlib
import gc
import json
import os
import runpy
import sys
from collections.abc import Iterable
from typing import Any

import paddle

figures = {"parameterBytes": 0, "gradientBytes": 0, "optimizerBytes": 0}
flat_buffers: set[int] = set()


def note(field: str, tensors: Iterable[Any]) -> None:
    distinct = {
        tensor.data_ptr(): tensor.size * tensor.element_size() for tensor in tensors if tensor._is_initialized()
    }
    figures[field] = max(figures[field], sum(distinct.values()))


def note_parameters(parameters: list[Any]) -> None:
    # A recurrent layer's flat buffer is the memory of its other parameters.
    own = [parameter for parameter in parameters if id(parameter) not in flat_buffers]
    note("parameterBytes", own)
    note("gradientBytes", [parameter.grad for parameter in own if parameter.grad is not None])


def live_parameters() -> list[Any]:
    objects = gc.get_objects()
    flat_buffers.update(id(it._flat_weight[0]) for it in objects if issubclass(type(it), paddle.nn.layer.rnn.RNNBase))
    return [it for it in objects if type(it) is paddle.base.framework.EagerParamBase]


def watch_steps() -> None:
    apply = paddle.optimizer.Optimizer._apply_optimize
    optimizers: set[Any] = set()

    def watched(optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        result = apply(optimizer, *args, **kwargs)
        note_parameters(live_parameters())
        optimizers.add(optimizer)
        kinds = [states for each in optimizers for states in each._accumulators.values()]
        note("optimizerBytes", [state for states in kinds for state in states.values()])
        return result

    paddle.optimizer.Optimizer._apply_optimize = watched


def main() -> None:
    watch_steps()
    sys.argv = sys.argv[1:]
    with contextlib.redirect_stdout(sys.stderr):
        names = runpy.run_path(sys.argv[0], run_name="__main__")
    if not figures["parameterBytes"]:
        note_parameters(live_parameters())
    del names
    peak = paddle.base.core.host_memory_stat_peak_value("Allocated", 0)
    print(json.dumps({"peakAllocatedBytes": peak, **figures}), flush=True)
    # With its memory counters in use, Paddle 3.3 can spin forever while Python shuts down.
    os._exit(0)


if __name__ == "__main__":
    main()
