// A convolution as cuDNN sees it, and the quantities from which its scratch space is predicted.
import type { DType } from "../dtype";
import { numelOf, type Shape } from "../shape";

export interface ConvolutionProblem {
  input: Shape;
  weight: Shape;
  output: Shape;
  stride: Shape;
  padding: Shape;
  dilation: Shape;
  groups: number;
  dtype: DType;
  channelsLast: boolean;
}

/** What a pass computes: the output, or the gradient of the input or the weight. */
export type ConvolutionPass = "output" | "input" | "weight";

/** The largest power of two, up to `most`, that divides `size`. */
function alignment(size: number, most = 128): number {
  return Math.min(size & -size, most);
}

function largestOf(sizes: Shape, from = 0): number {
  let largest = -Infinity;
  for (let dim = from; dim < sizes.length; dim++) largest = Math.max(largest, sizes[dim]);
  return largest;
}

/** What cuDNN's choice of algorithm may depend on. The fitted trees refer to these by position. */
export function featuresOf(problem: ConvolutionProblem): number[] {
  const { input, weight, output, groups } = problem;
  const batch = input[0];
  const [outputs, inputs] = [weight[0] / groups, weight[1]];
  const [inputArea, outputArea, kernelArea] = [numelOf(input, 2), numelOf(output, 2), numelOf(weight, 2)];
  return [
    problem.dtype.bytes,
    Number(problem.channelsLast),
    input.length,
    groups,
    batch,
    inputs,
    outputs,
    alignment(inputs),
    alignment(outputs),
    Math.min(alignment(inputs), alignment(outputs)),
    outputs / inputs,
    inputs * outputs,
    kernelArea,
    largestOf(weight, 2),
    largestOf(problem.stride),
    largestOf(problem.dilation),
    largestOf(problem.padding),
    inputs * kernelArea,
    outputs * kernelArea,
    outputArea,
    alignment(outputArea, 16),
    output[output.length - 1],
    batch * outputArea,
    batch * inputArea,
    numelOf(input),
    numelOf(output),
    numelOf(weight),
    numelOf(weight) * batch * outputArea,
    (batch * outputArea) / numelOf(weight),
  ];
}

/** The bytes of the copies in tensor-core layout that an algorithm may make, for each choice of operands to copy. */
export function layoutCopies(problem: ConvolutionProblem): number[] {
  const { input, weight, output, groups, dtype } = problem;
  // Tensor cores read 16 bytes of channels at a time; up to four channels have kernels of their own.
  const padded = (channels: number): number => {
    const lane = channels <= 4 ? 4 : 16 / dtype.bytes;
    return (Math.ceil(channels / lane) * lane) / channels;
  };
  const [inputPadding, outputPadding] = [padded(weight[1]), padded(weight[0] / groups)];
  const x = numelOf(input) * inputPadding * dtype.bytes;
  const y = numelOf(output) * outputPadding * dtype.bytes;
  const w = numelOf(weight) * inputPadding * outputPadding * dtype.bytes;
  const unpadded = (numelOf(input) + numelOf(output) + numelOf(weight)) * dtype.bytes;
  return [0, x + y + w, x + w, y + w, unpadded, 2 * (x + y + w), 4 * (x + y + w)];
}

const FIXED_SUMS = [0, 1, 2, 4, 6, 8, 12, 16, 32].map((mebibytes) => mebibytes * 2 ** 20);
const WEIGHT_COPIES = [1, 2, 4, 8, 16, 32, 64, 128];

function partialSum({ weight, dtype }: ConvolutionProblem, choice: number): number {
  if (choice < FIXED_SUMS.length) return FIXED_SUMS[choice];
  return WEIGHT_COPIES[choice - FIXED_SUMS.length] * numelOf(weight) * dtype.bytes;
}

/** The bytes of partial sums that an algorithm may add when it splits the work: fixed sizes, or copies of the weight. */
export function partialSums(problem: ConvolutionProblem): number[] {
  return [...FIXED_SUMS, ...WEIGHT_COPIES].map((_, choice) => partialSum(problem, choice));
}

const MAX_FFT_SIDE = 256;

/** The bytes of one map's spectrum, for the algorithms by FFT. They serve float32 images only. */
export function spectrumBytes({ input, output, weight, dtype }: ConvolutionProblem): number {
  if (dtype.bytes !== 4 || input.length !== 4) return 0;
  const reach = Math.max(...[2, 3].map((dim) => output[dim] + weight[dim] - 1));
  const side = Math.min(2 ** Math.ceil(Math.log2(reach)), MAX_FFT_SIDE);
  return side * (side / 2 + 1) * 2 * dtype.bytes;
}

/** A weight gradient by FFT copies the output, and holds two spectra of every map, or of every filter if they are more. */
export function fftBytes(problem: ConvolutionProblem): number {
  const { input, output, weight, dtype } = problem;
  const spectra = Math.max(input[0] * (input[1] + output[1]), weight[0] * weight[1]);
  return 2 * spectra * spectrumBytes(problem) + numelOf(output) * dtype.bytes;
}

/** A leaf is an index into a list of candidates. A fork is `[feature, threshold, ifAtMost, ifAbove]`. */
export type Tree = number | readonly (number | Tree)[];

export interface ScratchTrees {
  copies: Tree;
  sums: Tree;
  /** Its leaf is 1 where cuDNN takes the FFT instead. */
  fft?: Tree;
}

export function decide(tree: Tree, features: readonly number[]): number {
  let node = tree;
  while (typeof node !== "number") node = node[features[Number(node[0])] <= Number(node[1]) ? 2 : 3];
  return node;
}

/** Small as it is, it pushes a round size into a larger segment. */
const HEADER_BYTES = 16;

export function predictScratch(trees: ScratchTrees, problem: ConvolutionProblem): number {
  const features = featuresOf(problem);
  if (trees.fft && spectrumBytes(problem) > 0 && decide(trees.fft, features) === 1) return fftBytes(problem);
  const copies = layoutCopies(problem)[decide(trees.copies, features)];
  const bytes = Math.round(copies + partialSum(problem, decide(trees.sums, features)));
  return bytes > 0 ? bytes + HEADER_BYTES : 0;
}
