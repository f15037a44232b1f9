// The `accumulate` fix: smaller micro-batches at the same effective batch size.
import { argumentOf, contains, lineOf, scopeOf, siblingsOf, statementOf } from "../../flow/tree";
import type { Call } from "../../syntax/ast";
import type { Draft } from "../draft";
import type { Patch } from "../editing/patch";
import { isLoop, statementsAround } from "../editing/queries";
import { AlreadyApplied, Refusal } from "../editing/refusal";
import { knobsOf } from "../knobs";
import { type BatchKnob, batchSizeKnobs } from "../knobs/batch-size";
import { type Optimisation, type Proposal, refused } from "../proposal";
import { hasCallAt, isFreeToSet, LIGHTNING_TRAINER, PADDLE_TRAINING_ARGUMENTS, TRAINING_ARGUMENTS } from "../trainers";
import { isInTrainingStep, mayStepOptimizer, stepGroupsOf, type TrainingStep } from "../training-step";
import { isSplit, splitStep } from "./split";

const DEFAULT_PARTS = 4;
const ACCUMULATION_NAME = /(^|_)(accum\w*|update_freq|grad_acc(_steps)?)$/;
const TRAINERS = [TRAINING_ARGUMENTS, PADDLE_TRAINING_ARGUMENTS, LIGHTNING_TRAINER];

const titleFor = (parts: number): string => `Accumulate gradients over ${parts} micro-batches`;

function soleBatchKnob(draft: Draft): BatchKnob {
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

/** Divides the batch size at its source, and has `setSteps` multiply the steps to accumulate over. */
function dividing(draft: Draft, wanted: number, setSteps: (patch: Patch, parts: number) => void): Proposal {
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
    };
  } catch (error) {
    if (error instanceof Refusal) return refused(error);
    throw error;
  }
}

function trainerProposal(draft: Draft, call: Call, wanted: number, mayRepeat: boolean): Proposal {
  const keyword = draft.project.isCallTo(call, LIGHTNING_TRAINER)
    ? "accumulate_grad_batches"
    : "gradient_accumulation_steps";
  if (!isFreeToSet(call, keyword))
    return refused(new Refusal(`the script works out ${keyword} itself on line ${lineOf(call)}`));
  const current = Number(draft.project.constantOf(argumentOf(call, keyword)) ?? 1);
  if (current > 1 && !mayRepeat) throw new AlreadyApplied(`line ${lineOf(call)} already accumulates gradients`);
  return dividing(draft, wanted, (patch, parts) => patch.at(call).setKeyword(call, keyword, String(current * parts)));
}

/** "loop" when micro-batches run in a loop of their own, and "condition" when the update waits for some of them. */
function existingAccumulation(draft: Draft, { statement }: TrainingStep): "loop" | "condition" | undefined {
  const updates = scopeOf(statement).calls.filter((call) => mayStepOptimizer(draft.project, call));
  const loop = statementsAround(statement).find(isLoop);
  if (updates.length === 0) return undefined;
  if (loop && !updates.some((update) => contains(loop, update))) return "loop";
  return updates.some((update) => siblingsOf(statementOf(update)) === siblingsOf(statement)) ? undefined : "condition";
}

/** With `mayRepeat`, a script that already accumulates is made to accumulate more. */
export function accumulationProposals(draft: Draft, wanted: number, mayRepeat = false): Proposal[] {
  const configured = TRAINERS.flatMap((pattern) => draft.callsTo(pattern));
  const groups = stepGroupsOf(draft);
  const existing = groups.flat().map((step) => existingAccumulation(draft, step));
  const knobs = knobsOf(draft).filter(
    ({ name, value }) => ACCUMULATION_NAME.test(name) && !name.startsWith("eval") && typeof value === "number",
  );
  const [knob] = knobs;
  const isAccumulating = groups.flat().some(isSplit) || (knob ? Number(knob.value) > 1 : existing.some(Boolean));
  if (isAccumulating && !(mayRepeat && knob)) throw new AlreadyApplied("the script already accumulates gradients");
  const switches = knob ? [dividing(draft, wanted, (patch, parts) => knob.set(patch, Number(knob.value) * parts))] : [];
  if (configured.length > 0)
    return switches.length > 0 ? switches : [trainerProposal(draft, configured[0], wanted, mayRepeat)];
  if (groups.length === 0) throw new Refusal("no backward pass was found in the script or the files that it imports");
  if (existing.includes("loop")) return switches;
  const parts = Math.min(wanted, draft.estimate?.batch?.size ?? wanted);
  if (parts < 2) throw new Refusal("the batch holds a single sample");
  const split: Proposal = {
    title: titleFor(parts),
    edit(patch) {
      for (const steps of groups) {
        if (steps.length > 1)
          throw new Refusal(`the step on line ${lineOf(steps[0].backward)} has several backward passes`);
        splitStep(draft, patch, steps[0], parts);
      }
    },
  };
  // Changing the file's switch and the command line's batch size would leave the two to be kept in step by hand.
  const isBatchGiven = switches.length > 0 && batchSizeKnobs(draft).some(({ isGiven }) => isGiven) && !knob.isGiven;
  return isBatchGiven || !existing.includes("condition") ? [split] : [...switches, split];
}

export const accumulate: Optimisation = {
  name: "accumulate",
  title: "Accumulate gradients over micro-batches",
  cost: "Micro-batches use the GPU less fully; BatchNorm and losses that compare samples see only a micro-batch.",
  changesNumerics: true,
  appliesAt: (file, line, project) => isInTrainingStep(project, file, line) || hasCallAt(project, file, line, TRAINERS),
  propose: (draft) => accumulationProposals(draft, DEFAULT_PARTS),
};
