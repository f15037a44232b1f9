"""The installed configuration class, reading its file from a local folder or the cache."""

from typing import Any

import _vramlens
from huggingface_hub import _cache
from huggingface_hub._plumbing import nothing

__overlay__ = True

_installed = _vramlens.installed("transformers.configuration_utils")
PreTrainedConfig: Any = getattr(_installed, "PreTrainedConfig", None) or _installed.PretrainedConfig
PretrainedConfig = PreTrainedConfig

# Hardly any memory depends on the size of a classifier's head.
_USUAL_LABEL_COUNT = 2


def build_config(cls: Any, saved: dict[str, Any], options: dict[str, Any]) -> Any:
    """Options that come from unread data, such as label names, give way to the saved values."""
    known = {name: value for name, value in options.items() if not _vramlens.is_unknown(value)}
    if _vramlens.is_unknown(options.get("num_labels")) or _vramlens.is_unknown(options.get("id2label")):
        _vramlens.assume(f"The number of labels comes from data, and is taken to be {_USUAL_LABEL_COUNT}.")
        known["num_labels"] = _USUAL_LABEL_COUNT
    if _vramlens.is_unknown(options.get("vocab_size")):
        known["vocab_size"] = _vramlens.settle(options["vocab_size"], saved.get("vocab_size"))
    for name in ("id2label", "label2id"):
        labels = known.get(name)
        if labels is not None and (not labels or any(_vramlens.is_unknown(key) for key in labels)):
            del known[name]
    if hasattr(cls, "_decode_special_floats"):
        saved = cls._decode_special_floats(saved)
    return cls.from_dict(saved, **known)


def _from_pretrained(cls: Any, pretrained_model_name_or_path: Any, **options: Any) -> Any:
    saved = _cache.read_json(pretrained_model_name_or_path, "config.json", _cache.take_fetch_options(options))
    if saved is None:
        missing = _cache.missing_config(pretrained_model_name_or_path)
        return (missing, options) if options.get("return_unused_kwargs") else missing
    if saved.get("model_type", cls.model_type) != cls.model_type:
        # One tower of a composite model, such as CLIP's text encoder.
        parts = [part for part in saved.values() if isinstance(part, dict) and part.get("model_type") == cls.model_type]
        saved = saved.get(getattr(cls, "base_config_key", "")) or (parts[0] if parts else saved)
    return build_config(cls, saved, options)


def _save_pretrained(config: Any, save_directory: object = None, *args: object, **options: object) -> None:
    _cache.write_json(save_directory, "config.json", config.to_dict)


PreTrainedConfig.from_pretrained = classmethod(_from_pretrained)
PreTrainedConfig.save_pretrained = _save_pretrained
PreTrainedConfig.to_json_file = nothing
PreTrainedConfig.__repr__ = lambda self: type(self).__name__
