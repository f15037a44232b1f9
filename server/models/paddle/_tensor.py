"""The parts of Tensor that are not operators."""

from collections.abc import Callable
from typing import Any

import _vramlens

from paddle import _C

_CASTS = {
    "float": "float32",
    "double": "float64",
    "half": "float16",
    "bfloat16": "bfloat16",
    "long": "int64",
    "int": "int32",
    "byte": "uint8",
    "bool": "bool",
}


class HookHandle:
    def __init__(self, remove: Callable[[], Any]) -> None:
        self.remove = remove


class Tensor(_C.TensorBase):
    persistable = False
    name = "generated_tensor"

    def __new__(cls, value: Any = (), *args: Any, **options: Any) -> Any:
        return _C.to_tensor(value)._as_instance(cls)

    def __init__(self, *args: Any, **options: Any) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        """Any function of paddle that is written on top of the operators is also a method."""
        function = _vramlens.import_module("paddle")._find_composite(name)
        if not callable(function):
            raise AttributeError(f"'Tensor' object has no attribute '{name}'")
        return lambda *args, **kwargs: function(self, *args, **kwargs)

    __hash__ = object.__hash__

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        if id(self) not in memo:
            memo[id(self)] = self.detach().clone()
            memo[id(self)].stop_gradient = self.stop_gradient
        return memo[id(self)]

    @property
    def place(self) -> Any:
        return _vramlens.import_module("paddle.device").Place(self._place_name)

    def backward(self, grad_tensor: Any = None, retain_graph: bool = False) -> None:
        _vramlens.import_module("paddle.autograd").backward([self], [grad_tensor], retain_graph)

    def register_hook(self, hook: Callable[[Any], Any]) -> HookHandle:
        return HookHandle(_C._add_hook(self, hook, False))

    def retain_grads(self) -> None:
        _C._retain_grad(self)

    def clear_gradient(self, set_to_zero: bool = True) -> None:
        if not set_to_zero:
            self.grad = None

    def clear_grad(self) -> None:
        """Zeroes the gradient, which stays allocated."""

    def gradient(self) -> Any:
        return None if self.grad is None else self.grad.numpy()

    def numpy(self) -> Any:
        return _vramlens.import_module("numpy").asarray(self._as_array())

    def cpu(self) -> Any:
        return self._move("cpu")

    def cuda(self, device_id: int | None = None, blocking: bool = True) -> Any:
        return self._move(f"gpu:{device_id or 0}")

    def pin_memory(self, blocking: bool = True) -> Any:
        return self._move("gpu_pinned")

    def to(self, *targets: Any, device: Any = None, dtype: Any = None, **options: Any) -> Any:
        for target in targets:
            if isinstance(target, Tensor):
                device, dtype = target.place, target.dtype
            elif isinstance(target, _vramlens.import_module("paddle.device").Place) or str(target)[:3] in (
                "cpu",
                "gpu",
                "cud",
                "xpu",
            ):
                device = target
            elif not isinstance(target, bool):
                dtype = target
        return self._move(device).astype(dtype)

    def new_zeros(self, *size: Any, dtype: Any = None) -> Any:
        return _C.zeros(*size, dtype=dtype or self.dtype, device=self.place)

    def new_ones(self, *size: Any, dtype: Any = None) -> Any:
        return _C.ones(*size, dtype=dtype or self.dtype, device=self.place)

    def new_full(self, size: list[int], fill_value: object, dtype: object = None) -> "Tensor":
        return _C.full(size, fill_value, dtype=dtype or self.dtype, device=self.place)

    def type_as(self, other: "Tensor") -> "Tensor":
        return self.astype(other.dtype)

    def requires_grad_(self, requires_grad: bool = True) -> "Tensor":
        self.stop_gradient = not requires_grad
        return self

    @property
    def mT(self) -> "Tensor":
        return self.swapaxes(-1, -2)

    new_empty = new_zeros
    device = place

    def _is_initialized(self) -> bool:
        return True


for _method, _dtype in _CASTS.items():
    setattr(Tensor, _method, lambda self, dtype=_dtype: self.astype(dtype))

_C._set_tensor_class(Tensor)
