from typing import Any

import _vramlens
from diffusers.configuration_utils import save_config
from huggingface_hub import _cache

__overlay__ = True

SchedulerMixin: Any = _vramlens.installed("diffusers.schedulers.scheduling_utils").SchedulerMixin


def _from_pretrained(cls: Any, pretrained_model_name_or_path: Any = None, subfolder: Any = None, **options: Any) -> Any:
    """A scheduler's tables are tiny, so its defaults serve where its file is missing."""
    saved = _cache.read_json(pretrained_model_name_or_path, cls.config_name, {**options, "subfolder": subfolder})
    return cls.from_config(saved or {}, **options)


SchedulerMixin.from_pretrained = classmethod(_from_pretrained)
SchedulerMixin.save_pretrained = save_config
