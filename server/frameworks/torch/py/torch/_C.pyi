"""Tensors, their operators and autograd (server/frameworks/torch/core)."""

from typing import Any

def __getattr__(name: str) -> Any: ...
