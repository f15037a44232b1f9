"""Helpers for layers and their gradients."""

from typing import Any

from _lazy_names import lazy_names


def skip_init(module_cls: Any, *args: Any, **kwargs: Any) -> Any:
    return module_cls(*args, **kwargs)


# These two share a name with their module, so they cannot be bound on demand.
from torch.nn.utils.spectral_norm import remove_spectral_norm, spectral_norm
from torch.nn.utils.weight_norm import remove_weight_norm, weight_norm

__getattr__ = lazy_names(
    __name__,
    {
        "clip_grad": "clip_grad_norm_ clip_grad_norm clip_grad_value_ clip_grads_with_norm_ get_total_norm",
        "fusion": "fuse_conv_bn_eval fuse_conv_bn_weights fuse_linear_bn_eval fuse_linear_bn_weights",
        "convert_parameters": "parameters_to_vector vector_to_parameters",
    },
)
