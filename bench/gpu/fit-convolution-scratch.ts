// Fits the decision trees that predict cuDNN's scratch space, to the sweep of single convolutions.
//
//   npx esbuild --bundle --platform=node bench/gpu/fit-convolution-scratch.ts | node
import { writeFileSync } from "node:fs";
import {
  decide,
  featuresOf,
  fftBytes,
  layoutCopies,
  partialSums,
  predictScratch,
  type ConvolutionPass,
  type ScratchTrees,
  type Tree,
} from "../../server/tensor/kernels/convolution-problem";
import { PASSES, readConvolutionSweep, type Sample } from "./convolution-sweep";

/** A fork must save this much cost, where an example of middling size that is wholly wrong costs 1. */
const FORK_PRICE = { copies: 1, sums: 0.4, fft: 1 };
const MIDDLING_BYTES = 50e6;
const BANDS_PER_DOUBLING = 6;

interface Example {
  features: number[];
  /** The cost of each candidate. */
  costs: number[];
  best: number;
  weight: number;
}

function example(sample: Sample, errors: number[]): Example {
  // Large convolutions set the peak, so they count for more.
  const weight = Math.min(Math.sqrt(sample.operandBytes / MIDDLING_BYTES), 2);
  const costs = errors.map((error) => weight * Math.min(error / sample.operandBytes, 1));
  return { features: featuresOf(sample.problem), costs, best: errors.indexOf(Math.min(...errors)), weight };
}

function totalCosts(examples: Example[]): number[] {
  const totals = examples[0].costs.map(() => 0);
  for (const { costs } of examples) costs.forEach((cost, index) => (totals[index] += cost));
  return totals;
}

/** The expected cost of answering with the best candidate of a random member. Unlike the least cost, it is smooth. */
function impurity(costs: number[], votes: number[]): number {
  let expected = 0;
  let all = 0;
  for (let index = 0; index < costs.length; index++) {
    expected += costs[index] * votes[index];
    all += votes[index];
  }
  return expected / all;
}

/** The summed costs and votes of the examples in each narrow band of a feature's values, in rising order. */
function bands(examples: Example[], feature: number): { top: number; costs: number[]; votes: number[] }[] {
  const found = new Map<number, { top: number; costs: number[]; votes: number[] }>();
  for (const { features, costs, best, weight } of examples) {
    const key = Math.round(Math.log2(features[feature] + 1e-9) * BANDS_PER_DOUBLING);
    let band = found.get(key);
    if (!band)
      found.set(
        key,
        (band = { top: 2 ** ((key + 0.5) / BANDS_PER_DOUBLING), costs: costs.map(() => 0), votes: costs.map(() => 0) }),
      );
    for (let index = 0; index < costs.length; index++) band.costs[index] += costs[index];
    band.votes[best] += weight;
  }
  return [...found.values()].sort((a, b) => a.top - b.top);
}

function bestFork(examples: Example[]): { feature: number; threshold: number } | undefined {
  const costs = totalCosts(examples);
  const votes = costs.map(() => 0);
  for (const { best, weight } of examples) votes[best] += weight;
  let least = impurity(costs, votes);
  let found;
  for (let feature = 0; feature < examples[0].features.length; feature++) {
    const [lowCosts, lowVotes, highCosts, highVotes] = [costs.map(() => 0), costs.map(() => 0), [...costs], [...votes]];
    for (const band of bands(examples, feature).slice(0, -1)) {
      for (let index = 0; index < costs.length; index++) {
        lowCosts[index] += band.costs[index];
        highCosts[index] -= band.costs[index];
        lowVotes[index] += band.votes[index];
        highVotes[index] -= band.votes[index];
      }
      const both = impurity(lowCosts, lowVotes) + impurity(highCosts, highVotes);
      if (both >= least) continue;
      least = both;
      found = { feature, threshold: Number(band.top.toPrecision(4)) };
    }
  }
  return found;
}

/** Grows a tree in full and prunes the forks that do not pay their price. */
function grow(examples: Example[], price: number): { tree: Tree; cost: number } {
  const costs = totalCosts(examples);
  const leaf = { tree: costs.indexOf(Math.min(...costs)), cost: Math.min(...costs) };
  const fork = leaf.cost > price ? bestFork(examples) : undefined;
  if (!fork) return leaf;
  const sides = [true, false].map((side) =>
    examples.filter(({ features }) => features[fork.feature] <= fork.threshold === side),
  );
  if (sides.some((side) => side.length === 0)) return leaf;
  const [low, high] = sides.map((side) => grow(side, price));
  const cost = low.cost + high.cost + price;
  return cost < leaf.cost ? { tree: [fork.feature, fork.threshold, low.tree, high.tree], cost } : leaf;
}

function fit(samples: Sample[], pass: ConvolutionPass): ScratchTrees {
  const errorsOf = (sample: Sample, copies: number): number[] =>
    partialSums(sample.problem).map((sums) => Math.abs(copies + sums - sample.scratch[pass]));
  const copyExamples = samples.map((sample) =>
    example(
      sample,
      layoutCopies(sample.problem).map((copies) => {
        // Partial sums can explain any small remainder, so they are given only half the credit.
        const errors = errorsOf(sample, copies);
        return (errors[0] + Math.min(...errors)) / 2;
      }),
    ),
  );
  const copies = grow(copyExamples, FORK_PRICE.copies).tree;
  const sumExamples = samples.map((sample) => {
    const chosen = layoutCopies(sample.problem)[decide(copies, featuresOf(sample.problem))];
    return example(sample, errorsOf(sample, chosen));
  });
  const trees = { copies, sums: grow(sumExamples, FORK_PRICE.sums).tree };
  if (pass !== "weight") return trees;
  const fftExamples = samples.map((sample) => {
    const candidates = [predictScratch(trees, sample.problem), fftBytes(sample.problem)];
    const [direct, byFft] = candidates.map((bytes) => Math.abs(bytes - sample.scratch[pass]));
    // Its formula is exact, so a near miss is some other algorithm.
    return example(sample, byFft < candidates[1] / 100 ? [direct, 0] : [0, Infinity]);
  });
  return { ...trees, fft: grow(fftExamples, FORK_PRICE.fft).tree };
}

const samples = readConvolutionSweep().filter(
  ({ problem }) => problem.groups === 1 || problem.weight[1] > 1 || problem.channelsLast,
);
const model = PASSES.map((pass) => {
  const trees = fit(
    samples.filter(({ heldOut }) => !heldOut),
    pass,
  );
  const judged = samples.filter(({ heldOut, operandBytes }) => heldOut && operandBytes >= 2 ** 25);
  const errors = judged.map(
    (sample) => Math.abs(predictScratch(trees, sample.problem) - sample.scratch[pass]) / sample.operandBytes,
  );
  const share = (limit: number): string => (errors.filter((error) => error <= limit).length / errors.length).toFixed(3);
  console.log(`${pass}: of ${errors.length} held out, ${share(0.02)} within 2% and ${share(0.1)} within 10%`);
  // As text, the trees cost nothing to load until a convolution needs them.
  return [pass, JSON.stringify(trees)];
});
writeFileSync(
  "server/tensor/kernels/convolution-scratch.json",
  JSON.stringify(Object.fromEntries(model), null, 2) + "\n",
);
