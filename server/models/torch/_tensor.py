"""The parts of Tensor that are not operators."""

from collections.abc import Callable
from typing import Any

import _vramlens

import torch
from torch import _C, _caches

_IN_PLACE = ("addmm_", "baddbmm_", "addbmm_", "addmv_", "addr_", "cumsum_", "cumprod_", "renorm_", "masked_scatter_")


class RemovableHandle:
    def __init__(self, remove: Callable[[], None]) -> None:
        self.remove = remove


class UntypedStorage:
    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor.detach()
        self.device = tensor.device

    def nbytes(self) -> Any:
        return self._tensor._storage_bytes

    size = nbytes

    def data_ptr(self) -> Any:
        return self._tensor._storage_id()


class Tensor(_C.TensorBase):
    layout = "torch.strided"
    is_sparse_csr = False

    def __getattr__(self, name: str) -> Any:
        """Any function of torch that is written on top of the operators is also a method."""
        if name in _IN_PLACE:
            return lambda *args, **kwargs: self._overwrite_with(name[:-1], args, kwargs)
        function = None if name.startswith("_") else torch._find_composite(name) or self._from_linalg(name)
        if not callable(function):
            raise AttributeError(f"'Tensor' object has no attribute '{name}'")
        return lambda *args, **kwargs: function(self, *args, **kwargs)

    def _overwrite_with(self, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """`out=` spares an operator its temporary, but records nothing for backward."""
        operands = (self, *args, *kwargs.values())
        is_recorded = _C.is_grad_enabled() and any([getattr(x, "requires_grad", False) for x in operands])
        if is_recorded or not hasattr(_C, name):
            return self.copy_(getattr(self, name)(*args, **kwargs))
        return getattr(_C, name)(self, *args, **kwargs, out=self)

    @staticmethod
    def _from_linalg(name: str) -> Any:
        is_method = name in ("det", "slogdet", "inverse", "cholesky", "pinverse", "matrix_power", "matrix_exp", "qr")
        return getattr(torch.linalg, name) if is_method else None

    __hash__ = object.__hash__

    def __reversed__(self) -> Any:
        return self.flip(0)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        if id(self) not in memo:
            memo[id(self)] = Tensor._make_subclass(type(self), self.detach().clone(), self.requires_grad)
        return memo[id(self)]

    def backward(
        self, gradient: Any = None, retain_graph: Any = None, create_graph: bool = False, inputs: Any = None
    ) -> None:
        _C._backward(self, gradient, retain_graph, create_graph, inputs)

    def register_hook(self, hook: Callable[[Any], Any]) -> RemovableHandle:
        return RemovableHandle(_C._add_hook(self, hook, False))

    def register_post_accumulate_grad_hook(self, hook: Callable[[Any], None]) -> RemovableHandle:
        return RemovableHandle(_C._add_hook(self, hook, True))

    def retain_grad(self) -> None:
        _C._retain_grad(self)

    def type(self, dtype: Any = None, non_blocking: bool = False) -> Any:
        if isinstance(dtype, torch.dtype):
            return self.to(dtype)
        return _vramlens.import_module("torch._legacy").convert(self, dtype)

    def numpy(self, force: bool = False) -> Any:
        self._check_numpy(force)
        return _vramlens.import_module("numpy").asarray(self.detach().cpu())

    def untyped_storage(self) -> UntypedStorage:
        return UntypedStorage(self)

    storage = untyped_storage

    def to_dense(self) -> "Tensor":
        return self.new_zeros(self.shape) if self.is_sparse else self

    def to_sparse(self, sparse_dim: int | None = None, *, layout: str = "torch.sparse_coo") -> "Tensor":
        return self if self.is_sparse else _vramlens.import_module("torch.sparse").from_dense(self, layout)

    def to_sparse_coo(self) -> "Tensor":
        return self.to_sparse()

    def to_sparse_csr(self) -> "Tensor":
        return self.to_sparse(layout=torch.sparse_csr)

    def to_sparse_csc(self) -> "Tensor":
        return self.to_sparse(layout=torch.sparse_csc)

    def is_inference(self) -> Any:
        return _C.is_inference_mode_enabled()

    def is_shared(self) -> Any:
        return self.is_cuda

    def share_memory_(self) -> Any:
        return self

    def record_stream(self, stream: Any) -> None:
        if not _vramlens.is_unknown(stream):
            _caches.record_stream(self, stream.stream_id)

    def fill_diagonal_(self, fill_value: Any, wrap: bool = False) -> Any:
        self.diagonal().fill_(fill_value)
        return self

    def sum_to_size(self, *size: Any) -> Any:
        shape = tuple(size[0]) if size and not isinstance(size[0], int) else size
        lead = self.dim() - len(shape)
        dims = [dim for dim in range(self.dim()) if dim < lead or shape[dim - lead] != self.shape[dim]]
        return self.sum(dims, keepdim=True).view(shape) if dims else self


_C._set_tensor_class(Tensor)
