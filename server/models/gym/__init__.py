"""OpenAI Gym, which is archived. Environments have their spaces, and what they simulate is data."""

from collections.abc import Callable

import _vramlens
from _optional import only_if_installed
from _simulations import compiled_spaces, guessed_spaces

from gym import spaces
from gym._simulated import SimulatedEnv
from gym.core import ActionWrapper as ActionWrapper
from gym.core import Env
from gym.core import ObservationWrapper as ObservationWrapper
from gym.core import RewardWrapper as RewardWrapper
from gym.core import Wrapper as Wrapper
from gym.spaces import Space as Space

only_if_installed("gym")

__flat__ = True
__version__ = _vramlens.installed_version("gym") or "0.25.2"
envs = registration = _vramlens.import_module(__name__)
logger = utils = _vramlens.inert("gym")

# The observation's length, and the count of discrete actions or None for one continuous action.
_CLASSIC_CONTROL = {
    "Acrobot": (6, 3),
    "CartPole": (4, 2),
    "MountainCar": (2, 3),
    "MountainCarContinuous": (2, None),
    "Pendulum": (3, None),
}
_registered: dict[str, tuple[str | Callable[..., Env], dict[str, object]]] = {}


def register(id: str, entry_point: str | Callable[..., Env], **options: dict[str, object]) -> None:
    _registered[id] = entry_point, options.get("kwargs") or {}


def make(id: str, **options: object) -> object:
    if _vramlens.is_unknown(id):
        return id
    if id in _registered:
        entry, preset = _registered[id]
        if isinstance(entry, str):
            entry = getattr(_vramlens.import_module(entry.partition(":")[0]), entry.partition(":")[2])
        return entry(**{**preset, **options})  # type: ignore[operator]
    sizes = _CLASSIC_CONTROL.get(id.rpartition("-v")[0])
    if sizes:
        actions = spaces.Discrete(sizes[1]) if sizes[1] else spaces.Box(-1.0, 1.0, (1,))
        return SimulatedEnv(spaces.Box(-1.0, 1.0, sizes[:1]), actions, id)
    # Releases before version 4 of Ant gave contact forces too.
    if id in ("Ant-v2", "Ant-v3"):
        return SimulatedEnv(spaces.Box(-1.0, 1.0, (111,), "float64"), spaces.Box(-1.0, 1.0, (8,)), id)
    found = compiled_spaces(id, spaces) or guessed_spaces(id, spaces)
    return SimulatedEnv(*found, id)  # type: ignore[arg-type]
