"""Loading a module's tensors."""

from collections import namedtuple
from typing import Any

import _vramlens

import torch
from torch import _runtime
from torch.nn.parameter import Parameter, is_lazy

IncompatibleKeys = namedtuple("IncompatibleKeys", ["missing_keys", "unexpected_keys"])


def load(root: Any, state: Any, assign: bool) -> IncompatibleKeys:
    """Never fails: a checkpoint's keys are often only partly known, and copying into place allocates nothing."""
    if _vramlens.is_unknown(state):
        if not assign:
            _runtime.restored_from(state, [*root.parameters(), *root.buffers()])
        return IncompatibleKeys([], [])
    missing, expected = [], set()
    for path, module in root.named_modules(remove_duplicate=False):
        for name, tensor in _runtime.own_state(module):
            key = f"{path}.{name}" if path else name
            expected.add(key)
            if key not in state:
                missing.append(key)
            elif not isinstance(state[key], torch.Tensor):
                continue
            elif assign:
                is_parameter = isinstance(tensor, Parameter)
                setattr(module, name, Parameter(state[key], tensor.requires_grad) if is_parameter else state[key])
            elif is_lazy(tensor):
                tensor.materialize(state[key].shape)
    return IncompatibleKeys(missing, [key for key in state if key not in expected])
