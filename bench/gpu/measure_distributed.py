"""Measure the first rank of each case in test/fixtures/distributed on one GPU.

    python measure_distributed.py OUT_FOLDER [CASE ...]

PyTorch's fake process group stands in for the other ranks: collectives return at once, and everything that
PyTorch allocates around them is real.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

CASES = Path(__file__).resolve().parents[2] / "test" / "fixtures" / "distributed"


def stand_in_for_other_ranks() -> None:
    import torch
    import torch.distributed as dist
    from torch.nn.parallel import DistributedDataParallel
    from torch.testing._internal.distributed.fake_pg import FakeStore

    initialise = dist.init_process_group

    def initialise_fake(*_: Any, **__: Any) -> None:
        initialise("fake", rank=0, world_size=int(os.environ["WORLD_SIZE"]), store=FakeStore())

    # The fake group's futures are empty, which DDP rejects. Like an all-reduce, this leaves the result in the bucket.
    def reduce_in_place(state: object, bucket: dist.GradBucket) -> torch.futures.Future[torch.Tensor]:
        reduced: torch.futures.Future[torch.Tensor] = torch.futures.Future()
        reduced.set_result(bucket.buffer())
        return reduced

    construct = DistributedDataParallel.__init__

    def construct_with_hook(self: Any, *args: Any, **kwargs: Any) -> None:
        construct(self, *args, **kwargs)
        self.register_comm_hook(None, reduce_in_place)

    DistributedDataParallel.__init__ = construct_with_hook
    dist.init_process_group = initialise_fake

    # The fake group may leave an output unwritten, and DeepSpeed skips any step whose gradients are not finite.
    def zeroing(collective: Any) -> Any:
        def run(*args: Any, **kwargs: Any) -> Any:
            output = args[0] if args else kwargs.get("output_tensor", kwargs.get("output"))
            output.detach().zero_()
            return collective(*args, **kwargs)

        return run

    if any(argument.endswith("zero.py") for argument in sys.argv):
        dist.all_gather_into_tensor = zeroing(dist.all_gather_into_tensor)
        dist.reduce_scatter_tensor = zeroing(dist.reduce_scatter_tensor)


def measure_all(out: Path, names: list[str]) -> None:
    runs = {}
    for name, case in json.loads((CASES / "cases.json").read_text()).items():
        if names and name not in names:
            continue
        rank = {"RANK": "0", "LOCAL_RANK": "0", "WORLD_SIZE": str(case["gpus"]), "OMP_NUM_THREADS": "1"}
        outputs = ["--steps", "100", "--trace", out / f"{name}.tsv.gz", out / f"{name}.json"]
        command = [sys.executable, __file__, *outputs, CASES / case.get("script", "train.py"), *case["args"].split()]
        with open(out / f"{name}.log", "w") as log:
            runs[name] = subprocess.Popen(command, env={**os.environ, **rank}, stdout=log, stderr=log)
    for name, run in runs.items():
        print(name, "failed" if run.wait() else "measured", flush=True)


if __name__ == "__main__":
    if "RANK" in os.environ:
        import measure

        stand_in_for_other_ranks()
        measure.main()
    else:
        measure_all(Path(sys.argv[1]), sys.argv[2:])
