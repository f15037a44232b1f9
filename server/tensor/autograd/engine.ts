// The backward pass: runs the graph's nodes latest first, and lets go of each tensor when the real engine does.
import { touch, Traced, type Visit } from "../../memory/lifetimes";
import { batchGradients, isBatching } from "../batching";
import { clone, to } from "../ops/copy";
import { add } from "../ops/pointwise";
import { sumTo } from "../ops/reduce";
import { complain, rulebook, under } from "../rulebook";
import { session, withGradMode } from "../session";
import { broadcastShapes, contiguousStrides, sameShape, showShape, TensorError } from "../shape";
import { alias, empty, emptyLike, keep, sparseGradient, type Tensor } from "../tensor";
import { fillValues } from "../values";
import { keepWhileGradientHasHistory } from "./cycles";
import { type MaybeTensor, Node, NONE, type Pending, type TensorHook } from "./node";
import { gradientTarget, record } from "./record";
import { checkSaved } from "./writes";

export interface BackwardOptions {
  retainGraph?: boolean;
  createGraph?: boolean;
  /** Only the gradients of these are computed. */
  inputs?: readonly Tensor[];
}

/** The `holds` of a gradient that has been kept for good. Unlike Infinity, it is stored in the tensor itself. */
const KEPT = 2 ** 29;

function hold(tensor: MaybeTensor, change: 1 | -1): void {
  if (!tensor) return;
  tensor.holds += change;
  tensor.storage.holds += change;
  if (tensor.base) tensor.base.holds += change;
  touch(tensor);
}

/** Sums and casts a gradient to the layout of the tensor that it belongs to. */
function conform(grad: Tensor, like: Tensor): Tensor {
  if (!sameShape(grad.shape, like.shape)) {
    if (!sameShape(broadcastShapes(grad.shape, like.shape), grad.shape)) {
      throw new TensorError(`A gradient of shape ${showShape(grad.shape)} was given for ${showShape(like.shape)}`);
    }
    grad = sumTo(grad, like.shape);
  }
  if (grad.dtype === like.dtype && grad.device === like.device) return grad;
  return to(grad, { dtype: like.dtype, device: like.device });
}

/** A kernel's backward that only allocates is differentiated as one kernel that reads everything it was given. */
function makeDifferentiable(result: Tensor, read: readonly MaybeTensor[]): void {
  if (result.gradFn || result.base || read.includes(result)) return;
  record("DoubleBackward", result, read, read, (_grad, _saved, needs) =>
    read.map((input, index) => (input && needs[index] ? emptyLike(input) : undefined)),
  );
}

/** Two sparse ones are joined, row after row. */
function sumOfGradients(a: Tensor, b: Tensor): Tensor {
  if (!a.sparse || !b.sparse) return add(a, b);
  return sparseGradient(a, empty([(a.storage.bytes + b.storage.bytes) / a.dtype.bytes], a.dtype, a.device));
}

function runHooks(hooks: readonly TensorHook[], grads: MaybeTensor[]): void {
  for (const hook of hooks) {
    const grad = grads[hook.outputIndex];
    const replaced = grad && !hook.afterAccumulation ? hook.run(grad) : undefined;
    if (!replaced) continue;
    hold((grads[hook.outputIndex] = replaced), 1);
    hold(grad, -1);
  }
}

class Pass extends Traced {
  private readonly pending: Pending[] = [];
  private readonly ready: Node[] = [];
  /** Anything older may have owners that the pass cannot see. */
  private readonly firstSerial = session.serial;
  private readonly captured = new Map<Node, MaybeTensor[]>();
  private readonly rules = rulebook;
  private current: readonly MaybeTensor[] = [];

  constructor(
    private readonly roots: readonly Tensor[],
    private readonly options: BackwardOptions,
    private readonly accumulates: boolean,
  ) {
    super();
  }

  trace(visit: Visit): void {
    for (const held of [this.roots, this.current, ...this.captured.values()]) held.forEach((tensor) => visit(tensor));
    for (const state of this.pending) state.grads.forEach((grad) => visit(grad));
  }

  run(grads: readonly Tensor[]): MaybeTensor[] {
    const starts = this.roots.map((root, index) => {
      const node = gradientTarget(root);
      if (!node) throw new TensorError(`element ${index} of tensors does not require grad and does not have a grad_fn`);
      return node;
    });
    this.countEdges(starts);
    if (this.options.inputs) this.prune(this.options.inputs);
    starts.forEach((node, index) => {
      const grad = conform(grads[index], this.roots[index]);
      hold(grad, 1);
      this.deliver(node, this.roots[index].outputIndex, grad);
    });
    // The formulas are ours, so a check that fails in one says nothing of the script.
    under(undefined, () => {
      while (this.ready.length > 0) this.evaluate(this.takeNext());
    });
    return (this.options.inputs ?? []).map((input) => {
      const node = gradientTarget(input);
      return node && this.captured.get(node)?.[input.outputIndex];
    });
  }

  /** Hands the nodes back to any pass around this one. */
  leaveNodes(): void {
    for (const { node, outer } of this.pending) node.pending = outer;
  }

  private stateOf(node: Node): Pending {
    const { pending } = node;
    if (pending?.pass === this) return pending;
    node.pending = { pass: this, node, outer: pending, waiting: 0, grads: NONE, runs: true, wanted: false };
    this.pending.push(node.pending);
    return node.pending;
  }

  private countEdges(starts: readonly Node[]): void {
    const edges = [...starts];
    for (let node = edges.pop(); node; node = edges.pop()) {
      if (this.stateOf(node).waiting++ > 0) continue;
      for (const next of node.next) if (next) edges.push(next);
    }
  }

  private prune(inputs: readonly Tensor[]): void {
    for (const input of inputs) {
      const node = gradientTarget(input);
      if (!node) throw new TensorError("One of the differentiated Tensors does not require grad");
      this.stateOf(node).wanted = true;
    }
    // A node's successors are older than it, or are leaves.
    const age = (node: Node): number => (node.leaf ? 0 : node.sequence);
    for (const state of this.pending.toSorted((a, b) => age(a.node) - age(b.node))) {
      const { node } = state;
      state.runs = node.leaf ? state.wanted && this.accumulates : node.next.some((next) => this.needs(next));
    }
  }

  private needs(node: Node | undefined): boolean {
    if (!node || !this.options.inputs) return node !== undefined;
    const state = this.stateOf(node);
    return state.runs || state.wanted;
  }

  private takeNext(): Node {
    const { ready } = this;
    if (session.policy.queuesBackward) {
      const leaf = ready.findLastIndex((node) => node.leaf);
      return ready.splice(Math.max(0, leaf), 1)[0];
    }
    let latest = 0;
    for (let index = 1; index < ready.length; index++)
      if (ready[index].sequence > ready[latest].sequence) latest = index;
    return latest === ready.length - 1 ? (ready.pop() as Node) : ready.splice(latest, 1)[0];
  }

  private isUnshared(grad: Tensor): boolean {
    const isNew = grad.base !== undefined || grad.storage.id > this.firstSerial;
    return grad.holds === 1 && isNew && !session.gradEnabled;
  }

  /** Takes over the hold on `grad`. */
  private deliver(node: Node, index: number, grad: MaybeTensor): void {
    const state = this.stateOf(node);
    const grads = (state.grads = state.grads === NONE ? [undefined] : state.grads) as MaybeTensor[];
    const earlier = grads[index];
    if (grad && !earlier) grads[index] = grad;
    else if (grad && earlier) {
      const isShared = !this.isUnshared(earlier) || earlier.base || earlier.storage.holds > 1;
      if (isShared || earlier.sparse || !earlier.isDense()) {
        hold((grads[index] = sumOfGradients(earlier, grad)), 1);
        hold(earlier, -1);
      } else earlier.storage.content = undefined;
      hold(grad, -1);
    }
    if (--state.waiting === 0) this.ready.push(node);
  }

  private evaluate(node: Node): void {
    const state = this.stateOf(node);
    const grads = (this.current = state.grads as MaybeTensor[]);
    state.grads = NONE;
    const hooks = node.leaf?.hooks ?? node.hooks;
    if (hooks) runHooks(hooks, grads);
    if (state.wanted) {
      this.captured.set(node, grads);
      for (const grad of grads) if (grad) grad.holds = KEPT;
    }
    const grad = grads[0] ?? grads.find((each) => each !== undefined);
    let results: readonly MaybeTensor[] = NONE;
    if (grad && state.runs) {
      if (node.leaf) this.accumulate(node.leaf, grad);
      else results = this.differentiate(node, grad, grads);
    }
    for (const each of grads) hold(each, -1);
    if (state.runs && !this.options.retainGraph) node.release();
    for (let index = 0; index < node.next.length; index++) {
      const next = node.next[index];
      if (next) this.deliver(next, node.nextIndex[index], results[index]);
    }
    session.backwardPlace = undefined;
  }

  private differentiate(node: Node, grad: Tensor, grads: readonly MaybeTensor[]): MaybeTensor[] {
    const { next } = node;
    const needs = Array<boolean>(next.length);
    for (let index = 0; index < next.length; index++) needs[index] = this.needs(next[index]);
    if (this.rules) checkSaved(node.context instanceof Node ? node.context : node, this.rules);
    const saved = node.unpack();
    const { log } = session;
    const outerScope = log.scope;
    // A node with a context may run interpreted code, which has lines of its own.
    if (!node.context) session.backwardPlace = node.place;
    log.scope = node.scope;
    try {
      const start = log.events.length;
      let raw = node.backward(grad, saved, needs, grads);
      if (isBatching()) raw = batchGradients(node, start, [...grads, ...saved], raw);
      for (let index = 0; index < saved.length; index++) touch(saved[index]);
      for (let index = 0; index < raw.length; index++) touch(raw[index]);
      const results = Array<MaybeTensor>(next.length);
      for (let index = 0; index < next.length; index++) {
        const result = needs[index] ? raw[index] : undefined;
        if (result && session.gradEnabled && !node.context) makeDifferentiable(result, [...grads, ...saved]);
        const like = result && next[index]?.outputs[node.nextIndex[index]];
        results[index] = result && like ? conform(result, like) : result;
      }
      for (let index = 0; index < results.length; index++) hold(results[index], 1);
      return results;
    } finally {
      log.scope = outerScope;
    }
  }

  /** A first gradient is kept without a copy if nothing else holds it and it is laid out as the leaf is. */
  private accumulate(leaf: Tensor, grad: Tensor): void {
    if (!leaf.requiresGrad) return;
    const strides = leaf.isDense() ? leaf.strides : contiguousStrides(leaf.shape);
    if (leaf.grad && session.gradEnabled) leaf.setGrad(add(leaf.grad, grad));
    else if (leaf.grad) leaf.grad.storage.content = undefined;
    else if (grad.sparse) leaf.setGrad(grad);
    else if (session.gradEnabled) leaf.setGrad(clone(grad));
    else if (
      this.isUnshared(grad) &&
      leaf.shape.every((size, dim) => size === 1 || grad.strides[dim] === strides[dim])
    ) {
      (grad.base ?? grad).holds = KEPT;
      grad.storage.content = undefined;
      leaf.setGrad(alias(grad));
    } else leaf.setGrad(empty(leaf.shape, grad.dtype, grad.device, strides));
    if (session.gradEnabled) keepWhileGradientHasHistory(leaf);
    for (const hook of leaf.hooks ?? []) if (hook.afterAccumulation) hook.run(leaf);
  }
}

function runPass(
  roots: readonly Tensor[],
  given: readonly MaybeTensor[],
  options: BackwardOptions,
  accumulates: boolean,
): MaybeTensor[] {
  if (roots.some((root, index) => root.requiresGrad && root.numel !== 1 && !given[index]))
    complain("grad can be implicitly created only for scalar outputs");
  const grads = roots.map((root, index) => given[index] ?? fillValues(emptyLike(root), 1));
  const pass = new Pass(roots, { ...options, retainGraph: options.retainGraph ?? options.createGraph }, accumulates);
  const { thread } = session;
  if (roots.some((root) => root.onGpu)) session.thread = "backward";
  session.backwardDepth++;
  session.running.push(pass);
  for (const grad of grads) hold(grad, 1);
  try {
    const captured = withGradMode(options.createGraph === true, () => pass.run(grads));
    for (const held of [captured, roots]) held.forEach((tensor) => keep(tensor));
    return captured;
  } finally {
    pass.leaveNodes();
    touch(session.running.pop());
    for (const grad of grads) hold(grad, -1);
    session.backwardDepth--;
    session.backwardPlace = undefined;
    session.thread = thread;
  }
}

/** Adds to the `grad` of the leaves. A missing entry of `grads` is all ones. */
export function backward(roots: readonly Tensor[], grads: readonly MaybeTensor[], options: BackwardOptions = {}): void {
  const isOutermost = session.backwardDepth === 0;
  if (isOutermost) session.log.mark("backwardStart");
  const captured = runPass(roots, grads, options, true);
  options.inputs?.forEach((input, index) => input.gradFn && input.setGrad(captured[index]));
  if (!isOutermost) return;
  for (const callback of session.afterBackward.splice(0)) withGradMode(false, () => callback.run());
  session.log.mark("backwardEnd");
}

/** The gradient of each of `options.inputs`; undefined for one that the roots do not depend on. */
export function gradients(
  roots: readonly Tensor[],
  grads: readonly MaybeTensor[],
  options: BackwardOptions & { inputs: readonly Tensor[] },
): MaybeTensor[] {
  return runPass(roots, grads, options, false);
}
