"""Data parallelism, as PyTorch's."""

from torch import nn

SyncBatchNorm = nn.SyncBatchNorm


class DistributedDataParallel(nn.parallel.DistributedDataParallel):
    def __init__(self, module: nn.Module, *args: object, **options: object) -> None:
        super().__init__(module)


def convert_syncbn_model(module: nn.Module, *args: object, **options: object) -> nn.Module:
    return SyncBatchNorm.convert_sync_batchnorm(module)


def create_syncbn_process_group(group_size: int) -> None:
    return None
