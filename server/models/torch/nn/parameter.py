"""Tensors that a module registers when they are assigned to it."""

from typing import Any

import _vramlens

import torch
from torch import Tensor, _runtime


class Parameter(Tensor):
    _member_table = "_parameters"

    def __new__(cls, data: Any = None, requires_grad: bool = True) -> Any:
        if data is None:
            data = torch.empty(0)
        elif _vramlens.is_unknown(data):
            return _runtime.unsized_parameter(data, lambda like: Parameter(torch.empty_like(like), requires_grad))
        parameter = Tensor._make_subclass(cls, data, requires_grad)
        _runtime.mark_parameter(parameter)
        return parameter

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        if id(self) not in memo:
            memo[id(self)] = Parameter.__new__(type(self), self.detach().clone(), self.requires_grad)
        return memo[id(self)]


def new_parameter(shape: Any, device: Any, dtype: Any) -> Any:
    return Parameter(torch.empty(shape, device=device, dtype=dtype))


class Buffer(Tensor):
    _member_table = "_buffers"

    def __new__(cls, data: Any = None, *, persistent: bool = True) -> Any:
        buffer = Tensor._make_subclass(cls, torch.empty(0) if data is None else data, False)
        buffer.persistent = persistent
        return buffer

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass


class UninitializedTensorMixin:
    _is_materialized = False
    data: Any

    def materialize(self, shape: Any, device: Any = None, dtype: Any = None) -> None:
        self.data = torch.empty(shape, device=device or self.data.device, dtype=dtype or self.data.dtype)
        self._is_materialized = True


class UninitializedParameter(UninitializedTensorMixin, Parameter):
    def __new__(cls, requires_grad: bool = True, device: Any = None, dtype: Any = None) -> Any:
        return Parameter.__new__(cls, torch.empty(0, device=device, dtype=dtype), requires_grad)


class UninitializedBuffer(UninitializedTensorMixin, Buffer):
    def __new__(
        cls, requires_grad: bool = False, device: Any = None, dtype: Any = None, persistent: bool = True
    ) -> Any:
        return Buffer.__new__(cls, torch.empty(0, device=device, dtype=dtype), persistent=persistent)


def is_lazy(param: Any) -> bool:
    return isinstance(param, UninitializedTensorMixin) and not param._is_materialized
