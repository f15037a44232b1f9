// Lets every phase of an analysis be cancelled, and ends one that the limits on work have failed to end.
import { Cancelled, InputError } from "./errors";

/** Of processor time, for one estimate with its reruns. The limits on work are met long before, on any usual machine. */
export const BACKSTOP_SECONDS = 120;
/** A run that was stopped still has its figures worked out. */
const GRACE_SECONDS = 30;

let isCancelled: (() => boolean) | undefined;
let deadline = Infinity;

/** Asking the system takes as long as a hundred steps of a run, and a backstop need not be exact. */
const MS_BETWEEN_READINGS = 200;
const latest = { seconds: 0, readAtMs: -Infinity };

function processorSeconds(): number {
  const now = performance.now();
  if (now - latest.readAtMs > MS_BETWEEN_READINGS)
    Object.assign(latest, { seconds: process.cpuUsage().user / 1e6, readAtMs: now });
  return latest.seconds;
}

export function cancellable<Result>(asks: (() => boolean) | undefined, body: () => Result): Result {
  const outer = isCancelled;
  isCancelled = asks ?? outer;
  try {
    return body();
  } finally {
    isCancelled = outer;
  }
}

/** Starts the clock, unless it is running. */
export function withBackstop<Result>(body: () => Result): Result {
  const outer = deadline;
  deadline = Math.min(outer, processorSeconds() + BACKSTOP_SECONDS);
  try {
    return body();
  } finally {
    deadline = outer;
  }
}

export function isOverdue(): boolean {
  return processorSeconds() > deadline;
}

export function stopIfCancelled(): void {
  if (isCancelled?.()) throw new Cancelled();
}

const ITEMS_BETWEEN_CHECKS = 1 << 14;

/** For a phase that has no result until it ends. Call it with a count of the items so far. */
export function checkProgress(count: number): void {
  if (count % ITEMS_BETWEEN_CHECKS !== 0) return;
  stopIfCancelled();
  if (processorSeconds() > deadline + GRACE_SECONDS)
    throw new InputError(`the analysis was given up after ${BACKSTOP_SECONDS + GRACE_SECONDS} s`);
}
