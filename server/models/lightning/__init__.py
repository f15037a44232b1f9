"""Lightning and Fabric. Their names have moved between releases, so every module path leads to this one namespace."""

import sys
from typing import Any

import _vramlens
from _trainers import Options, keep

__flat__ = True
__version__ = _vramlens.installed_version("lightning") or _vramlens.installed_version("pytorch_lightning") or "2.6.0"

_HOMES = {
    "_module": "LightningModule LightningDataModule AttributeDict",
    "_trainer": "Trainer",
    "_fabric": "Fabric",
    "_cli": "LightningCLI instantiate_class",
    "_data": "CombinedLoader move_data_to_device apply_to_collection",
    "_strategies": "DDPStrategy DDPPlugin FSDPStrategy DeepSpeedStrategy SingleDeviceStrategy ModelParallelStrategy",
    "_callbacks": "Callback BaseFinetuning GradientAccumulationScheduler StochasticWeightAveraging",
}
_PATHS = (
    "pytorch fabric core module lightning datamodule trainer callbacks loggers utilities strategies plugins profilers "
    "profiler cli tuner seed rank_zero distributed types model_checkpoint early_stopping progress precision base ddp "
    "accelerators environments combined_loader model_summary wandb tensorboard csv_logs logger exceptions parsing"
)
_QUIET_CALLBACKS = ("Checkpoint", "Stopping", "Monitor", "Bar", "BarBase", "Summary", "Timer", "Writer", "Finder")
_INERT_WORDS = ("logger", "profiler", "rank_zero", "seed", "environment", "summar", "theme", "warning", "grad_norm")

rank_zero_only: Any = keep
rank_zero_only.rank = 0
rank_zero_experiment = keep
MixedPrecision = Precision = Options
MisconfigurationException = RuntimeError


def __getattr__(name: str) -> Any:
    if name in _PATHS.split():
        return sys.modules[__name__]
    for home, names in _HOMES.items():
        if name in names.split():
            return getattr(__import__(f"lightning.{home}", fromlist=[name]), name)
    if name.endswith(_QUIET_CALLBACKS):
        from lightning._callbacks import QuietCallback

        globals()[name] = type(name, (QuietCallback,), {})
        return globals()[name]
    if name in ("Tuner", "summarize") or any(word in name.lower() for word in _INERT_WORDS):
        return _vramlens.inert(name)
    raise AttributeError(name)
