"""The neural-network kernels (server/frameworks/paddle/kernels/)."""

from typing import Any

def __getattr__(name: str) -> Any: ...
