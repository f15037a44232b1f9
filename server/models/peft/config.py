"""The installed configuration classes, reading their file from a local folder or the cache."""

import _vramlens
from huggingface_hub import _cache

__overlay__ = True

PeftConfigMixin = _vramlens.installed("peft.config").PeftConfigMixin
_FILE = "adapter_config.json"


def config_from(saved: _cache.Saved) -> object:
    """Settings that this version lacks are dropped, as the library drops them."""
    from peft import get_peft_config

    known = get_peft_config({"peft_type": saved["peft_type"]})
    return get_peft_config(
        {name: value for name, value in saved.items() if hasattr(known, name) and not isinstance(value, dict)}
    )


def _from_pretrained(cls: type, pretrained_model_name_or_path: object, **options: object) -> object:
    saved = _cache.read_json(pretrained_model_name_or_path, _FILE, options)
    return _cache.missing_config(pretrained_model_name_or_path, _FILE) if saved is None else config_from(saved)


def _save_pretrained(config: object, save_directory: object, **options: object) -> None:
    fields = getattr(config, "__dataclass_fields__")  # noqa: B009
    _cache.write_json(
        save_directory, _FILE, lambda: {name: getattr(config, name) for name in fields if fields[name].init}
    )


PeftConfigMixin.from_pretrained = classmethod(_from_pretrained)
PeftConfigMixin.save_pretrained = _save_pretrained
