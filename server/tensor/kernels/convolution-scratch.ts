// The scratch space that cuDNN asks for in a convolution. The trees come from bench/gpu/fit-convolution-scratch.ts.
import type { Device } from "../device";
import { session, type Session } from "../session";
import { scratch } from "../tensor";
import {
  layoutCopies,
  predictScratch,
  spectrumBytes,
  type ConvolutionPass,
  type ConvolutionProblem,
  type ScratchTrees,
} from "./convolution-problem";
import fitted from "./convolution-scratch.json";

const trees: Partial<Record<ConvolutionPass, ScratchTrees>> = {};
const benchmarked = new WeakMap<Session, Set<string>>();

/** While a compiler listens, it is given each problem, and chooses the layout and the moment itself. */
export const convolutionListeners = new WeakMap<
  Session,
  (problem: ConvolutionProblem, pass: ConvolutionPass) => void
>();

export function convolutionScratchBytes(problem: ConvolutionProblem, pass: ConvolutionPass): number {
  const depthwise = problem.groups > 1 && problem.weight[1] === 1;
  // PyTorch has depthwise kernels of its own for the row-major layout.
  return depthwise && !problem.channelsLast
    ? 0
    : predictScratch((trees[pass] ??= JSON.parse(fitted[pass]) as ScratchTrees), problem);
}

/** The algorithms other than those by FFT rarely ask for more than this many copies of the operands. */
const MAX_TRIAL_COPIES = 8;

/** The most that an algorithm asks for. Those by FFT hold two copies of the spectrum of every map and every filter. */
function trialBytes(problem: ConvolutionProblem): number {
  const { input, output, weight } = problem;
  const copies = MAX_TRIAL_COPIES * layoutCopies(problem)[1];
  const spectra = input[0] * (input[1] + output[1]) + weight[0] * weight[1];
  return Math.max(copies, 2 * spectra * spectrumBytes(problem));
}

/** The first time it sees a problem, benchmark mode tries each algorithm and then empties the cache. */
function benchmark(problem: ConvolutionProblem, pass: ConvolutionPass): void {
  const seen = benchmarked.get(session) ?? new Set();
  const key = pass + JSON.stringify(problem);
  if (seen.has(key)) return;
  if (seen.size === 0) {
    session.assume("The peak is that of the later steps. In the first, cudnn.benchmark may take more, if it is free.");
  }
  benchmarked.set(session, seen.add(key));
  session.log.mark("emptyCache", trialBytes(problem));
}

export function allocateConvolutionScratch(problem: ConvolutionProblem, pass: ConvolutionPass, device: Device): void {
  const listener = convolutionListeners.get(session);
  if (listener) return listener(problem, pass);
  const bytes = convolutionScratchBytes(problem, pass);
  if (session.flags.get("cudnn.benchmark") === true && problem.weight[1] > 1) benchmark(problem, pass);
  if (bytes > 0) scratch(bytes, device, "scratch");
}
