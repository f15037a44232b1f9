// Paddle's convolutions and pooling, with channels first.
import { asIndex, isTruthy, type Value } from "../../../python";
import { int32, type MaybeTensor, scratch, type Shape, type Tensor } from "../../../tensor";
import { convolution } from "../../../tensor/kernels/convolution";
import type { ConvolutionPass } from "../../../tensor/kernels/convolution-problem";
import { convolutionScratchBytes } from "../../../tensor/kernels/convolution-scratch";
import { fresh, perDimension } from "../../../tensor/kernels/support";
import { asShape, asTensor, type Operator, optionalShape, optionalTensor } from "../../bridge";
import { bytesFlag } from "../flags";
import { kernel, type Kernel } from "../kernel";
import { binary } from "../ops/elementwise";
import { reshape } from "../ops/views";
import { checkChannels, checkReadAs } from "../rules";

const DEFAULT_WORKSPACE_LIMIT_MIB = 512;

interface Geometry {
  stride: Shape;
  padding: Shape;
  dilation: Shape;
  groups: number;
  outputPadding: Shape | undefined;
}

/** The host unrolls one sample and one group at a time into a matrix, unless the kernel is a single pixel. */
function hostColumns(x: Tensor, weight: Tensor, out: Shape, geometry: Geometry): MaybeTensor {
  const isPointwise = [...weight.shape.slice(2), ...geometry.stride].every((size) => size === 1);
  if (isPointwise && !geometry.outputPadding && geometry.padding.every((size) => size === 0)) return undefined;
  return fresh(x, [...weight.shape.slice(1), ...(geometry.outputPadding ? x.shape : out).slice(2)]);
}

/** cuDNN's, within Paddle's limit. To cuDNN a transposed convolution is a plain one run backwards. */
function workspace(x: Tensor, weight: Tensor, out: Shape, geometry: Geometry, pass: ConvolutionPass): MaybeTensor {
  const [input, output] = geometry.outputPadding ? [out, x.shape] : [x.shape, out];
  const problem = { input, output, weight: weight.shape, dtype: x.dtype, channelsLast: false, ...geometry };
  const limit = bytesFlag("conv_workspace_size_limit", DEFAULT_WORKSPACE_LIMIT_MIB);
  return scratch(Math.min(convolutionScratchBytes(problem, pass), limit), x.device, "scratch");
}

function convolve(x: Tensor, filter: Tensor, geometry: Geometry, sizes: Shape | undefined): Tensor {
  const { groups, outputPadding } = geometry;
  const isDepthwise = groups > 1 && groups === x.shape[1];
  const stem = `${isDepthwise ? "depthwise_" : ""}conv${Math.max(2, x.rank - 2)}d`;
  const passes: ConvolutionPass[] = outputPadding ? ["input", "output", "weight"] : ["output", "input", "weight"];
  const spec: Kernel = {
    name: outputPadding ? `${stem}_transpose` : stem,
    saves: "01",
    // It copies a strided input in each pass, and keeps neither copy.
    readsStrided: () => false,
    forward: (out, [input, weight]) => {
      if (out.onGpu) workspace(input, weight, out.shape, geometry, passes[0]);
      else hostColumns(input, weight, out.shape, geometry);
      return [];
    },
    backward: (grad, [input, weight], needs) => {
      if (!grad.onGpu) return [hostColumns(input, weight, grad.shape, geometry)];
      for (const index of [0, 1]) if (needs[index]) workspace(input, weight, grad.shape, geometry, passes[index + 1]);
      return [];
    },
  };
  return kernel(spec, [x, filter], (input, weight) => {
    if (!outputPadding) checkChannels(input, weight, groups);
    checkReadAs(input, weight);
    const out = convolution(input, weight, undefined, geometry);
    return fresh(out, sizes ? [...out.shape.slice(0, 2), ...sizes] : out.shape);
  });
}

function perAxis(value: Value, x: Tensor): Shape {
  return perDimension(asShape(value), x.rank - 2);
}

function pooled(x: Tensor, sizes: Shape, withMask: boolean): Tensor[] {
  let mask: Tensor[] = [];
  const spec: Kernel = withMask
    ? { name: "max_pool2d_with_index", saves: "0", forward: (out) => (mask = [fresh(out, out.shape, int32)]) }
    : { name: "pool2d", saves: "0r" };
  return [kernel(spec, [x], (input) => fresh(input, [...input.shape.slice(0, 2), ...sizes])), ...mask];
}

export const spatialKernels: Record<string, Operator> = {
  // `sizes` replaces the result's spatial sizes, for padding that differs between the two sides.
  "conv(x, weight, bias, stride, padding, dilation, groups, output_padding, sizes)": (value, weight, bias, ...rest) => {
    const x = asTensor(value);
    const [stride, padding, dilation] = rest.slice(0, 3).map((each) => perAxis(each, x));
    const outputPadding = rest[4] === null ? undefined : perAxis(rest[4], x);
    const geometry = { stride, padding, dilation, groups: asIndex(rest[3]), outputPadding };
    const out = convolve(x, asTensor(weight), geometry, optionalShape(rest[5]));
    const offsets = optionalTensor(bias);
    return offsets
      ? binary(
          "add",
          out,
          reshape(
            offsets,
            out.shape.map((size, dim) => (dim === 1 ? size : 1)),
          ),
        )
      : out;
  },
  "pool(x, sizes, with_mask)": (x, sizes, withMask) => pooled(asTensor(x), asShape(sizes), isTruthy(withMask)),
};
