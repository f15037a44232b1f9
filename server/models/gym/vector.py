"""Several copies of an environment. The first stands for them all."""

from collections.abc import Callable, Sequence

import numpy as np

from gym._simulated import SimulatedEnv
from gym.spaces import Box


class SyncVectorEnv(SimulatedEnv):
    def __init__(self, env_fns: Sequence[Callable[[], SimulatedEnv]], *args: object, **options: object) -> None:
        first, self.num_envs = env_fns[0](), len(env_fns)
        self.envs = [first] * self.num_envs
        self.single_observation_space, self.single_action_space = single = first.observation_space, first.action_space
        observations, actions = [Box(0, 0, (self.num_envs, *(space.shape or ())), space.dtype) for space in single]
        super().__init__(observations, actions)

    def _each(self, what: str) -> object:
        return np.empty(self.num_envs)


AsyncVectorEnv = SyncVectorEnv
