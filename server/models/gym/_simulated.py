"""An environment whose dynamics are data."""

from types import SimpleNamespace

import _batches
import _vramlens
from _simulations import observation_of, outcome

from gym.core import Env
from gym.spaces import Space

_FIRST_RELEASE_WITH_TRUNCATION = (0, 26)
_EPISODE_STEPS = 1000


def tells_truncation() -> bool:
    """Since 0.26 a step has five results, and a reset two."""
    version = _vramlens.installed_version("gym")
    if version is None:
        return _batches.choose("gym's release", "gym is not installed", ["0.25", "0.26"]) == "0.26"
    return tuple(map(int, version.split(".")[:2])) >= _FIRST_RELEASE_WITH_TRUNCATION


class SimulatedEnv(Env):
    _max_episode_steps = _vramlens.unknown("the length of an episode depends on the simulation", _EPISODE_STEPS)

    def __init__(self, observation_space: Space, action_space: Space, id: str = "") -> None:
        self.observation_space, self.action_space, self.env = observation_space, action_space, self
        self.spec = SimpleNamespace(
            id=id, max_episode_steps=self._max_episode_steps, reward_threshold=outcome("a reward")
        )
        self.ale = outcome("the console's state")

    def get_action_meanings(self) -> list[str]:
        return ["NOOP", "FIRE", "UP", "RIGHT"]

    def _each(self, what: str) -> object:
        return outcome(what)

    def reset(self, **options: object) -> object:
        first = observation_of(self.observation_space)
        return (first, {}) if tells_truncation() else first

    def step(self, action: object) -> tuple[object, ...]:
        ends = [self._each("the end of an episode") for _ in range(1 + tells_truncation())]
        return observation_of(self.observation_space), self._each("a reward"), *ends, {}
