"""The legacy constructors, such as torch.cuda.FloatTensor."""

from typing import Any

import torch


class _OnGpu:
    is_cuda = True
    dtype: Any
    _on_host: Any

    def __new__(cls, *args: Any, device: Any = None) -> Any:
        return cls._on_host(*args).cuda(device)


class FloatTensor(_OnGpu):
    dtype, _on_host = torch.float32, torch.FloatTensor


class DoubleTensor(_OnGpu):
    dtype, _on_host = torch.float64, torch.DoubleTensor


class HalfTensor(_OnGpu):
    dtype, _on_host = torch.float16, torch.HalfTensor


class BFloat16Tensor(_OnGpu):
    dtype, _on_host = torch.bfloat16, torch.BFloat16Tensor


class LongTensor(_OnGpu):
    dtype, _on_host = torch.int64, torch.LongTensor


class IntTensor(_OnGpu):
    dtype, _on_host = torch.int32, torch.IntTensor


class ByteTensor(_OnGpu):
    dtype, _on_host = torch.uint8, torch.ByteTensor


class BoolTensor(_OnGpu):
    dtype, _on_host = torch.bool, torch.BoolTensor
