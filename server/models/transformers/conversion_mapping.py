"""The table of renamed checkpoint keys takes long to build, and no checkpoint is read. But peft consults it."""

import _vramlens

__overlay__ = True

_installed = _vramlens.installed("transformers.conversion_mapping")


def get_model_conversion_mapping(model: object, *args: object, **options: object) -> list[object]:
    return []


def get_checkpoint_conversion_mapping(model_type: str) -> object:
    is_listed = f'"{model_type}"' in _vramlens.read_text(_installed.__file__)
    return _installed.get_checkpoint_conversion_mapping(model_type) if is_listed else None
