"""Linear algebra. Only results are modelled, and not the solvers' workspaces."""

from functools import reduce
from typing import Any

from paddle import _C, Tensor, _kernels

norm = vector_norm = _C.norm
matmul = _C.matmul


def inv(x: Any, name: Any = None) -> Any:
    return _kernels.opaque("inverse", [x], x.shape, "r")


inverse = inv


def cholesky(x: Tensor, upper: bool = False, name: str | None = None) -> Tensor:
    return inv(x)


def det(x: Any, name: Any = None) -> Any:
    return _kernels.opaque("determinant", [x], x.shape[:-2], "0r")


def solve(x: Any, y: Any, left: bool = True, name: Any = None) -> Any:
    return _kernels.opaque("solve", [y, x], y.shape, "01r")


def dist(x: Any, y: Any, p: float = 2, name: Any = None) -> Any:
    return _kernels.opaque("dist", [x, y], [], "01r")


def cross(x: Any, y: Any, axis: int = 9, name: Any = None) -> Any:
    return _kernels.opaque("cross", [x, y], x.shape, "01")


def _results(name: str, x: Tensor, *shapes: list[int]) -> tuple[Tensor, ...]:
    return tuple([_kernels.opaque(name, [x], [*x.shape[:-2], *shape], "0r") for shape in shapes])


def svd(x: Tensor, full_matrices: bool = False, name: object = None) -> tuple[Tensor, ...]:
    rows, columns = x.shape[-2:]
    rank = min(rows, columns)
    return _results(
        "svd", x, [rows, rows if full_matrices else rank], [rank], [columns if full_matrices else rank, columns]
    )


def qr(x: Tensor, mode: str = "reduced", name: object = None) -> tuple[Tensor, ...] | Tensor:
    rows, columns = x.shape[-2:]
    inner = rows if mode == "complete" else min(rows, columns)
    q, r = _results("qr", x, [rows, inner], [inner, columns])
    return r if mode == "r" else (q, r)


def eigh(x: Tensor, UPLO: str = "L", name: object = None) -> tuple[Tensor, ...]:
    return _results("eigh", x, x.shape[-1:], x.shape[-2:])


def eigvalsh(x: Tensor, UPLO: str = "L", name: object = None) -> Tensor:
    return eigh(x)[0]


def pinv(x: Tensor, *tolerances: object, **options: object) -> Tensor:
    return _results("pinv", x, x.shape[:-3:-1])[0]


def matrix_power(x: Tensor, n: int, name: object = None) -> Tensor:
    return _results("matrix_power", x, x.shape[-2:])[0]


def multi_dot(x: list[Tensor], name: object = None) -> Tensor:
    return reduce(matmul, x)


def triangular_solve(x: Tensor, y: Tensor, *modes: bool, **options: object) -> Tensor:
    return solve(x, y)
