"""Models register themselves when their module is imported, so here a text scan finds the one module that is needed."""

import os
from typing import Any

import _vramlens

__overlay__ = True
_installed = _vramlens.installed(__name__)
if _vramlens.is_unknown(_installed):
    _installed = _vramlens.installed("timm.models.registry")


def _register(model_name: str) -> bool:
    name = model_name.partition(".")[0]
    if name not in _installed._model_entrypoints:
        module = _vramlens.module_defining(os.path.dirname(_installed.__file__), name)
        if module is not None:
            getattr(_vramlens.import_module(f"timm.models.{module}"), name)
    return name in _installed._model_entrypoints


def is_model(model_name: str) -> bool:
    return _register(model_name)


def model_entrypoint(model_name: str, module_filter: Any = None) -> Any:
    if not _register(model_name):
        raise RuntimeError(f"Unknown model ({model_name})")
    return _installed._model_entrypoints[model_name.partition(".")[0]]


def list_models(*args: Any, **options: Any) -> Any:
    return _vramlens.unknown("timm's models are not listed")
