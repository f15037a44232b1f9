// Convolutions in one to three dimensions, plain and transposed.
import { autocasting } from "../autocast";
import type { MaybeTensor } from "../autograd/node";
import { record, recordMany } from "../autograd/record";
import { areApart, nativeName, typeName } from "../checks";
import { float64 } from "../dtype";
import { constantPad } from "../ops/join";
import { sum } from "../ops/reduce";
import { squeeze, unsqueeze } from "../ops/views";
import { complain } from "../rulebook";
import { range, showShape, type Shape } from "../shape";
import { empty, emptyLike, keep, stridesFor, type MemoryFormat, type Tensor } from "../tensor";
import type { ConvolutionPass } from "./convolution-problem";
import { allocateConvolutionScratch } from "./convolution-scratch";
import { check, checkSpatial, gradientFor, packed, perDimension, usesCudnn } from "./support";

export interface ConvolutionOptions {
  stride: Shape;
  padding: Shape | "same";
  dilation: Shape;
  groups: number;
  /** Present for a transposed convolution. */
  outputPadding?: Shape;
}

interface Geometry extends ConvolutionOptions {
  padding: Shape;
}

function outputShape(x: Tensor, weight: Tensor, geometry: Geometry): Shape {
  const { stride, padding, dilation, groups, outputPadding } = geometry;
  const expected = outputPadding ? weight.shape[0] : weight.shape[1] * groups;
  check(
    x.shape[1] === expected,
    () =>
      `Given ${outputPadding ? "transposed=1" : `groups=${groups}`}, weight of size ${showShape(weight.shape)}, ` +
      `expected input${showShape(x.shape)} to have ${expected} channels, but got ${x.shape[1]} channels instead`,
  );
  const sizes = x.shape.slice(2).map((size, dim) => {
    const reach = dilation[dim] * (weight.shape[dim + 2] - 1) + 1;
    if (outputPadding) return (size - 1) * stride[dim] - 2 * padding[dim] + reach + outputPadding[dim];
    return Math.floor((size + 2 * padding[dim] - reach) / stride[dim]) + 1;
  });
  check(Math.min(...sizes) > 0, () => {
    const padded = x.shape.slice(2).map((size, dim) => size + 2 * padding[dim]);
    return (
      `Calculated padded input size per channel: (${padded.join(" x ")}). Kernel size: (${weight.shape.slice(2).join(" x ")}). ` +
      "Kernel size can't be greater than actual input size"
    );
  });
  return [x.shape[0], outputPadding ? weight.shape[1] * groups : weight.shape[0], ...sizes];
}

/** One convolution's layouts, from which each of its three passes allocates. */
class Plan {
  readonly format: MemoryFormat;
  readonly outputShape: Shape;

  constructor(
    private readonly x: Tensor,
    private readonly weight: Tensor,
    private readonly geometry: Geometry,
  ) {
    const last = [x, weight].some((operand) => operand.suggestedFormat() === "channelsLast");
    this.format = last && !(x.onGpu && x.dtype === float64) ? "channelsLast" : "contiguous";
    this.outputShape = outputShape(x, weight, geometry);
  }

  forward(x: Tensor, weight: Tensor): Tensor {
    const input = packed(x, this.format);
    const out = empty(this.outputShape, x.dtype, x.device, stridesFor(this.outputShape, this.format));
    const filter = packed(weight, this.format);
    this.scratch(this.geometry.outputPadding ? "input" : "output");
    keep(input, filter, out);
    return out;
  }

  gradients(grad: Tensor, x: Tensor, weight: Tensor, needs: readonly boolean[]): MaybeTensor[] {
    const { groups, outputPadding } = this.geometry;
    const depthwise = groups > 1 && groups === x.shape[1] && !outputPadding;
    // The framework's own depthwise kernels go the other way round, and copy the input only for the weight's gradient.
    const weightFirst = depthwise && x.rank === 4 && this.format === "contiguous";
    const input = packed(x, this.format);
    const upstream = packed(grad, this.format);
    let ofWeight = needs[1] && weightFirst ? this.weightGradient() : undefined;
    keep(input);
    const ofInput = needs[0] ? this.inputGradient(weight) : undefined;
    if (needs[1]) ofWeight ??= this.weightGradient();
    keep(weightFirst ? undefined : input, upstream);
    return [ofInput, ofWeight];
  }

  private inputGradient(weight: Tensor): Tensor {
    const gradient = emptyLike(this.x, this.x.dtype, this.format);
    const filter = packed(weight, this.format);
    this.scratch(this.geometry.outputPadding ? "output" : "input");
    keep(filter, gradient);
    return gradient;
  }

  weightGradient(): Tensor {
    const gradient = emptyLike(this.weight, this.weight.dtype, this.format);
    this.scratch("weight");
    keep(gradient);
    return gradient;
  }

  /** To cuDNN, a transposed convolution is a plain one with its input and output exchanged. */
  private scratch(pass: ConvolutionPass): void {
    const { x, weight, geometry } = this;
    if (!usesCudnn(x)) return;
    const [input, output] = geometry.outputPadding ? [this.outputShape, x.shape] : [x.shape, this.outputShape];
    const channelsLast = this.format === "channelsLast";
    const problem = { input, output, weight: weight.shape, dtype: x.dtype, channelsLast, ...geometry };
    allocateConvolutionScratch(problem, pass, x.device);
  }
}

function convolutionBackward(plan: Plan, grad: Tensor, x: Tensor, weight: Tensor, needs: readonly boolean[]) {
  const gradients = plan.gradients(grad, x, weight, needs);
  // Recorded only when the backward pass is itself differentiated, as for a gradient penalty.
  const operands = [grad, x, weight];
  return recordMany(
    "ConvolutionBackward",
    gradients,
    operands,
    operands,
    (_grad, saved, wanted, [ofInput, ofWeight]) => {
      const ofUpstream = wanted[0] ? plan.forward(ofInput ?? saved[1], ofWeight ?? saved[2]) : undefined;
      let ofFilter: MaybeTensor;
      if (wanted[2] && ofInput) {
        // It is a convolution over the batch dimension, for which both operands are transposed and copied.
        const transposed = [emptyLike(saved[0]), emptyLike(ofInput)];
        ofFilter = plan.weightGradient();
        keep(...transposed);
      }
      const ofX = ofWeight ? gradientFor(wanted[1], saved[1], plan.format) : undefined;
      keep(ofUpstream, ofFilter);
      return [ofUpstream, ofX, ofFilter];
    },
  );
}

function convolveBatch(x: Tensor, weight: Tensor, bias: MaybeTensor, geometry: Geometry): Tensor {
  if (bias && bias.dtype !== x.dtype)
    complain(`Input type (${nativeName(x.dtype)}) and bias type (${nativeName(bias.dtype)}) should be the same`);
  else if (x.dtype !== weight.dtype || areApart(x, weight))
    complain(`Input type (${typeName(x)}) and weight type (${typeName(weight)}) should be the same`);
  const plan = new Plan(x, weight, geometry);
  return record("Convolution", plan.forward(x, weight), [x, weight, bias], [x, weight], (grad, saved, needs) => {
    const gradients = convolutionBackward(plan, grad, saved[0], saved[1], needs);
    const allButChannels = range(grad.rank).filter((dim) => dim !== 1);
    const ofBias = needs[2] ? sum(grad, allButChannels) : undefined;
    keep(...gradients);
    return [...gradients, ofBias];
  });
}

function convolve(x: Tensor, weight: Tensor, bias: MaybeTensor, options: ConvolutionOptions): Tensor {
  const rank = weight.rank - 2;
  checkSpatial("conv", x, rank);
  if (x.rank < weight.rank) return squeeze(convolve(unsqueeze(x, 0), weight, bias, options), [0]);
  const dilation = perDimension(options.dilation, rank);
  let padding: Shape;
  let input = x;
  if (options.padding === "same") {
    const total = dilation.map((step, dim) => step * (weight.shape[dim + 2] - 1));
    padding = total.map((both) => both >> 1);
    // cuDNN pads both sides alike, so an odd remainder is added to the input.
    const remainder = total.flatMap((both) => [both % 2, 0]).reverse();
    if (remainder.includes(1)) input = constantPad(x, remainder, 0);
  } else padding = perDimension(options.padding, rank);
  const stride = perDimension(options.stride, rank);
  const outputPadding = options.outputPadding && perDimension(options.outputPadding, rank);
  const out = convolveBatch(input, weight, bias, { stride, padding, dilation, groups: options.groups, outputPadding });
  keep(x);
  return out;
}

export const convolution = autocasting("convolution", convolve);
