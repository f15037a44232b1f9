"""The installed `PeftModel`, without its weight files."""

from typing import Any

import _vramlens
from huggingface_hub import _cache

__overlay__ = True

PeftModel: Any = _vramlens.installed("peft.peft_model").PeftModel


def read_adapter(model_id: Any, is_trainable: bool, options: dict[str, Any]) -> Any:
    """The saved adapter's configuration, or None."""
    from peft.config import config_from

    saved = _cache.read_json(model_id, "adapter_config.json", options)
    if saved is None:
        _cache.missing_config(model_id, "adapter_config.json")
        return None
    return config_from({**saved, "inference_mode": not is_trainable})


def _from_pretrained(
    cls: Any, model: Any, model_id: Any, adapter_name: str = "default", is_trainable: bool = False, **options: Any
) -> Any:
    from peft import get_peft_model

    config = options.get("config") or read_adapter(model_id, is_trainable, options)
    if config is None or _vramlens.is_unknown(model):
        return model
    return get_peft_model(model, config, adapter_name).train(is_trainable)


def _load_adapter(model: Any, model_id: Any, adapter_name: str, is_trainable: bool = False, **options: Any) -> None:
    config = None if adapter_name in model.peft_config else read_adapter(model_id, is_trainable, options)
    if config is not None:
        model.add_adapter(adapter_name, config)


def _save_pretrained(model: Any, save_directory: object = None, *args: object, **options: object) -> None:
    model.active_peft_config.save_pretrained(save_directory or options.get("repo_id"))


PeftModel.from_pretrained = classmethod(_from_pretrained)
PeftModel.load_adapter = _load_adapter
PeftModel.save_pretrained = PeftModel.push_to_hub = PeftModel._save_config = _save_pretrained
