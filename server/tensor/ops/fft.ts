// Fourier transforms.
import { record } from "../autograd/record";
import { isInexact, toComplex, toReal } from "../dtype";
import { session } from "../session";
import { range, type Shape, stridesInOrder, TensorError, wrapDim } from "../shape";
import { empty, emptyLike, keep, type Tensor } from "../tensor";
import { cast, copyInto } from "./copy";
import { zeros } from "./creation";
import { constantPad } from "./join";
import { narrow, slice } from "./views";

/** A real signal's spectrum keeps only half of its last dimension. */
export type Transform = "complex" | "fromReal" | "toReal";

function resize(x: Tensor, dims: Shape, sizes: Shape): Tensor {
  const pads = range(2 * x.rank).fill(0);
  dims.forEach((dim, index) => {
    if (sizes[index] < x.shape[dim]) x = slice(x, dim, 0, sizes[index]);
    else pads[2 * (x.rank - dim) - 1] = sizes[index] - x.shape[dim];
  });
  return pads.some(Boolean) ? constantPad(x, pads) : x;
}

/** The library wants each signal in one piece, so the transformed dimensions come out as the fastest. */
function execute(kind: Transform, x: Tensor, dims: Shape, length: number): Tensor {
  const last = dims[dims.length - 1];
  const shape = x.shape.with(last, length);
  const order = [
    ...dims.toReversed(),
    ...range(x.rank)
      .filter((dim) => !dims.includes(dim))
      .reverse(),
  ];
  const out = empty(
    shape,
    kind === "toReal" ? toReal(x.dtype) : toComplex(x.dtype),
    x.device,
    stridesInOrder(shape, order),
  );
  // The inverse real transform overwrites its input, so it is given a copy.
  keep(kind === "toReal" || x.strides[last] !== 1 ? emptyLike(x) : undefined);
  const from = x.shape;
  return record("Fft", out, [x], x.dtype.kind === "complex" ? [] : [x], (grad) => {
    if (kind !== "fromReal") return [execute(kind === "toReal" ? "fromReal" : kind, grad, dims, from[last])];
    const whole = zeros(from, grad.dtype, grad.device);
    copyInto(narrow(whole, last, 0, grad.shape[last]), grad);
    const spectrum = execute("complex", whole, dims, from[last]);
    keep(grad);
    return [spectrum];
  });
}

/** `sizes` are the lengths of the signal; -1 or none keeps the input's. */
export function fft(kind: Transform, input: Tensor, dims: Shape, sizes: Shape = []): Tensor {
  if (input.rank === 0 || dims.length === 0)
    throw new TensorError("A Fourier transform needs at least one dimension", "index");
  const real = isInexact(input.dtype) ? input : cast(input, session.defaultDtype);
  const x = kind === "toReal" ? cast(real, toComplex(real.dtype)) : real;
  const over = dims.map((dim) => wrapDim(dim, x.rank));
  const last = over.length - 1;
  const natural = (dim: number, index: number): number =>
    kind === "toReal" && index === last ? 2 * (x.shape[dim] - 1) : x.shape[dim];
  const lengths = over.map((dim, index) => (sizes[index] > 0 ? sizes[index] : natural(dim, index)));
  const half = Math.floor(lengths[last] / 2) + 1;
  const fitted = resize(x, over, kind === "toReal" ? lengths.with(last, half) : lengths);
  return execute(kind, fitted, over, kind === "fromReal" ? half : lengths[last]);
}
