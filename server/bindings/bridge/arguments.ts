// Converting the arguments of an operator. Those that take undefined also take None, and give undefined for both.
import {
  asIndex,
  asNumber,
  classOf,
  isTruthy,
  numberOf,
  pin,
  PyFloat,
  PyRange,
  PySequence,
  raise,
  toArray,
  types,
  unbox,
  Unknown,
  type Value,
  Varying,
} from "../../python";
import { session, type Shape, type Tensor } from "../../tensor";
import { Literal, type Operand, type Scalar } from "../../tensor/operand";
import { joinInfluences } from "../../tensor/values";
import { TensorValue, unwrap } from "./value";

/** Thrown where a tensor is needed and an unknown is found. `operator` turns it into an unknown result. */
export class UnknownTensor {
  constructor(readonly value: Unknown) {}
}

/** Thrown where a dense tensor is needed and an object with an `_operate` method is found, which then gets the call. */
export class ForeignOperand {
  constructor(readonly value: Value) {}
}

function refuse(value: Value, expected: string): never {
  const cls = classOf(value ?? null);
  if (cls.lookup("_operate")) throw new ForeignOperand(value);
  return raise("TypeError", `expected ${expected}, not ${cls.name}`);
}

export function isMissing(value: Value | undefined): value is null | undefined {
  return value === undefined || value === null;
}

export function asTensor(value: Value): Tensor {
  if (value instanceof TensorValue) return value.tensor;
  if (value instanceof Unknown) throw new UnknownTensor(value);
  return refuse(value, "a tensor");
}

export function asTensors(value: Value): Tensor[] {
  if (value instanceof PySequence && value.unknownSize) throw new UnknownTensor(value.unknownSize);
  return value instanceof Unknown || value instanceof TensorValue ? [asTensor(value)] : toArray(value).map(asTensor);
}

const UNKNOWN_SCALAR = new Literal("int", undefined);
const COMPLEX_SCALAR = new Literal("complex", undefined);

/** An unknown counts as a scalar, which it usually is. Undefined if the value is no number. */
export function scalarOf(value: Value): Scalar | undefined {
  if (typeof value === "number" || typeof value === "boolean") return value;
  if (value instanceof PyFloat) return new Literal("float", value.value);
  if (value instanceof Unknown) return UNKNOWN_SCALAR;
  if (value instanceof Varying) {
    // A number that only becomes elements matters to a loop if those are read.
    session.influence = joinInfluences(session.influence, () => pin(value));
    return scalarOf(value.plain);
  }
  if (classOf(value) === types.complex) return COMPLEX_SCALAR;
  return unbox(value) === value ? numberOf(value) : scalarOf(unbox(value));
}

export function operandOf(value: Value): Operand | undefined {
  return unwrap(value) ?? scalarOf(value);
}

export function asOperand(value: Value): Operand {
  return operandOf(value) ?? refuse(value, "a tensor or a number");
}

function optional<Kind>(convert: (value: Value) => Kind): (value: Value | undefined) => Kind | undefined {
  return (value) => (isMissing(value) ? undefined : convert(value));
}

/** One integer or a sequence of them. Also takes the `*sizes` of `view(2, 3)` and of `view((2, 3))`. */
export function asShape(value: Value): Shape {
  if (value instanceof Unknown && value.guess === undefined) throw new UnknownTensor(value);
  if (value instanceof PyRange || (unwrap(value)?.rank ?? 0) > 0) {
    return toArray(value).map(asIndex);
  }
  if (!(value instanceof PySequence)) return [asIndex(value)];
  if (value.unknownSize) throw new UnknownTensor(value.unknownSize);
  const { items } = value;
  return items.length === 1 && items[0] instanceof PySequence ? asShape(items[0]) : items.map(asIndex);
}

export const optionalTensor = optional(asTensor);
export const optionalOperand = optional(asOperand);
export const optionalIndex = optional(asIndex);
export const optionalNumber = optional(asNumber);
export const optionalShape = optional(asShape);
export const optionalFlag = optional(isTruthy);
