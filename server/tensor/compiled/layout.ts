// The layouts that Inductor gives to the operands of library calls.
import { numelOf } from "../shape";
import type { ConvolutionProblem } from "../kernels/convolution-problem";
import type { Graph, Op } from "./graph";
import type { Call } from "./recording";

/** Inductor leaves a graph alone that has 300 nodes for each convolution. An eager call makes about two. */
const CALLS_PER_CONVOLUTION = 150;
const NARROW_CHANNELS = 64;

const isGrouped = ({ groups, weight }: ConvolutionProblem): boolean => groups > 1 && weight[1] > 1;
const narrows = ({ weight }: ConvolutionProblem): boolean => 2 * weight[0] <= weight[1] && weight[2] > 1;
const isNarrow = ({ weight }: ConvolutionProblem): boolean => Math.max(weight[0], weight[1]) <= NARROW_CHANNELS;

/** How much longer Inductor expects a convolution to take in the channels-last layout. */
function slowdown(problem: ConvolutionProblem): number {
  if (isGrouped(problem)) return 1.358;
  if (isNarrow(problem)) return 0.783;
  return narrows(problem) ? 0.725 : 0.823;
}

/** Whether a graph's convolutions run in the channels-last layout, in which cuDNN copies no operands. */
export function prefersChannelsLast(calls: readonly Call[], trains: boolean): boolean {
  const problems = calls.flatMap(({ convolution }) => convolution?.problem ?? []);
  if (calls.length >= CALLS_PER_CONVOLUTION * problems.length) return false;
  if (trains) return !problems.some(isGrouped) && !problems.some(narrows) && !problems.every(isNarrow);
  const work = ({ output, weight }: ConvolutionProblem): number => numelOf(output) * numelOf(weight.slice(1));
  return problems.reduce((extra, problem) => extra + work(problem) * (slowdown(problem) - 1), 0) <= 0;
}

/** Tensor cores read 16-bit elements in runs of this many. */
const ALIGNMENT = 8;
/** With fewer multiplications for each element, a product waits for memory, and padding would not speed it up. */
const MIN_INTENSITY = 100;

/**
 * A large 16-bit product with an odd size, as over GPT-2's 50,257 tokens, is given padded copies of its factors, which
 * are the last two operands. Inductor times both ways first, and here padding is taken to win.
 */
export function withAlignedFactors(graph: Graph, operands: Op[]): Op[] {
  const [left, right] = operands.slice(-2);
  const [[rows, inner], [, columns]] = [left.shape, right.shape];
  const intensity = (rows * inner * columns) / (left.numel + right.numel + rows * columns);
  if (left.dtype.bytes !== 2 || intensity < MIN_INTENSITY) return operands;
  // A matrix that is computed as such has room for the padding already.
  const { root } = left;
  const hasRoom = root.kind === "pointwise" && root.shape.length === 2 && root.numel === left.numel;
  // A weight's gradient reads one transposed. That is worth a copy if it comes from outside with rows of odd length.
  const isOddAcross = root.kind === "tangent" && rows % 2 === 1 && root.shape.at(-1) === rows;
  const padsLeft = !hasRoom && (inner % ALIGNMENT !== 0 || isOddAcross);
  const padded = (op: Op): Op => {
    const shape = op.shape.map((size) => Math.ceil(size / ALIGNMENT) * ALIGNMENT);
    return graph.add("pointwise", [op], { shape, dtype: op.dtype, device: op.device }, {});
  };
  return [
    ...operands.slice(0, -2),
    padsLeft ? padded(left) : left,
    (inner | columns) % ALIGNMENT === 0 ? right : padded(right),
  ];
}
