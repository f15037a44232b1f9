"""Optimizers whose kernels update in place."""

from collections.abc import Iterable

from torch import optim


class FusedAdam(optim.AdamW):
    def __init__(self, params: Iterable[object], lr: float = 1e-3, *args: object, **options: object) -> None:
        super().__init__(params, lr=lr, fused=True)


class FusedSGD(optim.SGD):
    def __init__(
        self, params: Iterable[object], lr: float = 1e-3, momentum: float = 0, *args: object, **options: object
    ) -> None:
        super().__init__(params, lr=lr, momentum=momentum, fused=True)


FusedLAMB = FusedAdam
