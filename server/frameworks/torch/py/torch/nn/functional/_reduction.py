"""The `reduction` argument of the losses."""

from typing import Any


def reduction_of(size_average: Any, reduce: Any, reduction: str) -> str:
    """The two deprecated arguments, if either is given, override the new one."""
    if size_average is None and reduce is None:
        return reduction
    return "none" if reduce is False else "sum" if size_average is False else "mean"


def reduce_loss(losses: Any, reduction: str) -> Any:
    if reduction == "none":
        return losses
    return losses.sum() if reduction == "sum" else losses.mean()
