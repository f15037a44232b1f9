"""An environment's spaces come from its installed source. What it simulates is data, so that is not followed."""

import functools
import re
from collections.abc import Callable, Sequence

import _vramlens

__overlay__ = True

type Wrap = Callable[[object], object]

_installed = _vramlens.installed(__name__)


def _register_built_in(id: str) -> None:
    """Installed code is read lazily, so the package's long list of registrations has not been run."""
    text = _vramlens.read_text(_vramlens.import_module("gymnasium.envs").__file__)
    for call in reversed(text.split("\nregister(")):
        if re.match(rf'\s*id="{re.escape(id)}(-v\d+)?"', call):
            exec(f"register({call.partition('\n)')[0]})", {"register": _installed.register})
            return


def make(
    id: object, max_episode_steps: int | None = None, disable_env_checker: object = None, **kwargs: object
) -> object:
    # The package's own classes import this module while they are being defined.
    from gymnasium._simulators import compiled_env, guessed_env, hide_dynamics

    if _vramlens.is_unknown(id):
        return id
    if not isinstance(id, str) or id in _installed.registry and not _is_built_in(id):
        return _installed.make(id, max_episode_steps, True, **kwargs)
    env = compiled_env(id)
    if env is not None:
        return env
    if id not in _installed.registry:
        _register_built_in(id)
    if not any([name.startswith(id) for name in _installed.registry]):
        return guessed_env(id)
    # Without a time limit there is no counter of steps to follow. An episode may end at any step all the same.
    made = _installed.make(id, -1, True, **{**kwargs, "render_mode": None})
    hide_dynamics(made.unwrapped)
    return made


def make_vec(
    id: object, num_envs: int = 1, *modes: object, wrappers: Sequence[Wrap] | None = None, **kwargs: object
) -> object:
    own = {name: value for name, value in kwargs.items() if not name.startswith("vector")}

    def make_one() -> object:
        return functools.reduce(lambda env, wrap: wrap(env), wrappers or (), make(id, None, None, **own))

    return _vramlens.import_module("gymnasium.vector").SyncVectorEnv([make_one] * num_envs)


def _is_built_in(id: str) -> bool:
    return str(_installed.registry[id].entry_point).startswith("gymnasium.")
