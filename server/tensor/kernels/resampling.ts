// Kernels that move pixels: interpolation, edge padding, grid sampling, pixel shuffles and patch extraction.
import { autocasting } from "../autocast";
import { record } from "../autograd/record";
import { checkDevices, checkSameType } from "../checks";
import { isCompiling } from "../compiled/region";
import { useBlas } from "../ops/matmul";
import { numelOf, showShape, type Shape } from "../shape";
import { alias, empty, emptyLike, keep, stridesFor, type Tensor } from "../tensor";
import { check, fresh, gradientFor, packed, perDimension } from "./support";

export type Interpolation = "nearest" | "linear" | "cubic" | "antialiased";

const NAMES = { nearest: "Upsample", linear: "Interpolate", cubic: "InterpolateCubic", antialiased: "Antialias" };

function resample(x: Tensor, sizes: Shape, method: Interpolation): Tensor {
  const shape = [...x.shape.slice(0, 2), ...sizes];
  const format = x.suggestedFormat();
  const out = empty(shape, x.dtype, x.device, stridesFor(shape, format));
  const hasChannelsLastKernel = x.rank === 4 && x.shape[1] >= 4 && (method === "nearest" || method === "linear");
  const layout = hasChannelsLastKernel ? format : "contiguous";
  if (method === "nearest" || method === "antialiased") keep(packed(out, layout), packed(x, layout));
  return record(NAMES[method], out, [x], [], (grad) => {
    const gradient = emptyLike(x, x.dtype, method === "cubic" ? "contiguous" : grad.suggestedFormat());
    const read = hasChannelsLastKernel ? grad.suggestedFormat() : "contiguous";
    keep(method === "linear" ? packed(gradient, read) : undefined, packed(grad, read));
    return [gradient];
  });
}

const resampleWidened = autocasting("upsample_bilinear2d", resample);

/** The compiler takes it apart into look-ups before autocast sees it. */
export function interpolate(x: Tensor, sizes: Shape, method: Interpolation): Tensor {
  return (isCompiling() && method !== "antialiased" ? resample : resampleWidened)(x, sizes, method);
}

/** `pads` runs from the last dimension backwards, two values for each. */
export function padEdges(x: Tensor, pads: Shape, mode: "reflect" | "replicate"): Tensor {
  const shape = x.shape.map((size, dim) => {
    const at = 2 * (x.rank - 1 - dim);
    return size + (pads[at] ?? 0) + (pads[at + 1] ?? 0);
  });
  const out = fresh(x, shape);
  if (mode === "reflect") packed(x);
  return record("Pad", out, [x], [x], (grad) => {
    const gradient = fresh(grad, x.shape);
    if (mode === "reflect") packed(grad);
    return [gradient];
  });
}

/** Both passes multiply by the grid's homogeneous coordinates, which they build and drop. */
export function affineGrid(theta: Tensor, size: Shape): Tensor {
  const points = size.toSpliced(1, 1);
  const timesCoordinates = (shape: Shape): Tensor => {
    const coordinates = fresh(theta, [...points, points.length]);
    const product = fresh(theta, shape);
    useBlas(theta.device);
    keep(coordinates);
    return product;
  };
  const grid = timesCoordinates([...points, points.length - 1]);
  return record("AffineGrid", grid, [theta], [], () => [timesCoordinates(theta.shape)]);
}

export const gridSample = autocasting("grid_sampler", (x: Tensor, grid: Tensor): Tensor => {
  const fits = x.rank === grid.rank && x.shape[0] === grid.shape[0] && grid.size(-1) === x.rank - 2;
  check(fits, () => `A grid of shape ${showShape(grid.shape)} cannot sample ${showShape(x.shape)}`);
  if (checkDevices("_grid_sampler", { input: x, grid })) checkSameType(x, grid);
  const out = fresh(x, [...x.shape.slice(0, 2), ...grid.shape.slice(1, -1)]);
  return record("GridSampler", out, [x, grid], [x, grid], (_grad, _saved, needs) => [
    gradientFor(needs[0], x),
    gradientFor(true, grid),
  ]);
});

function shuffle(x: Tensor, shape: Shape): Tensor {
  check(shape.every(Number.isInteger), () => `Shape ${showShape(x.shape)} does not divide by the factor given`);
  return record("Shuffle", fresh(x, shape), [x], [], (grad) => [fresh(grad, x.shape)]);
}

/** Trades channels for pixels, enlarging each side by `up / down`. */
export function shufflePixels(x: Tensor, up: number, down: number): Tensor {
  const [channels, ...sides] = x.shape.slice(-3);
  return shuffle(x, [
    ...x.shape.slice(0, -3),
    (channels * down ** 2) / up ** 2,
    ...sides.map((side) => (side * up) / down),
  ]);
}

export function shuffleChannels(x: Tensor): Tensor {
  return shuffle(x, x.shape);
}

export interface PatchWindow {
  kernel: Shape;
  dilation: Shape;
  padding: Shape;
  stride: Shape;
}

function patchCount(sizes: Shape, window: PatchWindow): number {
  const given = [window.kernel, window.dilation, window.padding, window.stride];
  const [kernel, dilation, padding, stride] = given.map((values) => perDimension(values, 2));
  const reach = (dim: number): number => dilation[dim] * (kernel[dim] - 1) + 1;
  return numelOf(sizes.map((size, dim) => Math.floor((size + 2 * padding[dim] - reach(dim)) / stride[dim]) + 1));
}

// Both kernels start from an output as large as their input and then resize it, which never shrinks its storage.
function resizedFrom(source: Tensor, shape: Shape): Tensor {
  const first = fresh(source, source.shape);
  const input = packed(source);
  const out =
    numelOf(shape) > source.numel ? fresh(source, shape) : alias(first, shape, stridesFor(shape, "contiguous"));
  keep(first, input);
  return out;
}

function patchKernel(name: string, x: Tensor, shape: Shape): Tensor {
  return record(name, resizedFrom(x, shape), [x], [], (grad) => [resizedFrom(grad, x.shape)]);
}

export function extractPatches(x: Tensor, window: PatchWindow): Tensor {
  const values = x.size(-3) * numelOf(perDimension(window.kernel, 2));
  return patchKernel("Im2Col", x, [...x.shape.slice(0, -3), values, patchCount(x.shape.slice(-2), window)]);
}

export function foldPatches(x: Tensor, outputSize: Shape, window: PatchWindow): Tensor {
  const sizes = perDimension(outputSize, 2);
  const channels = x.size(-2) / numelOf(perDimension(window.kernel, 2));
  const fits = Number.isInteger(channels) && x.size(-1) === patchCount(sizes, window);
  check(fits, () => `Patches of shape ${showShape(x.shape)} do not fold into ${showShape(sizes)}`);
  return patchKernel("Col2Im", x, [...x.shape.slice(0, -2), channels, ...sizes]);
}
