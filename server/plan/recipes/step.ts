// One ingredient of a recipe, and how its edit is found: each candidate is estimated until one does what it should.
import type { Draft } from "../../fixes/draft";
import { unlessRefused } from "../../fixes/editing/refusal";
import { lowersPeak, type Outcome, type Proposal, realise } from "../../fixes/proposal";
import type { Estimate } from "../../shared/estimate";

/** Each candidate costs an estimate. */
const MAX_TRIES = 5;

export interface Step {
  /** As listed in a plan's `fixes`. */
  name: string;
  title: string;
  cost: string;
  changesTraining: boolean;
  /** Undefined when there is no edit, or the script does this already. */
  take(draft: Draft): Outcome | undefined;
}

/** A draft, and the steps that led to it. */
export interface Mix {
  draft: Draft;
  taken: { step: Omit<Step, "take">; outcome: Outcome }[];
}

export type Effect = (before: Estimate, after: Estimate) => boolean;

export const savesMemory: Effect = (before, after) =>
  lowersPeak({ before, after }) || after.activationBytes < before.activationBytes;

const troubleIn = ({ errors, possibleErrors }: Estimate): number => errors.length + possibleErrors.length;

/** The estimate of `edited`, unless the edit broke the script or hid part of its work. */
export function soundEstimate(edited: Draft, earlier: Draft): Estimate | undefined {
  const [before, after] = [earlier.estimate, edited.estimateComparableTo(earlier)];
  return before && after && troubleIn(after) <= troubleIn(before) ? after : undefined;
}

export function firstThatWorks(draft: Draft, proposals: readonly Proposal[], works: Effect): Outcome | undefined {
  for (const proposal of proposals.slice(0, MAX_TRIES)) {
    const outcome = unlessRefused(() => realise(draft, { changesNumerics: true, ...proposal }));
    const after = outcome && soundEstimate(outcome.draft, draft);
    if (after && draft.estimate && works(draft.estimate, after)) return outcome;
  }
  return undefined;
}

export function withOutcome(mix: Mix, step: Omit<Step, "take">, outcome: Outcome): Mix {
  return { draft: outcome.draft, taken: [...mix.taken, { step, outcome }] };
}

export function withStep(mix: Mix, step: Step): Mix | undefined {
  const outcome = step.take(mix.draft);
  return outcome && withOutcome(mix, step, outcome);
}
