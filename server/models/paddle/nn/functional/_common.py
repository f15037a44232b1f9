"""Dropout, look-ups, normalisation and composite activations."""

from typing import Any

import _vramlens

from paddle import _C, _kernels


def dropout(x: Any, p: Any = 0.5, axis: Any = None, training: bool = True, *modes: Any, **options: Any) -> Any:
    if not _vramlens.is_unknown(p) and p == 0:
        return x
    # Since 3.2 the layer's second argument is `inplace`.
    if axis is None or isinstance(axis, bool):
        return _kernels.dropout(x, training)
    if not training:
        return x
    axes = [axis] if isinstance(axis, int) else axis
    scaled = (x * 2.0).cast(x.dtype)
    return scaled * _C.empty([size if at in axes else 1 for at, size in enumerate(x.shape)], x.dtype)


def dropout2d(x: Any, p: float = 0.5, training: bool = True, data_format: str = "NCHW", name: Any = None) -> Any:
    return dropout(x, p, [0, 1 if data_format[1] == "C" else x.ndim - 1], training)


dropout1d = dropout3d = dropout2d


def alpha_dropout(x: Any, p: float = 0.5, training: bool = True, name: Any = None) -> Any:
    return (x * _C.empty_like(x) + _C.empty_like(x)) * 2.0 if training else x


def embedding(x: Any, weight: Any, padding_idx: Any = None, *modes: Any, sparse: bool = False, **options: Any) -> Any:
    return _kernels.embedding(x, weight, sparse)


def one_hot(x: Any, num_classes: Any = -1, name: Any = None) -> Any:
    is_given = _vramlens.is_unknown(num_classes) or int(num_classes) != -1
    return _kernels.one_hot(x, num_classes if is_given else x.max().item() + 1)


def label_smooth(label: Any, prior_dist: Any = None, epsilon: float = 0.1, name: Any = None) -> Any:
    return _C._elementwise("label_smooth", [label], "")


def sequence_mask(x: Any, maxlen: Any = None, dtype: Any = "int64", name: Any = None) -> Any:
    return _C.empty([*x.shape, x.max().item() if maxlen is None else maxlen], dtype)


def bilinear(x1: Any, x2: Any, weight: Any, bias: Any = None, name: Any = None) -> Any:
    return _kernels.opaque("bilinear", [x1, x2, weight, bias], [x1.shape[0], weight.shape[0]], "012")


def prelu(x: Any, weight: Any, data_format: str = "NCHW", name: Any = None) -> Any:
    return _kernels.opaque("prelu", [x, weight], x.shape, "01")


def glu(x: Any, axis: int = -1, name: Any = None) -> Any:
    values, gates = x.chunk(2, axis)
    return values * gates.sigmoid()


def swiglu(x: Any, y: Any = None, name: Any = None) -> Any:
    return _kernels.opaque("swiglu", [x, y], [*x.shape[:-1], x.shape[-1] // (2 if y is None else 1)], "01")


def maxout(x: Any, groups: int, axis: int = 1, name: Any = None) -> Any:
    shape = x.shape
    shape[axis] //= groups
    return _kernels.opaque("maxout", [x], shape, "0r")


def gumbel_softmax(x: Any, temperature: float = 1.0, hard: bool = False, axis: int = -1, name: Any = None) -> Any:
    return _kernels.softmax(x, axis)


def normalize(x: Any, p: float = 2, axis: int = 1, epsilon: float = 1e-12, *rest: object, **options: Any) -> Any:
    return x / x.norm(p, axis, True).clip(epsilon)


def cosine_similarity(x1: Any, x2: Any, axis: int = 1, eps: float = 1e-8) -> Any:
    product = (x1 * x2).sum(axis)
    return product / ((x1 * x1).sum(axis) * (x2 * x2).sum(axis)).clip(eps).sqrt()


def pairwise_distance(
    x: Any, y: Any, p: float = 2.0, epsilon: float = 1e-6, keepdim: bool = False, name: Any = None
) -> Any:
    return (x - y + epsilon).norm(p, -1, keepdim)


def batch_norm(
    x: Any,
    running_mean: Any,
    running_var: Any,
    weight: Any = None,
    bias: Any = None,
    *modes: Any,
    data_format: str = "NCHW",
    **options: Any,
) -> Any:
    return _kernels.batch_norm(x, weight, bias, 1 if data_format[1] == "C" else -1)


def instance_norm(
    x: Any,
    running_mean: Any = None,
    running_var: Any = None,
    weight: Any = None,
    bias: Any = None,
    *modes: Any,
    **options: Any,
) -> Any:
    return _kernels.instance_norm(x, weight, bias)


def group_norm(
    x: Any,
    num_groups: int,
    epsilon: float = 1e-5,
    weight: Any = None,
    bias: Any = None,
    data_format: str = "NCHW",
    name: Any = None,
) -> Any:
    return _kernels.group_norm(x, num_groups, weight, bias, 1 if data_format[1] == "C" else -1)


def rms_norm(input: Any, normalized_shape: Any, weight: Any = None, eps: float = 1e-5, name: Any = None) -> Any:
    return _kernels.layer_norm(input, normalized_shape, weight)


def local_response_norm(
    x: Any, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0, *modes: Any, **options: Any
) -> Any:
    padded = (x * x)._pad([0, 0] * (x.ndim - 2) + [size // 2, (size - 1) // 2], 0)
    return x / _kernels.opaque("pool3d", [padded], x.shape, "0r").scale(alpha, k) ** beta
