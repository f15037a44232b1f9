// One device's share of a closed log, in the order its allocator sees it.
import type { Phase } from "../shared/report";
import { Allocation, type AllocationLog, type MarkEvent, type Skip } from "./log";

export interface Schedule {
  allocations: Allocation[];
  /** `allocate` and `free` index `allocations`. */
  steps: Step[];
  skips: readonly Skip[];
}

export type Step =
  | { kind: "allocate"; index: number; phase: Phase }
  | { kind: "free"; index: number }
  | { kind: "mark"; event: MarkEvent; phaseAfter: Phase };

export function devicesOf(log: AllocationLog): number[] {
  const devices = new Set<number>();
  for (const event of log.events) if (event instanceof Allocation) devices.add(event.device);
  return [...devices];
}

/** A stretch is named by the mark that ends it: what lies between backward and step, such as clipping, is "optimizer". */
function phasesOf(marks: MarkEvent[]): Phase[] {
  const phases = Array.from({ length: marks.length + 1 }, (): Phase => "forward");
  for (let index = marks.length - 1; index >= 0; index--) {
    const { mark } = marks[index];
    if (mark === "emptyCache") phases[index] = phases[index + 1];
    else if (mark === "backwardEnd") phases[index] = "backward";
    else if (mark !== "backwardStart") phases[index] = "optimizer";
  }
  return phases;
}

/** Reentrant checkpointing runs a backward pass inside another; only the outer one counts. */
function outerMarks(log: AllocationLog): MarkEvent[] {
  const marks: MarkEvent[] = [];
  let depth = 0;
  for (const event of log.events) {
    if (event instanceof Allocation) continue;
    if (event.mark === "backwardStart" && depth++ > 0) continue;
    if (event.mark === "backwardEnd" && --depth > 0) continue;
    marks.push(event);
  }
  return marks;
}

/** The indices of the finite ticks, earliest first. Sorting plain numbers is far quicker than with a comparison. */
function inOrderOf(ticks: Float64Array, first: number): Uint32Array {
  const { length } = ticks;
  const keys = ticks.map((tick, index) => (tick - first) * length + index).sort();
  return new Uint32Array(keys.subarray(0, keys.findLastIndex((key) => key < Infinity) + 1).map((key) => key % length));
}

export function scheduleOf(log: AllocationLog, device: number): Schedule {
  const allocations = log.events.filter(
    (event): event is Allocation => event instanceof Allocation && event.device === device && event.bytes > 0,
  );
  const marks = outerMarks(log);
  const phases = phasesOf(marks);
  const freedAt = Float64Array.from(allocations, (allocation) => Math.max(allocation.freedAt, allocation.allocatedAt));
  const frees = inOrderOf(freedAt, allocations[0]?.allocatedAt ?? 0);

  const steps: Step[] = [];
  let nextFree = 0;
  let nextMark = 0;
  const freeBefore = (time: number): void => {
    while (nextFree < frees.length && freedAt[frees[nextFree]] < time) {
      steps.push({ kind: "free", index: frees[nextFree++] });
    }
  };
  const advanceTo = (time: number): void => {
    while (nextMark < marks.length && marks[nextMark].at < time) {
      const event = marks[nextMark++];
      freeBefore(event.at);
      steps.push({ kind: "mark", event, phaseAfter: phases[nextMark] });
    }
    freeBefore(time);
  };
  allocations.forEach((allocation, index) => {
    advanceTo(allocation.allocatedAt);
    steps.push({ kind: "allocate", index, phase: phases[nextMark] });
  });
  advanceTo(Infinity);
  return { allocations, steps, skips: log.skips };
}
