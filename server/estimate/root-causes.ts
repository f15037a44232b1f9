// Finishes a run's notes: asks about its batches, gives each note its root cause, and weighs the work that was left out.
import { askAboutBatches, forwardPasses, reachedShare } from "../bindings/batches";
import { gradientsSeen } from "../bindings/layers";
import { isAboutData, isAboutMissingFile, run } from "../python";
import type { Assumption } from "../shared/estimate";
import { session } from "../tensor";
import { asides } from "./unfollowed";

/** Models often have a head or two that training does not use. */
const NEARLY_ALL = 0.95;
const FOLLOWS = "it follows from ";

/** A note names the reason of the unknown that led to it. */
function causeOf({ message }: Assumption, reasons: string[]): string | undefined {
  return reasons.find((reason) => message.includes(reason));
}

/**
 * If gradients came through the graph to the whole model, what missing data hid was small change: a loss's labels, a
 * metric, the classes' weights. That leaves the peak open above, but it is a whole step and no mere lower bound.
 */
function excuseWorkOnLabels(notes: Assumption[]): void {
  const left = notes.filter(({ kind }) => kind === "skipped");
  const lacksData = notes.some(({ cause }) => cause !== undefined && isAboutData(cause));
  if (
    left.length === 0 ||
    !lacksData ||
    session.log.stepCount === 0 ||
    reachedShare(run.state(gradientsSeen)) < NEARLY_ALL
  )
    return;
  const { notesBeforeForward, hasLostLayer } = forwardPasses();
  const afterForward = notes.slice(notesBeforeForward);
  const isExcused = ({ cause }: Assumption): boolean =>
    cause !== undefined && (isAboutData(cause) || run.reasons.has(FOLLOWS + cause));
  const sparesModel = (note: Assumption): boolean => afterForward.includes(note) || run.state(asides).has(note.message);
  if (hasLostLayer || !left.every((note) => sparesModel(note) && isExcused(note))) return;
  for (const note of left) note.kind = "assumed";
  run.doubts.isOpenAbove = true;
}

export function finishNotes(): void {
  askAboutBatches();
  const notes = [...run.notes.values()];
  if (notes.length === 0) return;
  const reasons = [...run.reasons].map((reason) => reason.replace(FOLLOWS, "")).sort((a, b) => b.length - a.length);
  for (const note of notes) {
    const cause = causeOf(note, reasons);
    if (cause !== undefined) note.cause = cause;
  }
  excuseWorkOnLabels(notes);
  // A dataset that is not here is missed under many names.
  const missing = notes.filter(({ cause }) => cause !== undefined && isAboutMissingFile(cause));
  const [{ cause: first } = { cause: undefined }] = missing;
  for (const note of missing) note.cause = first;
}
