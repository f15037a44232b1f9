"""Compiled kernels whose source is not Python. What one returns is a guess, so that the rest of the step counts."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeGuard

import _vramlens

import torch
from torch import Tensor


class _GuessedOutput(Tensor):
    """A kernel may return one tensor or several. This serves as either."""

    _is_guessed = True

    def __iter__(self) -> Iterator[Tensor]:
        count = _vramlens.unknown("a compiled kernel's results are not known")
        return _vramlens.indexed(self.__getitem__, count)

    def __getitem__(self, key: object) -> Tensor:
        return self.as_subclass(_GuessedOutput) if isinstance(key, int) else self.view_as(self)[key]


def _lists_tensors(value: object) -> TypeGuard[Sequence[object]]:
    """By its first item, since a compiled evaluator may be given millions of numbers."""
    if _vramlens.is_unknown(value) or not isinstance(value, (list, tuple)) or len(value) == 0:
        return False
    return not _vramlens.is_unknown(value[0]) and (isinstance(value[0], Tensor) or _lists_tensors(value[0]))


def tensors_among(values: Sequence[object]) -> list[Tensor]:
    known = [value for value in values if not _vramlens.is_unknown(value)]
    nested = [x for value in known if _lists_tensors(value) for x in tensors_among(value)]
    return [value for value in known if isinstance(value, Tensor)] + nested


def guess_output(name: str, args: Sequence[object]) -> object:
    tensors = tensors_among(args)
    if not tensors:
        return _vramlens.unknown(f"{name} is compiled code")
    first = tensors[0]
    _vramlens.assume(
        f"{name} is a compiled kernel. It is taken to return a tensor like its first, {list(first.shape)}, "
        "and to need no other memory.",
        tentative=True,
    )
    out = torch._C._opaque("CustomKernel", tensors, [(first.shape, first.dtype)], saves=[x.data for x in tensors])[0]
    return out.as_subclass(_GuessedOutput)


class Extension:
    """A compiled module, every function of which is a kernel."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __getattr__(self, name: str) -> Callable[..., object]:
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *args, **kwargs: guess_output(f"{self.__name__}.{name}", [*args, *kwargs.values()])
