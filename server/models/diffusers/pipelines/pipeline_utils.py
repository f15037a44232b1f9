"""Pipelines are assembled from `model_index.json`. Calling one follows its installed code."""

import inspect
from typing import Any

import _vramlens
import torch
from diffusers._adapters import model_adapter_files
from diffusers._denoising import shorten_denoising
from diffusers._offloading import offload_layers, offload_models
from huggingface_hub import _cache
from huggingface_hub._plumbing import nothing

__overlay__ = True

DiffusionPipeline: Any = _vramlens.installed("diffusers.pipelines.pipeline_utils").DiffusionPipeline


def _quantization_of(part: str, config: Any) -> object:
    if config is None or config.quant_mapping:
        return config and config.quant_mapping.get(part)
    wanted = config.components_to_quantize
    if wanted and part not in ([wanted] if isinstance(wanted, str) else wanted):
        return None
    switch = {"bitsandbytes_4bit": "load_in_4bit", "bitsandbytes_8bit": "load_in_8bit"}.get(config.quant_backend)
    return {**config.quant_kwargs, **({switch: True} if switch else {"quant_method": config.quant_backend})}


def _class_of(library: str | None, class_name: str) -> Any:
    module = library if library in ("diffusers", "transformers") else f"diffusers.pipelines.{library}"
    return None if library is None else getattr(_vramlens.import_module(module), class_name)


def _load_component(name: Any, folder: str, entry: Any, options: dict[str, Any]) -> Any:
    kind = _class_of(*entry) if isinstance(entry, list) else entry
    if not hasattr(kind, "from_pretrained"):
        return kind
    dtype = options.get("torch_dtype") or options.get("dtype") or torch.float32
    dtype = dtype.get(folder, dtype.get("default", torch.float32)) if isinstance(dtype, dict) else dtype
    quantization = _quantization_of(folder, options.get("quantization_config"))
    settings = {"torch_dtype": dtype, "quantization_config": quantization} if issubclass(kind, torch.nn.Module) else {}
    return kind.from_pretrained(name, subfolder=folder, cache_dir=options.get("cache_dir"), **settings)


def _from_pretrained(cls: Any, pretrained_model_name_or_path: Any, **options: Any) -> Any:
    name = pretrained_model_name_or_path
    index = _cache.read_json(name, "model_index.json", options)
    if index is None:
        return _cache.missing_config(name, "model_index.json")
    if cls is DiffusionPipeline or not issubclass(cls, DiffusionPipeline):
        cls = getattr(_vramlens.import_module("diffusers"), index["_class_name"])
    components = {}
    for part, parameter in list(inspect.signature(cls.__init__).parameters.items())[1:]:
        if part in options or part in index:
            components[part] = options[part] if part in options else _load_component(name, part, index[part], options)
        elif parameter.default is parameter.empty:
            components[part] = None
    pipeline = cls(**components)
    return pipeline.to("cuda") if options.get("device_map") else pipeline


def _save_pretrained(pipeline: object, save_directory: object = None, *args: object, **options: object) -> None:
    index: _cache.Saved = {"_class_name": type(pipeline).__name__}
    for name, part in vars(pipeline).items():
        if not _vramlens.is_unknown(part) and hasattr(part, "save_pretrained") and hasattr(part, "from_pretrained"):
            index[name] = type(part)
            part.save_pretrained(f"{save_directory}/{name}")
    _cache.write_json(save_directory, "model_index.json", index.copy)


def _register_modules(pipeline: Any, **parts: Any) -> None:
    vars(pipeline).update(parts)


def _models(pipeline: Any) -> list[Any]:
    return [part for part in vars(pipeline).values() if isinstance(part, torch.nn.Module)]


def _to(pipeline: Any, *args: Any, torch_dtype: Any = None, **options: Any) -> Any:
    for model in _models(pipeline):
        model.to(*args, **options, **({} if torch_dtype is None else {"dtype": torch_dtype}))
    return pipeline


def _offload_models(pipeline: Any, *args: Any, **options: Any) -> None:
    offload_models(_models(pipeline))
    pipeline._runs_on = torch.device("cuda")


def _offload_layers(pipeline: Any, *args: Any, **options: Any) -> None:
    for model in _models(pipeline):
        offload_layers(model)
    pipeline._runs_on = torch.device("cuda")


def _offload_groups(pipeline: Any, *args: Any, **options: Any) -> None:
    from diffusers.models.modeling_utils import ModelMixin

    for model in _models(pipeline):
        ModelMixin.enable_group_offload(model, **options)
    pipeline._runs_on = torch.device("cuda")


def _adapt(cls: type, **options: object) -> None:
    shorten_denoising(cls)
    model_adapter_files(cls)


def _device(pipeline: Any) -> torch.device:
    return vars(pipeline).get("_runs_on") or _models(pipeline)[0].device


DiffusionPipeline.from_pretrained = classmethod(_from_pretrained)
DiffusionPipeline.register_modules = _register_modules
DiffusionPipeline.__setattr__ = object.__setattr__
DiffusionPipeline.to = _to
DiffusionPipeline.device = DiffusionPipeline._execution_device = property(_device)
DiffusionPipeline.enable_model_cpu_offload = _offload_models
DiffusionPipeline.enable_sequential_cpu_offload = _offload_layers
DiffusionPipeline.enable_group_offload = _offload_groups
DiffusionPipeline.save_pretrained = _save_pretrained
DiffusionPipeline.__init_subclass__ = classmethod(_adapt)
DiffusionPipeline.maybe_free_model_hooks = nothing
DiffusionPipeline.enable_xformers_memory_efficient_attention = nothing
