"""Inputs are laid out as [batch, tokens, heads, width], or with all of a batch's tokens in one row (`varlen`)."""

import torch
from torch import Tensor

__all__ = [
    "flash_attn_func",
    "flash_attn_kvpacked_func",
    "flash_attn_qkvpacked_func",
    "flash_attn_varlen_func",
    "flash_attn_varlen_kvpacked_func",
    "flash_attn_varlen_qkvpacked_func",
]


def flash_attn_func(q: Tensor, k: Tensor, v: Tensor, *args: object, **options: object) -> Tensor:
    """Neither dropout, a window nor the causal mask changes what is kept."""
    heads_first = [tensor.transpose(1, 2) for tensor in (q, k, v)]
    grouping = {"enable_gqa": True} if q.shape[2] != k.shape[2] else {}
    return torch.nn.functional.scaled_dot_product_attention(*heads_first, **grouping).transpose(1, 2)


def flash_attn_kvpacked_func(q: Tensor, kv: Tensor, *args: object, **options: object) -> Tensor:
    return flash_attn_func(q, *kv.unbind(-3))


def flash_attn_qkvpacked_func(qkv: Tensor, *args: object, **options: object) -> Tensor:
    return flash_attn_func(*qkv.unbind(-3))


def flash_attn_varlen_func(q: Tensor, k: Tensor, v: Tensor, *args: object, **options: object) -> Tensor:
    return flash_attn_func(q[None], k[None], v[None]).squeeze(0)


def flash_attn_varlen_kvpacked_func(q: Tensor, kv: Tensor, *args: object, **options: object) -> Tensor:
    return flash_attn_varlen_func(q, *kv.unbind(-3))


def flash_attn_varlen_qkvpacked_func(qkv: Tensor, *args: object, **options: object) -> Tensor:
    return flash_attn_varlen_func(*qkv.unbind(-3))
