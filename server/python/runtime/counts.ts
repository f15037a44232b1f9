// Counts that only the data can tell. Once they are guessed, so is all that was worked out from them, and a table of
// `users + items` rows agrees with one of `users` and one of `items`.
import type { BinaryOperator } from "../../syntax/ast";
import { attempt } from "./errors";
import { arithmetic } from "./numbers";
import { Unknown, type Value } from "./objects";

type GuessCount = (count: Unknown) => number | undefined;

interface Formula {
  evaluate: (guessCount: GuessCount) => Value | undefined;
  depth: number;
}

/** A sum that a loop adds to is no size, and its formula would grow with each pass. */
const MAX_DEPTH = 8;

const formulas = new WeakMap<Unknown, Formula>();
const widths = new WeakSet<Unknown>();

/** Marks the size of an array's axis other than its first: features or joints, which are far fewer than rows. */
export function asWidth(size: Unknown): Unknown {
  widths.add(size);
  return size;
}

export const isWidth = (count: Unknown): boolean => widths.has(count);

function formulaOf(operand: Value): Formula {
  if (!(operand instanceof Unknown)) return { evaluate: () => operand, depth: 0 };
  return formulas.get(operand) ?? { evaluate: (guessCount) => operand.guess ?? guessCount(operand), depth: 0 };
}

export function noteCountArithmetic(result: Unknown, op: BinaryOperator, left: Value, right: Value): void {
  // The product of two lengths that are each guessed large would be absurd.
  if (op === "*" && [left, right].every((each) => each instanceof Unknown && !isWidth(each))) return;
  const [first, second] = [formulaOf(left), formulaOf(right)];
  const depth = Math.max(first.depth, second.depth) + 1;
  const evaluate = (guessCount: GuessCount): Value | undefined => {
    const [a, b] = [first.evaluate(guessCount), second.evaluate(guessCount)];
    return a === undefined || b === undefined ? undefined : attempt("ArithmeticError", () => arithmetic(op, a, b));
  };
  if (depth <= MAX_DEPTH) formulas.set(result, { evaluate, depth });
}

/** `value` as a size, given a guess at each count that it follows from. */
export function sizeGiven(value: Unknown, guessCount: GuessCount): number | undefined {
  const size = formulas.get(value)?.evaluate(guessCount);
  return typeof size === "number" && size > 0 ? size : guessCount(value);
}
