// One device's share of a closed log, in the order its allocator sees it.
import type { Phase, Role } from "../shared/report";
import { Allocation, type AllocationLog, type Mark, type MarkEvent, type Skip } from "./log";

export const enum Step {
  Allocate,
  Free,
  Mark,
}

export const ROLES: readonly Role[] = [
  "parameter",
  "buffer",
  "gradient",
  "optimizer",
  "activation",
  "workspace",
  "scratch",
  "temporary",
];

/** It is in columns, since each report goes through its hundreds of thousands of steps several times. */
export interface Schedule {
  allocations: Allocation[];
  /** By allocation. */
  bytes: Float64Array;
  /** By allocation, its place in `ROLES`. */
  roles: Uint8Array;
  marks: MarkEvent[];
  /** By the number of marks that have passed. */
  phases: Phase[];
  /** By position, the `Step`. */
  steps: Uint8Array;
  /** By position, the index of the step's allocation or mark. */
  subjects: Int32Array;
  skips: readonly Skip[];
}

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

/** The indices of the finite ticks, earliest first. Ticks are dense, so they are counted and not compared. */
function inOrderOf(ticks: Float64Array): Int32Array {
  let [first, last] = [Infinity, -Infinity];
  for (let index = 0; index < ticks.length; index++) {
    first = Math.min(first, ticks[index]);
    if (ticks[index] < Infinity) last = Math.max(last, ticks[index]);
  }
  const starts = new Int32Array(Math.max(0, last - first + 1) + 1);
  for (let index = 0; index < ticks.length; index++) if (ticks[index] < Infinity) starts[ticks[index] - first + 1]++;
  for (let tick = 1; tick < starts.length; tick++) starts[tick] += starts[tick - 1];
  const order = new Int32Array(starts[starts.length - 1]);
  for (let index = 0; index < ticks.length; index++)
    if (ticks[index] < Infinity) order[starts[ticks[index] - first]++] = index;
  return order;
}

export function scheduleOf(log: AllocationLog, device: number): Schedule {
  const allocations = log.events.filter(
    (event): event is Allocation => event instanceof Allocation && event.device === device && event.bytes > 0,
  );
  const count = allocations.length;
  const [bytes, freedAt, roles] = [new Float64Array(count), new Float64Array(count), new Uint8Array(count)];
  for (let index = 0; index < count; index++) {
    const allocation = allocations[index];
    bytes[index] = allocation.bytes;
    freedAt[index] = Math.max(allocation.freedAt, allocation.allocatedAt);
    roles[index] = ROLES.indexOf(allocation.role);
  }
  const marks = outerMarks(log);
  const frees = inOrderOf(freedAt);

  const steps = new Uint8Array(count + frees.length + marks.length);
  const subjects = new Int32Array(steps.length);
  let [nextAllocation, nextFree, nextMark] = [0, 0, 0];
  for (let position = 0; position < steps.length; position++) {
    const allocationAt = nextAllocation < count ? allocations[nextAllocation].allocatedAt : Infinity;
    const markedAt = nextMark < marks.length ? marks[nextMark].at : Infinity;
    if (nextFree < frees.length && freedAt[frees[nextFree]] < Math.min(allocationAt, markedAt)) {
      steps[position] = Step.Free;
      subjects[position] = frees[nextFree++];
    } else if (markedAt < allocationAt) {
      steps[position] = Step.Mark;
      subjects[position] = nextMark++;
    } else {
      steps[position] = Step.Allocate;
      subjects[position] = nextAllocation++;
    }
  }
  return { allocations, bytes, roles, marks, phases: phasesOf(marks), steps, subjects, skips: log.skips };
}

/** The mark at `position`, if that step is one. */
export function markAt({ steps, subjects, marks }: Schedule, position: number): Mark | undefined {
  return steps[position] === Step.Mark ? marks[subjects[position]].mark : undefined;
}

/** What the step at `position` adds to the memory in use, given the size of each allocation. */
export function changeAt({ steps, subjects }: Schedule, position: number, sizes: Float64Array): number {
  if (steps[position] === Step.Mark) return 0;
  return steps[position] === Step.Allocate ? sizes[subjects[position]] : -sizes[subjects[position]];
}

export function positionsBetween(from: number, to: number): number[] {
  return Array.from({ length: to - from }, (_, offset) => from + offset);
}
