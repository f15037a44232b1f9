// How each value of a step depends on the batch, read from two traces of it on slices of different sizes.
//
// A dimension whose size differs between the traces is the batch's, wherever reshapes have put it, and a plain number that
// differs, such as `len(x)`, shows its power of the batch size. So operators need no rules for their shapes. A sum over
// the batch grows with its first power and a mean with none, which is what decides how micro-batches are weighted.
import { unwrap } from "../../bindings/bridge";
import { Unknown } from "../../python";
import type { Remark } from "../../shared/checks";
import { Tensor } from "../../tensor";
import { valuesOf } from "../../tensor/values";
import { oneOf, remarkAt } from "./calls";
import { lossOf } from "./losses";
import { rowsMixedBy } from "./mixing";
import { isPassThrough, type Operand, type Step } from "./trace";

export interface Dependence {
  /** "fixed" does not depend on the samples, "rows" has a part for each, and "total" is reduced over them. */
  kind: "fixed" | "rows" | "total";
  /** The power of the batch size that its elements grow with. */
  power: number;
  /** For rows: the dimension, and its size in each trace. */
  axis?: number;
  sizes?: readonly [number, number];
  /** How many rows there are depends on the data, as after a mask. */
  isRagged?: boolean;
  /** Joining the slices' rows gives the whole batch's, in their order. */
  isInOrder?: boolean;
  /** Its rows were made from their positions in the batch, as by `arange`, so each micro-batch starts them anew. */
  isPositional?: boolean;
  /** Why micro-batches give only nearly the whole batch's value. */
  changes: readonly Remark[];
  /** Why they give nothing like it. */
  fault?: Remark;
}

const RESHAPES = oneOf("view reshape flatten view_as reshape_as");
const ADDS = oneOf("add sub add_n");
/** Linear in all their tensors together. */
const JOINS = oneOf("add sub add_n cat concat stack setitem copy tensor to_tensor as_tensor");
/** Linear in their first operand. */
const MOVES = oneOf(`view reshape flatten view_as reshape_as squeeze unsqueeze expand expand_as transpose t T permute
  contiguous clone detach data to type_as cpu cuda move float double half bfloat16 long int cast astype neg getitem unbind split
  chunk select sum nansum mean nanmean item scale`);
const MULTIPLIES = oneOf("mul matmul mm bmm einsum");
const SUMS = oneOf("sum nansum count_nonzero matmul mm bmm einsum");
const MEANS = oneOf("mean nanmean");
const STATISTICS = oneOf("max min amax amin std var variance median norm logsumexp prod any all topk bincount");
/** Not linear, though scaling the input scales the result. */
const KEEPS_SCALE = oneOf(
  "abs relu clamp clamp_min clamp_max clip maximum minimum where masked_fill nan_to_num max min norm",
);
const COUNTS = oneOf("arange range linspace logspace");
/** A row's position is the right index into its own micro-batch. */
const INDEXES = oneOf("getitem setitem gather scatter index_select index_put");
const RANDOM = /dropout|^rand|^(normal|uniform|bernoulli|multinomial|poisson|exponential)_?$/;

const FIXED: Dependence = { kind: "fixed", power: 0, changes: [] };
const COMPARES_SAMPLES = "compares the batch's samples with each other";
const NEITHER = "is neither a sum nor a mean over the batch";
const APPROXIMATED = `${NEITHER}, so micro-batches only come near its value`;
export const SEES_MICRO_BATCH = "now sees one micro-batch at a time";
export const DRAWS_RANDOM = "draws random numbers, which now come in another order, as with another seed";
const USES_STATISTIC = `uses a statistic of the batch, and ${SEES_MICRO_BATCH}`;

/** One operand in both traces. */
interface Input extends Dependence {
  pair: readonly [Operand, Operand];
}

const isTensor = ({ pair }: Input): boolean => pair[0].shape !== undefined;

/** Operators take an unknown operand for a number, and losses take an unknown target for one that fits. */
function mayBeTensor({ pair: [{ identity }] }: Input): boolean {
  if (!(identity instanceof Unknown)) return false;
  return identity.guess === undefined && !identity.bounds && !identity.isData && !identity.reason.includes("random");
}

function isZero({ kind, pair: [{ identity, number }] }: Input): boolean {
  const values = kind === "fixed" && identity instanceof Tensor ? valuesOf(identity) : undefined;
  return number === 0 || (!!values && Array.from(values).every((value) => value === 0));
}

export class Dependences {
  private readonly known = new Map<Tensor | Unknown, Dependence>();

  /** `counts` are the sizes of the two slices. `hasIgnoredLabels` says that labels may have been masked out. */
  constructor(
    private readonly counts: readonly [number, number],
    private readonly hasIgnoredLabels: boolean,
  ) {}

  /** Returns the first step that has no counterpart, if the traces differ. */
  follow(first: readonly Step[], second: readonly Step[]): Step | undefined {
    for (const [index, step] of first.entries()) {
      const other = second.at(index);
      const isAlike =
        other?.name === step.name &&
        other.operands.length === step.operands.length &&
        other.results.length === step.results.length;
      if (!isAlike) return other ?? step;
      const inputs = step.operands.map((operand, at): Input => {
        const pair = [operand, other.operands[at]] as const;
        return { ...this.of(...pair), pair };
      });
      step.results.forEach((result, at) => {
        if (result.identity && !isPassThrough(step))
          this.known.set(result.identity, this.resultOf([step, other], inputs, [result, other.results[at]]));
      });
    }
    return second.at(first.length);
  }

  /** Of a value that a recorded operator made. */
  madeBy(identity: Tensor | Unknown): Dependence | undefined {
    return this.known.get(identity);
  }

  /** The power is NaN for a number that cannot be followed. */
  of(first: Operand, second: Operand): Dependence {
    const known = first.identity && this.known.get(first.identity);
    if (known) return known;
    if (first.shape) return { ...FIXED, ...this.rowsOf(first, second, []), isInOrder: true };
    if (first.identity instanceof Unknown)
      return first.identity !== second.identity && first.identity.isData ? { ...FIXED, power: NaN } : FIXED;
    if (first.number === second.number) return FIXED;
    const power = Math.log((second.number ?? NaN) / (first.number ?? NaN)) / Math.log(this.counts[1] / this.counts[0]);
    return { ...FIXED, power: Math.abs(power - Math.round(power)) < 1e-6 ? Math.round(power) : NaN };
  }

  private rowsOf(first: Operand, second: Operand, inputs: readonly Input[]): Partial<Dependence> {
    const [a = [], b = []] = [first.shape, second.shape];
    const isRaggedAt = (dim: number): boolean =>
      inputs.some(({ isRagged, sizes }) => isRagged && sizes?.[0] === a[dim] && sizes[1] === b[dim]);
    const axis = a.findIndex((size, dim) => size !== b[dim] || isRaggedAt(dim));
    return axis < 0 ? {} : { kind: "rows", axis, sizes: [a[axis], b[axis]], isRagged: isRaggedAt(axis) };
  }

  private resultOf(steps: [Step, Step], inputs: readonly Input[], pair: [Operand, Operand]): Dependence {
    const [step] = steps;
    const { name } = step;
    const out: Dependence = {
      kind: inputs.some(({ kind }) => kind !== "fixed") ? "total" : "fixed",
      power: 0,
      changes: mergedChanges(inputs),
      fault: inputs.find(({ fault }) => fault)?.fault,
      ...this.rowsOf(...pair, inputs),
    };
    if (out.fault) return out;
    const change = (predicate: string): void => {
      if (out.changes.every((known) => known.predicate !== predicate))
        out.changes = [...out.changes, remarkAt(step.call.place, predicate)];
    };
    const fail = (predicate: string): Dependence => ({ ...out, fault: remarkAt(step.call.place, predicate) });
    const rows = inputs.filter(({ kind }) => kind === "rows");
    const totals = inputs.filter(({ kind }) => kind === "total");

    if (rows.length > 0 && inputs.some(mayBeTensor))
      return fail("uses a value that the analysis could not follow, which may have a row for each sample");
    if (rows.length > 0 && rows.every(({ isPositional }) => isPositional) && totals.length === 0)
      out.isPositional = out.kind === "rows";
    else if (rows.some(({ isPositional }) => isPositional) && !INDEXES.test(name))
      return fail("treats the samples by their position in the batch");
    else if (rows.length === 0 && out.kind === "rows") out.isPositional = numbersRows(name, inputs[0]);
    const mixing = rows.length > 0 ? rowsMixedBy(steps, inputs[0], (value) => this.isRagged(unwrap(value))) : undefined;
    if (mixing === "mixes") return fail("mixes the rows of the batch");
    if (mixing === "masks" && name !== "__setitem__") {
      const axis = out.axis ?? 0;
      Object.assign(out, { kind: "rows", axis, sizes: pair.map(({ shape }) => shape?.[axis]), isRagged: true });
    }
    // What is written back into a tensor with a row for each sample has one again.
    if (/^(__setitem__|index_add|index_copy|scatter)/.test(name) && !inputs[0].isRagged) out.isRagged = false;
    const [a = [], b = []] = pair.map(({ shape }) => shape);
    if (a.length !== b.length || a.filter((size, dim) => size !== b[dim]).length > 1) return fail(COMPARES_SAMPLES);
    if (out.sizes && !out.isRagged && out.sizes[0] * this.counts[1] !== out.sizes[1] * this.counts[0])
      return fail("does not keep a row for each sample");
    out.isInOrder = this.keepsOrder(name, out, rows);

    if (step.usesBatchStatistics && rows.length > 0) change(`runs BatchNorm, which ${SEES_MICRO_BATCH}`);
    if (RANDOM.test(name)) change(DRAWS_RANDOM);
    if (rows.length > 0 && totals.length > 0) change(USES_STATISTIC);
    out.power = powerOf(step, inputs);
    if (rows.length > 0 && out.kind === "total") {
      const loss = name === "loss" ? lossOf(step, this.hasIgnoredLabels) : undefined;
      if (loss?.change) change(loss.change);
      if (loss ? loss.isSum : SUMS.test(name)) out.power += 1;
      else if (STATISTICS.test(name)) change(USES_STATISTIC);
      else if (!loss && !MEANS.test(name)) return fail("picks single rows of the batch");
      else if (rows.some(({ isRagged }) => isRagged))
        change("averages over a selection, whose size differs between micro-batches and may be zero");
      if (name === "norm") out.power += 1 / (step.operands[1]?.number ?? 2);
    } else if (rows.length === 0 && totals.length > 0 && !isLinear(name, inputs))
      change(
        name.startsWith("div")
          ? "divides by a total of the batch, which now is that of each micro-batch"
          : APPROXIMATED,
      );
    if (!Number.isNaN(out.power)) return out;
    return fail(ADDS.test(name) ? "adds a sum over the batch to a term that is not one" : NEITHER);
  }

  private isRagged(tensor: Tensor | undefined): boolean {
    return !!tensor && this.known.get(tensor)?.isRagged === true;
  }

  private keepsOrder(name: string, { sizes, axis, isRagged }: Dependence, rows: readonly Input[]): boolean {
    if (!sizes || isRagged) return false;
    if (sizes[0] === this.counts[0]) return true;
    const keeps = (input: Input): boolean =>
      RESHAPES.test(name) ? input.axis === 0 && axis === 0 : input.sizes?.[0] === sizes[0];
    return rows.length > 0 && rows.every((input) => input.isInOrder && keeps(input));
  }
}

/** Whether rows that come from no sample differ: they are counted, or cut from the start of a table. */
function numbersRows(name: string, source: Input | undefined): boolean {
  if (name !== "__getitem__" && name !== "narrow") return COUNTS.test(name);
  const table = source?.pair[0].identity;
  const values = table instanceof Tensor ? valuesOf(table) : undefined;
  return !values || new Set(Array.from(values)).size > 1;
}

function mergedChanges(inputs: readonly Input[]): readonly Remark[] {
  const all = inputs.flatMap(({ changes }) => changes);
  return all.filter((remark, index) => all.findIndex(({ predicate }) => predicate === remark.predicate) === index);
}

/** The operands that a sum or a join is made of. */
const termsOf = (name: string, inputs: readonly Input[]): Input[] =>
  inputs.filter((input, at) => (isTensor(input) || (at < 2 && ADDS.test(name)) || at === 0) && !isZero(input));

/** Whether applying it to each micro-batch's totals and joining the results gives the whole batch's. */
function isLinear(name: string, inputs: readonly Input[]): boolean {
  const varying = inputs.filter(({ kind }) => kind !== "fixed");
  if (JOINS.test(name)) return termsOf(name, inputs).every(({ power }) => power === varying[0].power);
  if (MULTIPLIES.test(name)) return varying.length === 1;
  return varying.length === 1 && varying[0] === inputs[0] && (MOVES.test(name) || name.startsWith("div"));
}

/** Before any reduction over the batch. NaN if the result has none. */
function powerOf({ name }: Step, inputs: readonly Input[]): number {
  const [first, second] = inputs;
  if (MULTIPLIES.test(name) || name === "scale") return inputs.reduce((sum, { power }) => sum + power, 0);
  if (name.startsWith("div")) return first.power - (second?.power ?? 0);
  const tensors = inputs.filter(isTensor);
  if (JOINS.test(name)) {
    const terms = termsOf(name, inputs);
    // A small constant beside a sum, as in `count + 1e-8`, leaves its power. A penalty on the weights does not.
    const leading = terms.filter(
      ({ kind, power, pair: [{ identity }] }) =>
        kind !== "fixed" || power !== 0 || (identity instanceof Tensor && identity.requiresGrad),
    );
    return leading.every(({ power }) => power === leading[0].power) ? (leading[0]?.power ?? 0) : NaN;
  }
  const scaled = tensors.find(({ power }) => power !== 0);
  if (!scaled) return 0;
  if (MOVES.test(name) || KEEPS_SCALE.test(name)) return scaled.power;
  const exponent = { sqrt: 0.5, rsqrt: -0.5, square: 2, reciprocal: -1, pow: second?.pair[0].number }[name];
  if (exponent !== undefined) return scaled.power * exponent;
  return /^(eq|ne|lt|le|gt|ge|isnan|isinf|isfinite)$|_like$|^new_/.test(name) ? 0 : NaN;
}
