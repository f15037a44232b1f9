"""Stand-ins for what environments simulate."""

import _vramlens
from _simulations import compiled_spaces, guessed_spaces, observation_of, outcome

_gymnasium = _vramlens.import_module("gymnasium")


class SimulatedEnv(_gymnasium.Env):  # type: ignore[name-defined]
    def __init__(self, observation_space: object, action_space: object) -> None:
        self.observation_space, self.action_space = observation_space, action_space

    def reset(self, *, seed: int | None = None, options: object = None) -> tuple[object, dict[str, object]]:
        return observation_of(self.observation_space), {}

    def step(self, action: object) -> tuple[object, object, object, object, dict[str, object]]:
        ends = [outcome("the end of an episode") for _ in range(2)]
        return observation_of(self.observation_space), outcome("a reward"), ends[0], ends[1], {}


def hide_dynamics(env: SimulatedEnv) -> None:
    stand_in = SimulatedEnv(env.observation_space, env.action_space)
    for name in ("reset", "step"):
        setattr(env, name, getattr(stand_in, name))


def compiled_env(id: str) -> SimulatedEnv | None:
    spaces = compiled_spaces(id, _gymnasium.spaces)
    return spaces and SimulatedEnv(*spaces)


def guessed_env(id: str) -> SimulatedEnv:
    return SimulatedEnv(*guessed_spaces(id, _gymnasium.spaces))
