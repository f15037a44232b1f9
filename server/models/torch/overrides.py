"""Tensor-like types that override torch functions, of which none is modelled."""

from torch import Tensor
from torch._passthrough import never

has_torch_function = has_torch_function_unary = has_torch_function_variadic = never


def is_tensor_like(inp: object) -> bool:
    return isinstance(inp, Tensor)
