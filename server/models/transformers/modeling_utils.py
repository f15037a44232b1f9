"""The installed `PreTrainedModel`, without weight files, initialisation or checks of the machine."""

from typing import Any

import _vramlens
import torch
from huggingface_hub import _cache
from huggingface_hub._plumbing import nothing

from transformers import _loading
from transformers._stand_in_batch import accept_lost_batches
from transformers.utils.import_utils import major_version

__overlay__ = True

_installed = _vramlens.installed("transformers.modeling_utils")
PreTrainedModel: Any = _installed.PreTrainedModel


def _choose_attention(model: Any, requested: str | None, *args: Any, **options: Any) -> str:
    if requested is None:
        # The library trusts PyTorch's attention from 2.1.1.
        return "sdpa" if model._supports_sdpa and torch.__version__ >= "2.1.1" else "eager"
    if "flash" in requested or "flex" in requested:
        _vramlens.assume(f"{requested} is taken to use the memory of PyTorch's own flash attention.")
        # Before its attention interface, transformers called the compiled package from each model's own class.
        return "flash_attention_2" if hasattr(_installed, "AttentionInterface") else "sdpa"
    return requested


def _autoset_attention(cls: Any, config: Any, *args: Any, **options: Any) -> Any:
    config._attn_implementation = _choose_attention(cls, getattr(config, "_attn_implementation_internal", None))
    return config


def _source_mentions(cls: Any, text: str) -> bool:
    path = getattr(_vramlens.import_module(cls.__module__), "__file__", None)
    return path is not None and text in _vramlens.read_text(path)


def _choose_experts(model: Any, requested: str | None) -> str:
    return requested or ("grouped_mm" if model._can_set_experts_implementation() else "eager")


def _finish_building(model: Any) -> None:
    """In place of `init_weights`, which every model calls last."""
    accept_lost_batches(type(model))
    if major_version() >= 5:
        model.tie_weights(recompute_mapping=False)
    else:
        model.tie_weights()


def _resize_token_embeddings(model: Any, new_num_tokens: Any = None, pad_to_multiple_of: Any = None, **_: Any) -> Any:
    # A tokenizer's size is a guess, made from the model's own. New rows would only be initialised from the old.
    size = None if _vramlens.is_unknown(new_num_tokens) else new_num_tokens
    if major_version() < 5 and "mean_resizing" not in _resize.__code__.co_varnames:
        return _resize(model, size, pad_to_multiple_of)
    return _resize(model, size, pad_to_multiple_of, mean_resizing=False)


def _save_pretrained(model: torch.nn.Module, save_directory: object = None, *args: object, **options: object) -> None:
    config, dtype = model.config, model.dtype
    key = "dtype" if hasattr(config, "dtype") else "torch_dtype"
    _cache.write_json(save_directory or options.get("repo_id"), "config.json", lambda: {**config.to_dict(), key: dtype})


_resize = PreTrainedModel.resize_token_embeddings

# Patched in place, since the installed module's own subclasses must change too.
PreTrainedModel.from_pretrained = classmethod(_loading.from_pretrained)
PreTrainedModel._from_config = classmethod(_loading.from_config)
PreTrainedModel._check_and_adjust_attn_implementation = _choose_attention
PreTrainedModel._autoset_attn_implementation = classmethod(_autoset_attention)
PreTrainedModel._check_and_adjust_experts_implementation = _choose_experts
PreTrainedModel._can_set_experts_implementation = classmethod(
    lambda cls: _source_mentions(cls, "@use_experts_implementation")
)
PreTrainedModel._can_set_attn_implementation = classmethod(lambda cls: _source_mentions(cls, "ALL_ATTENTION_FUNCTIONS"))
PreTrainedModel.can_generate = classmethod(lambda cls: hasattr(cls, "generate"))
PreTrainedModel.init_weights = _finish_building
PreTrainedModel.resize_token_embeddings = _resize_token_embeddings
PreTrainedModel.initialize_weights = PreTrainedModel.init_parallel_plans = nothing
PreTrainedModel.save_pretrained = PreTrainedModel.push_to_hub = PreTrainedModel._save_config = _save_pretrained
PreTrainedModel.warn_if_padding_and_no_attention_mask = nothing
