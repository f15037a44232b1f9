// Records the tensor operators of a stretch of a run as Python called them, with their plain numbers, indices and labels.
// The primitives that `session.watchers` hears of leave those out, as memory does not depend on them.
import { tensorsIn, unwrap } from "../../bindings/bridge";
import { classOf, Native, numberOf, Unknown, type Value } from "../../python";
import { session, type Shape, type Storage, Tensor } from "../../tensor";
import { argumentNamed, modelledIn, usesBatchStatistics, type WatchedCall, watchCalls } from "./calls";

/** A tensor or a scalar, as it was when an operator ran. */
export interface Operand {
  /** What tells it from other values. A plain number has none. */
  identity?: Tensor | Unknown;
  shape?: Shape;
  /** An assignment to `data` gives the tensor another. */
  storage?: Storage;
  version?: number;
  number?: number;
}

export interface Step {
  /** "loss" for any of a framework's loss functions. */
  name: string;
  call: WatchedCall;
  operands: Operand[];
  results: Operand[];
  isDifferentiable: boolean;
  usesBatchStatistics: boolean;
}

const READS_SCALAR = /^(item|__float__|__int__)$/;
/** These share a name with the operator that takes its operands the other way round. */
const REFLECTED = ["__rtruediv__", "__rpow__"];

const tensorOperand = (tensor: Tensor): Operand => ({
  identity: tensor,
  shape: tensor.shape,
  storage: tensor.storage,
  version: tensor.storage.version,
});

export function operandsOf(value: Value): Operand[] {
  if (value instanceof Unknown) return [{ identity: value }];
  const number = numberOf(value);
  return number === undefined ? tensorsIn(value).map(tensorOperand) : [{ number }];
}

/** Functions whose models leave out what takes no memory, so that each is recorded as one operator, under this name. */
function wholeNameOf(call: WatchedCall): string | undefined {
  if (modelledIn(call)?.endsWith(".linalg") && /^(p?inv|qr|svd|cholesky)$/.test(call.name)) return call.name;
  if (!modelledIn(call)?.includes(".nn.functional")) return undefined;
  if (call.name.includes("dropout")) return "dropout";
  const isLoss = /loss|entropy|div/.test(call.name) && !call.name.startsWith("reduce");
  return isLoss && argumentNamed(call, "reduction") !== undefined ? "loss" : undefined;
}

export class Tracer {
  /** Operators are added to it while it is set. */
  steps: Step[] | undefined = undefined;
  private tensorSteps = 0;

  constructor() {
    watchCalls((call, proceed) => {
      const { steps } = this;
      const name = steps && wholeNameOf(call);
      if (steps && name) return this.recordWhole(steps, call, proceed, name);
      return steps && call.callee instanceof Native ? this.record(steps, call, proceed) : proceed();
    });
  }

  private recordWhole(steps: Step[], call: WatchedCall, proceed: () => Value, name: string): Value {
    this.steps = undefined;
    try {
      return this.record(steps, call, proceed, name);
    } finally {
      this.steps = steps;
    }
  }

  private record(steps: Step[], call: WatchedCall, proceed: () => Value, knownName?: string): Value {
    const { args, kwargs, callee } = call;
    const first = unwrap(args[0] ?? kwargs?.get("input") ?? kwargs?.get("x"));
    const isReflected = !!first && REFLECTED.some((name) => classOf(args[0]).lookup(name) === callee);
    const operands = [...(isReflected ? args.toReversed() : args), ...(kwargs?.values() ?? [])].flatMap(operandsOf);
    const [serial, count] = [session.serial, this.tensorSteps];
    const result = proceed();
    // A layer's call or the built-in `sum` is made of the operators inside it.
    if (this.tensorSteps !== count) return result;
    const made = first && call.name === "__setitem__" ? [first] : tensorsIn(result);
    const readsScalar = !!first && READS_SCALAR.test(call.name) && result instanceof Unknown;
    const computes = made.length > 0 && (!!first || made.some(({ storage }) => storage.id > serial));
    if (!computes && !readsScalar) return result;
    if (computes) this.tensorSteps++;
    steps.push({
      name: knownName ?? (call.name === "__rtruediv__" ? "div" : call.name),
      call,
      operands,
      results: readsScalar ? operandsOf(result) : made.map(tensorOperand),
      isDifferentiable: session.gradEnabled && made.some(({ requiresGrad }) => requiresGrad),
      usesBatchStatistics: usesBatchStatistics(call),
    });
    return result;
  }
}

/** It gave its operand back as it was, as `to` does with nothing to change. */
export function isPassThrough({ name, operands: [first], results: [result] }: Step): boolean {
  return first?.identity === result.identity && first.version === result.version && !name.endsWith("_");
}

/** FNV-1a. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

/** Gives two values the same number if the same operators made them from the same sources. */
export class Fingerprints {
  private readonly known = new Map<Tensor | Unknown, number>();
  /** The fingerprint of the result that each new storage was made for. */
  private readonly byStorage = new Map<Storage, number>();

  /** `describeSource` stands for a tensor that no recorded operator made. */
  constructor(private readonly describeSource: (operand: Operand) => string) {}

  of(value: Tensor): number | undefined {
    return this.known.get(value);
  }

  /** Steps must be added in the order in which they ran. */
  add(step: Step): number {
    const { name, operands, results } = step;
    const describe = (operand: Operand): number | string => {
      const { identity, number, shape } = operand;
      if (!identity) return String(number);
      return this.known.get(identity) ?? this.describeView(identity) ?? (shape ? this.describeSource(operand) : "?");
    };
    const hash = hashText(`${name}(${operands.map(describe).join()})`);
    for (const [index, { identity }] of (isPassThrough(step) ? [] : results).entries()) {
      if (identity) this.known.set(identity, hash + index);
      const isNew = identity instanceof Tensor && !operands.some((it) => it.storage === identity.storage);
      if (isNew) this.byStorage.set(identity.storage, hash + index);
    }
    return hash;
  }

  /** Unpacking or looping over a result, as in `q, k, v = qkv`, makes views of it without a call. */
  private describeView(value: Tensor | Unknown): string | undefined {
    if (!(value instanceof Tensor) || !this.byStorage.has(value.storage)) return undefined;
    return `${this.byStorage.get(value.storage)} ${value.offset} ${value.shape.join()}`;
  }
}
