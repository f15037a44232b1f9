// Arithmetic on counts that only the data can tell. Once a count is guessed, so is all that was worked out from it,
// and a table of `users + items` rows agrees with one of `users` and one of `items`.
import type { BinaryOperator } from "../../syntax/ast";
import { attempt } from "./errors";
import { arithmetic } from "./numbers";
import { Unknown, type Value } from "./objects";

/** What a value would be if each count that it follows from were `count`. */
type Formula = (count: number) => Value | undefined;

/** A sum that a loop adds to is no size, and its formula would grow with each pass. */
const MAX_DEPTH = 8;

const formulas = new WeakMap<Unknown, { formula: Formula; depth: number }>();

function formulaOf(operand: Value): { formula: Formula; depth: number } {
  if (!(operand instanceof Unknown)) return { formula: () => operand, depth: 0 };
  const { guess } = operand;
  return formulas.get(operand) ?? { formula: (count) => guess ?? count, depth: 0 };
}

export function noteCountArithmetic(result: Unknown, op: BinaryOperator, left: Value, right: Value): void {
  const [first, second] = [formulaOf(left), formulaOf(right)];
  const depth = Math.max(first.depth, second.depth) + 1;
  const formula: Formula = (count) => {
    const [a, b] = [first.formula(count), second.formula(count)];
    return a === undefined || b === undefined ? undefined : attempt("ArithmeticError", () => arithmetic(op, a, b));
  };
  if (depth <= MAX_DEPTH) formulas.set(result, { formula, depth });
}

/** `value` as a size, given the guess at the counts that it follows from. */
export function sizeGiven(value: Unknown, count: number): number {
  const size = formulas.get(value)?.formula(count);
  return typeof size === "number" && size > 0 ? size : count;
}
