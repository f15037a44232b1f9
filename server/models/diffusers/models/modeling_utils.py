"""The installed `ModelMixin`, without weight files or a choice of attention kernel."""

from typing import Any

import _vramlens
import torch
from diffusers.configuration_utils import save_config
from huggingface_hub._plumbing import nothing

__overlay__ = True

ModelMixin: Any = _vramlens.installed("diffusers.models.modeling_utils").ModelMixin


def _from_pretrained(cls: Any, pretrained_model_name_or_path: Any, **options: Any) -> Any:
    model = cls.from_config(cls.load_config(pretrained_model_name_or_path, **options), **options)
    if _vramlens.is_unknown(model):
        return model
    dtype = options.get("torch_dtype") or options.get("dtype")
    if dtype is not None:
        model.to(dtype)
    if options.get("quantization_config") is not None:
        from transformers._quantization import quantize, settings_of

        quantize(model, settings_of(options["quantization_config"]) or {})
        model.cuda()
    if options.get("device_map") is not None:
        from transformers._device_map import dispatch

        dispatch(model, options["device_map"], options.get("max_memory"))
    return model.eval()


def _enable_group_offload(model: torch.nn.Module, *devices: object, **options: Any) -> None:
    from diffusers._offloading import offload_blocks, offload_layers

    if options.get("offload_type", "block_level") == "block_level":
        offload_blocks(model, options.get("num_blocks_per_group") or 1)
    else:
        offload_layers(model)
    model._runs_on = torch.device("cuda")


ModelMixin.enable_group_offload = _enable_group_offload
ModelMixin.from_pretrained = classmethod(_from_pretrained)
ModelMixin.save_pretrained = save_config
# These kernels keep what PyTorch's fused attention keeps.
ModelMixin.enable_xformers_memory_efficient_attention = ModelMixin.set_attention_backend = nothing
ModelMixin.to, ModelMixin.cuda = torch.nn.Module.to, torch.nn.Module.cuda
ModelMixin.dtype = property(lambda model: next(p.dtype for p in model.parameters() if p.is_floating_point()))
ModelMixin.device = property(lambda model: vars(model).get("_runs_on") or next(iter(model.parameters())).device)
LegacyModelMixin = ModelMixin
