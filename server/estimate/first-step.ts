// The peak of a run's first optimizer step, for showing while a slow estimate goes on.
import { settleLifetimes } from "../memory/lifetimes";
import { Allocation } from "../memory/log";
import { run } from "../python";
import type { RunHost } from "./host";

/** A run that has come this far with less work will end before the figure could be read. */
const SLOW_STEP_WORK = 40_000;

/** Of the first device. It leaves the log as it is. */
function peakSoFar(host: RunHost): number {
  const changes: [at: number, bytes: number][] = [];
  settleLifetimes(host.roots(), (object, diedAt) => {
    if (!(object instanceof Allocation) || object.device !== 0) return;
    changes.push([object.allocatedAt, object.bytes], [Math.max(diedAt, object.allocatedAt) + 0.5, -object.bytes]);
  });
  let [live, peak] = [0, 0];
  for (const [, bytes] of changes.sort((a, b) => (a[0] === b[0] ? 0 : a[0] - b[0])))
    peak = Math.max(peak, (live += bytes));
  return peak;
}

export function reportFirstStep(host: RunHost, report: (peakBytes: number) => void): void {
  const { log } = host;
  const { onMark } = log;
  log.onMark = (mark) => {
    const bytes = mark === "stepEnd" && log.stepCount === 1 && run.work >= SLOW_STEP_WORK ? peakSoFar(host) : 0;
    if (bytes > 0) report(bytes);
    onMark?.(mark);
  };
}
