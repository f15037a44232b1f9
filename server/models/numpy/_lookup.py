"""Looking values up by position."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from ._creation import arange, asarray
from ._math import clip, maximum
from ._reductions import searchsorted, where
from ._shapes import on_array

if TYPE_CHECKING:
    from ._array import ndarray


def _along_axis(indices: Any, axis: int) -> tuple[Any, ...]:
    rank = indices.ndim
    key = [arange(length).reshape([-1] + [1] * (rank - 1 - dim)) for dim, length in enumerate(indices.shape)]
    key[axis] = indices
    return tuple(key)


@on_array
def take_along_axis(a: Any, indices: Any, axis: int = -1) -> Any:
    return a[_along_axis(indices, axis)]


def put_along_axis(arr: Any, indices: Any, values: Any, axis: int) -> None:
    arr[_along_axis(indices, axis)] = values


def unravel_index(indices: Any, shape: Any) -> tuple[Any, ...]:
    return tuple([asarray(indices) // math.prod(shape[dim + 1 :]) % length for dim, length in enumerate(shape)])


def interp(x: Any, xp: Any, fp: Any, left: float | None = None, right: float | None = None) -> Any:
    x, xp, fp = asarray(x, float), asarray(xp, float), asarray(fp, float)
    found = _between(clip(x, xp[0], xp[-1]), xp, fp)
    if left is not None:
        found = where(xp[0] > x, left, found)
    return found if right is None else where(xp[-1] < x, right, found)


def _between(x: ndarray, xp: ndarray, fp: ndarray) -> object:
    right = maximum(searchsorted(xp, x), 1)
    share = where(x == xp[right], 1.0, (x - xp[right - 1]) / (xp[right] - xp[right - 1]))
    return fp[right - 1] + share * (fp[right] - fp[right - 1])
