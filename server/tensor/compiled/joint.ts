// Builds the joint graph of a recording. Its backward half comes from running the eager formulas under a watcher.
import type { Allocation } from "../../memory/log";
import type { MaybeTensor, Node } from "../autograd/node";
import { cast } from "../ops/copy";
import { add } from "../ops/pointwise";
import { sumTo } from "../ops/reduce";
import { noGrad } from "../session";
import type { Tensor } from "../tensor";
import { Capture } from "./capture";
import type { Op } from "./graph";
import { prefersChannelsLast } from "./layout";
import { backwardTreatmentOf } from "./operators";
import { type Call, type Edge, Recording } from "./recording";
import { watching } from "./watching";

export interface JointGraph {
  ops: Op[];
  /** Operators from this id on belong to the backward pass. */
  backwardStart: number;
  inputs: Map<Op, Tensor>;
  /** The content of each storage that outlives the region. */
  outputs: Op[];
  /** What else must be computed: writes to inputs, and the outputs as the views that they are. */
  effects: Op[];
  /** One for each differentiable output. */
  tangents: Op[];
  /** One for each edge that leaves the region. */
  gradients: (Op | undefined)[];
}

/** Their gradient is written into zeros at the positions that they chose. */
const RANKINGS = new Set(["Topk", "Sort"]);

/** The allocations that no tensor of `recording` or of `also` is on: a kernel's own temporaries. */
function unclaimedFinder(recording: Recording, also: readonly MaybeTensor[] = []) {
  const claimed = new Set([...recording.tensors, ...also].map((tensor) => tensor?.storage.allocation));
  return (from: number, to?: number): Allocation[] => recording.allocations(from, to).filter((it) => !claimed.has(it));
}

function addCalls(capture: Capture, recording: Recording, before: (call: Call, index: number) => void): void {
  const unclaimed = unclaimedFinder(recording);
  recording.calls.forEach((call, index, calls) => {
    before(call, index);
    capture.add(call, unclaimed(calls[index - 1]?.eventCount ?? recording.firstEvent, call.eventCount));
  });
}

class BackwardCapture {
  private readonly grads = new Map<Node, MaybeTensor[]>();

  constructor(private readonly capture: Capture) {}

  gradientAt({ node, index }: Edge): MaybeTensor {
    return this.grads.get(node)?.[index];
  }

  deliver({ node, index }: Edge, given: Tensor): void {
    const grads = this.grads.get(node) ?? [];
    this.grads.set(node, grads);
    const [like, earlier] = [node.outputs[index] ?? given, grads[index]];
    const steps = new Recording();
    grads[index] = watching(steps, () => {
      const grad = cast(sumTo(given, like.shape), like.dtype);
      return earlier ? add(earlier, grad) : grad;
    });
    for (const call of steps.calls) this.capture.add(call, []);
  }

  differentiate(node: Node, call: Call | undefined): void {
    const grads = this.grads.get(node) ?? [];
    const grad = grads.find((each) => each !== undefined);
    if (!grad) return;
    const { capture } = this;
    const decomposed = call?.name === node.name ? capture.decomposed.get(call) : undefined;
    const results = decomposed
      ? decomposed.backward(capture.valueOf(grad)).map((op, at) => {
          const like = node.next[at] && call?.inputs[at];
          return op && like && capture.tensorFor(op, like);
        })
      : this.runFormula(node, grad, grads);
    node.next.forEach((next, at) => {
      const result = results[at];
      if (next && result) this.deliver({ node: next, index: node.nextIndex[at] }, result);
    });
  }

  private runFormula(node: Node, grad: Tensor, grads: readonly MaybeTensor[]): readonly MaybeTensor[] {
    const { capture } = this;
    const steps = new Recording();
    const needs = node.next.map((next) => next !== undefined);
    const saved = node.unpack();
    const results = watching(steps, () => node.backward(grad, saved, needs, grads));
    const read = (): Op[] => [...grads, ...saved].flatMap((tensor) => (tensor ? capture.valueOf(tensor) : []));
    const { kind, traits } = backwardTreatmentOf(node.name);
    addCalls(capture, steps, () => {});
    const unexplained = results.filter(
      (result, at): result is Tensor => needs[at] && !!result && !capture.knows(result),
    );
    if (unexplained.length === 0) return results;
    if (RANKINGS.has(node.name)) {
      const scattered = capture.graph.scatter(undefined, read(), unexplained[0], grad.numel);
      return [capture.tensorFor(scattered, unexplained[0])];
    }
    if (kind === "kernel") {
      capture.addKernel(undefined, read(), unexplained, unclaimedFinder(steps, results)(steps.firstEvent));
      return results;
    }
    const operands = read();
    return results.map((result) =>
      result && unexplained.includes(result)
        ? capture.tensorFor(capture.graph.add(kind, operands, result, traits), result)
        : result,
    );
  }
}

/** `kept` has a tensor on each storage that outlives the region, and `outputs` are the differentiable ones among those. */
export function jointGraphOf(recording: Recording, kept: readonly Tensor[], outputs: readonly Tensor[]): JointGraph {
  const { calls } = recording;
  const capture = new Capture(recording, prefersChannelsLast(calls, outputs.length > 0));
  const { graph } = capture;
  addCalls(capture, recording, (call, index) => Object.assign(graph, { call: index, checkpoint: call.checkpoint }));
  graph.checkpoint = 0;
  const contents = kept.map((tensor) => capture.contentOf(tensor));
  const effects = [...outputs.map((output) => capture.valueOf(output)), ...capture.writes.values()];

  const backwardStart = graph.ops.length;
  const backward = new BackwardCapture(capture);
  const { nodes, edges } = recording.historyOf(outputs);
  const tangents = outputs.map((output) => graph.add("tangent", [], output, {}));
  // Unlike an eager backward pass, this one is traced under whatever autocast is in force.
  noGrad(() => {
    outputs.forEach((output, at) => {
      const { gradFn: node, outputIndex: index } = output;
      if (node) backward.deliver({ node, index }, capture.tensorFor(tangents[at], output));
    });
    for (const node of nodes) {
      while (graph.call > 0 && calls[graph.call].serial >= node.sequence) graph.call--;
      backward.differentiate(node, calls[graph.call]);
    }
  });
  const gradients = edges.map((edge) => {
    const gradient = backward.gradientAt(edge);
    const op = gradient && capture.valueOf(gradient);
    return op && op.numel > op.root.numel ? graph.map([op]) : op;
  });
  return { ops: graph.ops, backwardStart, inputs: capture.inputs, outputs: contents, effects, tangents, gradients };
}
