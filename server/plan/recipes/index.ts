// Recipes: ways to fit that go beyond the fixes. A large model's estimate is dear, so each recipe is built greedily:
// first what shrinks the state, then one step for the activations after another, until the run fits.
import type { Draft } from "../../fixes/draft";
import { unlessRefused } from "../../fixes/editing/refusal";
import { realise } from "../../fixes/proposal";
import { type Estimate, stateBytes } from "../../shared/estimate";
import type { Fit, FitWithRecipes, Recipe } from "../../shared/plan";
import { growingSegments } from "../fragmentation";
import { fitsComfortably, fitsWithHeadroom } from "../largest-batch";
import { joinTitles } from "../plan";
import { checkpointing, fusedLoss, microBatches, mixedPrecision } from "./activation-steps";
import { fewestGpus, type OnGpus } from "./sharding";
import { largestSize, sequenceSettings, SIZE_NAMES, sizeKnobOf } from "./sizes";
import { eightBitOptimizer, fourBitWeights, halfWeights, lightOptimizer, lora } from "./state-steps";
import { type Mix, type Step, withOutcome, withStep } from "./step";

/** Those that need no further package come first. */
const ACTIVATION_STEPS = [checkpointing, mixedPrecision, microBatches, fusedLoss];

const holdsState = ({ draft: { estimate } }: Mix): boolean => !!estimate && stateBytes(estimate) < estimate.budgetBytes;
const withStepIfAny = (mix: Mix, step: Step): Mix => withStep(mix, step) ?? mix;
const readyForLengths = (mix: Mix): Mix =>
  sequenceSettings(mix.draft).length > 0 ? withStepIfAny(mix, growingSegments) : mix;

function slimmed(start: Mix, steps = ACTIVATION_STEPS): Mix {
  return steps.reduce((mix, step) => (fitsComfortably(mix.draft.estimate) ? mix : withStepIfAny(mix, step)), start);
}

function madeToFit(start: Mix | undefined): Mix | undefined {
  const mix = start && holdsState(start) ? slimmed(start) : undefined;
  return mix && mix.taken.length > 0 && fitsWithHeadroom(mix.draft.estimate) ? mix : undefined;
}

export function recipeOf({ draft, taken }: Mix, gpuCount: number | null = null): Recipe {
  const titles = [...(gpuCount ? [`Run on ${gpuCount} GPUs`] : []), ...taken.map(({ outcome }) => outcome.title)];
  return {
    ...draft.change,
    fixes: taken.map(({ step }) => step.name),
    title: joinTitles(titles),
    peakAllocatedBytes: draft.estimate?.peakAllocatedBytes ?? 0,
    costs: [...new Set(taken.flatMap(({ step, outcome }) => [step.cost, ...outcome.notes]))].filter(Boolean),
    changesNumerics: taken.some(({ outcome }) => outcome.changesNumerics),
    changesTraining: taken.some(({ step }) => step.changesTraining),
    gpuCount,
    maxSequenceLength: null,
  };
}

/** All the weights are still trained: the first of these that fits. */
function withLeanerState(start: Mix, { parameterBytes, gradientBytes, budgetBytes }: Estimate): Mix | undefined {
  const withOptimizer = (mix: Mix): Mix | undefined =>
    madeToFit(withStep(mix, eightBitOptimizer)) ?? madeToFit(withStep(mix, lightOptimizer));
  const bytes = parameterBytes + gradientBytes;
  const whole = bytes < budgetBytes && gradientBytes > 0 ? withOptimizer(start) : undefined;
  const halved = !whole && bytes / 2 < budgetBytes ? withStep(start, halfWeights) : undefined;
  return whole ?? (halved && (madeToFit(halved) ?? withOptimizer(halved)));
}

function* withAdapters(start: Mix, { gradientBytes, parameterBytes }: Estimate): Generator<Mix | undefined> {
  // A run that trains a small part of its weights has adapters already.
  const adapted = gradientBytes < parameterBytes / 4 ? start : withStep(start, lora);
  if (!adapted || gradientBytes === 0) return;
  const halved = withStepIfAny(adapted, halfWeights);
  if (adapted !== start) yield madeToFit(halved);
  yield madeToFit(withStep(halved, fourBitWeights));
}

function withSmallerInput(start: Mix): Mix | undefined {
  const knob = sizeKnobOf(start.draft);
  const size = knob && largestSize(start.draft, knob);
  if (!knob || !size || size >= knob.value) return undefined;
  const title = `Lower the ${SIZE_NAMES[knob.kind].toLowerCase()} from ${knob.value} to ${size}`;
  const cost =
    knob.kind === "image" ? "Smaller images lose detail." : "Longer texts are cut, and their ends are not learned.";
  const outcome = unlessRefused(() =>
    realise(start.draft, { title, changesNumerics: true, edit: (patch) => knob.set(patch, size) }),
  );
  return outcome && withOutcome(start, { name: `${knob.kind}-size`, title, cost, changesTraining: true }, outcome);
}

function longestSequence(draft: Draft): number | null {
  const knob = sizeKnobOf(draft);
  return (knob?.kind === "sequence" ? largestSize(draft, knob) : undefined) ?? null;
}

/** Adds to the planner's result for the same draft. With `isFirstOnly`, it ends at the first recipe and finds no lengths. */
export function withRecipes(fit: Fit, draft: Draft, onGpus: OnGpus, isFirstOnly = false): FitWithRecipes {
  const start: Mix = { draft, taken: [] };
  const { estimate } = draft;
  const maxSequenceLength = holdsState(start) && !isFirstOnly ? longestSequence(draft) : null;
  if (!estimate || fit.fits !== false) return { ...fit, recipes: [], maxSequenceLength, minGpuCount: null };
  // A recipe is a last resort where the fixes do the job and leave the training as it is.
  const isServed = fit.plans.some(({ fixes }) => !fixes.includes("batch-size"));
  const slim = holdsState(start) && !isServed ? slimmed(start) : undefined;
  const isSlimEnough = !!slim && fitsWithHeadroom(slim.draft.estimate);
  const needsLessState = !isServed && !isSlimEnough;
  function* candidates(current: Estimate): Generator<Mix | undefined> {
    if (isSlimEnough) yield slim;
    if (needsLessState) yield withLeanerState(start, current);
    if (needsLessState) yield* withAdapters(start, current);
    if (holdsState(start)) yield withSmallerInput(readyForLengths(needsLessState && slim ? slim : start));
  }
  const mixes: Mix[] = [];
  for (const mix of candidates(estimate)) {
    // Only the first comes with a longest sequence.
    if (mix) mixes.push(mixes.length === 0 ? readyForLengths(mix) : mix);
    if (mix && isFirstOnly) break;
  }
  const recipes = mixes.map((mix) => recipeOf(mix));
  const goesOn = !isFirstOnly || recipes.length === 0;
  if (goesOn && recipes[0] && !recipes[0].fixes.includes("sequence-size"))
    recipes[0].maxSequenceLength = longestSequence(mixes[0].draft);
  const sharded = goesOn && needsLessState ? fewestGpus(draft, onGpus) : undefined;
  if (sharded) recipes.push(recipeOf(sharded.mix, sharded.count));
  // The first sentence says what does not fit. The others only guess at what the recipes have worked out.
  const advice =
    recipes.length > 0 ? fit.advice.filter((sentence, at) => at === 0 || /assumptions/.test(sentence)) : fit.advice;
  return { ...fit, advice, recipes, maxSequenceLength, minGpuCount: sharded?.count ?? null };
}
