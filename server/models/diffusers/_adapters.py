"""LoRA files. The library builds adapters from the names and shapes in one, which is never read."""

from collections.abc import Mapping

import _vramlens
import torch
from _trainers import is_a
from huggingface_hub import _cache
from huggingface_hub._plumbing import nothing

_FILE = "lora_sizes.json"
# These work on adapter layers, and allocate nothing that lasts.
_SWITCHES = "set_adapters fuse_lora unfuse_lora enable_lora disable_lora delete_adapters set_lora_device".split()


def _save_lora_weights(save_directory: object, *args: object, **options: object) -> None:
    """Each component's adapters come as `<component>_lora_layers`."""
    sizes = {
        name.removesuffix("_lora_layers"): sum(tensor.numel() for tensor in layers.values())
        for name, layers in options.items()
        if name.endswith("_lora_layers") and is_a(layers, Mapping)
    }
    _cache.write_json(save_directory, _FILE, sizes.copy)


def _load_lora_weights(
    pipeline: object, pretrained_model_name_or_path_or_dict: object, *args: object, **options: object
) -> None:
    source = pretrained_model_name_or_path_or_dict
    sizes = None if is_a(source, Mapping) else _cache.read_json(source, _FILE, {})
    if not sizes:
        _vramlens.assume("The LoRA's file is not read, so its weights are left out.", tentative=True)
    for name, count in (sizes or {}).items():
        model = getattr(pipeline, name, None)
        if is_a(model, torch.nn.Module):
            weights = torch.empty(count, dtype=model.dtype, device=next(model.parameters()).device)
            model.register_parameter("_lora_weights", torch.nn.Parameter(weights, requires_grad=False))


def _unload_lora_weights(pipeline: object, *args: object, **options: object) -> None:
    for model in vars(pipeline).values():
        if is_a(model, torch.nn.Module):
            model._parameters.pop("_lora_weights", None)


def model_adapter_files(pipeline_class: type) -> None:
    if not hasattr(pipeline_class, "load_lora_weights"):
        return
    methods = {
        **dict.fromkeys(_SWITCHES, nothing),
        "save_lora_weights": staticmethod(_save_lora_weights),
        "load_lora_weights": _load_lora_weights,
        "unload_lora_weights": _unload_lora_weights,
    }
    for name, method in methods.items():
        setattr(pipeline_class, name, method)
