"""What torch.nn, torch.optim and torch.cuda ask of the analysis directly (server/bindings/layers/)."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from torch import Tensor

def init_layer(layer: Any) -> None:
    """Gives a new layer `training` and its empty tables of parameters, buffers and children."""

def get_member(layer: Any, name: str) -> Any:
    """The parameter, buffer or child of that name. Raises AttributeError."""

def set_member(layer: Any, name: str, value: Any) -> None:
    """Files a value in the table that its class's `_member_table` names, or else sets a plain attribute."""

def call_layer(layer: Any, *args: Any, **kwargs: Any) -> Any:
    """Calls `forward`, or `_call_with_hooks` if `_may_have_hooks`, charging what it allocates to the layer."""

def named_layers(layer: Any, prefix: str, distinct: bool) -> list[tuple[str, Any]]: ...
def layers(layer: Any, distinct: bool) -> list[Any]: ...
def named_children(layer: Any) -> list[tuple[str, Any]]: ...
def children(layer: Any) -> list[Any]: ...
def own_state(layer: object) -> list[tuple[str, Tensor]]:
    """Its own parameters and persistent buffers."""

def save_own_state(layer: object, destination: object, prefix: str, keep_vars: bool) -> None: ...
def save_children(layer: object, inherited: object, destination: object, prefix: str, keep_vars: bool) -> None:
    """`state_dict` on each child. `inherited` has the base class's methods, which need not be called."""

def train_children(layer: object, train: Callable[..., object], mode: bool) -> None:
    """Calls `train` on each child. Where that is the given method, its work is done without the call."""

def convert_children(layer: object, apply: Callable[..., object], convert: Callable[..., object]) -> None:
    """The same for `_apply`."""

def convert_tensors(layer: Any, convert: Callable[[Any], Any]) -> None:
    """Converts the layer's own parameters and their gradients in place, and replaces its buffers."""

def iterate_tensors(layer: object, table: str) -> Iterator[Any]:
    """Walks the whole layer only when more than the first tensor is wanted."""

def named_tensors(layer: Any, table: str, prefix: str, recurse: bool, distinct: bool) -> list[tuple[str, Any]]: ...
def tensors(layer: Any, table: str, recurse: bool) -> list[Any]: ...
def unsized_parameter(data: object, make_like: object) -> object:
    """An unknown, which `make_like` turns into a parameter if it is assigned over one."""

def mark_parameter(tensor: Any) -> None: ...
def set_role(value: Any, role: str) -> None:
    """Gives a role to a tensor, or to those inside a list, tuple or dict."""

def overwrite(tensor: Any) -> Any:
    """Forgets a tensor's values, as filling it with random ones would, and returns it."""

def mark(name: str) -> None: ...
def loaded_onto_gpu(checkpoint: object) -> object:
    """Marks an unknown as a file of tensors that is now on the GPU, and returns it."""

def restored_from(state: object, tensors: Iterable[object]) -> None:
    """If `state` comes from such a file, gives it a copy of each of these tensors for as long as it lives."""

def count_writes(parameters: Iterable[Any]) -> None:
    """A graph that saved these can no longer be differentiated."""

def with_gradients(parameters: Iterable[Any]) -> list[Any]: ...
def gradients(parameters: Iterable[Any]) -> list[Any]: ...
def total_norm(tensors: list[Any]) -> Any:
    """The norm of each tensor, and then of those norms."""

def make_state(state: Any, parameters: list[Any], scalars: Any, scalars_on_device: bool, full_size: Any) -> None:
    """Gives each parameter's dict in `state` whichever of the named tensors it lacks."""

def drop_gradients(parameters: Iterable[Any]) -> None: ...
def drop_sparse_gradients(parameters: Iterable[object]) -> None: ...
def update_together(parameters: list[Any], copies: int) -> None:
    """A foreach update: holds `copies` temporaries of each parameter at once, by device and dtype."""

def update_each(parameters: list[Any], copies: int, carried: int) -> None:
    """A loop's update: holds `copies` of one parameter at a time, beside `carried` copies of the one before."""

def gpu() -> dict[str, Any]:
    """The chosen card: name, total_memory, kind, major, minor, multi_processor_count and has_bfloat16.

    `context_bytes` is all that the allocator cannot use: the context, and what other programs hold.
    """

def torch_version() -> str: ...
def release_has(feature: str) -> bool:
    """Whether the user's PyTorch has a behaviour that server/shared/torch-releases.ts names."""

def has_flash_attention() -> bool: ...
def gpu_count() -> int: ...
def current_gpu() -> int: ...
def set_current_gpu(index: int) -> None: ...
def set_flag(name: str, value: Any) -> None:
    """Sets a kernel switch, such as "cudnn.benchmark"."""

def get_flag(name: str, default: Any) -> Any: ...
def set_memory_fraction(fraction: float) -> None: ...
