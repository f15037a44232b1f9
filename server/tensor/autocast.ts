// Mixed precision: casts the arguments of the operators that the policy lists.
import { touch } from "../memory/lifetimes";
import { float32, float64, type DType } from "./dtype";
import { cast } from "./ops/copy";
import { type CastRule, session } from "./session";
import { Tensor } from "./tensor";

export function autocastActive(): boolean {
  return (session.autocast.gpu.enabled || session.autocast.host.enabled) && !session.autocastSuspended;
}

function isEligible(value: unknown): value is Tensor {
  if (!(value instanceof Tensor)) return false;
  return value.dtype.kind === "float" && value.dtype !== float64 && session.autocast[value.device.kind].enabled;
}

/** float32 if autocast makes this operator produce it without casting its input first, as sums and softmax do. */
export function autocastOutputType(name: string, x: Tensor): DType | undefined {
  const widened = autocastActive() && x.onGpu && isEligible(x) && session.policy.castRules.get(name) === "float32";
  return widened ? float32 : undefined;
}

function lower(tensor: Tensor): Tensor {
  const dtype = session.autocast[tensor.device.kind].dtype;
  const isWeight = tensor.dtype === float32 && tensor.requiresGrad && !tensor.gradFn && !tensor.base;
  if (!isWeight || !session.autocastCacheEnabled || session.inferenceMode) return cast(tensor, dtype);
  let copy = session.autocastCache.get(tensor);
  if (copy) session.log.noteWork(tensor.parameterId);
  else session.autocastCache.set(tensor, (copy = cast(tensor, dtype)));
  return copy;
}

function castArgument(value: unknown, convert: (tensor: Tensor) => Tensor): unknown {
  if (isEligible(value)) return convert(value);
  return Array.isArray(value) && value.some(isEligible) ? value.map((item) => castArgument(item, convert)) : value;
}

function someEligible(args: readonly unknown[], test: (tensor: Tensor) => boolean): boolean {
  for (const value of args)
    if (isEligible(value) ? test(value) : Array.isArray(value) && someEligible(value, test)) return true;
  return false;
}

function touchTensors(args: readonly unknown[]): void {
  for (const value of args) {
    if (value instanceof Tensor) touch(value);
    else if (Array.isArray(value)) touchTensors(value);
  }
}

/** Wraps an operator so that autocast applies its rule for `name` to tensor arguments and lists of tensors. */
export function autocasting<Args extends unknown[], Result>(
  name: string,
  operator: (...args: Args) => Result,
): (...args: Args) => Result {
  return (...args) => {
    const rule = autocastActive() ? session.policy.castRules.get(name) : undefined;
    return rule ? withCasts(rule, operator, args) : operator(...args);
  };
}

const widen = (tensor: Tensor): Tensor => cast(tensor, float32);
const isWide = (tensor: Tensor): boolean => tensor.dtype === float32;

function withCasts<Args extends unknown[], Result>(
  rule: CastRule,
  operator: (...args: Args) => Result,
  args: Args,
): Result {
  if (!someEligible(args, () => true)) return operator(...args);
  const convert = rule === "float32" || (rule === "widest" && someEligible(args, isWide)) ? widen : lower;
  const converted = args.slice() as Args;
  // Last argument first, as the compiled wrappers do. The order decides when each cast's backward runs.
  for (let index = args.length - 1; index >= 0; index--) converted[index] = castArgument(args[index], convert);
  session.autocastSuspended = true;
  try {
    return operator(...converted);
  } finally {
    session.autocastSuspended = false;
    touchTensors(converted);
    touchTensors(args);
  }
}
