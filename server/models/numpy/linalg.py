"""Linear algebra: norms, and results of the input's shape."""

from __future__ import annotations

from typing import Any

from _numpy import shape

from . import _math, _reductions
from ._creation import empty, empty_like


def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    if ord == float("inf"):
        return _reductions.max(_math.abs(x), axis, keepdims=keepdims)
    power = 2 if ord in (None, "fro") else ord
    return _reductions.sum(_math.abs(x) ** power, axis, keepdims=keepdims) ** (1 / power)


def inv(a: Any) -> Any:
    return empty_like(_math.divide(a, 1))


cholesky = inv


def pinv(a: Any, *args: object, **options: object) -> object:
    return inv(a).swapaxes(-1, -2)  # type: ignore[attr-defined, unused-ignore]


def qr(a: object, mode: str = "reduced") -> tuple[object, object]:
    rows, columns = shape(a)
    inner = rows if mode == "complete" else min(rows, columns)
    return empty((rows, inner)), empty((inner, columns))


def svd(a: object, full_matrices: bool = True, compute_uv: bool = True) -> object:
    rows, columns = shape(a)
    rank = min(rows, columns)
    left, right = (rows, columns) if full_matrices else (rank, rank)
    return (empty((rows, left)), empty(rank), empty((right, columns))) if compute_uv else empty(rank)


def eigh(a: object, UPLO: str = "L") -> tuple[object, object]:
    return empty(shape(a)[:-1]), inv(a)


eig = eigh


def matrix_power(a: object, n: int) -> object:
    return empty_like(a)


def solve(a: object, b: object) -> object:
    return inv(b)
