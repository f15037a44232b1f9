// Binary and unary operators.
import type { BinaryOperator } from "../../syntax/ast";
import { isScalar, liftArithmetic, peek, Varying } from "../loops/varying";
import { callSpecial } from "./calls";
import { noteCountArithmetic } from "./counts";
import { attempt, raise } from "./errors";
import { sourcesOf } from "./guesses";
import { intervalOf } from "./intervals";
import { arithmetic, boundsOf, numberOf } from "./numbers";
import { Boxed, classOf, NOT_IMPLEMENTED, PyFloat, PyList, unbox, Unknown, type Value } from "./objects";
import { extendList } from "./sequences";

const STEMS: Record<BinaryOperator, string> = {
  "+": "add",
  "-": "sub",
  "*": "mul",
  "/": "truediv",
  "//": "floordiv",
  "%": "mod",
  "**": "pow",
  "@": "matmul",
  "<<": "lshift",
  ">>": "rshift",
  "&": "and",
  "|": "or",
  "^": "xor",
};

export const OPERATOR_METHODS = Object.fromEntries(
  Object.entries(STEMS).map(([op, stem]) => [
    op,
    { plain: `__${stem}__`, reflected: `__r${stem}__`, inPlace: `__i${stem}__` },
  ]),
) as Record<BinaryOperator, { plain: string; reflected: string; inPlace: string }>;

function tryMethod(object: Value, name: string, other: Value): Value | undefined {
  const result = callSpecial(object, name, [other]);
  return result === NOT_IMPLEMENTED ? undefined : result;
}

export function binaryOp(op: BinaryOperator, left: Value, right: Value): Value {
  const plain = arithmetic(op, left, right);
  if (plain !== undefined) return plain;
  if (left instanceof Varying || right instanceof Varying) {
    if ([left, right].every((it) => isScalar(it) || typeof it === "boolean")) return liftArithmetic(op, left, right);
    if (left instanceof Unknown || right instanceof Unknown) return binaryOp(op, peek(left), peek(right));
    // The other operand's own method knows best whether the value matters.
    const reflected =
      left instanceof Varying && typeof left.plain !== "string"
        ? tryMethod(right, OPERATOR_METHODS[op].reflected, left)
        : undefined;
    if (reflected !== undefined) return reflected;
  }
  const methods = OPERATOR_METHODS[op];
  // A tensor gets its say even against an unknown operand, which is usually a scalar.
  let result = tryMethod(left, methods.plain, right);
  if (result === undefined) result = tryMethod(right, methods.reflected, left);
  if (result !== undefined) return result;
  if (left instanceof Unknown || right instanceof Unknown) return unknownResult(op, left, right);
  if (left instanceof Boxed || right instanceof Boxed) return binaryOp(op, unbox(left), unbox(right));
  // A text or a list is repeated by anything that can be an index, such as a tensor of one integer.
  const times = op === "*" && typeof right === "object" ? callSpecial(right, "__index__") : undefined;
  if (times !== undefined) return binaryOp(op, left, times);
  return raise(
    "TypeError",
    `unsupported operand type(s) for ${op}: '${classOf(left).name}' and '${classOf(right).name}'`,
  );
}

export function inPlaceOp(op: BinaryOperator, left: Value, right: Value): Value {
  if (left instanceof PyList && op === "+" && !left.cls.definition) return extendList(left, right);
  const result =
    typeof left === "object" && !(left instanceof Varying)
      ? tryMethod(left, OPERATOR_METHODS[op].inPlace, right)
      : undefined;
  return result === undefined ? binaryOp(op, left, right) : result;
}

const offsetOf = (value: Unknown): NonNullable<Unknown["offset"]> => value.offset ?? { from: value, by: 0 };

/** `stop - start`, if both follow from one unknown number by adding to it. */
export function offsetBetween(start: Unknown, stop: Unknown): number | undefined {
  const [first, second] = [offsetOf(start), offsetOf(stop)];
  return first.from === second.from ? second.by - first.by : undefined;
}

function unknownResult(op: BinaryOperator, left: Value, right: Value): Value {
  const areRelated = op === "-" && left instanceof Unknown && right instanceof Unknown && left.offset !== right.offset;
  const distance = areRelated ? offsetBetween(right, left) : undefined;
  if (distance !== undefined) return distance;
  const unknowns = [left, right].filter((operand) => operand instanceof Unknown);
  const [a, b] = [left, right].map((operand) => (operand instanceof Unknown ? operand.guess : operand));
  const guess = a === undefined || b === undefined ? undefined : attempt("ArithmeticError", () => arithmetic(op, a, b));
  const result = (unknowns.find((operand) => !operand.isInert) ?? unknowns[0]).derive(guess);
  result.isNumber = unknowns.every(({ isNumber }) => isNumber);
  const added =
    op === "+" ? [left, right].find((operand) => typeof operand === "number") : op === "-" ? right : undefined;
  if (typeof added === "number") {
    const { from, by } = offsetOf(unknowns[0]);
    result.offset = { from, by: op === "+" ? by + added : by - added };
  }
  if (guess === undefined && unknowns.every(({ isCount }) => isCount)) noteCountArithmetic(result, op, left, right);
  const [first, second] = [boundsOf(left), boundsOf(right)];
  result.bounds = first && second && intervalOf(op, first, second);
  if (guess !== undefined && unknowns.length > 1) result.sources = sourcesOf(unknowns);
  return result;
}

const UNARY_METHODS = { "-": "__neg__", "+": "__pos__", "~": "__invert__" };

export function unaryOp(op: "-" | "+" | "~", operand: Value): Value {
  if (operand instanceof PyFloat && op !== "~") return op === "-" ? new PyFloat(-operand.value) : operand;
  if (operand instanceof Varying) return op === "+" ? operand : binaryOp("-", op === "~" ? -1 : 0, operand);
  if (operand instanceof Unknown) return unknownResult(op === "+" ? "+" : "-", op === "~" ? -1 : 0, operand);
  const result = typeof operand === "object" ? callSpecial(operand, UNARY_METHODS[op]) : undefined;
  if (result !== undefined) return result;
  if (numberOf(operand) === undefined)
    raise("TypeError", `bad operand type for unary ${op}: '${classOf(operand).name}'`);
  return binaryOp(op === "+" ? "+" : "-", op === "~" ? -1 : 0, unbox(operand));
}
