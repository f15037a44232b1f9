"""DataParallel. With one GPU it only moves its inputs there."""

from typing import Any

import _vramlens

import torch
from torch.nn.modules.module import Module
from torch.utils._pytree import tree_map_only


class DataParallel(Module):
    def __init__(self, module: Any, device_ids: Any = None, output_device: Any = None, dim: int = 0) -> None:
        super().__init__()
        self.module, self.dim = module, dim
        is_given = device_ids is not None and not _vramlens.is_unknown(device_ids)
        self.device_ids = list(device_ids if is_given else range(torch.cuda.device_count()))
        if len(self.device_ids) == 1:
            module.cuda(self.device_ids[0])
        elif self.device_ids:
            _vramlens.assume("DataParallel's first GPU is taken to run the whole batch, an upper bound", tentative=True)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        if self.device_ids:
            args, kwargs = tree_map_only(torch.Tensor, lambda tensor: tensor.cuda(self.device_ids[0]), (args, kwargs))
        return self.module(*args, **kwargs)
