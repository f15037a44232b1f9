"""A memory query to the driver ruins any CUDA graph capture under way, unless the caller opts out."""

from __future__ import annotations

import ctypes
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Iterator

from .nvidia import DRIVER_LIBRARY

RELAXED_MODE = 2


@lru_cache(maxsize=None)
def _exchange_function(torch: Any) -> Any:
    if torch.version.hip:
        # Looked up through PyTorch's own library, so that it is the copy of the runtime that PyTorch uses.
        return ctypes.PyDLL(torch._C.__file__).hipThreadExchangeStreamCaptureMode
    return ctypes.PyDLL(DRIVER_LIBRARY).cuThreadExchangeStreamCaptureMode


@contextmanager
def outside_graph_capture(torch: Any) -> Iterator[None]:
    exchange, mode = _exchange_function(torch), ctypes.c_int(RELAXED_MODE)
    if exchange(ctypes.byref(mode)) != 0:
        raise OSError("the driver would not relax this thread's capture mode")
    try:
        yield
    finally:
        exchange(ctypes.byref(mode))
