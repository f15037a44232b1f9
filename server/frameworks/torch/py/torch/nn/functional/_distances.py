"""Distances and similarities between vectors."""

from typing import Any

import torch
from torch._kernel_parts import autocast_operands


def cosine_similarity(x1: Any, x2: Any, dim: int = 1, eps: float = 1e-8) -> Any:
    first, second = torch.broadcast_tensors(*autocast_operands("cosine_similarity", x1, x2))
    first_length = first.norm(2, dim, keepdim=True).clone()
    second_length = second.norm(2, dim, keepdim=True).clone()
    return ((first / first_length) * (second / second_length)).sum(dim)


def pairwise_distance(x1: Any, x2: Any, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> Any:
    difference = x1 - x2
    return (difference + eps).norm(p, -1, keepdim=keepdim)
