"""Several copies of an environment. The first stands for them all."""

from collections.abc import Callable, Sequence

import _vramlens
import numpy as np
from _simulations import observation_of
from gymnasium._simulators import SimulatedEnv

_vector = _vramlens.import_module("gymnasium.vector")


class SyncVectorEnv(_vector.VectorEnv):  # type: ignore[name-defined]
    def __init__(self, env_fns: Sequence[Callable[[], SimulatedEnv]], *args: object, **options: object) -> None:
        first, self.num_envs = env_fns[0](), len(env_fns)
        self.envs = [first] * self.num_envs
        self.metadata = {"autoreset_mode": _vector.AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = _vector.utils.batch_space(first.observation_space, self.num_envs)
        self.action_space = _vector.utils.batch_space(first.action_space, self.num_envs)

    def reset(self, *, seed: object = None, options: object = None) -> tuple[object, dict[str, object]]:
        return observation_of(self.observation_space), {}

    def step(self, actions: object) -> tuple[object, object, object, object, dict[str, object]]:
        ends = [np.empty(self.num_envs, np.bool_) for _ in range(2)]
        return observation_of(self.observation_space), np.empty(self.num_envs), ends[0], ends[1], {}
