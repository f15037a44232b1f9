"""Random arrays have a shape and no values. Random scalars behave as those of Python's `random`."""

from __future__ import annotations

import random as _scalars
from collections.abc import Callable
from typing import Any

import _numpy
from _vramlens import inert, is_unknown

from ._creation import arange, asarray, empty, empty_like

seed = get_state = set_state = SeedSequence = PCG64 = MT19937 = inert("numpy.random")


def _distribution(parameter_count: int, kind: Any = float, scalar: Callable[..., float] = _scalars.gauss) -> Any:
    def draw(*args: Any, size: Any = None, dtype: Any = kind, **parameters: Any) -> Any:
        size = args[parameter_count] if len(args) > parameter_count else size
        if size is None:
            given = (*args[:parameter_count], *parameters.values())
            arrays = [value for value in given if not is_unknown(value) and _numpy.shape(value)]
            return empty_like(arrays[0], dtype) if arrays else scalar(*args[:parameter_count], **parameters)
        return empty(size, dtype)

    return draw


def _uniform(low: float = 0.0, high: float = 1.0) -> float:
    return _scalars.uniform(low, high)


random = random_sample = sample = ranf = _distribution(0, scalar=_scalars.random)
uniform = _distribution(2, scalar=_uniform)
standard_normal = _distribution(0)
exponential = chisquare = pareto = _distribution(1)
normal = beta = gamma = lognormal = laplace = _distribution(2)
poisson = geometric = _distribution(1, int)
binomial = _distribution(2, int)


def rand(*shape: Any) -> Any:
    return random(shape or None)


def randn(*shape: int) -> object:
    return standard_normal(shape or None)


def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = int, endpoint: bool = False) -> Any:
    if size is None:
        return _scalars.randint(0 if high is None else low, (low if high is None else high) - (not endpoint))
    return empty(size, dtype)


def choice(a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
    # An unknown population is usually a count, such as the length of a data set.
    if isinstance(a, int) or is_unknown(a):
        return randint(a, size=size)
    if type(size) is int and type(a) in (list, tuple) and a and not isinstance(a[0], (int, float)):
        return _scalars.choices(a, k=size)
    return _scalars.choice(a) if size is None else empty(size, asarray(a).dtype)


def dirichlet(alpha: Any, size: Any = ()) -> Any:
    return empty((*(size if isinstance(size, tuple) else (size,)), len(alpha)))


def multivariate_normal(mean: list[float], cov: object, size: int | tuple[int, ...] = ()) -> object:
    return dirichlet(mean, size)


def permutation(x: Any) -> Any:
    return empty_like(arange(x) if isinstance(x, int) else x)


shuffle = _scalars.shuffle


class Generator(_scalars.Random):
    integers = staticmethod(randint)

    def __init__(self, seed: Any = None) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name not in globals():
            raise AttributeError(name)
        return globals()[name]


RandomState = default_rng = Generator
