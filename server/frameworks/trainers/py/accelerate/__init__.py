"""Accelerate. The installed package supplies the names that are not modelled."""

from typing import Any

import _vramlens

__overlay__ = True
__version__ = _vramlens.installed_version("accelerate") or "1.0.0"

_HOMES = {"Accelerator": "accelerator", "PartialState": "state", "DistributedType": "state"}


def notebook_launcher(function: Any, args: Any = (), *rest: Any, mixed_precision: Any = "no", **options: Any) -> None:
    _vramlens.environ()["ACCELERATE_MIXED_PRECISION"] = mixed_precision
    function(*args)


def skip_first_batches(dataloader: Any, num_batches: int = 0) -> Any:
    return dataloader


def __getattr__(name: str) -> Any:
    if name in _HOMES or name.endswith(("Kwargs", "Plugin", "Configuration")) or name == "find_executable_batch_size":
        return getattr(__import__(f"accelerate.{_HOMES.get(name, 'utils')}", fromlist=[name]), name)
    raise AttributeError(name)
