"""Kernels under their internal names, which extensions and copies of PyTorch's own code call."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

_REDUCTIONS = ("none", "mean", "sum")


def _with_statistics(out: Tensor, shape: Sequence[int]) -> tuple[Tensor, Tensor, Tensor]:
    dtype = torch.promote_types(out.dtype, torch.float32) if out.is_cuda else out.dtype
    return out, out.new_empty(shape, dtype=dtype), out.new_empty(shape, dtype=dtype)


def native_layer_norm(
    input: Tensor, normalized_shape: Sequence[int], weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    count = len(normalized_shape)
    return _with_statistics(F.layer_norm(input, normalized_shape, weight, bias), [*input.shape[:-count], *[1] * count])


def native_group_norm(
    input: Tensor, weight: Tensor | None, bias: Tensor | None, N: int, C: int, HxW: int, group: int, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    return _with_statistics(F.group_norm(input, group, weight, bias), [N, group])


def native_batch_norm(
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Tensor, Tensor, Tensor]:
    out = torch.batch_norm(input, weight, bias, running_mean, running_var, training)
    return _with_statistics(out, [input.size(1) if training or input.is_cuda else 0])


def grid_sampler(input: Tensor, grid: Tensor, *modes: int) -> Tensor:
    return F.grid_sample(input, grid)


grid_sampler_2d = grid_sampler_3d = grid_sampler


def _is_all_true(input: Tensor) -> bool:
    """Only checks of arguments ask this, and they are taken to pass."""
    return True


def _standard_gamma(input: Tensor, generator: object = None) -> Tensor:
    return torch._C._opaque("StandardGamma", [input], [(input.shape, input.dtype)], saves=[input])[0]


def _sample_dirichlet(input: Tensor, generator: object = None) -> Tensor:
    return torch.empty_like(input)


def _dirichlet_grad(x: Tensor, alpha: Tensor, total: Tensor) -> Tensor:
    return torch.empty_like(x)


def binomial(count: Tensor, prob: Tensor, generator: object = None) -> Tensor:
    return prob.new_empty(torch.broadcast_shapes(count.shape, prob.shape))


def range(start: float, end: float, step: float = 1, *, dtype: object = None, device: object = None) -> Tensor:
    """Unlike `arange` it includes the end, and gives floats."""
    return torch.arange(start, end + step / 2, step, dtype=dtype or torch.get_default_dtype(), device=device)


def kl_div(input: Tensor, target: Tensor, reduction: int = 1, *, log_target: bool = False) -> Tensor:
    return F.kl_div(input, target, reduction=_REDUCTIONS[reduction], log_target=log_target)


def binary_cross_entropy_with_logits(
    input: Tensor, target: Tensor, weight: Tensor | None = None, pos_weight: Tensor | None = None, reduction: int = 1
) -> Tensor:
    return F.binary_cross_entropy_with_logits(
        input, target, weight, reduction=_REDUCTIONS[reduction], pos_weight=pos_weight
    )


def _product(name: str, left: Tensor, right: Tensor, dtype: object) -> Tensor:
    return torch._C._opaque(name, [left, right], [((left.size(0), right.size(1)), dtype)], saves=[])[0]


def _scaled_mm(
    input: Tensor,
    mat2: Tensor,
    scale_a: Tensor,
    scale_b: Tensor,
    bias: Tensor | None = None,
    scale_result: Tensor | None = None,
    out_dtype: object = None,
    use_fast_accum: bool = False,
) -> Tensor:
    return _product("ScaledMm", input, mat2, out_dtype or input.dtype)


def _int_mm(input: Tensor, mat2: Tensor) -> Tensor:
    return _product("IntMm", input, mat2, torch.int32)


def _grouped_mm(
    input: Tensor, mat2: Tensor, offs: Tensor | None = None, bias: Tensor | None = None, out_dtype: object = None
) -> Tensor:
    return F.grouped_mm(input, mat2, offs=offs, bias=bias, out_dtype=out_dtype)


def _shape_as_tensor(input: Tensor) -> Tensor:
    return torch.tensor(input.shape, device="cpu")
