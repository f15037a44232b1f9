// Activations that are more than one elementwise kernel: softmax, dropout, GLU and PReLU.
import { autocasting, autocastOutputType } from "../autocast";
import { needsGrad, record } from "../autograd/record";
import { bool, float16, float32, type DType } from "../dtype";
import { cast } from "../ops/copy";
import { elementwise } from "../operand";
import { mul, pointwise } from "../ops/pointwise";
import { reshape } from "../ops/views";
import { showShape, wrapDim } from "../shape";
import { emptyLike, keep, type Tensor } from "../tensor";
import { alike, check, fresh, gradientFor, packed } from "./support";

const SECOND_DERIVATIVE_INTERMEDIATES = 6;

function softmaxBackward(grad: Tensor, result: Tensor, x: Tensor, logarithmic: boolean): Tensor {
  const gradient = fresh(x, x.shape);
  const product = logarithmic || !x.onGpu ? grad : elementwise([grad, result]);
  keep(packed(product), product);
  return record("SoftmaxBackward", gradient, [grad, result], [grad, result], (_grad, _saved, needs) => {
    const intermediates = alike(SECOND_DERIVATIVE_INTERMEDIATES, result);
    const gradients = needs.map((needed) => gradientFor(needed, result));
    keep(...intermediates);
    return gradients;
  });
}

function exponentiate(source: Tensor, dim: number, logarithmic: boolean, requested: DType | undefined): Tensor {
  wrapDim(dim, source.rank);
  const dtype = requested ?? source.dtype;
  // Only this conversion is fused into the kernel.
  const x = source.onGpu && source.dtype === float16 && dtype === float32 ? source : cast(source, dtype);
  const out = fresh(x, x.shape, dtype);
  keep(packed(x), source);
  return record(logarithmic ? "LogSoftmax" : "Softmax", out, [x], [out], (grad, [result]) => [
    softmaxBackward(grad, result, x, logarithmic),
  ]);
}

export function softmax(x: Tensor, dim: number, dtype = autocastOutputType("softmax", x)): Tensor {
  return exponentiate(x, dim, false, dtype);
}

export function logSoftmax(x: Tensor, dim: number, dtype = autocastOutputType("log_softmax", x)): Tensor {
  return exponentiate(x, dim, true, dtype);
}

/** The log-softmax inside a fused loss, which autocast does not see. */
export function logSoftmaxAsIs(x: Tensor, dim: number): Tensor {
  return exponentiate(x, dim, true, undefined);
}

function scaleByMask(grad: Tensor, mask: Tensor): Tensor {
  const converted = cast(mask, grad.dtype);
  const scaled = mul(grad, mul(converted, 1));
  keep(converted);
  return scaled;
}

/** The fused kernel keeps one byte per element. In place or on the host, the mask has the input's type. */
export function dropout(x: Tensor, probability: number, inPlace = false): Tensor {
  check(probability >= 0 && probability <= 1, () => `A dropout probability must be from 0 to 1, got ${probability}`);
  if (probability === 0 || x.numel === 0) return x;
  if (probability === 1) return pointwise("mul", [x, fresh(x, [])], inPlace);
  if (inPlace || !x.onGpu) return pointwise("mul", [x, emptyLike(x)], inPlace);
  const mask = emptyLike(x, bool);
  return record("NativeDropout", emptyLike(x), [x], [mask], (grad, [kept]) => {
    // When it is itself differentiated, the backward pass multiplies by a mask of the gradient's type.
    return [needsGrad(grad) ? scaleByMask(grad, kept) : emptyLike(grad)];
  });
}

export function glu(x: Tensor, dim: number): Tensor {
  const halved = wrapDim(dim, x.rank);
  check(x.shape[halved] % 2 === 0, () => `GLU needs an even size in dimension ${dim}, got ${showShape(x.shape)}`);
  const shape = x.shape.with(halved, x.shape[halved] / 2);
  return record("Glu", fresh(x, shape), [x], [x], () => [fresh(x, x.shape)]);
}

export const prelu = autocasting("prelu", (x: Tensor, weight: Tensor): Tensor => {
  const slopes = reshape(
    weight,
    x.shape.map((_size, dim) => (dim === 1 ? weight.numel : 1)),
  );
  // The slopes' gradient is computed for every element, and summed afterwards.
  return record("Prelu", elementwise([x, slopes]), [x, slopes], [x, slopes], () => [emptyLike(x), emptyLike(x)]);
});
