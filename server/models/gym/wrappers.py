"""Wrappers, by what they do to an observation's shape."""

import math

from _simulations import observation_of

from gym.core import Env, ObservationWrapper, Wrapper
from gym.spaces import Box

_KEEPING_SHAPE = """ClipAction Monitor NormalizeObservation NormalizeReward RecordEpisodeStatistics RecordVideo
RescaleAction TimeLimit TransformObservation TransformReward""".split()


def __getattr__(name: str) -> type[Wrapper]:
    if name not in _KEEPING_SHAPE:
        raise AttributeError(name)
    return Wrapper


class _Reshaped(ObservationWrapper):
    def __init__(self, env: Env, shape: tuple[int, ...], dtype: object = None) -> None:
        super().__init__(env)
        self.observation_space = Box(0, 255, shape, dtype or _space(env).dtype)

    def observation(self, observation: object) -> object:
        return observation_of(self.observation_space)


def _space(env: Env) -> Box:
    return env.observation_space  # type: ignore[attr-defined]


def FrameStack(env: Env, num_stack: int, lz4_compress: bool = False) -> Env:
    return _Reshaped(env, (num_stack, *_space(env).low.shape))


def FlattenObservation(env: Env) -> Env:
    return _Reshaped(env, (math.prod(_space(env).low.shape),))


def GrayScaleObservation(env: Env, keep_dim: bool = False) -> Env:
    return _Reshaped(env, _space(env).low.shape[:2] + (1,) * keep_dim)


def ResizeObservation(env: Env, shape: int | tuple[int, int]) -> Env:
    return _Reshaped(env, ((shape, shape) if isinstance(shape, int) else tuple(shape)) + _space(env).low.shape[2:])


def AtariPreprocessing(
    env: Env, *skips: int, screen_size: int = 84, grayscale_obs: bool = True, scale_obs: bool = False, **options: bool
) -> Env:
    channels = (1,) * options.get("grayscale_newaxis", False) if grayscale_obs else (3,)
    return _Reshaped(env, (screen_size, screen_size, *channels), "float32" if scale_obs else "uint8")
