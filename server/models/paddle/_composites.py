"""Functions of paddle, and methods of Tensor, that are written on top of the operators."""

import math
from typing import Any

import _vramlens

from paddle import _C, _kernels


def _tensor(x: Any, like: Any = None) -> Any:
    return x if isinstance(x, _C.TensorBase) else _C.to_tensor(x, None if like is None else like.dtype)


def is_tensor(x: object) -> Any:
    return isinstance(x, _C.TensorBase)


def rank(input: Any) -> Any:
    return _C.to_tensor(input.ndim, "int32")


def assign(x: Any, output: Any = None) -> Any:
    if output is not None:
        return output.set_value(x)
    return x.clone() if is_tensor(x) else _C.to_tensor(x)


def t(input: Any, name: Any = None) -> Any:
    return input.T


def moveaxis(x: Any, source: Any, destination: Any, name: Any = None) -> Any:
    sources, places = [[axis % x.ndim for axis in ([v] if isinstance(v, int) else v)] for v in (source, destination)]
    others = [axis for axis in range(x.ndim) if axis not in sources]
    return x.transpose([sources[places.index(axis)] if axis in places else others.pop(0) for axis in range(x.ndim)])


def swapaxes(x: Any, axis0: int, axis1: int) -> Any:
    order = list(range(x.ndim))
    order[axis0], order[axis1] = order[axis1], order[axis0]
    return x.transpose(order)


def rot90(x: Any, k: int = 1, axes: Any = (0, 1), name: Any = None) -> Any:
    return swapaxes(x.flip(axes[1]), *axes) if k % 2 else x.flip(list(axes))


def expand_as(x: Any, y: Any, name: Any = None) -> Any:
    return x.expand(y.shape)


def broadcast_shape(x_shape: Any, y_shape: Any) -> list[int]:
    size = max(len(x_shape), len(y_shape))
    left, right = [[1] * (size - len(shape)) + list(shape) for shape in (x_shape, y_shape)]
    return [b if a == 1 else a for a, b in zip(left, right, strict=True)]


def broadcast_tensors(input: Any, name: Any = None) -> list[Any]:
    shape: list[int] = []
    for x in input:
        shape = broadcast_shape(shape, x.shape)
    return [x.expand(shape) for x in input]


def meshgrid(*args: Any, **options: Any) -> list[Any]:
    lines = args[0] if len(args) == 1 and isinstance(args[0], (list, tuple)) else args
    shape = [line.size for line in lines]
    return [line.reshape([-1] + [1] * (len(lines) - 1 - axis)).expand(shape) for axis, line in enumerate(lines)]


def hstack(x: Any, name: Any = None) -> Any:
    return _C.concat(x, 0 if x[0].ndim == 1 else 1)


def vstack(x: Any, name: Any = None) -> Any:
    return _C.concat([part.unsqueeze(0) if part.ndim == 1 else part for part in x])


def diag(x: Any, offset: int = 0, padding_value: float = 0, name: Any = None) -> Any:
    return x.diag_embed(offset) if x.ndim == 1 else x.diagonal(offset)


def trace(x: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, name: Any = None) -> Any:
    return x.diagonal(offset, axis1, axis2).sum(-1)


def crop(x: Any, shape: Any = None, offsets: Any = None, name: Any = None) -> Any:
    sizes = [x.shape[axis] - (offsets[axis] if offsets else 0) if n == -1 else n for axis, n in enumerate(shape)]
    return _kernels.opaque("crop", [x], sizes, "0")


def where(condition: Any, x: Any = None, y: Any = None, name: Any = None) -> Any:
    if x is None and y is None:
        return condition.nonzero(as_tuple=True)
    operands = [condition, _tensor(x, y if is_tensor(y) else None), _tensor(y, x if is_tensor(x) else None)]
    shape = broadcast_shape(broadcast_shape(condition.shape, operands[1].shape), operands[2].shape)
    return _C._where(*[operand if operand.shape == shape else operand.expand(shape) for operand in operands])


def masked_select(x: Any, mask: Any, name: Any = None) -> Any:
    return x[mask if mask.shape == x.shape else mask.expand(x.shape)]


def take_along_axis(arr: Any, indices: Any, axis: int, broadcast: bool = True) -> Any:
    if not broadcast:
        return _C._take_along_axis(arr, indices, axis)
    shape = list(arr.shape)
    shape[axis] = indices.shape[axis]
    return _C._take_along_axis(arr.clone(), indices.expand(shape), axis)


def index_sample(x: Any, index: Any) -> Any:
    return _kernels.opaque("index_sample", [x, index], index.shape, "1")


def gather_nd(x: Any, index: Any, name: Any = None) -> Any:
    return _kernels.opaque("gather_nd", [x, index], index.shape[:-1] + x.shape[index.shape[-1] :], "1")


def scatter(x: Any, index: Any, updates: Any, overwrite: bool = True, name: Any = None) -> Any:
    return _kernels.opaque("scatter", [x, index, updates], x.shape, "1")


def scatter_nd_add(x: Any, index: Any, updates: Any, name: Any = None) -> Any:
    return _kernels.opaque("scatter_nd_add", [x, index, updates], x.shape, "1")


def scatter_nd(index: Any, updates: Any, shape: Any, name: Any = None) -> Any:
    return scatter_nd_add(_C.zeros(shape, updates.dtype), index, updates)


def put_along_axis(arr: Any, indices: Any, values: Any, axis: int, *modes: Any, **options: Any) -> Any:
    return _kernels.opaque("put_along_axis", [arr, indices, _tensor(values, arr)], arr.shape, "012r")


def index_add(x: Any, index: Any, axis: int, value: Any, alpha: float = 1, name: Any = None) -> Any:
    return _kernels.opaque("index_add", [x, index, value], x.shape, "12")


def dot(x: Any, y: Any, name: Any = None) -> Any:
    return _kernels.opaque("dot", [x, y], x.shape[:-1], "01")


def outer(x: Any, y: Any, name: Any = None) -> Any:
    return x.reshape([-1, 1]) @ y.reshape([1, -1])


def addmm(input: Any, x: Any, y: Any, beta: float = 1.0, alpha: float = 1.0, name: Any = None) -> Any:
    return _kernels.opaque("addmm", [x, y, input], [x.shape[0], y.shape[1]], "012")


def cdist(x: Any, y: Any, p: float = 2.0, *modes: Any, **options: Any) -> Any:
    return _kernels.opaque("cdist", [x, y], [*x.shape[:-1], y.shape[-2]], "01r")


def lerp(x: Any, y: Any, weight: Any, name: Any = None) -> Any:
    return _C._elementwise("lerp", [x, y, _tensor(weight, x)], "012r")


def var(x: Any, axis: Any = None, unbiased: Any = None, keepdim: bool = False, *rest: object, **options: Any) -> Any:
    if x.is_cuda:
        return _C._variance(x, axis, keepdim)
    squares = ((x - x.mean(axis, True)) ** 2).sum(axis, keepdim=keepdim)
    return squares / max(1, x.size // squares.size - (0 if unbiased is False else 1))


def std(x: Any, axis: Any = None, unbiased: Any = None, keepdim: bool = False, *rest: object, **options: Any) -> Any:
    return var(x, axis, unbiased, keepdim).sqrt()


def median(x: Any, axis: Any = None, keepdim: bool = False, *rest: object, **options: Any) -> Any:
    return (x.flatten() if axis is None else x).sort(-1 if axis is None else axis).max(axis, keepdim)


def count_nonzero(x: Any, axis: Any = None, keepdim: bool = False, name: Any = None) -> Any:
    return (x != 0).sum(axis, keepdim=keepdim)


def equal_all(x: Any, y: Any, name: Any = None) -> Any:
    return (x == y).all() if x.shape == y.shape else _C.to_tensor(False)


def isclose(x: Any, y: Any, rtol: float = 1e-5, atol: float = 1e-8, *rest: object, **options: Any) -> Any:
    return (x - y).abs() <= atol


def allclose(x: Any, y: Any, *tolerances: Any, **options: Any) -> Any:
    return isclose(x, y, *tolerances, **options).all()


def bernoulli(x: Any, p: Any = None, name: Any = None) -> Any:
    return _C.empty_like(x)


def multinomial(x: Any, num_samples: int = 1, replacement: bool = False, name: Any = None) -> Any:
    return _C.randint(0, x.shape[-1], [*x.shape[:-1], num_samples])


def randint_like(x: Any, low: int = 0, high: Any = None, dtype: Any = None, name: Any = None) -> Any:
    return _C.randint(low, high, x.shape, dtype or x.dtype)


def searchsorted(sorted_sequence: Any, values: Any, *modes: Any, **options: Any) -> Any:
    return _C.randint(0, sorted_sequence.shape[-1], values.shape)


def increment(x: Any, value: float = 1.0, name: Any = None) -> Any:
    return x.scale_(1, value)


def softmax(x: Any, axis: int = -1, dtype: Any = None, **options: Any) -> Any:
    return _kernels.softmax(x, axis, dtype, **options)


def histogram(input: Any, bins: int = 100, *bounds: Any, **options: Any) -> Any:
    return _C.empty([bins], "int64")


class finfo:
    # The bits of the exponent and of the fraction.
    _LAYOUTS = {"FLOAT16": (5, 10), "BFLOAT16": (8, 7), "FLOAT32": (8, 23), "FLOAT64": (11, 52)}

    def __init__(self, dtype: Any) -> None:
        exponent, fraction = self._LAYOUTS[_C._as_dtype(dtype).name]
        self.bits, self.eps = 1 + exponent + fraction, math.pow(2, -fraction)
        self.max = (2 - self.eps) * math.pow(2, 2 ** (exponent - 1) - 1)
        self.min, self.tiny = -self.max, math.pow(2, 2 - 2 ** (exponent - 1))


def batch(reader: Any, batch_size: int, drop_last: bool = False) -> Any:
    _vramlens.note_batch_size(batch_size)
    count = _vramlens.unknown("a reader has no length")
    return lambda: _vramlens.indexed(lambda number: [next(iter(reader()))] * batch_size, count)
