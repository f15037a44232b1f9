"""Functions that few scripts use, which are loaded only when one does."""

from __future__ import annotations

import math
from collections.abc import Callable

from _vramlens import is_unknown

from ._array import ndarray
from ._creation import arange, array, asarray, empty, empty_like, indices
from ._math import cos
from ._reductions import argsort, searchsorted, sort
from ._shapes import concatenate, on_array, take

__all__ = """angle asfortranarray c_ conj fft imag real convolve cross fromfunction hamming hanning histogram
intersect1d r_ require resize setdiff1d trace tril_indices triu_indices union1d vectorize
alltrue argpartition asfarray compress corrcoef cov diagonal digitize fill_diagonal in1d ix_ partition
spacing""".split()

asfortranarray = conj = asarray


@on_array
def real(val: ndarray) -> object:
    return empty_like(val, {"complex64": "float32", "complex128": "float64"}.get(val.dtype.name))


imag = angle = real


class fft:
    @staticmethod
    @on_array
    def fft(a: ndarray, *args: object, **options: object) -> object:
        return empty_like(a, "complex128")

    ifft = fft2 = ifft2 = fftn = ifftn = fft
    fftshift = ifftshift = staticmethod(lambda x, axes=None: empty_like(x))


def require(a: object, dtype: object = None, requirements: object = None) -> object:
    return asarray(a, dtype)


@on_array
def resize(a: ndarray, new_shape: tuple[int, ...]) -> object:
    return empty(new_shape, a.dtype)


@on_array
def cross(a: ndarray, b: ndarray, **axes: int) -> object:
    return empty_like(a * b)


@on_array
def diagonal(a: ndarray) -> object:
    return a[arange(min(a.shape[:2])), arange(min(a.shape[:2]))]


def trace(a: ndarray) -> object:
    return diagonal(a).sum(0)


def fill_diagonal(a: ndarray, val: float, wrap: bool = False) -> None:
    if not is_unknown(a):
        a[(arange(min(a.shape)),) * a.ndim] = val


def asfarray(a: object, dtype: object = float) -> object:
    return asarray(a, dtype)


def argpartition(a: object, kth: object, axis: int = -1) -> object:
    return argsort(a, axis)


def partition(a: object, kth: object, axis: int = -1) -> object:
    return sort(a, axis)


def digitize(x: object, bins: object, right: bool = False) -> object:
    return searchsorted(bins, x, "left" if right else "right")


def compress(condition: object, a: object, axis: int | None = None) -> object:
    return take(a, asarray(condition).nonzero()[0], axis)


@on_array
def in1d(ar1: ndarray, ar2: object, **options: object) -> object:
    return empty(ar1.size, bool)


def ix_(*axes: object) -> tuple[object, ...]:
    return tuple([asarray(axis).reshape([-1] + [1] * (len(axes) - 1 - at)) for at, axis in enumerate(axes)])


@on_array
def cov(m: ndarray, y: object = None, rowvar: bool = True, **options: object) -> object:
    count = (m.shape[0 if rowvar else 1] if m.ndim > 1 else 1) * (1 if y is None else 2)
    return empty((count, count))


corrcoef = cov


def spacing(x: float) -> float:
    return float(2.0 ** (math.floor(math.log2(abs(x))) - 52))


def fromfunction(function: Callable[..., object], shape: tuple[int, ...], dtype: object = float) -> object:
    return function(*[empty(shape, dtype)] * len(shape) if is_unknown(sum(shape)) else indices(shape, dtype))


def _window(length: int, level: float) -> object:
    return level - (1 - level) * cos(arange(length) * (2 * math.pi / max(length - 1, 1)))


def hanning(M: int) -> object:
    return _window(M, 0.5)


def hamming(M: int) -> object:
    return _window(M, 0.54)


def convolve(a: ndarray, v: ndarray, mode: str = "full") -> object:
    short, long = min(len(a), len(v)), max(len(a), len(v))
    return empty({"full": long + short - 1, "same": long, "valid": long - short + 1}[mode])


def histogram(a: object, bins: int | list[float] = 10, *args: object, **options: object) -> tuple[object, object]:
    count = bins if isinstance(bins, int) else len(bins) - 1
    # It follows from the data, so that a histogram of a batch is seen to be a statistic of that batch.
    return empty(count, "int64") + (asarray(a).max() * 0).astype("int64"), empty(count + 1)


def _of_sets(combine: Callable[[set[float], set[float]], set[float]]) -> Callable[[object, object], object]:
    def apply(first: object, second: object, **options: object) -> object:
        left, right = (asarray(each).ravel().tolist() for each in (first, second))
        total = sum(left) + sum(right)
        return total if is_unknown(total) else array(sorted(combine(set(left), set(right))))

    return apply


setdiff1d = _of_sets(lambda left, right: left - right)
intersect1d = _of_sets(lambda left, right: left & right)
union1d = _of_sets(lambda left, right: left | right)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> object:
    return (arange(n if m is None else m) - arange(n)[:, None] <= k).nonzero()


def triu_indices(n: int, k: int = 0, m: int | None = None) -> object:
    return (arange(n if m is None else m) - arange(n)[:, None] >= k).nonzero()


def vectorize(pyfunc: object, **options: object) -> Callable[..., object]:
    return lambda first, *others: empty_like(first)


class _Joining:
    def __init__(self, as_columns: bool) -> None:
        self.as_columns = as_columns

    def __getitem__(self, parts: tuple[object, ...]) -> object:
        made = [
            arange(part.start or 0, part.stop, part.step or 1) if isinstance(part, slice) else array(part, ndmin=1)
            for part in (parts if type(parts) is tuple else (parts,))
        ]
        if self.as_columns:
            return concatenate([part[:, None] if part.ndim == 1 else part for part in made], -1)
        return concatenate(made)


r_, c_ = _Joining(False), _Joining(True)
