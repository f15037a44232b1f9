// How a primitive ends: it allocates its outputs, then calls `record` with its inputs and its backward function.
//
//   export function softmax(x: Tensor): Tensor {
//     const out = emptyLike(x);
//     return record("Softmax", out, [x], [out], (grad, [result]) => [emptyLike(result)]);
//   }
import { touch } from "../../memory/lifetimes";
import { isInexact } from "../dtype";
import { session } from "../session";
import { TensorError } from "../shape";
import { alias, empty, emptyLike, keep, Tensor } from "../tensor";
import { type Backward, type MaybeTensor, Node } from "./node";

/** Whether an operator on these inputs is recorded for the backward pass. */
export function needsGrad(...inputs: MaybeTensor[]): boolean {
  return session.gradEnabled && inputs.some((input) => input !== undefined && requiresGrad(input));
}

/** A view requires a gradient as soon as its base has been overwritten with something that does. */
export function requiresGrad(tensor: Tensor): boolean {
  if (tensor.base !== undefined && tensor.base.gradFn !== tensor.baseGradFn) refreshView(tensor, tensor.base);
  return tensor.requiresGrad;
}

/** Ends an operator that has no gradient: keeps its operands alive up to here. */
export function finish(output: Tensor, inputs: readonly MaybeTensor[]): Tensor {
  useInputs(inputs);
  touch(output);
  for (const watcher of session.watchers) watcher({ name: undefined, inputs, outputs: [output] });
  return output;
}

/** Ends a differentiable operator. If `output` is also `inputs[0]`, the operator worked in place. */
export function record(
  name: string,
  output: Tensor,
  inputs: readonly MaybeTensor[],
  saved: readonly MaybeTensor[],
  backward: Backward,
): Tensor {
  touch(output);
  for (const watcher of session.watchers) watcher({ name, inputs, outputs: [output], saved });
  if (useInputs(inputs) && isInexact(output.dtype)) attach(new Node(name, backward), [output], inputs, saved);
  else for (let index = 0; index < saved.length; index++) touch(saved[index]);
  return output;
}

/** `record` for an operator with several differentiable outputs. */
export function recordMany<Outputs extends readonly MaybeTensor[]>(
  name: string,
  outputs: Outputs,
  inputs: readonly MaybeTensor[],
  saved: readonly MaybeTensor[],
  backward: Backward,
): Outputs {
  for (const output of outputs) touch(output);
  for (const watcher of session.watchers) watcher({ name, inputs, outputs, saved });
  if (useInputs(inputs)) attach(new Node(name, backward), outputs, inputs, saved);
  else keep(...saved);
  return outputs;
}

function useInputs(inputs: readonly MaybeTensor[]): boolean {
  let differentiable = false;
  for (let index = 0; index < inputs.length; index++) {
    const input = inputs[index];
    if (input === undefined) continue;
    touch(input);
    if (input.parameterId !== 0) session.log.noteWork(input.parameterId);
    if (requiresGrad(input)) differentiable = true;
  }
  return differentiable && session.gradEnabled;
}

/** Makes `node` the history of `outputs`. */
export function attach(
  node: Node,
  outputs: readonly MaybeTensor[],
  inputs: readonly MaybeTensor[],
  saved: readonly MaybeTensor[],
): void {
  link(node, inputs);
  node.outputs = outputs;
  node.place = outputs[0]?.storage.allocation?.place;
  for (let index = 0; index < outputs.length; index++) {
    const output = outputs[index];
    if (output === undefined || !isInexact(output.dtype)) continue;
    if (output === inputs[0]) overwriteHistory(output, node);
    else setHistory(output, node, index);
  }
  if (saved.length > 0) save(node, inputs, saved);
}

function save(node: Node, inputs: readonly MaybeTensor[], saved: readonly MaybeTensor[]): void {
  const hooks = session.savedTensorHooks.at(-1);
  node.saved = saved.map((tensor) => {
    if (tensor === undefined) return undefined;
    touch(tensor);
    const output = node.outputs[0];
    // Inputs are saved before the kernel runs. A custom function, which has a context, saves after its forward.
    const isEarly = hooks && !node.context && inputs.includes(tensor) && !inputs.includes(output);
    if (hooks) return hooks.pack(tensor, isEarly ? output : undefined).from(gradientTarget(tensor), tensor.outputIndex);
    markActivation(tensor);
    return tensor;
  });
}

export function markActivation(tensor: Tensor): void {
  const allocation = tensor.storage.allocation;
  if (allocation?.role === "temporary") allocation.role = "activation";
}

const NO_GRADIENTS: Backward = () => [];

/** The node that takes this tensor's gradient. */
export function gradientTarget(tensor: Tensor): Node | undefined {
  if (!requiresGrad(tensor)) return undefined;
  if (tensor.gradFn) return tensor.gradFn;
  if (!tensor.accumulator) {
    const node = (tensor.accumulator = new Node("AccumulateGrad", NO_GRADIENTS));
    node.sequence = Number.MAX_SAFE_INTEGER;
    node.leaf = tensor;
    node.outputs = [tensor];
  }
  return tensor.accumulator;
}

/** For the usual node, whose few inputs are each their maker's first output. */
const FIRST_OUTPUTS: readonly number[] = [0, 0, 0, 0];

function link(node: Node, inputs: readonly MaybeTensor[]): void {
  const next = Array<Node | undefined>(inputs.length);
  let isUsual = inputs.length <= FIRST_OUTPUTS.length;
  for (let index = 0; index < inputs.length; index++) {
    const input = inputs[index];
    next[index] = input && gradientTarget(input);
    if (input && input.outputIndex !== 0) isUsual = false;
  }
  node.next = next;
  node.nextIndex = isUsual ? FIRST_OUTPUTS : inputs.map((input) => input?.outputIndex ?? 0);
}

function setHistory(tensor: Tensor, node: Node, index: number): void {
  touch(tensor.gradFn);
  tensor.gradFn = node;
  tensor.outputIndex = index;
  tensor.requiresGrad = true;
  tensor.baseGradFn = tensor.base?.gradFn;
}

function overwriteHistory(tensor: Tensor, node: Node): void {
  const base = tensor.base;
  const owner = base ?? tensor;
  if (owner.requiresGrad && !owner.gradFn) {
    const subject = `${base ? "a view of " : ""}a leaf Variable that requires grad`;
    throw new TensorError(`${subject} is being used in an in-place operation`);
  }
  if (!base) return setHistory(tensor, node, 0);
  // Writing to a view rewrites the base: its gradient is copied, and the operator's is applied to the viewed part.
  const { shape, strides, offset } = tensor;
  const outer = new Node("CopySlices", (grad, _saved, needs) => {
    const whole = empty(base.shape, grad.dtype, grad.device, base.isDense() ? base.strides : undefined);
    const part = emptyLike(alias(whole, shape, strides, offset), grad.dtype, "contiguous");
    const saved = node.unpack();
    const [own, ...others] = node.backward(part, saved, needs, [part]);
    keep(whole, part, own, ...saved);
    return [whole, ...others];
  });
  outer.next = node.next.with(0, gradientTarget(base));
  outer.nextIndex = node.nextIndex.with(0, base.outputIndex);
  outer.outputs = [base];
  outer.context = node;
  outer.release = node.release.bind(node);
  setHistory(base, outer, 0);
}

function refreshView(view: Tensor, base: Tensor): void {
  view.baseGradFn = base.gradFn;
  if (!base.gradFn || !isInexact(view.dtype)) return;
  const node = new Node("AsStrided", (grad) => {
    const whole = empty([base.numel], grad.dtype, grad.device);
    const shaped = alias(whole, base.shape, base.strides);
    shaped.base = whole;
    return [shaped];
  });
  link(node, [base]);
  node.outputs = [view];
  setHistory(view, node, 0);
}
