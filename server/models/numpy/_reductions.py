"""Reductions, sorting and searching."""

from __future__ import annotations

from typing import Any

import _numpy
from _vramlens import is_unknown, unknown

from ._dtypes import type_name
from ._shapes import on_array, ravel, take


def _reduction(name: str) -> Any:
    def reduce(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
        return _numpy.reduce(name, a if dtype is None else _numpy.convert(a, type_name(dtype)), axis, keepdims)

    return reduce


def _scan(name: str) -> Any:
    return lambda a, axis=None, dtype=None: _numpy.scan(name, ravel(a) if axis is None else a, axis or 0)


sum = nansum = _reduction("sum")
prod = _reduction("prod")
mean = nanmean = _reduction("mean")
max = amax = nanmax = _reduction("max")
min = amin = nanmin = _reduction("min")
argmax = _reduction("argmax")
argmin = _reduction("argmin")
any = _reduction("any")
all = _reduction("all")
cumsum = _scan("cumsum")
cumprod = _scan("cumprod")


@on_array
def var(a: Any, axis: Any = None, *, ddof: int = 0, keepdims: bool = False) -> Any:
    squares = sum((a - mean(a, axis, keepdims=True)) ** 2, axis, keepdims=keepdims)
    return squares / (a.size // (1 if is_unknown(squares) else squares.size) - ddof)


def std(a: Any, axis: Any = None, **options: Any) -> Any:
    return var(a, axis, **options) ** 0.5


def average(a: Any, axis: Any = None, weights: Any = None) -> Any:
    return mean(a, axis) if weights is None else sum(_numpy.asarray(a) * weights, axis) / sum(weights)


def count_nonzero(a: Any, axis: Any = None) -> Any:
    return sum(_numpy.asarray(a) != 0, axis)


def sort(a: Any, axis: Any = -1, **options: Any) -> Any:
    return _numpy.sort(ravel(a) if axis is None else a, axis or 0)[0]


def argsort(a: Any, axis: Any = -1, **options: Any) -> Any:
    return _numpy.sort(ravel(a) if axis is None else a, axis or 0)[1]


@on_array
def quantile(a: Any, q: Any, axis: Any = None) -> Any:
    ordered = sort(a, axis)
    position = _numpy.asarray(q) * (ordered.shape[axis or 0] - 1)
    low, high = [take(ordered, _numpy.pointwise(side, position).astype(int), axis or 0) for side in ("floor", "ceil")]
    return low + (high - low) * (position % 1)


def percentile(a: Any, q: Any, axis: Any = None) -> Any:
    return quantile(a, _numpy.asarray(q) / 100, axis)


def median(a: Any, axis: Any = None) -> Any:
    return quantile(a, 0.5, axis)


@on_array
def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    for _ in range(n):
        a = take(a, slice(1, None), axis) - take(a, slice(-1), axis)
    return a


def argwhere(a: Any) -> Any:
    return _numpy.nonzero(a)


@on_array
def nonzero(a: Any) -> Any:
    return tuple(argwhere(a).T)


def flatnonzero(a: Any) -> Any:
    return nonzero(ravel(a))[0]


def where(condition: Any, *choices: Any) -> Any:
    return _numpy.pointwise("where", condition, *choices) if choices else nonzero(condition)


@on_array
def unique(
    a: Any, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False, axis: Any = None
) -> Any:
    found = _numpy.unique(a) if axis is None else unknown("the number of distinct rows depends on the data")
    if is_unknown(found):
        return found
    extras = [argmax(found[0][:, None] == ravel(a), 1)] if return_index else []
    extras += [found[1]] * return_inverse + [found[2]] * return_counts
    return (found[0], *extras) if extras else found[0]


@on_array
def bincount(a: Any, minlength: int = 0) -> Any:
    length = _numpy.pointwise("maximum", max(a) + 1, minlength)
    return length if is_unknown(length) else sum(_numpy.arange(0, length, 1, "int64")[:, None] == a, 1)


@on_array
def searchsorted(a: Any, v: Any, side: str = "left") -> Any:
    return sum(_numpy.pointwise("lt" if side == "left" else "le", a, _numpy.asarray(v)[..., None]), -1)


def isin(element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    found = any(_numpy.asarray(element)[..., None] == ravel(test_elements), -1)
    return found == 0 if invert else found


def array_equal(a1: Any, a2: Any) -> Any:
    return _numpy.shape(a1) == _numpy.shape(a2) and all(_numpy.pointwise("eq", a1, a2))
