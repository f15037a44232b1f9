// Eager kernels that a compiler takes apart. The steps follow PyTorch's decompositions one for one, because what is
// saved depends on the type of each intermediate and on how many steps lie between it and the backward pass.
import { accumulatorType, bool, float32, int8 } from "../dtype";
import type { Graph, Layout, Op } from "./graph";
import { cubic, linear, nearest } from "./upsampling";

type MaybeOp = Op | undefined;

export interface Decomposed {
  output: Op;
  /** The gradient of each input. Those that nothing needs are dropped later. */
  backward(grad: Op): MaybeOp[];
}

export interface Operands {
  inputs: MaybeOp[];
  /** What the eager kernel saves and did not make itself, such as labels. */
  others: Op[];
  /** What it makes only to save, such as statistics. */
  statistics: Layout[];
  output: Layout;
}

export type Decomposition = (graph: Graph, x: Op, operands: Operands) => Decomposed;

const widened = (graph: Graph, x: Op): Op => graph.cast(x, accumulatorType(x.dtype));
const viewOf = (graph: Graph, x: Op): Op => graph.add("view", [x], x);

function meanAndVariance(graph: Graph, x: Op, count: number, isOuter: boolean): [Op, Op] {
  const layout = { shape: [count], dtype: x.dtype, device: x.device };
  const both = graph.add("reduction", [x], layout, { isCheap: true, isTuple: true, isOuter });
  return [graph.add("result", [both], layout), graph.add("result", [both], layout)];
}

function affine(graph: Graph, x: Op, weight: MaybeOp, bias: MaybeOp): Op {
  const scaled = weight ? graph.map([x, weight]) : x;
  return bias ? graph.map([scaled, bias]) : scaled;
}

function sumFor(graph: Graph, parameter: MaybeOp, terms: Op): MaybeOp {
  return parameter && graph.cast(graph.reduce(terms, parameter.numel, true), parameter.dtype);
}

/** With one statistic it is an RMS norm, which takes no mean. */
const layerNorm: Decomposition = (graph, source, { inputs: [, weight, bias], statistics, output }) => {
  const [rows] = statistics[0].shape;
  const x = widened(graph, source);
  const [mean, variance] =
    statistics.length > 1 ? meanAndVariance(graph, x, rows, false) : [undefined, graph.reduce(graph.map([x]), rows)];
  const scale = graph.map([graph.map([variance])]);
  const normal = graph.map([mean ? graph.map([x, mean]) : x, scale]);
  return {
    output: graph.cast(affine(graph, normal, weight, bias), output.dtype),
    backward(upstream) {
      const grad = widened(graph, upstream);
      const ofNormal = affine(graph, grad, weight && widened(graph, weight), undefined);
      const centred = mean ? graph.map([graph.map([ofNormal]), graph.reduce(ofNormal, rows)]) : ofNormal;
      const along = graph.map([normal, graph.reduce(graph.map([ofNormal, normal]), rows)]);
      const ofX = graph.map([graph.map([centred, along]), graph.map([scale])]);
      return [
        graph.cast(ofX, source.dtype),
        sumFor(graph, weight, graph.map([grad, normal])),
        sumFor(graph, bias, grad),
      ];
    },
  };
};

/** Unlike a layer norm's, the backward pass starts again from the input, and shares no step with the forward pass. */
function channelNorm(isAcrossBatch: boolean): Decomposition {
  return (graph, source, { inputs: [, weight, bias], statistics, others, output }) => {
    const count = isAcrossBatch ? source.shape[1] : statistics[0].shape[0] * statistics[0].shape[1];
    const x = widened(graph, isAcrossBatch ? source : viewOf(graph, source));
    const [mean, variance] = statistics.length > 0 ? meanAndVariance(graph, x, count, isAcrossBatch) : others;
    const scale = graph.map([graph.map([variance])]);
    const normal = graph.map([graph.map([x, mean]), scale]);
    return {
      output: graph.cast(affine(graph, isAcrossBatch ? normal : viewOf(graph, normal), weight, bias), output.dtype),
      backward(upstream) {
        const grad = widened(graph, upstream);
        const centred = isAcrossBatch ? graph.map([x, viewOf(graph, mean)]) : widened(graph, source);
        const sums = isAcrossBatch ? count : source.shape[0] * source.shape[1];
        const total = graph.reduce(grad, sums, isAcrossBatch);
        const dot = graph.reduce(graph.map([grad, centred]), sums, isAcrossBatch);
        // A group norm then adds up each group's channels, so what follows is another kernel.
        const slope = graph.add("pointwise", [dot, scale, mean], dot, { isCheap: true, movesElements: !isAcrossBatch });
        const ofX = graph.map([graph.map([graph.map([grad, graph.map([centred, slope])]), total]), scale, weight]);
        return [graph.cast(ofX, source.dtype), sumFor(graph, weight, slope), sumFor(graph, bias, total)];
      },
    };
  };
}

function softmax(isLogarithmic: boolean): Decomposition {
  return (graph, source, { output: { dtype } }) => {
    // The dimension is not recorded. It is the last, or the channels of a map of class scores.
    const isOuter = isLogarithmic && source.shape.length > 3;
    const rows = source.numel / (source.shape.at(isOuter ? 1 : -1) || 1);
    const x = widened(graph, source);
    const shifted = graph.map([x, graph.reduce(x, rows, isOuter)]);
    const exponential = graph.map([shifted]);
    const total = graph.reduce(exponential, rows, isOuter);
    const output = graph.cast(graph.map(isLogarithmic ? [shifted, graph.map([total])] : [exponential, total]), dtype);
    return {
      output,
      backward(upstream) {
        const [grad, result] = [widened(graph, upstream), widened(graph, output)];
        const term = isLogarithmic ? grad : graph.map([grad, result]);
        const correction = graph.map([graph.map([result]), graph.reduce(term, rows, isOuter)]);
        return [graph.cast(graph.map([term, correction]), source.dtype)];
      },
    };
  };
}

const pickedLoss: Decomposition = (graph, x, { others: [labels], output }) => {
  const layout = { shape: labels.shape, dtype: x.dtype, device: x.device };
  const each = graph.map([graph.add("pointwise", [x, labels], layout, { isCheap: true, movesElements: true }), labels]);
  return {
    output: output.shape.length > 0 ? each : graph.map([graph.reduce(each, 1)]),
    backward: (grad) => [graph.map([graph.add("pointwise", [labels], x), graph.map([grad, labels])])],
  };
};

const elementwiseLoss: Decomposition = (graph, x, { inputs: [, target], others, output }) => {
  const each = graph.map([graph.map([graph.map([widened(graph, x), target]), ...others])]);
  return {
    output: output.shape.length > 0 ? graph.cast(each, output.dtype) : graph.reduce(each, 1),
    backward(grad) {
      const ofX = graph.map([graph.map([graph.map([x, target]), ...others]), grad]);
      return [ofX, target && graph.map([ofX], target.dtype)];
    },
  };
};

const dropout: Decomposition = (graph, x) => {
  const drawn = graph.add("pointwise", [], { shape: x.shape, dtype: float32, device: x.device }, { isStored: true });
  const kept = graph.map([drawn], bool);
  return {
    output: graph.map([graph.map([x, kept])]),
    backward: (grad) => [graph.map([grad, graph.map([graph.cast(kept, grad.dtype)])])],
  };
};

/** Rows are added up in a table of 32-bit floats. */
const embedding: Decomposition = (graph, table, { others, output }) => ({
  output: graph.add("pointwise", [table, ...others], output, { movesElements: true }),
  backward(grad) {
    const rows = graph.map([widened(graph, grad), ...others]);
    const sums = graph.scatter(
      undefined,
      [rows],
      { shape: table.shape, dtype: rows.dtype, device: table.device },
      rows.numel,
    );
    return [graph.cast(sums, table.dtype)];
  },
});

const WINDOWED = { movesElements: true, rereads: true };

/** A maximum keeps one byte for each result: where in its window it lay. */
const pool: Decomposition = (graph, x, { statistics, output }) => {
  const both = graph.add("scatter", [x], output, { ...WINDOWED, isTuple: true });
  const layout = { shape: output.shape, dtype: int8, device: output.device };
  const offsets = statistics.length > 0 ? [graph.add("result", [both], layout)] : [];
  return {
    output: graph.add("result", [both], output),
    backward: (grad) => [graph.add("pointwise", [grad, ...offsets, x], x, { ...WINDOWED, isStored: true, ignores: x })],
  };
};

/** Its gradient folds the edges back in, and needs nothing saved. */
const edgePadding: Decomposition = (graph, x, { output }) => ({
  output: graph.add("pointwise", [x], output, { movesElements: true }),
  backward: (grad) => [graph.add("pointwise", [grad], x, WINDOWED)],
});

/** The slope is one of two, so a mask is all that backward needs. */
function piecewise(gate: "input" | "output", steps: number): Decomposition {
  return (graph, x, { output: { dtype } }) => {
    let output = steps > 1 ? widened(graph, x) : x;
    for (let step = 0; step < steps; step++) output = graph.map([output]);
    output = graph.cast(output, dtype);
    return { output, backward: (grad) => [graph.map([grad, graph.map([gate === "input" ? x : output], bool)])] };
  };
}

/** The input times a gate of `steps` steps, all in 32 bits. Backward works the gate out again. */
function gated(steps: number): Decomposition {
  return (graph, source, { output }) => {
    const x = widened(graph, source);
    let gate = x;
    for (let step = 0; step < steps; step++) gate = graph.map([gate]);
    return {
      output: graph.cast(graph.map([x, gate]), output.dtype),
      backward(grad) {
        const slope = graph.map([graph.map([gate]), graph.map([x, graph.map([graph.map([x])])])]);
        return [graph.cast(graph.map([widened(graph, grad), slope]), source.dtype)];
      },
    };
  };
}

const FAMILIES: [string, Decomposition][] = [
  ["LayerNorm", layerNorm],
  ["BatchNorm", channelNorm(true)],
  ["GroupNorm", channelNorm(false)],
  ["Softmax", softmax(false)],
  ["LogSoftmax", softmax(true)],
  ["NllLoss", pickedLoss],
  [
    "mse_loss smooth_l1_loss huber_loss soft_margin_loss binary_cross_entropy binary_cross_entropy_with_logits",
    elementwiseLoss,
  ],
  ["NativeDropout", dropout],
  ["Embedding", embedding],
  ["Pool", pool],
  ["Pad", edgePadding],
  ["Upsample", nearest],
  ["Interpolate", linear],
  ["InterpolateCubic", cubic],
  ["relu", piecewise("output", 1)],
  ["leaky_relu hardtanh relu6 hardsigmoid threshold", piecewise("input", 2)],
  ["silu", gated(1)],
  ["gelu mish hardswish elu selu celu softplus", gated(3)],
];

export const DECOMPOSITIONS: ReadonlyMap<string | undefined, Decomposition> = new Map(
  FAMILIES.flatMap(([names, decomposition]) => names.split(" ").map((name) => [name, decomposition] as const)),
);
