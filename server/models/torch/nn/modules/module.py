"""The base class of layers and models."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, Self

import _vramlens

import torch
from torch import _runtime
from torch.nn.modules._hooks import LazyTable, call_with_hooks, global_forward_hooks, global_forward_pre_hooks
from torch.utils.hooks import RemovableHandle, add_hook


class Module:
    training: bool
    _parameters: dict[str, Any]
    _buffers: dict[str, Any]
    _modules: dict[str, Any]
    dump_patches = False
    call_super_init = False
    _version = 1
    _compiled_call_impl = None
    _is_full_backward_hook = None
    _may_have_hooks = False
    _member_table = "_modules"
    _non_persistent_buffers_set = LazyTable("_non_persistent_buffers_set", factory=set)
    _forward_pre_hooks = LazyTable("_forward_pre_hooks", True)
    _forward_hooks = LazyTable("_forward_hooks", True)
    _backward_pre_hooks = LazyTable("_backward_pre_hooks", True)
    _backward_hooks = LazyTable("_backward_hooks", True)
    _forward_pre_hooks_with_kwargs = LazyTable("_forward_pre_hooks_with_kwargs")
    _forward_hooks_with_kwargs = LazyTable("_forward_hooks_with_kwargs")
    _forward_hooks_always_called = LazyTable("_forward_hooks_always_called")
    _state_dict_hooks = LazyTable("_state_dict_hooks")
    _state_dict_pre_hooks = LazyTable("_state_dict_pre_hooks")
    _load_state_dict_pre_hooks = LazyTable("_load_state_dict_pre_hooks")
    _load_state_dict_post_hooks = LazyTable("_load_state_dict_post_hooks")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        _runtime.init_layer(self)
        if self.call_super_init:
            super().__init__(*args, **kwargs)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f'Module [{type(self).__name__}] is missing the required "forward" function')

    # These run for every layer at every step, so they are native.
    __call__: Any = _runtime.call_layer
    __setattr__: Any = _runtime.set_member
    _call_impl = _wrapped_call_impl = __call__
    _call_with_hooks = call_with_hooks
    # The type checker accepts this one only as a method.
    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...
    else:
        __getattr__ = _runtime.get_member

    def __delattr__(self, name: str) -> None:
        for table in (self._parameters, self._buffers, self._modules):
            if name in table:
                del table[name]
                return
        object.__delattr__(self, name)

    def register_parameter(self, name: str, param: Any) -> None:
        self._parameters[name] = param

    def register_buffer(self, name: str, tensor: Any, persistent: bool = True) -> None:
        _runtime.set_role(tensor, "buffer")
        self._buffers[name] = tensor
        if not persistent:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: Any) -> None:
        self._modules[name] = module

    def register_module(self, name: str, module: Any) -> None:
        self.add_module(name, module)

    def get_submodule(self, target: str) -> Any:
        module = self
        for name in target.split(".") if target else ():
            module = getattr(module, name)
        return module

    def set_submodule(self, target: str, module: "Module", strict: bool = False) -> None:
        path, _, name = target.rpartition(".")
        setattr(self.get_submodule(path), name, module)

    def get_parameter(self, target: str) -> Any:
        path, _, name = target.rpartition(".")
        return getattr(self.get_submodule(path), name)

    get_buffer = get_parameter

    def parameters(self, recurse: bool = True) -> Iterator[Any]:
        if recurse:
            return _runtime.iterate_tensors(self, "_parameters")
        return iter(_runtime.tensors(self, "_parameters", False))

    def buffers(self, recurse: bool = True) -> Iterator[Any]:
        return iter(_runtime.tensors(self, "_buffers", recurse))

    def named_parameters(self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True) -> Iterator[Any]:
        return iter(_runtime.named_tensors(self, "_parameters", prefix, recurse, remove_duplicate))

    def named_buffers(self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True) -> Iterator[Any]:
        return iter(_runtime.named_tensors(self, "_buffers", prefix, recurse, remove_duplicate))

    def _named_members(
        self,
        get_members_fn: Callable[["Module"], Iterable[tuple[str, object]]],
        prefix: str = "",
        recurse: bool = True,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, object]]:
        seen: set[object] = set()
        for path, module in self.named_modules(None, prefix, remove_duplicate) if recurse else [(prefix, self)]:
            for name, member in get_members_fn(module):
                if member is not None and not (remove_duplicate and member in seen):
                    seen.add(member)
                    yield f"{path}.{name}" if path else name, member

    def children(self) -> Iterator[Any]:
        return iter(_runtime.children(self))

    def named_children(self) -> Iterator[tuple[str, Any]]:
        return iter(_runtime.named_children(self))

    def modules(self, remove_duplicate: bool = True) -> Iterator[Any]:
        return iter(_runtime.layers(self, remove_duplicate))

    def named_modules(self, memo: Any = None, prefix: str = "", remove_duplicate: bool = True) -> Iterator[Any]:
        return iter(_runtime.named_layers(self, prefix, remove_duplicate))

    def apply(self, fn: Callable[[Any], Any]) -> Self:
        for child in _runtime.children(self):
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        self.training = mode
        _runtime.train_children(self, _train, mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = _runtime.release_has("zero_grad_frees")) -> None:
        if set_to_none:
            _runtime.drop_gradients(self.parameters())

    def _apply(self, fn: Callable[[Any], Any], recurse: bool = True) -> Self:
        if recurse:
            _runtime.convert_children(self, _apply, fn)
        _runtime.convert_tensors(self, fn)
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        if not kwargs and len(args) == 1 and type(args[0]) is torch.device:
            return self._apply(lambda tensor: tensor.to(args[0]))
        device, dtype, memory_format = kwargs.get("device"), kwargs.get("dtype"), kwargs.get("memory_format")
        for argument in args:
            if _vramlens.is_unknown(argument):
                device, dtype = (argument, dtype) if device is None else (device, argument)
            elif isinstance(argument, torch.Tensor):
                device, dtype = argument.device, argument.dtype
            elif isinstance(argument, torch.dtype):
                dtype = argument
            elif not isinstance(argument, bool):
                device = argument
        if _vramlens.is_unknown(device):
            _vramlens.assume(f"The model is taken to move to the GPU: {_vramlens.reason_of(device)}")
            device = "cuda"
        if _vramlens.is_unknown(dtype):
            _vramlens.assume(f"The model is taken to keep its dtype: {_vramlens.reason_of(dtype)}")
            dtype = None
        if dtype is None and memory_format is None:
            return self if device is None else self._apply(lambda tensor: tensor.to(device))

        def convert(tensor: Any) -> Any:
            is_cast = dtype is not None and (tensor.is_floating_point() or tensor.is_complex())
            layout = memory_format if memory_format is not None and tensor.dim() in (4, 5) else torch.preserve_format
            target = tensor.device if device is None else device
            return tensor.to(device=target, dtype=dtype if is_cast else tensor.dtype, memory_format=layout)

        return self._apply(convert)

    def to_empty(self, *, device: Any, recurse: bool = True) -> Self:
        return self._apply(lambda tensor: torch.empty_like(tensor, device=device), recurse)

    def cuda(self, device: Any = None) -> Self:
        return self._apply(lambda tensor: tensor.cuda(device))

    def cpu(self) -> Self:
        return self._apply(lambda tensor: tensor.cpu())

    def type(self, dst_type: Any) -> Self:
        return self._apply(lambda tensor: tensor.type(dst_type))

    def _cast_floats(self, dtype: Any) -> Self:
        return self._apply(lambda tensor: tensor.to(dtype) if tensor.is_floating_point() else tensor)

    def float(self) -> Self:
        return self._cast_floats(torch.float32)

    def double(self) -> Self:
        return self._cast_floats(torch.float64)

    def half(self) -> Self:
        return self._cast_floats(torch.float16)

    def bfloat16(self) -> Self:
        return self._cast_floats(torch.bfloat16)

    def share_memory(self) -> Self:
        return self

    def compile(self, **options: object) -> None:
        torch.compiler.compile_in_place(self, **options)

    def state_dict(self, destination: Any = None, prefix: str = "", keep_vars: bool = False) -> dict[str, Any]:
        from collections import OrderedDict

        state = OrderedDict() if destination is None else destination
        self._save_to_state_dict(state, prefix, keep_vars)
        _runtime.save_children(self, _state_methods, state, prefix, keep_vars)
        for hook in self._state_dict_hooks.values():
            replaced = hook(self, state, prefix, {})
            state = state if replaced is None else replaced
        return state

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        _runtime.save_own_state(self, destination, prefix, keep_vars)

    def load_state_dict(self, state_dict: Any, strict: bool = True, assign: bool = False) -> Any:
        from torch.nn.modules._state import load

        return load(self, state_dict, assign)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        """Copying into tensors that exist allocates nothing."""

    def register_forward_pre_hook(
        self, hook: Any, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        handle = add_hook(self._forward_pre_hooks, hook, prepend, self._forward_pre_hooks_with_kwargs)
        if with_kwargs:
            self._forward_pre_hooks_with_kwargs[handle.id] = True
        return handle

    def register_forward_hook(
        self, hook: Any, *, prepend: bool = False, with_kwargs: bool = False, always_call: bool = False
    ) -> RemovableHandle:
        handle = add_hook(self._forward_hooks, hook, prepend, self._forward_hooks_with_kwargs)
        if with_kwargs:
            self._forward_hooks_with_kwargs[handle.id] = True
        return handle

    def register_full_backward_pre_hook(self, hook: Any, prepend: bool = False) -> RemovableHandle:
        return add_hook(self._backward_pre_hooks, hook, prepend)

    def register_full_backward_hook(self, hook: Any, prepend: bool = False) -> RemovableHandle:
        return add_hook(self._backward_hooks, hook, prepend)

    register_backward_hook = register_full_backward_hook

    def register_state_dict_post_hook(self, hook: Any) -> RemovableHandle:
        return add_hook(self._state_dict_hooks, hook)

    _register_state_dict_hook = register_state_dict_post_hook

    def register_state_dict_pre_hook(self, hook: Any) -> RemovableHandle:
        return add_hook(self._state_dict_pre_hooks, hook)

    def register_load_state_dict_pre_hook(self, hook: Any, with_module: bool = False) -> RemovableHandle:
        return add_hook(self._load_state_dict_pre_hooks, hook)

    _register_load_state_dict_pre_hook = register_load_state_dict_pre_hook

    def register_load_state_dict_post_hook(self, hook: Any) -> RemovableHandle:
        return add_hook(self._load_state_dict_post_hooks, hook)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        _runtime.set_role(self._buffers, "buffer")

    def _get_name(self) -> str:
        return self.__class__.__name__

    def extra_repr(self) -> str:
        return ""

    def __repr__(self) -> str:
        return f"{self._get_name()}(...)"


# As they are written here, whatever a script later puts in their place.
_train, _apply = Module.train, Module._apply
_state_methods = {"state_dict": Module.state_dict, "_save_to_state_dict": Module._save_to_state_dict}


def register_module_forward_pre_hook(hook: Any) -> RemovableHandle:
    Module._may_have_hooks = True
    return add_hook(global_forward_pre_hooks, hook)


def register_module_forward_hook(hook: Any, *, always_call: bool = False) -> RemovableHandle:
    Module._may_have_hooks = True
    return add_hook(global_forward_hooks, hook)
