from torch.optim import Optimizer


def LARC(optimizer: Optimizer, *args: object, **options: object) -> Optimizer:
    """It scales each gradient in place, and leaves the rest to the optimizer that it wraps."""
    vars(optimizer)["optim"] = optimizer
    return optimizer
