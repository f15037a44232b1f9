"""Convolution, pooling, resampling and padding."""

import math
from typing import Any

from paddle import _C, _kernels


def per_axis(value: Any, rank: int) -> list[Any]:
    values = list(value) if isinstance(value, (list, tuple)) else [value]
    return values * rank if len(values) == 1 else values


def _sides(padding: Any, rank: int) -> list[Any]:
    """The padding of each axis, both sides together."""
    if isinstance(padding, str):
        return [0] * rank
    flat = [side for item in per_axis(padding, rank) for side in per_axis(item, 1)]
    if len(flat) == 2 * rank + 4:
        flat = flat[4:] if flat[2:4] == [0, 0] else flat[2:-2]
    return (
        [2 * side for side in flat] if len(flat) == rank else [flat[at] + flat[at + 1] for at in range(0, 2 * rank, 2)]
    )


def _is_same(padding: Any) -> bool:
    return isinstance(padding, str) and padding.upper() == "SAME"


def _channels_last(data_format: Any) -> bool:
    return data_format is not None and data_format[1] != "C"


def _as_channels_first(x: Any) -> Any:
    """Kernels take either layout as it is, so the shape changes and nothing is copied."""
    return x.reshape([x.shape[0], x.shape[-1], *x.shape[1:-1]])


def _as_channels_last(x: Any) -> Any:
    return x.reshape([x.shape[0], *x.shape[2:], x.shape[1]])


def _spatial_sizes(x: Any, data_format: Any) -> list[int]:
    return x.shape[1:-1] if _channels_last(data_format) else x.shape[2:]


def _resized(x: Any, sizes: Any, data_format: Any, channels: Any = None) -> list[Any]:
    if _channels_last(data_format):
        return [x.shape[0], *sizes, channels or x.shape[-1]]
    return [x.shape[0], channels or x.shape[1], *sizes]


def convolve(
    x: Any,
    weight: Any,
    bias: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
    output_padding: Any,
    sizes: Any,
    data_format: str,
) -> Any:
    """`output_padding` is None unless the convolution is transposed."""
    if data_format[1] != "C":
        geometry = (stride, padding, dilation, groups, output_padding, sizes)
        return _as_channels_last(convolve(_as_channels_first(x), weight, bias, *geometry, "NCHW"))
    if isinstance(padding, int):
        return _kernels.conv(x, weight, bias, stride, padding, dilation, groups, output_padding, sizes)
    rank = weight.ndim - 2
    steps, sides, found = per_axis(stride, rank), _sides(padding, rank), []
    for at, size in enumerate(x.shape[2:]):
        reach = per_axis(dilation, rank)[at] * (weight.shape[at + 2] - 1) + 1
        if _is_same(padding):
            sides[at] = reach - 1
        if output_padding is None:
            found.append((size + sides[at] - reach) // steps[at] + 1)
        else:
            spread = (size - 1) * steps[at] - sides[at] + reach + per_axis(output_padding, rank)[at]
            found.append(size * steps[at] if _is_same(padding) else spread)
    halves = [(both + (1 if output_padding is None else 0)) // 2 for both in sides]
    return _kernels.conv(x, weight, bias, stride, halves, dilation, groups, output_padding, sizes or found)


def conv2d(
    x: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
    data_format: str = "NCHW",
    name: Any = None,
) -> Any:
    return convolve(x, weight, bias, stride, padding, dilation, groups, None, None, data_format)


def conv2d_transpose(
    x: Any,
    weight: Any,
    bias: Any = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    *args: Any,
    **options: Any,
) -> Any:
    names = ("dilation", "groups") if x.ndim == 4 else ("groups", "dilation")
    options.update(zip((*names, "output_size", "data_format"), args, strict=False))
    sizes = options.get("output_size") and per_axis(options["output_size"], x.ndim - 2)
    geometry = (stride, padding, options.get("dilation", 1), options.get("groups", 1), output_padding, sizes)
    return convolve(x, weight, bias, *geometry, options.get("data_format", "NCHW"))


conv1d = conv3d = conv2d
conv1d_transpose = conv3d_transpose = conv2d_transpose


def max_pool2d(
    x: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    return_mask: bool = False,
    ceil_mode: bool = False,
    data_format: str = "NCHW",
    name: Any = None,
) -> Any:
    if _channels_last(data_format):
        return _as_channels_last(max_pool2d(_as_channels_first(x), kernel_size, stride, padding, False, ceil_mode))
    rank, sizes = x.ndim - 2, []
    window, steps, sides = per_axis(kernel_size, rank), per_axis(stride or kernel_size, rank), _sides(padding, rank)
    for at, size in enumerate(x.shape[2:]):
        free = size - 1 if _is_same(padding) else size + sides[at] - window[at] + (steps[at] - 1 if ceil_mode else 0)
        sizes.append(max(0, free) // steps[at] + 1)
    pooled = _kernels.pool(x, sizes, return_mask)
    return pooled if return_mask else pooled[0]


def avg_pool2d(
    x: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    exclusive: bool = True,
    divisor_override: Any = None,
    data_format: str = "NCHW",
    name: Any = None,
) -> Any:
    return max_pool2d(x, kernel_size, stride, padding, False, ceil_mode, data_format)


def avg_pool1d(
    x: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    exclusive: bool = True,
    ceil_mode: bool = False,
    name: Any = None,
) -> Any:
    return max_pool2d(x, kernel_size, stride, padding, False, ceil_mode)


def _adaptive_sizes(x: Any, output_size: Any) -> list[Any]:
    wanted = output_size.tolist() if isinstance(output_size, _C.TensorBase) else output_size
    return [x.shape[2 + at] if size is None else size for at, size in enumerate(per_axis(wanted, x.ndim - 2))]


def adaptive_avg_pool2d(x: Any, output_size: Any, data_format: str = "NCHW", name: Any = None) -> Any:
    if _channels_last(data_format):
        return _as_channels_last(adaptive_avg_pool2d(_as_channels_first(x), output_size))
    return _kernels.pool(x, _adaptive_sizes(x, output_size), False)[0]


def adaptive_max_pool2d(x: Any, output_size: Any, return_mask: bool = False, name: Any = None) -> Any:
    pooled = _kernels.pool(x, _adaptive_sizes(x, output_size), True)
    return pooled if return_mask else pooled[0]


def max_unpool2d(
    x: Any,
    indices: Any,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    data_format: str = "NCHW",
    output_size: Any = None,
    name: Any = None,
) -> Any:
    rank = x.ndim - 2
    window, steps, sides = per_axis(kernel_size, rank), per_axis(stride or kernel_size, rank), _sides(padding, rank)
    sizes = [(size - 1) * steps[at] - sides[at] + window[at] for at, size in enumerate(x.shape[2:])]
    return _kernels.opaque(
        "unpool", [x, indices], _resized(x, sizes if output_size is None else output_size[-rank:], None), "01r"
    )


max_pool1d = max_pool3d = max_pool2d
avg_pool3d = avg_pool2d
adaptive_avg_pool1d = adaptive_avg_pool3d = adaptive_avg_pool2d
adaptive_max_pool1d = adaptive_max_pool3d = adaptive_max_pool2d
max_unpool1d = max_unpool3d = max_unpool2d


def interpolate(
    x: Any,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool = False,
    align_mode: int = 0,
    data_format: Any = None,
    *rest: object,
    **options: Any,
) -> Any:
    rank = x.ndim - 2
    if size is None:
        factors = per_axis(scale_factor, rank)
        size = [int(length * factors[at]) for at, length in enumerate(_spatial_sizes(x, data_format))]
    sizes = per_axis(size.tolist() if isinstance(size, _C.TensorBase) else size, rank)
    if mode == "area":
        return adaptive_avg_pool2d(x, sizes)
    return _kernels.opaque(f"{mode.lower()}_interp_v2", [x], _resized(x, sizes, data_format), "")


upsample = interpolate


def pad(
    x: Any,
    pad: Any,
    mode: str = "constant",
    value: float = 0.0,
    data_format: Any = None,
    pad_from_left_axis: bool = True,
    name: Any = None,
) -> Any:
    sides = pad.tolist() if isinstance(pad, _C.TensorBase) else list(pad)
    if len(sides) != 2 * x.ndim:
        sides = [0, 0, *sides] if _channels_last(data_format) else sides
    elif pad_from_left_axis:
        sides = [side for at in range(len(sides) - 2, -1, -2) for side in sides[at : at + 2]]
    return x._pad(sides, value)


def pad_spatial(x: Any, padding: Any, mode: str = "constant", value: float = 0.0, data_format: Any = None) -> Any:
    return pad(x, [padding] * 2 * (x.ndim - 2) if isinstance(padding, int) else padding, mode, value, data_format)


def zeropad2d(x: Any, padding: Any, data_format: str = "NCHW", name: Any = None) -> Any:
    return pad_spatial(x, padding, data_format=data_format)


def _shuffled(x: Any, up: int, down: int, data_format: str) -> Any:
    sizes = [size * up // down for size in _spatial_sizes(x, data_format)]
    channels = x.size // x.shape[0] // math.prod(sizes)
    return _kernels.opaque("pixel_shuffle", [x], _resized(x, sizes, data_format, channels), "")


def pixel_shuffle(x: Any, upscale_factor: int, data_format: str = "NCHW", name: Any = None) -> Any:
    return _shuffled(x, upscale_factor, 1, data_format)


def pixel_unshuffle(x: Any, downscale_factor: int, data_format: str = "NCHW", name: Any = None) -> Any:
    return _shuffled(x, 1, downscale_factor, data_format)


def channel_shuffle(x: Any, groups: int, *args: Any, **options: Any) -> Any:
    return _kernels.opaque("channel_shuffle", [x], x.shape, "")


def temporal_shift(x: Any, seg_num: int, *args: Any, **options: Any) -> Any:
    return _kernels.opaque("temporal_shift", [x], x.shape, "")


def unfold(x: Any, kernel_sizes: Any, strides: Any = 1, paddings: Any = 0, dilations: Any = 1, name: Any = None) -> Any:
    window, steps, gaps, sides = [per_axis(value, 2) for value in (kernel_sizes, strides, dilations, paddings)]
    sides = sides * 2 if len(sides) == 2 else sides
    counts = [
        (x.shape[2 + at] + sides[at] + sides[at + 2] - gaps[at] * (window[at] - 1) - 1) // steps[at] + 1
        for at in (0, 1)
    ]
    return _kernels.opaque("unfold", [x], [x.shape[0], x.shape[1] * math.prod(window), math.prod(counts)], "")


def fold(x: Any, output_sizes: Any, kernel_sizes: Any, *args: Any, **options: Any) -> Any:
    channels = x.shape[1] // math.prod(per_axis(kernel_sizes, 2))
    return _kernels.opaque("fold", [x], [x.shape[0], channels, *per_axis(output_sizes, 2)], "")


def affine_grid(theta: Any, out_shape: Any, align_corners: bool = True, name: Any = None) -> Any:
    return _kernels.opaque("affine_grid", [theta], [out_shape[0], *out_shape[2:], theta.shape[1]], "0")


def grid_sample(x: Any, grid: Any, *modes: Any, **options: Any) -> Any:
    return _kernels.opaque("grid_sampler", [x, grid], _resized(x, grid.shape[1:-1], None), "01")
