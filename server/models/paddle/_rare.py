"""Functions of paddle, and methods of Tensor, that few scripts use."""

import math
from collections.abc import Callable, Sequence

import paddle
from paddle import _C, Tensor, _kernels

Axes = int | Sequence[int]


def _without(x: Tensor, axis: int, keepdim: bool) -> list[int]:
    return [1 if at == axis % x.ndim else size for at, size in enumerate(x.shape) if keepdim or at != axis % x.ndim]


def _with_positions(name: str, x: Tensor, shape: list[int], dtype: object = "int64") -> tuple[Tensor, Tensor]:
    positions = _C.empty(shape, dtype)
    return _kernels.opaque(name, [x, positions], shape, "01"), positions


def cummax(x: Tensor, axis: int | None = None, dtype: object = "int64", name: object = None) -> tuple[Tensor, Tensor]:
    return _with_positions("cummax", x, [x.size] if axis is None else x.shape, dtype)


def kthvalue(
    x: Tensor, k: int, axis: int | None = None, keepdim: bool = False, name: object = None
) -> tuple[Tensor, Tensor]:
    return _with_positions("kthvalue", x, _without(x, -1 if axis is None else axis, keepdim))


def mode(x: Tensor, axis: int = -1, keepdim: bool = False, name: object = None) -> tuple[Tensor, Tensor]:
    return _with_positions("mode", x, _without(x, axis, keepdim))


def logcumsumexp(x: Tensor, axis: int | None = None, dtype: object = None, name: object = None) -> Tensor:
    return _kernels.opaque("logcumsumexp", [x], [x.size] if axis is None else x.shape, "0r")


def quantile(
    x: Tensor, q: float | list[float], axis: int | None = None, keepdim: bool = False, *rest: object, **options: object
) -> Tensor:
    one = paddle.median(x, axis, keepdim)
    return _C.stack([one] * len(q)) if isinstance(q, (list, tuple)) and len(q) > 1 else one


def _pointwise(name: str, saves: str) -> Callable[..., Tensor]:
    return lambda x, *args, **options: _kernels.opaque(name, [x], x.shape, saves)


stanh, sinc, i0, i0e, i1, i1e, polygamma, gammaln, renorm = [
    _pointwise(name, "0") for name in "stanh sinc i0 i0e i1 i1e polygamma gammaln renorm".split()
]


def logaddexp(x: Tensor, y: Tensor, name: object = None) -> Tensor:
    return (-(x - y).abs()).exp().log1p() + x.maximum(y)


def hypot(x: Tensor, y: Tensor, name: object = None) -> Tensor:
    return (x.pow(2) + y.pow(2)).sqrt()


def copysign(x: Tensor, y: Tensor, name: object = None) -> Tensor:
    return _C._elementwise("copysign", [x, y], "01")


def heaviside(x: Tensor, y: Tensor, name: object = None) -> Tensor:
    return _C._elementwise("heaviside", [x, y], "01")


def inner(x: Tensor, y: Tensor, name: object = None) -> Tensor:
    product = _C.matmul(x.reshape([-1, x.shape[-1]]), y.reshape([-1, y.shape[-1]]), transpose_y=True)
    return product.reshape(x.shape[:-1] + y.shape[:-1])


def tensordot(x: Tensor, y: Tensor, axes: Axes | Sequence[Axes] = 2, name: object = None) -> Tensor:
    if isinstance(axes, int):
        summed = [list(range(x.ndim - axes, x.ndim)), list(range(axes))]
    else:
        listed = [list(each) for each in axes if not isinstance(each, int)] or [list(axes)]  # type: ignore[arg-type]
        summed = [[axis % each.ndim for axis in own] for each, own in ((x, listed[0]), (y, listed[-1]))]
    left, right = [
        [axis for axis in range(each.ndim) if axis not in own] for each, own in zip((x, y), summed, strict=True)
    ]
    inner_size = math.prod([x.shape[axis] for axis in summed[0]])
    rows = x.transpose(left + summed[0]).reshape([-1, inner_size])
    columns = y.transpose(summed[1] + right).reshape([inner_size, -1])
    return (rows @ columns).reshape([x.shape[axis] for axis in left] + [y.shape[axis] for axis in right])


def kron(x: Tensor, y: Tensor, name: object = None) -> Tensor:
    left, right = [[1] * (max(x.ndim, y.ndim) - each.ndim) + each.shape for each in (x, y)]
    return _kernels.opaque("kron", [x, y], [a * b for a, b in zip(left, right, strict=True)], "01")


def baddbmm(
    input: Tensor, x: Tensor, y: Tensor, beta: float = 1.0, alpha: float = 1.0, *rest: object, **options: object
) -> Tensor:
    return _kernels.opaque("baddbmm", [x, y, input], [*x.shape[:-1], y.shape[-1]], "012")


def narrow(input: Tensor, dim: int, start: int, length: int) -> Tensor:
    first = start % input.shape[dim]
    return input[(slice(None),) * (dim % input.ndim) + (slice(first, first + length),)]


def diff(
    x: Tensor,
    n: int = 1,
    axis: int = -1,
    prepend: Tensor | None = None,
    append: Tensor | None = None,
    *rest: object,
    **options: object,
) -> Tensor:
    if prepend is not None or append is not None:
        x = _C.concat([part for part in (prepend, x, append) if part is not None], axis)
    for _ in range(n):
        x = narrow(x, axis, 1, x.shape[axis] - 1) - narrow(x, axis, 0, x.shape[axis] - 1)
    return x


def unfold(x: Tensor, axis: int, size: int, step: int, name: object = None) -> Tensor:
    shape = list(x.shape)
    shape[axis] = (shape[axis] - size) // step + 1
    return _kernels.opaque("tensor_unfold", [x], [*shape, size], "0")


def tensor_split(x: Tensor, num_or_indices: Axes, axis: int = 0, name: object = None) -> list[Tensor]:
    length = x.shape[axis]
    if isinstance(num_or_indices, int):
        each, longer = divmod(length, num_or_indices)
        num_or_indices = [each * part + min(part, longer) for part in range(1, num_or_indices)]
    edges = [0, *num_or_indices, length]
    return [narrow(x, axis, edges[at], edges[at + 1] - edges[at]).clone() for at in range(len(edges) - 1)]


def _at_least(reshape: Callable[[Tensor], Tensor]) -> Callable[..., Tensor | list[Tensor]]:
    return lambda *inputs, name=None: reshape(inputs[0]) if len(inputs) == 1 else [reshape(x) for x in inputs]


atleast_1d = _at_least(lambda x: x if x.ndim > 0 else x.reshape([1]))
atleast_2d = _at_least(lambda x: x if x.ndim > 1 else x.reshape([1, -1]))
atleast_3d = _at_least(lambda x: x if x.ndim > 2 else x.reshape([*(x.shape if x.ndim == 2 else [1, -1]), 1]))


def column_stack(x: Sequence[Tensor], name: object = None) -> Tensor:
    return _C.concat([part if part.ndim > 1 else part.reshape([-1, 1]) for part in x], 1)


def dstack(x: Sequence[Tensor], name: object = None) -> Tensor:
    return _C.concat([atleast_3d(part) for part in x], 2)


def index_put(
    x: Tensor, indices: Sequence[Tensor], value: Tensor, accumulate: bool = False, name: object = None
) -> Tensor:
    return _kernels.opaque("index_put", [x, value, *indices], x.shape, "012")


def index_fill(x: Tensor, index: Tensor, axis: int, value: object, name: object = None) -> Tensor:
    return _kernels.opaque("index_fill", [x, index], x.shape, "1")


def masked_scatter(x: Tensor, mask: Tensor, value: Tensor, name: object = None) -> Tensor:
    return _kernels.opaque("masked_scatter", [x, mask, value], x.shape, "12")


def scatter_add(input: Tensor, dim: int, index: Tensor, src: Tensor, *modes: object, **options: object) -> Tensor:
    return paddle.put_along_axis(input, index, src, dim)


def take(x: Tensor, index: Tensor, mode: str = "raise", name: object = None) -> Tensor:
    return _kernels.opaque("take", [x, index], index.shape, "1")


def take_along_dim(input: Tensor, indices: Tensor, dim: int) -> Tensor:
    return paddle.take_along_axis(input, indices, dim, False)


def bucketize(x: Tensor, sorted_sequence: Tensor, *modes: object, **options: object) -> Tensor:
    return paddle.searchsorted(sorted_sequence, x)


def bincount(x: Tensor, weights: Tensor | None = None, minlength: int = 0, name: object = None) -> Tensor:
    """Whoever gives a least length nearly always gives the number of classes."""
    return _C.empty([minlength or x.max().item() + 1], "int64" if weights is None else weights.dtype)


def isin(x: Tensor, test_x: Tensor, *modes: object, **options: object) -> Tensor:
    return _C.empty(x.shape, "bool")


def tril_indices(row: int, col: int | None = None, offset: int = 0, dtype: object = "int64") -> Tensor:
    columns = row if col is None else col
    return _C.empty([2, sum([min(max(at + offset + 1, 0), columns) for at in range(row)])], dtype)


def triu_indices(row: int, col: int | None = None, offset: int = 0, dtype: object = "int64") -> Tensor:
    return tril_indices(row if col is None else col, row, -offset, dtype)


def logspace(
    start: float, stop: float, num: int, base: float = 10.0, dtype: object = None, name: object = None
) -> Tensor:
    return base ** _C.linspace(start, stop, num, dtype)


def ravel(input: Tensor) -> Tensor:
    return input.flatten()


def view_as(x: Tensor, other: Tensor, name: object = None) -> Tensor:
    return x.reshape(other.shape)


def argwhere(input: Tensor) -> Tensor:
    return input.nonzero()


def _in_place(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def overwrite(x: Tensor, *args: object, **options: object) -> Tensor:
        x[...] = function(x, *args, **options)
        return x

    return overwrite


def _filled(x: Tensor, *args: object, **options: object) -> Tensor:
    """These only set elements."""
    return x


# Paddle has PyTorch's spellings too.
_ALIASES = {
    "ne": "not_equal",
    "le": "less_equal",
    "ge": "greater_equal",
    "negative": "neg",
    "swapdims": "swapaxes",
    "ger": "outer",
    "row_stack": "vstack",
    "as_tensor": "to_tensor",
    "from_numpy": "to_tensor",
    "nanmedian": "median",
    "manual_seed": "seed",
}
_OVERWRITING = (
    "scatter index_add index_put index_fill masked_scatter put_along_axis scatter_add lerp addmm cumsum".split()
)

cummin, nanquantile, scatter_reduce = cummax, quantile, scatter_add
normal_ = random_ = bernoulli_ = fill_diagonal_ = _filled


def __getattr__(name: str) -> object:
    if name in _ALIASES:
        return getattr(paddle, _ALIASES[name])
    if name.endswith("_") and name[:-1] in _OVERWRITING:
        return _in_place(getattr(paddle, name[:-1]))
    raise AttributeError(name)
