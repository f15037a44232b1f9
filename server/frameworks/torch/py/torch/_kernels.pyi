"""The functions of torch.nn.functional that are single kernels (server/frameworks/torch/kernels)."""

from typing import Any

def __getattr__(name: str) -> Any: ...
