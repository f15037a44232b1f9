// Truth, equality and ordering.
import type { CompareOperator } from "../../syntax/ast";
import { isScalar, lift, liftComparison, peek, Varying } from "../loops/varying";
import { callSpecial } from "./calls";
import { DictView, PyDict, PySet } from "./dicts";
import { raise } from "./errors";
import { guessFlag } from "./guesses";
import { compareIntervals } from "./intervals";
import { contains, varyingSize } from "./items";
import { boundsOf, numberOf } from "./numbers";
import {
  BoundMethod,
  classOf,
  NOT_IMPLEMENTED,
  isDefinition,
  PyBytes,
  PyFloat,
  PyList,
  PyObject,
  PyRange,
  PySequence,
  PySlice,
  types,
  unbox,
  Unknown,
  type Value,
} from "./objects";
import { run } from "./run";

export type Ordering = "<" | "<=" | ">" | ">=" | "==" | "!=";

export const COMPARISON_METHODS: Record<Ordering, readonly [plain: string, reflected: string]> = {
  "<": ["__lt__", "__gt__"],
  "<=": ["__le__", "__ge__"],
  ">": ["__gt__", "__lt__"],
  ">=": ["__ge__", "__le__"],
  "==": ["__eq__", "__eq__"],
  "!=": ["__ne__", "__ne__"],
};

export function truthOf(value: Value): boolean | Unknown {
  if (typeof value !== "object" || value === null) return Boolean(value);
  if (value instanceof Unknown) return value;
  if (value instanceof PyFloat) return value.value !== 0;
  if (value instanceof Varying) return liftComparison("!=", value, typeof value.plain === "string" ? "" : 0) === true;
  if (!value.cls.definition) {
    if (value instanceof PySequence) return truthOf(varyingSize(value) ?? value.items.length);
    if (value instanceof PyDict) return truthOf(varyingSize(value) ?? value.size);
  }
  const answer = callSpecial(value, "__bool__") ?? callSpecial(value, "__len__");
  return answer === undefined || truthOf(answer);
}

/** For natives that need a yes or a no: unknown is guessed to be no. */
export function isTruthy(value: Value | undefined): boolean {
  const truth = value !== undefined && truthOf(value);
  return truth instanceof Unknown ? guessFlag(truth, false, (answer) => `An option is taken to be ${answer}`) : truth;
}

export function negate(value: Value): boolean | Unknown {
  const truth = truthOf(value);
  if (!(truth instanceof Unknown)) return !truth;
  const negated = truth.derive();
  if (truth.likely !== undefined) negated.likely = !truth.likely;
  return negated;
}

export function equals(left: Value, right: Value): boolean {
  return left === right || compare("==", left, right) === true;
}

export function compareNumbers<Operand>(op: Ordering, left: Operand, right: Operand): boolean {
  switch (op) {
    case "<":
      return left < right;
    case "<=":
      return left <= right;
    case ">":
      return left > right;
    case ">=":
      return left >= right;
    case "==":
      return left === right;
    case "!=":
      return left !== right;
  }
}

export function compare(op: CompareOperator, left: Value, right: Value): Value {
  switch (op) {
    case "is":
    case "is not":
      return identical(op, left, right);
    case "in":
      return contains(right, left);
    case "not in":
      return negate(contains(right, left));
    default:
      if (typeof left === typeof right && typeof left !== "object") return compareNumbers(op, left, right);
      return left instanceof Varying || right instanceof Varying
        ? compareVarying(op, left, right)
        : richCompare(op, left, right);
  }
}

function compareVarying(op: Ordering, left: Value, right: Value): Value {
  const other = left instanceof Varying ? right : left;
  if (isScalar(other) || typeof other === "boolean") return liftComparison(op, left, right);
  if (!(other instanceof Unknown) && other !== null) return richCompare(op, left, right);
  const against = (value: Value): Value =>
    left === other ? richCompare(op, other, value) : richCompare(op, value, other);
  const box = left === other ? right : left;
  // A random draw may be sure to pass a falling threshold at first, and not later.
  if (other?.bounds) lift(`${op} ${other.bounds.join()}`, (value) => against(value) instanceof Unknown, [box]);
  return against(peek(box));
}

// Data that could not be read is taken to exist, so an unknown is never None.
function identical(op: "is" | "is not", left: Value, right: Value): Value {
  if (left instanceof Unknown && typeof right === "boolean") return left.derive();
  return (left === right) === (op === "is");
}

/** Python's own classes, for which `compareBuiltin` is enough. A model's native class may define its comparisons. */
const COMPARED_BY_CONTENT = new Set(
  Object.values(types).filter((cls) => cls !== types.genericAlias && cls !== types.union),
);

function customComparison(object: Value, method: string, other: Value): Value | undefined {
  if (!(object instanceof PyObject)) return undefined;
  if (COMPARED_BY_CONTENT.has(object.cls)) return undefined;
  // Searching a list of layers or classes compares with every one.
  if (method === "__eq__" && object.cls.lookup(method) === types.object.lookup(method))
    return object === other || undefined;
  const result = callSpecial(object, method, [other]);
  return result === NOT_IMPLEMENTED ? undefined : result;
}

function richCompare(op: Ordering, left: Value, right: Value): Value {
  const methods = COMPARISON_METHODS[op];
  const result =
    customComparison(left, methods[0], right) ??
    customComparison(right, methods[1], left) ??
    compareBuiltin(op, left, right);
  if (result !== undefined) return result;
  if (op === "==" || op === "!=") return (left === right) === (op === "==");
  return raise("TypeError", `'${op}' not supported between '${classOf(left).name}' and '${classOf(right).name}'`);
}

/** Compares by built-in content, whatever a subclass overrides. Undefined if the two have no such comparison. */
export function compareBuiltin(op: Ordering, boxedLeft: Value, boxedRight: Value): Value | undefined {
  const left = unbox(boxedLeft);
  const right = unbox(boxedRight);
  if (left instanceof Unknown) return right === null ? op === "!=" : compareUnknown(op, left, right, left);
  if (right instanceof Unknown) return compareUnknown(op, left, right, right);
  const a = numberOf(left);
  const b = numberOf(right);
  if (a !== undefined && b !== undefined) return compareNumbers(op, a, b);
  if (typeof left === "string" && typeof right === "string") return compareNumbers(op, left, right);
  if (left instanceof PyBytes && right instanceof PyBytes) return compareNumbers(op, left.text, right.text);
  if (left instanceof PySequence && right instanceof PySequence) {
    return left instanceof PyList === right instanceof PyList ? compareItems(op, left.items, right.items) : undefined;
  }
  const first = membersOf(left);
  const second = first && membersOf(right);
  if (first && second) return compareSets(op, first, second);
  if (op !== "==" && op !== "!=") return undefined;
  const same = haveSameParts(left, right);
  return same === undefined ? undefined : same === (op === "==");
}

function compareUnknown(op: Ordering, left: Value, right: Value, cause: Unknown): boolean | Unknown {
  // No class or function that is read is one of a library's that is not, such as `datetime.date`.
  if (cause.isInert && (isDefinition(left) || isDefinition(right))) return op === "!=";
  const [first, second] = [boundsOf(left), boundsOf(right)];
  const decided = first && second && compareIntervals(op, first, second);
  if (decided !== undefined) return decided;
  const outcome = cause.derive();
  const [a, b] = [first, second].map((bounds) => (bounds ? (bounds[0] + bounds[1]) / 2 : NaN));
  if (Number.isFinite(a - b) && a !== b) outcome.likely = compareNumbers(op, a, b);
  return outcome;
}

function compareItems(op: Ordering, left: Value[], right: Value[]): Value {
  if (left.length !== right.length && (op === "==" || op === "!=")) return op === "!=";
  run.spend(left.length >> 3);
  for (let index = 0; index < left.length && index < right.length; index++) {
    if (left[index] === right[index]) continue;
    const same = truthOf(compare("==", left[index], right[index]));
    if (same instanceof Unknown) return same;
    if (!same) return op === "==" || op === "!=" ? op === "!=" : compare(op, left[index], right[index]);
  }
  return compareNumbers(op, left.length, right.length);
}

function membersOf(value: Value): PyDict | undefined {
  if (value instanceof DictView) return value.part === "keys" ? value.dict : new PySet(value.snapshot()).members;
  return value instanceof PySet ? value.members : undefined;
}

function compareSets(op: Ordering, left: PyDict, right: PyDict): boolean {
  const [smaller, larger] = op === ">" || op === ">=" ? [right, left] : [left, right];
  const isSubset = smaller.keys().every((key) => larger.has(key));
  return op === "!=" ? !isSubset || left.size !== right.size : isSubset && compareNumbers(op, left.size, right.size);
}

function haveSameParts(left: Value, right: Value): boolean | undefined {
  if (left instanceof PyDict && right instanceof PyDict) {
    const matches = ([key, value]: [Value, Value]): boolean => right.has(key) && equals(value, right.get(key) ?? null);
    return left.size === right.size && left.entries().every(matches);
  }
  if (left instanceof BoundMethod && right instanceof BoundMethod) {
    return left.func === right.func && left.self === right.self;
  }
  if ((left instanceof PySlice && right instanceof PySlice) || (left instanceof PyRange && right instanceof PyRange)) {
    return equals(left.start, right.start) && equals(left.stop, right.stop) && equals(left.step, right.step);
  }
  return undefined;
}
