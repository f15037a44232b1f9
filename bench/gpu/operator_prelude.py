"""What the programs of the operator sweep can use. The tests run this same text through the estimator."""

from typing import Any

import torch
import torch.nn.functional as F  # noqa: F401
from torch import nn  # noqa: F401

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
f32, f16, bf16, f64 = torch.float32, torch.float16, torch.bfloat16, torch.float64
MARK_BYTES = 1021
leaves: list[torch.Tensor] = []


def mark() -> None:
    """Separates two phases by an allocation of a size that nothing else has."""
    torch.empty(MARK_BYTES, dtype=torch.uint8, device=DEVICE)


def c(*shape: int, dtype: torch.dtype = f32) -> torch.Tensor:
    """A constant."""
    return torch.full(shape, 0.5, dtype=dtype, device=DEVICE)


def p(*shape: int, dtype: torch.dtype = f32) -> torch.Tensor:
    """A parameter."""
    leaves.append(c(*shape, dtype=dtype).requires_grad_())
    return leaves[-1]


def t(*shape: int, dtype: torch.dtype = f32) -> torch.Tensor:
    """An activation: it needs a gradient, and outlives the forward pass only if the operator saves it."""
    return p(*shape, dtype=dtype).clone()


def last(x: torch.Tensor) -> torch.Tensor:
    """Moves the last dimension to second place, which gives channels-last strides."""
    return x.movedim(-1, 1)


def ids(high: int, *shape: int) -> torch.Tensor:
    return torch.randint(high, shape, device=DEVICE)


def keep(*shape: int) -> torch.Tensor:
    return torch.ones(shape, dtype=torch.bool, device=DEVICE)


def first(result: Any) -> torch.Tensor:
    return result if isinstance(result, torch.Tensor) else first(result[0])
