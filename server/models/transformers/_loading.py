"""Builds a model as `from_pretrained` would leave it: its dtypes, quantized layers and devices."""

import copy
from typing import Any

import _vramlens
import torch
from huggingface_hub import _cache

from transformers.utils.import_utils import major_version

# Arguments for the loader, which must not reach the configuration or the model's constructor.
_LOADER_OPTIONS = (
    "adapter_kwargs adapter_name allow_all_kernels attn_implementation device_map device_mesh disable_mmap "
    "distributed_config dtype experts_implementation from_flax from_tf generation_config gguf_file "
    "ignore_mismatched_sizes kernel_config key_mapping load_in_4bit load_in_8bit low_cpu_mem_usage max_memory "
    "offload_buffers offload_folder offload_state_dict output_loading_info quantization_config state_dict torch_dtype "
    "tp_plan tp_size use_flash_attention_2 use_kernels bnb_4bit_compute_dtype bnb_4bit_quant_type "
    "bnb_4bit_use_double_quant _fast_init _adapter"
).split()


def _take_loader_options(options: dict[str, Any]) -> dict[str, Any]:
    taken = {name: options.pop(name) for name in _LOADER_OPTIONS if name in options}
    return {name: value for name, value in taken.items() if value is not None}


def load_config(config_class: Any, name: Any, options: dict[str, Any]) -> tuple[Any, Any, dict[str, Any]]:
    """The base model's name, its configuration, and the options that the configuration did not take."""
    fetch, loader = _cache.take_fetch_options(options), _take_loader_options(options)
    config = options.pop("config", None)
    adapter = None if "_adapter" in loader else _cache.read_json(name, "adapter_config.json", fetch)
    if adapter is not None and _cache.read_json(name, "config.json", fetch) is None:
        loader["_adapter"], name = name, adapter.get("base_model_name_or_path")
    if config is None or (not _vramlens.is_unknown(config) and isinstance(config, str)):
        config, options = config_class.from_pretrained(config or name, return_unused_kwargs=True, **fetch, **options)
        options.pop("name_or_path", None)
        options.pop("return_unused_kwargs", None)
    return name, config, {**options, **fetch, **loader}


def _saved_dtype(config: Any) -> Any:
    return vars(config).get("dtype") or vars(config).get("torch_dtype")


def _choose_dtype(config: Any, loader: dict[str, Any], default: Any) -> Any:
    dtype = _vramlens.settle(loader.get("dtype", loader.get("torch_dtype", default)), "auto")
    if isinstance(dtype, dict):
        dtype = dtype.get("")
    if dtype == "auto":
        dtype = _saved_dtype(config)
    return getattr(torch, dtype) if isinstance(dtype, str) else dtype or torch.get_default_dtype()


def _construct(cls: Any, config: Any, dtype: Any, loader: dict[str, Any], args: Any, options: dict[str, Any]) -> Any:
    if loader.get("use_flash_attention_2"):
        config._attn_implementation = "flash_attention_2"
    for name in ("attn_implementation", "experts_implementation"):
        if name in loader:
            setattr(config, f"_{name}", loader[name])
    if major_version() >= 5:
        for part in (config, *[getattr(config, name) for name in config.sub_configs]):
            if part is not None:
                part.dtype = dtype
    outer = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    model = cls(config, *args, **options)
    torch.set_default_dtype(outer)
    return model


def from_config(cls: Any, config: Any, **options: Any) -> Any:
    loader = _take_loader_options(options)
    dtype = _choose_dtype(config, loader, "auto" if major_version() >= 5 else None)
    return _construct(cls, config, dtype, loader, (), options)


def _keep_in_float32(model: Any, dtype: Any) -> None:
    names = list(model._keep_in_fp32_modules or ()) if dtype == torch.float16 else []
    if dtype in (torch.float16, torch.bfloat16):
        names += getattr(model, "_keep_in_fp32_modules_strict", None) or ()
    for path, parameter in model.named_parameters() if names else ():
        if any(f".{name}." in f".{path}." for name in names):
            parameter.data = parameter.data.float()


def _quantization_of(config: Any, loader: dict[str, Any]) -> dict[str, Any] | None:
    given = loader.get("quantization_config") or getattr(config, "quantization_config", None)
    if _vramlens.is_unknown(given):
        _vramlens.assume(f"The weights are taken not to be quantized: {_vramlens.reason_of(given)}.", tentative=True)
        return None
    if given is not None:
        from transformers._quantization import settings_of

        return settings_of(given)
    return loader if loader.get("load_in_4bit") or loader.get("load_in_8bit") else None


def from_pretrained(cls: Any, pretrained_model_name_or_path: Any, *args: Any, **options: Any) -> Any:
    name, config, options = load_config(cls.config_class, pretrained_model_name_or_path, options)
    if _vramlens.is_unknown(config):
        return config
    fetch, loader = _cache.take_fetch_options(options), _take_loader_options(options)
    config = copy.deepcopy(config)
    config.name_or_path = "" if _vramlens.is_unknown(name) else name
    quantization = _quantization_of(config, loader)
    older_default = torch.float16 if quantization else None
    dtype = _choose_dtype(config, loader, "auto" if major_version() >= 5 else older_default)
    saved = getattr(config, "quantization_config", None)
    if isinstance(saved, dict) and saved.get("quant_method") == "mxfp4" and not _saved_dtype(config):
        # Such a checkpoint names no dtype, and holds its other weights in this one.
        dtype = torch.bfloat16
    model = _construct(cls, config, dtype, loader, args, options)
    if major_version() >= 5:
        # Its loader makes new parameters, so those that a constructor froze are trained again.
        for parameter in [each for each in model.parameters() if not each.requires_grad and each.is_floating_point()]:
            parameter.requires_grad = True
    _keep_in_float32(model, dtype)
    device_map = loader.get("device_map")
    if quantization:
        from transformers._quantization import quantize

        quantize(model, quantization)
        device_map = {"": torch.cuda.current_device()} if device_map is None else device_map
    if device_map is not None:
        from transformers._device_map import dispatch

        dispatch(model, device_map, loader.get("max_memory"))
    if "tp_plan" in loader or "distributed_config" in loader:
        _vramlens.assume("Tensor parallelism is not modelled: the whole model is placed on one GPU.", tentative=True)
        model.cuda()
    if model.can_generate():
        saved = _cache.read_json(name, "generation_config.json", fetch)
        model.generation_config.update(**(saved or {}))
    if "_adapter" in loader:
        from peft import PeftModel

        model = PeftModel.from_pretrained(model, loader["_adapter"], **fetch)
    model.eval()
    return (model, {}) if loader.get("output_loading_info") else model
