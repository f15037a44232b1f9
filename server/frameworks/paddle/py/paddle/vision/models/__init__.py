"""The models are plain Python over paddle.nn, so they are read from the installed package."""

from typing import Any

import _vramlens

__overlay__ = True


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return _vramlens.unknown(f"paddle.vision.models.{name} is read from the installed Paddle, which does not have it")
