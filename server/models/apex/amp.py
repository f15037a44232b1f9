"""Mixed precision from before autocast. O1 casts operators, and O2 and O3 cast the model."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import _vramlens
import torch
from torch import Tensor, nn
from torch._passthrough import no_effect, unchanged
from torch.distributed._trees import cast_floats
from torch.optim import Optimizer

half_function = promote_function = unchanged
register_half_function = register_float_function = register_promote_function = load_state_dict = no_effect
state_dict = dict


def _halve(model: nn.Module, keeps_batch_norm: bool) -> None:
    for layer in model.modules():
        if not (keeps_batch_norm and isinstance(layer, nn.modules.batchnorm._BatchNorm)):
            for tensor in (*layer.parameters(False), *layer.buffers(False)):
                tensor.data = cast_floats(tensor.data, torch.float16)
    forward = model.forward

    def in_half(*args: object, **kwargs: object) -> object:
        return cast_floats(
            forward(*cast_floats(args, torch.float16), **cast_floats(kwargs, torch.float16)), torch.float32
        )

    model.forward = in_half


def _keep_masters(optimizer: Optimizer) -> None:
    """The optimizer updates float32 copies, which get float32 gradients as each backward pass ends."""
    pairs = vars(optimizer)["_masters"] = []
    for group in optimizer.param_groups:
        for at, weight in enumerate(group["params"]):
            if weight.requires_grad and weight.dtype == torch.float16:
                group["params"][at] = nn.Parameter(weight.detach().float())
                pairs.append((weight, group["params"][at]))


def _listed[Item](given: Item | list[Item] | None) -> list[Item]:
    return given if isinstance(given, list) else [] if given is None else [given]


def initialize(
    models: nn.Module | list[nn.Module],
    optimizers: Optimizer | list[Optimizer] | None = None,
    enabled: bool = True,
    opt_level: str = "O1",
    keep_batchnorm_fp32: object = None,
    master_weights: bool | None = None,
    **options: object,
) -> object:
    level = opt_level if enabled else "O0"
    if level != "O0":
        _vramlens.assume(f"apex's {level} is sized from its description, not from measured runs.", within=(0.9, 1.2))
    if level == "O1":
        torch.set_autocast_dtype("cuda", torch.float16)
        torch.set_autocast_enabled("cuda", True)
    elif level != "O0":
        for model in _listed(models):
            _halve(model, level == "O2" if keep_batchnorm_fp32 is None else str(keep_batchnorm_fp32) == "True")
        for optimizer in _listed(optimizers) if (level == "O2" if master_weights is None else master_weights) else []:
            _keep_masters(optimizer)
    return models if optimizers is None else (models, optimizers)


@contextmanager
def disable_casts() -> Iterator[None]:
    with torch.autocast("cuda", enabled=False):
        yield


def float_function[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    def in_float(*args: object, **kwargs: object) -> Result:
        with disable_casts():
            return function(*cast_floats(args, torch.float32), **kwargs)

    return in_float


@contextmanager
def scale_loss(
    loss: Tensor, optimizers: Optimizer | list[Optimizer], *args: object, **options: object
) -> Iterator[Tensor]:
    with disable_casts():
        yield loss.float() * 1.0
    for optimizer in _listed(optimizers):
        for weight, master in vars(optimizer).get("_masters", ()):
            if master.grad is None and weight.grad is not None:
                master.grad = weight.grad.float()


def master_params(optimizer: Optimizer) -> list[Tensor]:
    return [weight for group in optimizer.param_groups for weight in group["params"]]
