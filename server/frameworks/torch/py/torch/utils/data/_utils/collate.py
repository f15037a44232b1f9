"""Turns samples into a batch. Samples must agree in shape, so one is enough to go by."""

from collections.abc import Callable
from typing import Any

import _vramlens
import torch


def _map_fields(sample: Any, convert: Callable[[Any], Any]) -> Any:
    if _vramlens.is_unknown(sample):
        return sample
    if isinstance(sample, (list, tuple)):
        fields = [_map_fields(field, convert) for field in sample]
        return type(sample)(*fields) if hasattr(sample, "_fields") else fields
    if not isinstance(sample, torch.Tensor) and hasattr(sample, "items"):
        return {name: _map_fields(field, convert) for name, field in sample.items()}
    return convert(sample)


def _as_tensor(field: Any) -> Any:
    return torch.as_tensor(field) if hasattr(field, "dtype") and not isinstance(field, torch.Tensor) else field


def default_convert(data: Any) -> Any:
    return _map_fields(data, _as_tensor)


def batch_like(sample: Any, size: int) -> Any:
    def stack(field: Any) -> Any:
        field = _as_tensor(field)
        if isinstance(field, torch.Tensor):
            # A copy rather than an empty tensor, so that a constant mask keeps its values.
            return field.expand(size, *field.shape).clone(memory_format=torch.contiguous_format)
        if isinstance(field, (int, float)):
            dtype = torch.bool if isinstance(field, bool) else torch.int64 if isinstance(field, int) else torch.float64
            return torch.empty(size, dtype=dtype, device="cpu")
        return [field] * size

    return _map_fields(sample, stack)


def default_collate(batch: Any) -> Any:
    return batch if _vramlens.is_unknown(batch) else batch_like(batch[0], _vramlens.settle(len(batch), 1))
