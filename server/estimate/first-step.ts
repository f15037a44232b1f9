// The peak of a run's first optimizer step, for showing while a slow estimate goes on.
import { currentTick, settleLifetimes, ticksIntoRun } from "../memory/lifetimes";
import { Allocation, type Mark, timeOfDeath } from "../memory/log";
import { run } from "../python";
import type { RunHost } from "./host";

/** A run that has come this far with less work will end before the figure could be read. */
const SLOW_STEP_WORK = 40_000;

/** Of the first device. It leaves the log as it is. */
function peakSoFar(host: RunHost): number {
  // By tick. A block that is freed after one tick is gone at the next.
  const changes = new Float64Array(ticksIntoRun(currentTick()) + 2);
  const deaths = new Float64Array(changes.length).fill(NaN);
  settleLifetimes(host.roots(), (object, diedAt) => {
    if (object instanceof Allocation) deaths[ticksIntoRun(object.allocatedAt)] = timeOfDeath(object, diedAt);
  });
  for (const event of host.log.events) {
    if (!(event instanceof Allocation) || event.device !== 0) continue;
    const madeAt = ticksIntoRun(event.allocatedAt);
    const freedAt = Number.isNaN(deaths[madeAt]) ? event.freedAt : deaths[madeAt];
    changes[madeAt] += event.bytes;
    if (freedAt < Infinity) changes[Math.max(ticksIntoRun(freedAt), madeAt) + 1] -= event.bytes;
  }
  let [live, peak] = [0, 0];
  for (const bytes of changes) peak = Math.max(peak, (live += bytes));
  return peak;
}

export function reportFirstStep(host: RunHost, report: (peakBytes: number) => void): void {
  const { log } = host;
  const { onMark } = log;
  const reportAtStepEnd = (mark: Mark): void => {
    const bytes = mark === "stepEnd" && log.stepCount === 1 && run.work >= SLOW_STEP_WORK ? peakSoFar(host) : 0;
    if (bytes > 0) report(bytes);
    onMark?.(mark);
  };
  log.onMark = reportAtStepEnd;
}
