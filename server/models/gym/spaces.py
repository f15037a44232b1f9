"""Spaces, by the shape and type of their samples."""

from collections.abc import Iterable, Sequence

import numpy as np
from _simulations import observation_of, outcome

__flat__ = True


class Space:
    def __init__(self, shape: Sequence[int] | None = None, dtype: object = None, seed: object = None) -> None:
        self.shape = None if shape is None else tuple(shape)
        self.dtype = None if dtype is None else np.dtype(dtype)

    def sample(self) -> object:
        return observation_of(self)

    def seed(self, seed: object = None) -> None:
        pass

    def contains(self, x: object) -> bool:
        return True


class Box(Space):
    def __init__(
        self, low: object, high: object, shape: Sequence[int] | None = None, dtype: object = "float32"
    ) -> None:
        super().__init__(np.shape(low) if shape is None else shape, dtype)
        self.low, self.high = np.full(self.shape, low, dtype), np.full(self.shape, high, dtype)


class Discrete(Space):
    def __init__(self, n: int, seed: object = None, start: int = 0) -> None:
        super().__init__((), "int64")
        self.n, self.start = n, start

    def sample(self) -> object:
        return outcome("an action")


class MultiDiscrete(Space):
    def __init__(self, nvec: Sequence[int], dtype: object = "int64") -> None:
        self.nvec = np.array(nvec)
        super().__init__(self.nvec.shape, dtype)


class MultiBinary(Space):
    def __init__(self, n: int) -> None:
        super().__init__((n,), "int8")
        self.n = n


class Tuple(Space):
    def __init__(self, spaces: Iterable[Space]) -> None:
        super().__init__()
        self.spaces = tuple(spaces)

    def __getitem__(self, index: int) -> Space:
        return self.spaces[index]


class Dict(Space):
    def __init__(self, spaces: dict[str, Space] | None = None, **named: Space) -> None:
        super().__init__()
        self.spaces = dict(spaces or {}, **named)

    def __getitem__(self, name: str) -> Space:
        return self.spaces[name]
