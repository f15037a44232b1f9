"""The base of every layer."""

from collections.abc import Callable, Iterator
from typing import Any

import paddle
from paddle import _runtime
from paddle._tensor import HookHandle
from paddle.base.param_attr import EagerParamBase, create_parameter

Parameter = EagerParamBase


class Layer:
    _member_table = "_sub_layers"
    _may_have_hooks = False
    # The 16-bit types to which `amp.decorate` does not cast this layer.
    _keeps_float32_under: tuple[str, ...] = ()
    _dtype = "float32"
    _forward_pre_hooks: tuple[Any, ...] = ()
    _forward_post_hooks: tuple[Any, ...] = ()
    _transient_buffers: tuple[str, ...] = ()
    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _sub_layers: dict[str, Any]
    training: bool
    forward: Any

    __getattr__ = _runtime.get_member
    __setattr__ = _runtime.set_member
    __call__ = _runtime.call_layer

    def __init__(self, name_scope: str | None = None, dtype: Any = "float32") -> None:
        _runtime.init_layer(self)

    def __delattr__(self, name: str) -> None:
        for table in (self._parameters, self._buffers, self._sub_layers):
            if name in table:
                del table[name]
                return
        object.__delattr__(self, name)

    def _call_with_hooks(self, *inputs: Any, **kwargs: Any) -> Any:
        for hook in self._forward_pre_hooks:
            replaced = hook(self, inputs)
            if replaced is not None:
                inputs = replaced if isinstance(replaced, tuple) else (replaced,)
        outputs = self.forward(*inputs, **kwargs)
        for hook in self._forward_post_hooks:
            replaced = hook(self, inputs, outputs)
            outputs = outputs if replaced is None else replaced
        return outputs

    def _add_hook(self, kind: str, hook: Any) -> HookHandle:
        self._may_have_hooks = True
        setattr(self, kind, (*getattr(self, kind), hook))
        return HookHandle(lambda: setattr(self, kind, tuple([h for h in getattr(self, kind) if h is not hook])))

    def register_forward_pre_hook(self, hook: Any) -> HookHandle:
        return self._add_hook("_forward_pre_hooks", hook)

    def register_forward_post_hook(self, hook: Any) -> HookHandle:
        return self._add_hook("_forward_post_hooks", hook)

    register_forward_hook = register_forward_post_hook

    def full_name(self) -> str:
        return f"{type(self).__name__.lower()}_{id(self)}"

    def create_parameter(
        self, shape: Any, attr: Any = None, dtype: Any = None, is_bias: bool = False, default_initializer: Any = None
    ) -> Any:
        return create_parameter(shape, dtype, None, attr)

    def add_parameter(self, name: str, parameter: Any) -> Any:
        self._parameters[name] = parameter
        return parameter

    def add_sublayer(self, name: str, sublayer: Any) -> Any:
        self._sub_layers[name] = sublayer
        return sublayer

    add_module = add_sublayer

    def register_buffer(self, name: str, tensor: Any, persistable: bool = True) -> None:
        _runtime.set_role(tensor, "buffer")
        self._buffers[name] = tensor
        if not persistable:
            self._transient_buffers = (*self._transient_buffers, name)

    def parameters(self, include_sublayers: bool = True) -> list[Any]:
        return _runtime.tensors(self, "_parameters", include_sublayers)

    def buffers(self, include_sublayers: bool = True) -> list[Any]:
        return _runtime.tensors(self, "_buffers", include_sublayers)

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[Any]:
        return iter(_runtime.named_tensors(self, "_parameters", prefix, include_sublayers, remove_duplicate))

    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[Any]:
        return iter(_runtime.named_tensors(self, "_buffers", prefix, include_sublayers, remove_duplicate))

    def children(self) -> Iterator[Any]:
        return iter(_runtime.children(self))

    def named_children(self) -> Iterator[Any]:
        return iter(_runtime.named_children(self))

    def sublayers(self, include_self: bool = False) -> list[Any]:
        return _runtime.layers(self, True)[0 if include_self else 1 :]

    def named_sublayers(
        self, prefix: str = "", include_self: bool = False, *rest: object, **options: Any
    ) -> Iterator[Any]:
        return iter(_runtime.named_layers(self, prefix, True)[0 if include_self else 1 :])

    def apply(self, fn: Callable[[Any], Any]) -> Any:
        for child in _runtime.children(self):
            child.apply(fn)
        fn(self)
        return self

    def _set_training(self, training: bool) -> Any:
        for layer in _runtime.layers(self, True):
            layer.training = training
        return self

    def train(self) -> Any:
        return self._set_training(True)

    def eval(self) -> Any:
        return self._set_training(False)

    def clear_gradients(self, set_to_zero: bool = True) -> None:
        drop = _runtime.drop_sparse_gradients if set_to_zero else _runtime.drop_gradients
        drop(self.parameters())

    def _convert(self, convert: Callable[[Any], Any]) -> None:
        _runtime.convert_tensors(self, convert)

    def to(self, device: Any = None, dtype: Any = None, blocking: Any = None) -> Any:
        targets = [target for target in (device, dtype) if target is not None]
        for layer in _runtime.layers(self, True):
            layer._convert(lambda x: x.to(*targets) if x.is_floating_point() else x._move(x.to(*targets).place))
        return self

    def astype(self, dtype: Any = None) -> Any:
        return self.to(dtype=dtype)

    def float16(self) -> Any:
        return self.to(dtype=paddle.float16)

    def bfloat16(self) -> Any:
        return self.to(dtype=paddle.bfloat16)

    def state_dict(self, *args: Any, **options: Any) -> dict[str, Any]:
        state = {}
        for path, layer in _runtime.named_layers(self, "", False):
            for name, tensor in [*layer._parameters.items(), *layer._buffers.items()]:
                if tensor is not None and name not in layer._transient_buffers:
                    state[f"{path}.{name}" if path else name] = tensor
        return state

    def set_state_dict(self, state_dict: Any, use_structured_name: bool = True) -> tuple[list[str], list[str]]:
        return [], []

    set_dict = load_dict = load_state_dict = set_state_dict
