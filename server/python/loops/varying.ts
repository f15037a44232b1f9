// Numbers and texts that change from one pass of a loop to the next, boxed with the term that gives them.
//
// Arithmetic on a box gives a box. Anything else that looks inside one pins it: the pass records that it went as it did
// only for this value. So code that knows nothing of boxes is safe, and merely keeps the loop from jumping.
import type { Place } from "../../shared/place";
import type { BinaryOperator } from "../../syntax/ast";
import { compare, type Ordering } from "../runtime/comparison";
import { Boxed, classOf, type Kwargs, type Native, PyFloat, PySequence, Unknown, type Value } from "../runtime/objects";
import { binaryOp } from "../runtime/operators";
import { assume, run } from "../runtime/run";
import { sameKind } from "../runtime/sequences";
import { Application, Constant, INEXACT, OPAQUE, type Shape, type Term } from "./terms";

/** Longer chains of arithmetic, and passes with more decisions, are not worth working out apart from running them. */
const MAX_TERM_DEPTH = 40;
const MAX_GUARDS = 1000;
const MAX_LIFTED_ITEMS = 16;
/** What these shipped modules make of a value goes to a file or a log. */
const OUTPUT_MODULES = /^(os|pathlib|io|json|csv|pickle|yaml|glob)\b/;

export type Outcome = number | bigint | string | boolean | null;

/** A pass takes the path that it took only where `term` comes to `outcome`. */
export interface Guard {
  term: Term;
  outcome: Outcome;
}

/** One pass of a loop that is being traced. */
export interface Pass {
  readonly depth: number;
  readonly place: Place;
  readonly guards: Map<string, Guard>;
  isOpen: boolean;
  /** What a box that has outlived the pass is worth: an open pass in which it varies, nothing if it is now a constant. */
  heir(): Pass | "inexact" | undefined;
}

export class Varying extends Boxed {
  constructor(
    plain: Value,
    readonly term: Term,
    readonly pass: Pass,
  ) {
    super(classOf(plain), plain);
    run.hasVarying = true;
  }

  override get value(): Value {
    pin(this);
    return this.plain;
  }
}

/** The value, without pinning it. For uses that cannot bear on memory, or that record a guard of their own. */
export function peek(value: Value): Value {
  return value instanceof Varying ? value.plain : value;
}

export function isScalar(value: Value | undefined): boolean {
  if (typeof value === "object") return value instanceof PyFloat || value instanceof Varying;
  return value !== undefined && typeof value !== "boolean";
}

export function outcomeOf(value: Value): Outcome {
  if (value instanceof PyFloat) return value.value;
  return typeof value === "object" ? null : value;
}

/** The same value as it stands in the passes that are open now. */
export function refreshed(value: Value): Value {
  if (!(value instanceof Varying) || value.pass.isOpen || value.term === INEXACT) return value;
  const heir = value.pass.heir();
  if (heir === "inexact") return new Varying(value.plain, INEXACT, value.pass);
  return heir ? new Varying(value.plain, OPAQUE, heir) : value.plain;
}

const newCarried = (): WeakMap<object, Varying> => new WeakMap();

/** Stands for `state`, which goes from pass to pass outside the loop's variables. A jump leaves it behind for good. */
export function carriedBox(state: object, pass: Pass): Varying {
  const carried = run.state(newCarried);
  const earlier = refreshed(carried.get(state) ?? null);
  const box = earlier instanceof Varying && earlier.term === INEXACT ? earlier : new Varying(0, OPAQUE, pass);
  carried.set(state, box);
  return box;
}

export function listInexact(place: Place): void {
  run.doubts.open("both");
  assume(
    "A value that this loop changes is used later, but was not followed over the passes left out.",
    undefined,
    place,
  );
}

/** Records that the pass depends on this very value. */
export function pin(value: Value): void {
  if (!(value instanceof Varying)) return;
  if (run.capturedPins) return void run.capturedPins.push(value);
  const { frame, isLoadingData } = run;
  // A sample's file is data, whose sizes the loader answers for.
  if (isLoadingData && isText(value)) return;
  if (frame?.layout.origin === "model" && OUTPUT_MODULES.test(frame.module.name)) return;
  const box = refreshed(value);
  if (!(box instanceof Varying)) return;
  const { pass, term } = box;
  if (term === INEXACT) return listInexact(pass.place);
  const guard = { term: pass.guards.size < MAX_GUARDS ? term : OPAQUE, outcome: outcomeOf(box.plain) };
  if (!pass.guards.has(guard.term.text)) pass.guards.set(guard.term.text, guard);
}

const texts = new WeakSet<Varying>();

/** A text, or what was worked out from one. */
function isText(box: Varying): boolean {
  return typeof box.plain === "string" || texts.has(box);
}

/** Runs `action`, and gives the boxes that it would have pinned. */
export function capturingPins<Result>(action: () => Result): [Result, Varying[]] {
  const outer = run.capturedPins;
  const captured: Varying[] = (run.capturedPins = []);
  try {
    return [action(), captured];
  } finally {
    run.capturedPins = outer;
  }
}

/** `plain` in a box that varies as long as any of `sources` does. `termOf` gets their terms. */
function boxFrom(plain: Value, sources: readonly Value[], termOf: (terms: Term[]) => Term): Value {
  const fresh = sources.map(refreshed);
  const boxes = fresh.filter((source) => source instanceof Varying);
  if (boxes.length === 0) return plain;
  const inexact = boxes.find(({ term }) => term === INEXACT);
  if (inexact) return new Varying(plain, INEXACT, inexact.pass);
  const { pass } = boxes.reduce((inner, box) => (box.pass.depth > inner.pass.depth ? box : inner));
  const isFollowed = boxes.every(({ term }) => term !== OPAQUE && term.depth < MAX_TERM_DEPTH);
  const terms = fresh.map((source) => (source instanceof Varying ? source.term : new Constant(source)));
  const box = new Varying(plain, isFollowed ? termOf(terms) : OPAQUE, pass);
  if (run.isLoadingData && boxes.some(isText)) texts.add(box);
  return box;
}

/** A value that follows from `sources` in a way that is not followed. One that no box can hold pins them. */
export function opaqueFrom(plain: Value, sources: readonly Varying[]): Value {
  if (isScalar(plain)) return boxFrom(peek(plain), [...sources, plain], () => OPAQUE);
  sources.forEach(pin);
  return plain;
}

/** Applies a function with no effects to scalars. A number or text comes back boxed, and a truth is pinned. */
export function lift(name: string, compute: (...operands: Value[]) => Value, operands: Value[], shape?: Shape): Value {
  const plain = compute(...operands.map(peek));
  if (typeof plain !== "boolean" && !isScalar(plain)) {
    operands.forEach(pin);
    return plain;
  }
  const box = boxFrom(plain, operands, (terms) => new Application(name, compute, terms, shape));
  if (typeof plain !== "boolean") return box;
  pin(box);
  return plain;
}

export function liftArithmetic(op: BinaryOperator, left: Value, right: Value): Value {
  const compute = (a: Value, b: Value): Value => binaryOp(op, a, b);
  // A counter stays one addition however often it is raised.
  if (op === "+" && typeof right === "number" && left instanceof Varying && left.pass.isOpen) {
    const [inner, added] = left.term instanceof Application && left.term.shape === "+" ? left.term.operands : [];
    if (typeof left.plain === "number" && added instanceof Constant && typeof added.value === "number") {
      const sum = new Application(op, compute, [inner, new Constant(added.value + right)], op);
      return new Varying(compute(left.plain, right), sum, left.pass);
    }
  }
  return lift(op, compute, [left, right], op);
}

export function liftComparison(op: Ordering, left: Value, right: Value): Value {
  return lift(op, (a, b) => compare(op, a, b), [left, right], op);
}

export const liftMinimum = (a: Value, b: Value): Value =>
  lift("min", (x, y) => (compare("<", y, x) ? y : x), [a, b], "min");
export const liftMaximum = (a: Value, b: Value): Value =>
  lift("max", (x, y) => (compare(">", y, x) ? y : x), [a, b], "max");

const SHAPES = new Map<string, Shape>([
  ...["int", "float", "round", "floor", "ceil", "trunc", "exp"].map((name) => [name, "rising"] as const),
  ["min", "min"],
  ["max", "max"],
  ["sin", "wave"],
  ["cos", "wave"],
]);

const isSimple = (value: Value): boolean => value === null || typeof value === "boolean" || isScalar(value);

/** Calls a native that has no effects, such as `int` or `str.format`, so that its result varies with its arguments. */
export function callPure(name: string, invoke: Native["invoke"], args: Value[], kwargs?: Kwargs): Value {
  const last = args.at(-1);
  const items = last instanceof PySequence && !last.cls.definition && !last.unknownSize ? last.items : undefined;
  const isChanging = items !== undefined && run.loop?.tracer?.sizeOf(last as PySequence) !== undefined;
  const isSpread = items !== undefined && items.length <= MAX_LIFTED_ITEMS && !isChanging;
  const operands = isSpread ? [...args.slice(0, -1), ...items] : args;
  if (kwargs || !operands.every(isSimple)) {
    const [result, pins] = capturingPins(() => {
      if (isChanging) pin(run.loop?.tracer?.sizeOf(last as PySequence) ?? null);
      return invoke(args, kwargs);
    });
    return pins.length === 0 || result instanceof Unknown ? result : opaqueFrom(result, pins);
  }
  if (!operands.some((operand) => operand instanceof Varying)) return invoke(args);
  if (!isSpread) return lift(name, (...plain) => invoke(plain), operands, SHAPES.get(name));
  const own = args.length - 1;
  const compute = (...plain: Value[]): Value =>
    invoke([...plain.slice(0, own), sameKind(last as PySequence, plain.slice(own))]);
  return lift(`${name}[]`, compute, operands);
}
