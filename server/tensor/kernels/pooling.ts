// Maximum and average pooling, with fixed or adaptive windows.
import { record } from "../autograd/record";
import { int64 } from "../dtype";
import { mean } from "../ops/reduce";
import { squeeze, unsqueeze } from "../ops/views";
import { complain } from "../rulebook";
import type { Shape } from "../shape";
import { empty, emptyLike, keep, stridesFor, type MemoryFormat, type Tensor } from "../tensor";
import { check, checkSpatial, fresh, packed, perDimension } from "./support";

export interface PoolWindow {
  kernel: Shape;
  stride: Shape;
  padding: Shape;
  dilation: Shape;
  ceilMode: boolean;
}

export type PoolKind = "max" | "average";

/** The pooled tensor and, for a maximum, where each one was found. */
export type Pooled = [Tensor] | [Tensor, Tensor];

function pooledSizes(x: Tensor, rank: number, window: PoolWindow): Shape {
  const given = [
    window.kernel,
    window.stride.length > 0 ? window.stride : window.kernel,
    window.padding,
    window.dilation,
  ];
  const [kernel, stride, padding, dilation] = given.map((values) => perDimension(values, rank));
  const sizes = x.shape.slice(-rank).map((size, dim) => {
    if (2 * padding[dim] > dilation[dim] * (kernel[dim] - 1) + 1)
      complain(
        `pad should be at most half of effective kernel size, but got pad=${padding[dim]}, kernel_size=${kernel[dim]}`,
      );
    const steps = (size + 2 * padding[dim] - dilation[dim] * (kernel[dim] - 1) - 1) / stride[dim];
    if (!window.ceilMode) return Math.floor(steps) + 1;
    // The last window has to start inside the input or its left padding.
    return Math.ceil(steps) * stride[dim] >= size + padding[dim] ? Math.ceil(steps) : Math.ceil(steps) + 1;
  });
  check(Math.min(...sizes) > 0, () => {
    const [given, calculated] = [x.shape.slice(-rank), sizes].map((map) => [x.size(-rank - 1), ...map].join("x"));
    return `Given input size: (${given}). Calculated output size: (${calculated}). Output size is too small`;
  });
  return sizes;
}

function poolTo(x: Tensor, sizes: Shape, kind: PoolKind, adaptive: boolean): Pooled {
  const rank = sizes.length;
  if (rank === 1) {
    const [out, indices] = poolTo(unsqueeze(x, -2), [1, ...sizes], kind, adaptive);
    return indices ? [squeeze(out, -2), squeeze(indices, -2)] : [squeeze(out, -2)];
  }
  const keepsLayout = x.rank === rank + 2 && (rank === 2 || !x.onGpu || (kind === "max" && !adaptive));
  const format: MemoryFormat = keepsLayout ? x.suggestedFormat() : "contiguous";
  const shape = [...x.shape.slice(0, -rank), ...sizes];
  const out = empty(shape, x.dtype, x.device, stridesFor(shape, format));
  const indices = kind === "max" ? emptyLike(out, int64) : undefined;
  // Adaptive maxima have no channels-last kernel, and work on row-major copies of everything.
  const converts = adaptive && indices !== undefined && x.onGpu;
  const read = converts ? "contiguous" : format;
  keep(converts ? packed(out) : undefined, converts ? packed(indices) : undefined, packed(x, read));
  record("Pool", out, [x], [x, indices], (grad, [input, chosen]) => {
    const copies = [packed(grad, read), rank === 2 && !adaptive ? packed(input, format) : undefined];
    const gradient = emptyLike(input, input.dtype, format);
    if (converts) keep(packed(gradient), packed(chosen));
    keep(...copies);
    // The gradient is linear in `grad`, so differentiating it again needs only the indices.
    return [
      record("PoolBackward", gradient, [grad, input], [chosen], (second) => [emptyLike(grad), emptyLike(second)]),
    ];
  });
  return indices ? [out, indices] : [out];
}

export function pool(x: Tensor, rank: number, kind: PoolKind, window: PoolWindow): Pooled {
  checkSpatial("pool", x, rank);
  return poolTo(x, pooledSizes(x, rank, window), kind, false);
}

export function adaptivePool(x: Tensor, kind: PoolKind, sizes: Shape): Pooled {
  checkSpatial("adaptive_pool", x, sizes.length);
  if (kind === "max" || sizes.some((size) => size !== 1)) return poolTo(x, sizes, kind, true);
  // A global average is a plain mean, which saves nothing.
  const dims = sizes.map((_size, index) => -1 - index);
  const out = mean(x, dims, true);
  if (x.suggestedFormat() === "channelsLast") out.strides = out.shape.map((_size, dim) => (dim === 1 ? 1 : x.shape[1]));
  return [out];
}

export function maxUnpool(x: Tensor, indices: Tensor, sizes: Shape): Tensor {
  const out = fresh(x, [...x.shape.slice(0, -sizes.length), ...sizes]);
  return record("MaxUnpool", out, [x], [indices], (grad) => [fresh(grad, x.shape)]);
}
