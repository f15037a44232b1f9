"""Names used in annotations."""

from typing import Any

import torch

Number = int | float | bool
Device = _size = Any
_dtype = torch.dtype
_device = torch.device
_Number = (bool, int, float)
