"""The base classes of environments and of their wrappers."""

from typing import Self

import numpy as np
from _vramlens import inert


class Env:
    metadata: dict[str, object] = {}
    reward_range = (-np.inf, np.inf)
    np_random = np.random.RandomState()
    spec: object = None
    render = close = seed = staticmethod(inert("gym"))

    @property
    def unwrapped(self) -> "Env":
        return self

    def __class_getitem__(cls, item: object) -> type[Self]:
        return cls

    def reset(self, **options: object) -> object:
        return None

    def step(self, action: object) -> tuple[object, ...]:
        raise NotImplementedError


class Wrapper(Env):
    def __init__(self, env: Env, *args: object, **options: object) -> None:
        self.env, self.spec = env, env.spec

    @property
    def unwrapped(self) -> Env:
        return self.env.unwrapped

    def __getattr__(self, name: str) -> object:
        if name == "env" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.env, name)

    def reset(self, **options: object) -> object:
        return self.env.reset(**options)

    def step(self, action: object) -> tuple[object, ...]:
        return self.env.step(action)


class ObservationWrapper(Wrapper):
    def observation(self, observation: object) -> object:
        raise NotImplementedError

    def reset(self, **options: object) -> object:
        first = self.env.reset(**options)
        has_info = type(first) is tuple and type(first[-1]) is dict
        return (self.observation(first[0]), first[1]) if has_info else self.observation(first)  # type: ignore[index]

    def step(self, action: object) -> tuple[object, ...]:
        observation, *rest = self.env.step(action)
        return self.observation(observation), *rest


# Rewards and actions are data, whatever is done to them.
RewardWrapper = ActionWrapper = Wrapper
