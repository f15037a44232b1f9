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
const OTHER_USE = /(^|_)(val|valid|validation|eval|test|dev|infer\w*|num|n|accum\w*|log)($|_)/;
const MAKES_TENSOR = /^(rand|randn|randint|zeros|ones|empty|full|normal|uniform)$/;

export interface BatchKnob extends Knob {
  value: number;
}

const isCount = (knob: Knob): knob is BatchKnob => Number.isSafeInteger(knob.value) && Number(knob.value) > 0;
const isNamedBatch = ({ name }: Knob): boolean => BATCH_NAME.test(name) && !OTHER_USE.test(name);

export function withKnob(draft: Draft, knob: Knob, value: number): Draft {
  const patch = new Patch();
  knob.set(patch, value);
  return draft.apply(patch.finish());
}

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

function confirm(
  draft: Draft,
  candidates: readonly BatchKnob[],
  follows: (edited: Draft, ratio: number) => boolean,
): BatchKnob[] {
  return candidates.slice(0, MAX_CANDIDATES).filter((knob) => {
    // Downwards where possible, since a small dataset caps a larger batch.
    const trial =
      knob.value % 2 === 0 && knob.value > 2 ? knob.value / 2 : knob.value > 2 ? knob.value - 1 : knob.value * 2;
    return unlessRefused(() => follows(withKnob(draft, knob, trial), trial / knob.value));
  });
}

const known = new WeakMap<Draft, BatchKnob[]>();

/** None when it cannot be found, and several when it is ambiguous. */
export function batchSizeKnobs(draft: Draft): BatchKnob[] {
  const found = known.get(draft) ?? search(draft);
  known.set(draft, found);
  return found;
}

function search(draft: Draft): BatchKnob[] {
  const counts = knobsOf(draft).filter(isCount);
  const before = draft.estimate;
  if (!before) return counts.filter(isNamedBatch);
  const size = before.batch?.size ?? 0;
  const named = counts.filter(isNamedBatch).sort((a, b) => Number(b.value === size) - Number(a.value === size));
  const setsBatch = (edited: Draft, ratio: number): boolean => {
    const after = edited.estimateComparableTo(draft);
    return (
      !!after?.batch &&
      after.batch.size !== size &&
      Math.abs(after.batch.size - size * ratio) < 1 &&
      after.parameterBytes === before.parameterBytes
    );
  };
  // A sequence-first batch has its size in another dimension, so a telling name and an effect on memory must do.
  const movesMemory = (edited: Draft): boolean => {
    const after = edited.estimateComparableTo(draft);
    return (
      !!after && after.activationBytes !== before.activationBytes && after.parameterBytes === before.parameterBytes
    );
  };
  const others = (): BatchKnob[] => [
    ...counts.filter((knob) => knob.value === size && !isNamedBatch(knob)),
    ...unnamedKnobs(draft, size).filter(isCount),
  ];
  const searches = [
    () => confirm(draft, named, setsBatch),
    () => confirm(draft, named, movesMemory),
    () => confirm(draft, others(), setsBatch),
  ];
  for (const attempt of searches) {
    const confirmed = attempt();
    if (confirmed.length > 0) return confirmed;
  }
  return [];
}
