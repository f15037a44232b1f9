// Follows which gradients carry a GradScaler's factor, and reports each use of one that takes it for the true gradient.
import { tensorsIn, unwrap } from "../../bindings/bridge";
import { findAttr, Native, PyFunction, PyObject, run, type Value } from "../../python";
import type { PrecisionFacts } from "../../shared/checks";
import type { Place } from "../../shared/place";
import { session, type Storage, type Tensor } from "../../tensor";
import { clearsGradients, inheritsFrom, isNative, modelledIn, remarkAt, type WatchedCall, watchCalls } from "./calls";
import { IGNORES_VALUES, READS_ELEMENTS, watchGradientFlow } from "./gradient-flow";
import { nodesUnder } from "./graphs";

/** What these do to a scaled gradient, they do to the true one. */
const KEEPS_SCALE = /^(mul|div|neg|clone|contiguous|to|zero|detach|requires_grad|masked_fill|__setitem__)_?$/;

function parametersOf(optimizer: Value): Tensor[] {
  const held = findAttr(optimizer, "param_groups") ?? findAttr(optimizer, "_parameter_list");
  return tensorsIn(held ?? null);
}

const isMethodOf = ({ args: [self], callee }: WatchedCall, className: RegExp): boolean =>
  callee instanceof PyFunction && self instanceof PyObject && inheritsFrom(self.cls, className);

class Gradients {
  /** By parameter, or other leaf. */
  readonly scaled = new Set<Tensor>();
  readonly plain = new Set<Tensor>();
  /** The optimizers that have been unscaled since the scaler's last update. */
  readonly unscaled = new Set<Value>();
  private storages: Set<Storage | undefined> | undefined;

  mark(leaves: Iterable<Tensor>, state: Set<Tensor> | undefined): void {
    for (const leaf of leaves) {
      for (const set of [this.scaled, this.plain]) set.delete(leaf);
      state?.add(leaf);
    }
    this.storages = undefined;
  }

  isScaled({ storage }: Tensor): boolean {
    return (this.storages ??= new Set([...this.scaled].map(({ grad }) => grad?.storage))).has(storage);
  }
}

/** The list fills as the run goes. */
export function watchScaling(): PrecisionFacts["scaling"] {
  const faults: PrecisionFacts["scaling"] = [];
  const gradients = new Gradients();
  const callers: Place[] = [];
  /** Intermediate results that keep their gradient from the next backward pass. */
  const retained: Tensor[] = [];
  let pass: "none" | "due" | "running" = "none";

  const report = (predicate: string): void => {
    if (faults.some((fault) => fault.predicate === predicate && fault.line === run.place.line)) return;
    faults.push({ ...remarkAt(run.place, predicate), callers: [...callers, run.place] });
  };
  const unscale = (optimizer: Value): void => {
    const parameters = parametersOf(optimizer).filter(({ grad }) => grad);
    if (gradients.unscaled.has(optimizer)) report("unscales the gradients twice between updates of the scaler");
    else if (parameters.some((parameter) => gradients.plain.has(parameter)))
      report("would unscale gradients from a backward pass that was not scaled");
    gradients.unscaled.add(optimizer);
    gradients.mark(parameters, gradients.plain);
  };
  const aroundScaler = ({ name, args }: WatchedCall, proceed: () => Value): Value => {
    const isEnabled = (findAttr(args[0], "_enabled") ?? findAttr(args[0], "_enable")) !== false;
    if (!isEnabled) return proceed();
    const steps = name === "step" || name === "minimize";
    if (name === "scale") pass = "due";
    else if (steps ? !gradients.unscaled.has(args[1]) : args.length === 2 && unwrap(args[1]) === undefined) {
      if (steps || parametersOf(args[1]).length > 0) unscale(args[1]);
    }
    if (steps) gradients.mark(parametersOf(args[1]), undefined);
    if (name === "minimize" || (name === "update" && args.length === 1)) gradients.unscaled.clear();
    return proceed();
  };
  const aroundBackward = ({ args }: WatchedCall, proceed: () => Value): Value => {
    const leaves = [...nodesUnder(tensorsIn(args[0])).flatMap(({ leaf }) => leaf ?? []), ...retained.splice(0)];
    const [own, other] = pass === "due" ? [gradients.scaled, gradients.plain] : [gradients.plain, gradients.scaled];
    if (leaves.some((leaf) => leaf.grad && other.has(leaf))) report("would add scaled and unscaled gradients together");
    pass = pass === "due" ? "running" : "none";
    try {
      return proceed();
    } finally {
      pass = "none";
      gradients.mark(leaves, own);
    }
  };
  const aroundUsers = ({ place }: WatchedCall, proceed: () => Value): Value => {
    callers.push(place);
    try {
      return proceed();
    } finally {
      callers.pop();
    }
  };
  const aroundOperator = ({ name, args }: WatchedCall, proceed: () => Value): Value => {
    const read = args.flatMap((value) => tensorsIn(value, 1)).filter((tensor) => gradients.isScaled(tensor));
    if (read.length === 0 || IGNORES_VALUES.test(name)) return proceed();
    const [serial, version] = [session.serial, read[0].storage.version];
    const result = proceed();
    const made = tensorsIn(result, 1).filter(({ storage }) => storage.id > serial);
    const computes = made.length > 0 || read[0].storage.version !== version || READS_ELEMENTS.test(name);
    const isHarmless = KEEPS_SCALE.test(name) && made.length === 0;
    if (computes && !isHarmless) report("reads gradients while they are scaled");
    if (name === "zero_")
      gradients.mark(
        [...gradients.scaled].filter(({ grad }) => grad === read[0]),
        undefined,
      );
    return result;
  };

  watchGradientFlow(
    () => pass === "running",
    () => report("reads gradients while they are scaled"),
  );
  watchCalls((call, proceed) => {
    const { callee, name, args } = call;
    if (modelledIn(call) && name !== "__init__" && isMethodOf(call, /^GradScaler$/)) return aroundScaler(call, proceed);
    if (isNative(call, "_backward") && session.backwardDepth === 0) return aroundBackward(call, proceed);
    if (callee instanceof PyFunction && callee.module.origin === "user") return aroundUsers(call, proceed);
    if (clearsGradients(call)) {
      const own = parametersOf(args[0]);
      gradients.mark(own.length > 0 ? own : [...gradients.scaled, ...gradients.plain], undefined);
    }
    if (/^retain_grads?$/.test(name)) retained.push(...tensorsIn(args[0]));
    if (gradients.scaled.size === 0) return proceed();
    // The models of these leave out arithmetic that takes no memory.
    const isUnseenRead = name.startsWith("clip_grad")
      ? args[0] !== undefined
      : /^(marked_)?step$/.test(name) && parametersOf(args[0]).some((it) => it.grad && gradients.scaled.has(it));
    if (isUnseenRead && modelledIn(call)) {
      if (!name.startsWith("clip_grad") || gradients.unscaled.size === 0)
        report("reads gradients while they are scaled");
      return proceed();
    }
    return callee instanceof Native ? aroundOperator(call, proceed) : proceed();
  });
  return faults;
}
