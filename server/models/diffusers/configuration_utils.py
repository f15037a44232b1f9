"""The installed `ConfigMixin`, reading its file from a local folder or the cache."""

import inspect
from typing import Any

import _vramlens
from huggingface_hub import _cache

__overlay__ = True

ConfigMixin: Any = _vramlens.installed("diffusers.configuration_utils").ConfigMixin


def _load_config(cls: Any, pretrained_model_name_or_path: Any, **options: Any) -> Any:
    name, folder = pretrained_model_name_or_path, options.get("subfolder")
    saved = _cache.read_json(name, cls.config_name, options)
    return (
        _cache.missing_config(name, f"{folder}/{cls.config_name}" if folder else cls.config_name)
        if saved is None
        else saved
    )


def _from_config(cls: Any, config: Any = None, return_unused_kwargs: bool = False, **options: Any) -> Any:
    if _vramlens.is_unknown(config):
        return config
    accepted = inspect.signature(cls.__init__).parameters
    defaulted = config.get("_use_default_values", ())
    given = {**{name: value for name, value in config.items() if name not in defaulted}, **options}
    built = cls(**{name: value for name, value in given.items() if name in accepted})
    return (built, {}) if return_unused_kwargs else built


def save_config(part: Any, save_directory: object = None, *args: object, **options: object) -> None:
    config = getattr(part, "_internal_dict", {})
    _cache.write_json(save_directory, part.config_name, lambda: dict(config))


ConfigMixin.load_config = classmethod(_load_config)
ConfigMixin.from_config = classmethod(_from_config)
ConfigMixin.save_config = save_config
LegacyConfigMixin = ConfigMixin
