// Accumulation through a script's or a trainer's own setting: that is multiplied, and the batch size is divided.
import type { UpdateFacts } from "../../shared/checks";
import type { Draft } from "../draft";
import type { Patch } from "../editing/patch";
import { Refusal } from "../editing/refusal";
import { type BatchKnob, batchSizeKnobs } from "../knobs/batch-size";
import { type Outcome, type Proposal, refused } from "../proposal";
import { changeNote } from "../run-checks";
import type { Study } from "./study";

export const titleFor = (parts: number): string => `Accumulate gradients over ${parts} micro-batches`;

/** How the script's own loop treats its loss. A trainer's is the library's business. */
export interface OwnLoop {
  /** Undefined where its step cannot be studied. */
  study: Study | undefined;
}

function soleBatchKnob(draft: Draft): BatchKnob {
  // The batch that such a run depends on is the evaluation's, and dividing that would multiply the effective batch.
  if (draft.estimate?.beforeBackwardBytes === 0) throw new Refusal("the estimate reaches no backward pass");
  const knobs = batchSizeKnobs(draft);
  if (knobs.length === 0) throw new Refusal("the place that sets the batch size was not found");
  if (knobs.length > 1)
    throw new Refusal(`the batch size may come from ${knobs.map(({ description }) => description).join(" or ")}`);
  return knobs[0];
}

/** The divisor of `size` nearest to `wanted`, so that the effective batch stays exact. */
function partsOf(size: number, wanted: number): number {
  const divisors = Array.from({ length: Math.min(size, wanted * 2) - 1 }, (_, index) => index + 2).filter(
    (parts) => size % parts === 0,
  );
  const [parts] = divisors.toSorted((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted) || b - a);
  if (!parts) throw new Refusal(`a batch of ${size} cannot be divided evenly`);
  return parts;
}

const isClose = (a: number, b: number): boolean => Math.abs(a - b) <= 1e-9 * Math.abs(a);

function firstChanged(
  before: UpdateFacts["optimizers"],
  after: UpdateFacts["optimizers"],
): (typeof before)[number] | undefined {
  return before.find(
    ({ settings }, at) => !settings.every((value, index) => isClose(value, after[at]?.settings[index])),
  );
}

const known = new WeakMap<Draft, UpdateFacts | undefined>();

/** The update must be the one that the whole batch gave: the same settings, and the same gradient from more passes. */
function review(draft: Draft, outcome: Outcome, parts: number, ownLoop: OwnLoop | undefined): Outcome {
  if (!known.has(draft)) known.set(draft, draft.watch("update"));
  const [before, after] = [known.get(draft), outcome.draft.watch("update")];
  if (!before || !after) return outcome;
  const optimizer = firstChanged(before.optimizers, after.optimizers);
  if (optimizer) throw new Refusal(`${draft.describe(optimizer)} derives the optimizer's settings from the batch size`);
  const scheduler =
    firstChanged(before.schedulers, after.schedulers) ??
    (before.schedulerSteps === after.schedulerSteps ? undefined : before.schedulers[0]);
  if (after.passesPerUpdate <= Math.min(before.passesPerUpdate, 1))
    throw new Refusal("the setting that is named for accumulation leaves one backward pass per update");
  const study = ownLoop?.study;
  if (ownLoop && before.passesPerUpdate > 0) {
    const factor = study?.dependence.loss === "sum" ? 1 : 1 / parts;
    if (!isClose(before.lossFactor * factor, after.lossFactor))
      throw new Refusal("the script's own accumulation would not add up to the whole batch's gradient");
    if (scheduler && study) throw new Refusal(`the schedule of ${draft.describe(scheduler)} counts batches`);
  }
  const norm = before.batchNorm && {
    ...before.batchNorm,
    predicate: "runs BatchNorm, which now sees one micro-batch at a time",
  };
  outcome.notes.push(
    ...(study
      ? study.dependence.changes.map((change) => changeNote(study.probe, change))
      : norm
        ? [changeNote(draft, norm)]
        : []),
    ...(scheduler
      ? [changeNote(draft, { ...scheduler, predicate: "makes a schedule that depends on the number of batches" })]
      : []),
  );
  return outcome;
}

/** Divides the batch size at its source, and has `setSteps` multiply the steps to accumulate over. */
export function dividing(
  draft: Draft,
  wanted: number,
  setSteps: (patch: Patch, parts: number) => void,
  ownLoop?: OwnLoop,
): Proposal {
  try {
    const batch = soleBatchKnob(draft);
    const parts = partsOf(batch.value, wanted);
    return {
      title: titleFor(parts),
      isSwitch: true,
      edit(patch) {
        batch.set(patch, batch.value / parts);
        setSteps(patch, parts);
        patch.notes.add(
          `The batch size is now ${batch.value / parts}, so anything that counts batches counts ${parts} times as many per update.`,
        );
      },
      review: (outcome) => review(draft, outcome, parts, ownLoop),
    };
  } catch (error) {
    if (error instanceof Refusal) return refused(error);
    throw error;
  }
}
