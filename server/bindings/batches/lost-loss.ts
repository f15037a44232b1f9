// When a loss cannot be followed, the backward pass starts from what the layers had made, and the parameters that it
// does not reach are given gradients all the same. So gradients and optimizer state always count.
import { type PyObject, run, Unknown, type Value } from "../../python";
import { emptyLike, type Node, session, setRole, type Tensor, TensorError } from "../../tensor";
import { backward } from "../../tensor/autograd/engine";
import { tensorsIn, TensorValue } from "../bridge";
import { type ChildTable, membersOf, parametersOf } from "../layers/tree";

const MAX_OUTPUTS = 256;

const newPasses = () => ({
  layerCalls: 0,
  /** How many notes there were when a layer was first called with gradients on. */
  notesBeforeForward: Infinity,
  /** Of the layers called since the last backward pass. They are not kept alive by this. */
  outputs: [] as Value[],
  backwardCount: 0,
  models: new Map<PyObject, ChildTable>(),
  /** By parameter: whether a gradient came through the graph. Filled in only once work has been left out. */
  reached: new Map<Tensor, boolean>(),
  given: new Set<Tensor>(),
  /** A layer with weights to train was given an unknown. */
  hasLostLayer: false,
  /** Why the outputs of layers have been unknown. */
  lostOutputs: new Set<string>(),
});

export const forwardPasses = (): ReturnType<typeof newPasses> => run.state(newPasses);

/** Returns what to give `leaveLayer`. */
export function enterLayer(layer: PyObject, input: Value, children: ChildTable, isOutermost: boolean): number {
  const passes = forwardPasses();
  passes.layerCalls++;
  if (input instanceof Unknown && session.gradEnabled)
    passes.hasLostLayer ||= membersOf(layer, "_parameters").length > 0;
  if (isOutermost && session.gradEnabled && !run.isLoadingData) {
    passes.notesBeforeForward = Math.min(passes.notesBeforeForward, run.notes.size);
    passes.models.set(layer, children);
    const isStale = passes.backwardCount !== session.log.backwardCount || passes.outputs.length > MAX_OUTPUTS;
    if (isStale) Object.assign(passes, { outputs: [], backwardCount: session.log.backwardCount });
  }
  return passes.outputs.length;
}

export function leaveLayer(start: number, output: Value): Value {
  const { outputs, lostOutputs } = forwardPasses();
  if (output instanceof Unknown) lostOutputs.add(output.reason);
  if (!session.gradEnabled) return output;
  if (output instanceof TensorValue && output.tensor.gradFn) outputs.length = Math.min(start, outputs.length);
  outputs.push(output);
  return output;
}

/** The tensors that no later one was made from. */
function latestOf(tensors: Tensor[]): Tensor[] {
  const seen = new Set<Node | undefined>([undefined]);
  return tensors.toReversed().filter(({ gradFn }) => {
    if (seen.has(gradFn)) return false;
    for (const pending = [gradFn]; pending.length > 0;) {
      const node = pending.pop();
      if (!seen.has(node)) pending.push(...(node?.next ?? []));
      seen.add(node);
    }
    return true;
  });
}

function trainable(): Tensor[] {
  const parameters = [...forwardPasses().models].flatMap(([model, children]) => parametersOf(model, children));
  return parameters.filter(({ requiresGrad, device }) => requiresGrad && device.kind === session.measured);
}

/** Call it when gradients are at their fullest. */
export function noteReachedParameters(): void {
  const { reached, given } = forwardPasses();
  for (const parameter of trainable()) {
    reached.set(parameter, reached.get(parameter) === true || (parameter.grad !== undefined && !given.has(parameter)));
  }
}

/** The share of the trained weights, by size, that real gradients reached; 1 if that was never in doubt. */
export function reachedShare(optimised: ReadonlyMap<number, unknown>): number {
  const all = [...forwardPasses().reached];
  // A copy that was only run to count its operations is not trained. An optimizer may also hold copies of its own.
  const held = all.filter(([{ parameterId }]) => optimised.has(parameterId));
  const entries = held.length > 0 ? held : all;
  const total = (some: typeof entries): number => some.reduce((sum, [{ bytes }]) => sum + bytes, 0);
  return entries.length === 0 ? 1 : total(entries.filter(([, isReached]) => isReached)) / total(entries);
}

export function backwardWithoutLoss(): void {
  const { outputs, given } = forwardPasses();
  const roots = latestOf(outputs.splice(0).flatMap((output) => tensorsIn(output)));
  for (const parameter of given) if (!parameter.grad) given.delete(parameter);
  try {
    backward(roots, []);
  } catch (error) {
    // Part of the graph may have been freed by an earlier pass.
    if (!(error instanceof TensorError)) throw error;
  }
  noteReachedParameters();
  for (const parameter of trainable().filter(({ grad }) => !grad)) {
    const gradient = emptyLike(parameter);
    setRole(gradient, "gradient");
    parameter.setGrad(gradient);
    given.add(parameter);
  }
}
