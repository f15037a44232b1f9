"""What simulated environments give, for gym and gymnasium, and the spaces of those whose simulator is compiled code."""

from types import ModuleType

import _vramlens
import numpy as np

# The observation's length and the count of continuous actions. Version 5 changed some observations.
_CONTINUOUS = {
    "Ant": (27, 8),
    "Ant-v5": (105, 8),
    "BipedalWalker": (24, 4),
    "BipedalWalkerHardcore": (24, 4),
    "HalfCheetah": (17, 6),
    "Hopper": (11, 3),
    "Humanoid": (376, 17),
    "Humanoid-v5": (348, 17),
    "HumanoidStandup": (376, 17),
    "HumanoidStandup-v5": (348, 17),
    "InvertedDoublePendulum": (11, 1),
    "InvertedDoublePendulum-v5": (9, 1),
    "InvertedPendulum": (4, 1),
    "LunarLanderContinuous": (8, 2),
    "Pusher": (23, 7),
    "Reacher": (11, 2),
    "Reacher-v5": (10, 2),
    "Swimmer": (8, 2),
    "Walker2d": (17, 6),
}
_ATARI_SCREEN = (210, 160, 3)
_ATARI_ACTIONS = 18
_USUAL_SIZES = {"observation": 32, "actions": 8}


def outcome(what: str) -> object:
    return _vramlens.unknown(f"{what} depends on the simulation")


def observation_of(space: object) -> object:
    shape = getattr(space, "shape", None)
    if shape:
        return np.empty(shape, getattr(space, "dtype", None))
    parts = getattr(space, "spaces", None)
    return tuple([observation_of(part) for part in parts]) if parts else outcome("an observation")


def compiled_spaces(id: str, spaces: ModuleType) -> tuple[object, object] | None:
    """Those of observations and of actions."""
    family = id.rpartition("-v")[0] or id
    sizes = _CONTINUOUS.get(id) or _CONTINUOUS.get(family)
    if sizes:
        dtype = np.float32 if family.startswith(("Bipedal", "Lunar")) else np.float64
        return spaces.Box(-np.inf, np.inf, sizes[:1], dtype), spaces.Box(-1.0, 1.0, sizes[1:])
    if family == "LunarLander":
        return spaces.Box(-np.inf, np.inf, (8,)), spaces.Discrete(4)
    if family == "CarRacing":
        return spaces.Box(0, 255, (96, 96, 3), np.uint8), spaces.Box(-1.0, 1.0, (3,))
    if not id.startswith("ALE/") and "Frameskip" not in id and "Deterministic" not in id:
        return None
    _vramlens.assume(f"{id} is taken to have all {_ATARI_ACTIONS} of the console's actions.")
    return spaces.Box(0, 255, _ATARI_SCREEN, np.uint8), spaces.Discrete(_ATARI_ACTIONS)


def guessed_spaces(id: str, spaces: ModuleType) -> tuple[object, object]:
    """For an environment from a package that is not read. Its actions serve as discrete or as continuous."""
    reason = f"the environment {id} comes from a package that is not read"
    width, count = [_vramlens.guess_size(f"data:{name}", reason, size) for name, size in _USUAL_SIZES.items()]
    _vramlens.assume(f"An observation is taken to be {width} numbers, and an action {count}: {reason}.", tentative=True)
    actions = spaces.Box(-1.0, 1.0, (count,))
    actions.n = count
    return spaces.Box(-np.inf, np.inf, (width,)), actions
