// How a number or a text follows from what a loop carries from one pass to the next. A term can be worked out for a
// pass that is never run, or for many such passes at once: see `Sweep`.
import type { BinaryOperator } from "../../syntax/ast";
import { compareNumbers, type Ordering } from "../runtime/comparison";
import { ANY_NUMBER, compareIntervals, type Interval, intervalOf } from "../runtime/intervals";
import { modulo, numberOf } from "../runtime/numbers";
import { PyFloat, type Value } from "../runtime/objects";

/** Thrown for a term that only running the pass can give. */
export const UNPREDICTABLE = Symbol("unpredictable");

/** A term's values over repeats 0 to `limit` of a block of passes. A line is the integer `base + slope * repeat`. */
export type Swept =
  | { kind: "fixed"; value: Value }
  | { kind: "line"; base: number; slope: number }
  | { kind: "within"; bounds: Interval };

/** A term may lower `limit`, so as to stay a line or keep its outcome. */
export interface Sweep {
  limit: number;
  /** A block this many times longer would have spared the latest lowering. */
  betterFactor: number;
}

const fixed = (value: Value): Swept => ({ kind: "fixed", value });
const within = (bounds: Interval): Swept => ({ kind: "within", bounds });
export const line = (base: number, slope: number): Swept => (slope === 0 ? fixed(base) : { kind: "line", base, slope });

export abstract class Term {
  /** Terms with the same text are the same. */
  abstract readonly text: string;
  readonly operands: readonly Term[] = [];
  readonly depth: number = 0;

  abstract evaluate(): Value;
  abstract sweep(sweep: Sweep): Swept;
}

export class Constant extends Term {
  readonly text: string;

  constructor(readonly value: Value) {
    super();
    this.text =
      value instanceof PyFloat ? `${value.value}f` : typeof value === "string" ? `"${value}"` : `${numberOf(value)}`;
  }

  evaluate(): Value {
    return this.value;
  }

  sweep(): Swept {
    return fixed(this.value);
  }
}

/** What a place held when the pass began. */
export class Variable extends Term {
  /** Undefined while it is not known. */
  now: Value | undefined = undefined;
  /** Set only while its own loop is being swept. */
  swept: Swept | undefined = undefined;

  constructor(readonly text: string) {
    super();
  }

  evaluate(): Value {
    if (this.now === undefined) throw UNPREDICTABLE;
    return this.now;
  }

  sweep(): Swept {
    return this.swept ?? fixed(this.evaluate());
  }
}

class Opaque extends Term {
  readonly text = "?";

  evaluate(): never {
    throw UNPREDICTABLE;
  }

  sweep(): never {
    throw UNPREDICTABLE;
  }
}

/** It varies in a way that is not followed. */
export const OPAQUE: Term = new Opaque();
/** Its present value may be wrong already, since a loop jumped over passes that changed it. */
export const INEXACT: Term = new Opaque();

/** What is known of a function beyond its values. */
export type Shape = BinaryOperator | Ordering | "min" | "max" | "rising" | "wave";

export class Application extends Term {
  override readonly depth: number;
  private description: string | undefined;

  constructor(
    private readonly name: string,
    private readonly compute: (...operands: Value[]) => Value,
    override readonly operands: readonly Term[],
    readonly shape?: Shape,
  ) {
    super();
    this.depth = 1 + operands.reduce((deepest, { depth }) => Math.max(deepest, depth), 0);
  }

  get text(): string {
    return (this.description ??= `${this.name}(${this.operands.map(({ text }) => text).join()})`);
  }

  evaluate(): Value {
    const { operands } = this;
    if (operands.length === 2) return this.compute(operands[0].evaluate(), operands[1].evaluate());
    return this.compute(...operands.map((operand) => operand.evaluate()));
  }

  sweep(sweep: Sweep): Swept {
    const { shape, operands } = this;
    // As in `items[step % len(items)]`, whose check of the index would otherwise end each sweep where it wraps round.
    const always =
      shape && isOrdering(shape) ? compareIntervals(shape, rangeOf(operands[0]), rangeOf(operands[1])) : undefined;
    if (always !== undefined) return fixed(always);
    const parts = operands.map((operand) => operand.sweep(sweep));
    if (parts.every((part) => part.kind === "fixed")) return fixed(this.compute(...parts.map(({ value }) => value)));
    const [first, second] = parts.map(asLine);
    const exact = shape && first && second && parts.length === 2 && sweepLines(shape, first, second, sweep);
    return exact || this.sweepBounds(parts.map((part) => boundsOf(part, sweep)));
  }

  private sweepBounds([first, second, ...others]: Interval[]): Swept {
    const { shape } = this;
    if (shape === "wave") return within([-1, 1]);
    if (shape === "rising" && !second && first.every(Number.isFinite)) {
      const [low, high] = first.map((end) => this.compute(new PyFloat(end)));
      return typeof low === "number" && low === high
        ? fixed(low)
        : within([numberOf(low) ?? NaN, numberOf(high) ?? NaN]);
    }
    if (!shape || shape === "rising" || !second || others.length > 0) return within(ANY_NUMBER);
    if (shape === "min" || shape === "max") {
      return within([Math[shape](first[0], second[0]), Math[shape](first[1], second[1])]);
    }
    if (!isOrdering(shape)) return within(intervalOf(shape, first, second));
    const outcome = compareIntervals(shape, first, second);
    return outcome === undefined ? within([0, 1]) : fixed(outcome);
  }
}

type Line = readonly [base: number, slope: number];

function isOrdering(shape: Shape): shape is Ordering {
  return ["<", "<=", ">", ">=", "==", "!="].includes(shape);
}

/** What a term can be in any pass at all. */
function rangeOf(term: Term): Interval {
  const isRemainder = term instanceof Application && term.shape === "%";
  const constant = isRemainder ? term.operands[1] : term;
  const number = constant instanceof Constant ? numberOf(constant.value) : undefined;
  if (number === undefined) return ANY_NUMBER;
  if (!isRemainder) return [number, number];
  return number > 0 ? [0, number * (1 - Number.EPSILON)] : ANY_NUMBER;
}

function asLine(part: Swept): Line | undefined {
  if (part.kind === "line") return [part.base, part.slope];
  return part.kind === "fixed" && typeof part.value === "number" ? [part.value, 0] : undefined;
}

function boundsOf(part: Swept, { limit }: Sweep): Interval {
  if (part.kind === "within") return part.bounds;
  if (part.kind === "line") {
    const end = part.base + part.slope * limit;
    return [Math.min(part.base, end), Math.max(part.base, end)];
  }
  const number = numberOf(part.value);
  return number === undefined ? ANY_NUMBER : [number, number];
}

function lower(sweep: Sweep, limit: number, betterFactor = 1): void {
  if (limit < sweep.limit) Object.assign(sweep, { limit, betterFactor });
}

const gcd = (a: number, b: number): number => (b === 0 ? Math.abs(a) : gcd(b, a % b));

/** Lowers the limit to the last repeat before `base + slope * repeat` compares with 0 otherwise than it does at first. */
function keepOutcome(op: Ordering, [base, slope]: Line, sweep: Sweep): boolean {
  const outcome = compareNumbers(op, base, 0);
  const crossing = Math.ceil(-base / slope);
  const flip = [crossing, crossing + 1].find((at) => at > 0 && compareNumbers(op, base + slope * at, 0) !== outcome);
  if (slope !== 0 && flip !== undefined) lower(sweep, flip - 1);
  return outcome;
}

function sweepLines(shape: Shape, [a, slopeOfA]: Line, [b, slopeOfB]: Line, sweep: Sweep): Swept | undefined {
  const difference: Line = [a - b, slopeOfA - slopeOfB];
  if (isOrdering(shape)) return fixed(keepOutcome(shape, difference, sweep));
  if (shape === "min" || shape === "max") {
    return keepOutcome(shape === "min" ? "<=" : ">=", difference, sweep) ? line(a, slopeOfA) : line(b, slopeOfB);
  }
  if (shape === "+") return line(a + b, slopeOfA + slopeOfB);
  if (shape === "-") return line(...difference);
  if (shape === "*" && slopeOfA * slopeOfB === 0) return line(a * b, a * slopeOfB + b * slopeOfA);
  if ((shape !== "%" && shape !== "//") || slopeOfB !== 0 || b <= 0) return undefined;
  const [quotient, remainder] = [Math.floor(a / b), modulo(a, b)];
  if (slopeOfA % b === 0) return shape === "%" ? fixed(remainder) : line(quotient, slopeOfA / b);
  const room = slopeOfA > 0 ? b - 1 - remainder : remainder;
  lower(sweep, Math.floor(room / Math.abs(slopeOfA)), b / gcd(slopeOfA, b));
  return shape === "%" ? line(remainder, slopeOfA) : fixed(quotient);
}

export function variablesIn(term: Term, found = new Set<Variable>()): Set<Variable> {
  if (term instanceof Variable) found.add(term);
  for (const operand of term.operands) variablesIn(operand, found);
  return found;
}

/** By how much `term` exceeds `variable`, if that is always the same. */
export function incrementOf(term: Term, variable: Variable): number | undefined {
  if (term === variable) return 0;
  if (!(term instanceof Application) || (term.shape !== "+" && term.shape !== "-")) return undefined;
  const [left, right] = term.operands;
  const [inner, added] = term.shape === "+" && left instanceof Constant ? [right, left] : [left, right];
  const amount = added instanceof Constant ? numberOf(added.value) : undefined;
  const before = amount === undefined ? undefined : incrementOf(inner, variable);
  return before === undefined || amount === undefined ? undefined : before + (term.shape === "+" ? amount : -amount);
}
