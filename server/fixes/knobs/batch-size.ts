// Where the batch size is defined. Candidates are found by value and name, and confirmed by estimating a change.
import { calledName, loopsOf, scopeOf } from "../../flow/tree";
import type { Call, Expression } from "../../syntax/ast";
import type { Draft } from "../draft";
import { Patch } from "../editing/patch";
import { unlessRefused } from "../editing/refusal";
import { knobsOf } from ".";
import type { Knob } from "./knob";
import { literalKnob, valueOfLiteral } from "./literals";

/** Each candidate costs an estimate. */
const MAX_CANDIDATES = 10;
const BATCH_NAME = /(^|_)(batch|bsz|bs|mbs)(_?(size|sz))?($|_per)|^b$/;
const FOR_EVALUATION = /(^|_)(val|valid|validation|eval|test|dev|infer\w*)($|_)/;
const NOT_A_SIZE = /(^|_)(num|n|accum\w*|log)($|_)/;
const MAKES_TENSOR = /^(rand|randn|randint|zeros|ones|empty|full|normal|uniform)$/;

export interface BatchKnob extends Knob {
  value: number;
}

const isCount = (knob: Knob): knob is BatchKnob => Number.isSafeInteger(knob.value) && Number(knob.value) > 0;
const isNamedBatch = ({ name }: Knob): boolean => BATCH_NAME.test(name) && !NOT_A_SIZE.test(name);
const mayBeForTraining = (knob: Knob): boolean => isNamedBatch(knob) && !FOR_EVALUATION.test(knob.name);

export type Setting = [knob: Knob, value: number];

export function withKnobs(draft: Draft, settings: readonly Setting[]): Draft {
  const patch = new Patch();
  for (const [knob, value] of settings) knob.set(patch, value);
  return settings.length > 0 ? draft.apply(patch.finish()) : draft;
}

export const withKnob = (draft: Draft, knob: Knob, value: number): Draft => withKnobs(draft, [[knob, value]]);

/** The first dimension of a tensor that the call makes from nothing. */
export function leadingSize(call: Call): Expression | undefined {
  if (!MAKES_TENSOR.test(calledName(call) ?? "")) return undefined;
  const shape = call.args.map(({ value }) => value).find((value) => value.kind === "Tuple" || value.kind === "List");
  return shape && "items" in shape ? shape.items[0] : calledName(call) === "randint" ? undefined : call.args[0]?.value;
}

/** Bare literals: a loader's positional size, and the leading sizes of a step's random inputs and labels together. */
function unnamedKnobs(draft: Draft, size: number): Knob[] {
  const isSize = (node: Expression | undefined): node is Expression => valueOfLiteral(node) === size;
  return draft.flows.flatMap(({ calls }) => {
    const makers = calls.filter((call) => leadingSize(call) && scopeOf(call).name !== "__init__");
    const repeated = makers.filter((call) => loopsOf(call).length > 0);
    const sizes = [repeated, makers]
      .map((group) => group.map(leadingSize).filter(isSize))
      .find((group) => group.length > 0);
    const positional = calls
      .filter((call) => !makers.includes(call) && /load|batch|train/i.test(calledName(call) ?? ""))
      .flatMap(({ args }) => args.flatMap(({ name, value }) => (!name && isSize(value) ? [[value]] : [])));
    return [...positional, ...(sizes ? [sizes] : [])].map((nodes) => literalKnob("size", nodes));
  });
}

/** Downwards where possible, since a small dataset caps a larger batch. */
function trialValueOf({ value }: BatchKnob): number {
  if (value <= 2) return value * 2;
  return value % 2 === 0 ? value / 2 : value - 1;
}

const known = new WeakMap<Draft, BatchKnob[]>();

/** Those of the training batch. None when it cannot be found, and several when it is ambiguous. */
export function batchSizeKnobs(draft: Draft): BatchKnob[] {
  const found = known.get(draft) ?? search(draft);
  known.set(draft, found);
  return found;
}

function search(draft: Draft): BatchKnob[] {
  const counts = knobsOf(draft).filter(isCount);
  const before = draft.estimate;
  if (!before) return counts.filter(mayBeForTraining);
  const size = before.batch?.size ?? 0;
  const trialsOf = (knobs: BatchKnob[]) =>
    knobs.slice(0, MAX_CANDIDATES).flatMap((knob) => {
      const after = unlessRefused(() => withKnob(draft, knob, trialValueOf(knob)).estimateComparableTo(draft));
      if (after?.parameterBytes !== before.parameterBytes) return [];
      const batch = after.batch?.size ?? size;
      const setsBatch = batch !== size && Math.abs(batch - (size * trialValueOf(knob)) / knob.value) < 1;
      // An evaluation's batch can change either figure, by what it leaves behind or by a missing no_grad, but hardly both.
      const feedsTraining =
        after.activationBytes !== before.activationBytes && after.beforeBackwardBytes !== before.beforeBackwardBytes;
      return (
        before.beforeBackwardBytes > 0
          ? feedsTraining
          : after.peakAllocatedBytes !== before.peakAllocatedBytes || setsBatch
      )
        ? [{ knob, setsBatch }]
        : [];
    });
  const setting = (trials: ReturnType<typeof trialsOf>): BatchKnob[] =>
    trials.flatMap(({ knob, setsBatch }) => (setsBatch ? knob : []));
  const likely = counts.filter((knob) => mayBeForTraining(knob) && knob.value === size);
  // One that has the batch's very size and sets it is the source, whatever else may bear on it.
  const exact = likely.slice(0, MAX_CANDIDATES).find((knob) => setting(trialsOf([knob])).length > 0);
  if (exact) return [exact];
  const named = trialsOf([...likely, ...counts.filter((knob) => mayBeForTraining(knob) && knob.value !== size)]);
  if (setting(named).length > 0) return setting(named);
  // A sequence-first batch has its size in another dimension, so a telling name and an effect on memory must do.
  if (named.length > 0) return named.map(({ knob }) => knob);
  const others = [
    ...counts.filter((knob) => knob.value === size && !mayBeForTraining(knob)),
    ...unnamedKnobs(draft, size).filter(isCount),
  ];
  return setting(trialsOf(others));
}

/** The batch sizes other than training's on which the peak depends, once `given` is set. */
export function evaluationBatchKnobs(draft: Draft, given: readonly Setting[] = []): BatchKnob[] {
  const training = batchSizeKnobs(draft);
  const candidates = knobsOf(draft)
    .filter(isCount)
    .filter((knob) => isNamedBatch(knob) && knob.value > 1 && !training.includes(knob))
    .sort((a, b) => b.value - a.value)
    .slice(0, MAX_CANDIDATES);
  const peakWithHalved = (knobs: readonly BatchKnob[]): number =>
    unlessRefused(() => {
      const halved = knobs.map((knob): Setting => [knob, knob.value >> 1]);
      return withKnobs(draft, [...given, ...halved]).estimateComparableTo(draft)?.peakAllocatedBytes;
    }) ?? Infinity;
  // Validation and test may each reach the peak, so all are lowered together, and then those that need not be are spared.
  const lowest = candidates.length > 0 ? peakWithHalved(candidates) : Infinity;
  if (lowest === Infinity || lowest >= peakWithHalved([])) return [];
  return candidates.reduceRight((kept, knob) => {
    const without = kept.filter((other) => other !== knob);
    return without.length > 0 && peakWithHalved(without) <= lowest ? without : kept;
  }, candidates);
}
