import { isPython } from "../../fixes/remedies";
import { evaluationKnobsOf } from "../../fixes/remedies/sizes";
import { whereRunFails } from "../../rules/run-places";
import type { Estimate } from "../../shared/estimate";
import { formatBytes } from "../../shared/format";
import { placeOf, type TrialRule } from "./opportunities";
import { mayBeWorthwhile, reportSaving, type Run, type Saving, savingOf, wholeRunThrough } from "./savings";

/** Evaluation's peak must be this many times training's. */
const FAR_ABOVE = 1.25;

const trainingPeakOf = ({ phasePeakBytes, beforeBackwardBytes }: Estimate): number =>
  Math.max(phasePeakBytes.backward, phasePeakBytes.optimizer, beforeBackwardBytes);

/** The largest power of two at which evaluation should need no more than training, if its memory follows its batch. */
function smallerBatch(estimate: Estimate, size: number): number {
  const perBatch = estimate.peak?.breakdown.temporary ?? 0;
  const room = trainingPeakOf(estimate) - (estimate.peakAllocatedBytes - perBatch);
  return 2 ** Math.floor(Math.log2(Math.max(1, (size * room) / perBatch)));
}

/** Every file of a script is checked against the same estimate, and the trial is the same for all. */
const trials = new WeakMap<Estimate, Saving | undefined>();

function attempt(run: Run): Saving | undefined {
  const { draft, estimate } = run;
  const [knob] = draft.audit?.peaksInEvaluation ? evaluationKnobsOf(draft) : [];
  return knob && savingOf(run, { variant: "evaluation-batch", size: smallerBatch(estimate, knob.value) });
}

export const largeEvalBatch: TrialRule = {
  name: "large-eval-batch",
  check(file, context) {
    const run = wholeRunThrough(file, context);
    if (!run) return [];
    const { estimate } = run;
    const [peak, trainingPeak] = [estimate.peakAllocatedBytes, trainingPeakOf(estimate)];
    if (trainingPeak === 0 || peak < trainingPeak * FAR_ABOVE || !mayBeWorthwhile(run, peak - trainingPeak)) return [];
    if (!trials.has(estimate)) trials.set(estimate, attempt(run));
    const saving = trials.get(estimate);
    if (!saving) return [];
    // A size that comes from a configuration file or the command line is reported in the script.
    const edited = saving.outcome.change.files[0]?.file;
    const at =
      edited && isPython(edited)
        ? placeOf(saving, file)
        : whereRunFails(file, estimate, { file: edited ?? "", line: 1 });
    const message = `Evaluation peaks at ${formatBytes(peak)}, and training at only ${formatBytes(trainingPeak)}. ${saving.outcome.title}.`;
    return at ? reportSaving(at, message, saving) : [];
  },
};
