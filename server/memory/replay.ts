// Replays a closed allocation log through an allocator model. The figures mean what bench/gpu/measure.py measures.
import type { MemoryReport } from "../shared/report";
import type { MakeAllocator } from "./allocator";
import { attribute } from "./attribution";
import { ticksIntoRun } from "./lifetimes";
import type { AllocationLog } from "./log";
import { placeOnCard } from "./placement";
import { changeAt, devicesOf, markAt, ROLES, type Schedule, scheduleOf, Step } from "./schedule";
import { timelineOf } from "./timeline";

export interface ReplayOptions {
  makeAllocator: MakeAllocator;
  /** The most that the allocator of each device may reserve. */
  budgetBytes: number;
}

function peaksOf(schedule: Schedule, grantedBytes: Float64Array) {
  const { steps, subjects, marks, phases } = schedule;
  /** By the number of marks that have passed. */
  const highest = new Float64Array(phases.length);
  let marksPassed = 0;
  let allocatedBytes = 0;
  let peakAllocatedBytes = 0;
  let beforeBackwardBytes = 0;
  let trialPeakBytes = 0;
  let peakStep = -1;
  for (let position = 0; position < steps.length; position++) {
    allocatedBytes += changeAt(schedule, position, grantedBytes);
    if (steps[position] === Step.Free) continue;
    if (steps[position] === Step.Mark) {
      const { mark, trialBytes } = marks[subjects[position]];
      marksPassed++;
      if (mark === "backwardStart") beforeBackwardBytes = Math.max(beforeBackwardBytes, allocatedBytes);
      else if (trialBytes) trialPeakBytes = Math.max(trialPeakBytes, allocatedBytes + trialBytes);
    }
    highest[marksPassed] = Math.max(highest[marksPassed], allocatedBytes);
    if (allocatedBytes > peakAllocatedBytes) {
      peakAllocatedBytes = allocatedBytes;
      peakStep = position;
    }
  }
  const phasePeakBytes = { forward: 0, backward: 0, optimizer: 0 };
  phases.forEach((phase, at) => (phasePeakBytes[phase] = Math.max(phasePeakBytes[phase], highest[at])));
  return { peakAllocatedBytes, beforeBackwardBytes, phasePeakBytes, trialPeakBytes, peakStep };
}

const [PARAMETER, GRADIENT, OPTIMIZER] = (["parameter", "gradient", "optimizer"] as const).map((role) =>
  ROLES.indexOf(role),
);

/** Unrounded bytes by role, sampled around each step so that copies in passing are not counted. */
function totalsOf(schedule: Schedule, peakStep: number) {
  const { steps, subjects, marks, roles, bytes } = schedule;
  const live = new Float64Array(ROLES.length);
  const totals = { parameterBytes: 0, gradientBytes: 0, optimizerBytes: 0 };
  const sampleParameters = (): void => {
    totals.parameterBytes = Math.max(totals.parameterBytes, live[PARAMETER]);
    totals.gradientBytes = Math.max(totals.gradientBytes, live[GRADIENT]);
  };
  // Without an optimizer, the model may be gone by the end of the run, so it is also sampled while it works.
  const hasSteps = marks.some(({ mark }) => mark === "stepStart");
  let parametersAtPeak = 0;
  for (let position = 0; position < steps.length; position++) {
    const mark = markAt(schedule, position);
    if (!mark) {
      live[roles[subjects[position]]] += changeAt(schedule, position, bytes);
      if (position === peakStep) parametersAtPeak = live[PARAMETER];
    } else if (mark === (hasSteps ? "stepStart" : "backwardEnd")) sampleParameters();
    else if (mark === "backwardEnd") totals.gradientBytes = Math.max(totals.gradientBytes, live[GRADIENT]);
    else if (mark === "stepEnd") totals.optimizerBytes = Math.max(totals.optimizerBytes, live[OPTIMIZER]);
  }
  sampleParameters();
  totals.parameterBytes ||= parametersAtPeak;
  return totals;
}

function replayDevice(schedule: Schedule, options: ReplayOptions): MemoryReport {
  const { grantedBytes, peakReservedBytes, outOfMemory } = placeOnCard(
    schedule,
    options.makeAllocator,
    options.budgetBytes,
  );
  const { peakStep, ...peaks } = peaksOf(schedule, grantedBytes);
  const peakAllocation =
    schedule.steps[peakStep] === Step.Allocate && schedule.allocations[schedule.subjects[peakStep]];
  const { activationBytes, ...holders } = attribute(schedule, grantedBytes, peakStep);
  return {
    ...peaks,
    trialPeakBytes: Math.min(peaks.trialPeakBytes, options.budgetBytes),
    peakTick: peakAllocation ? ticksIntoRun(peakAllocation.allocatedAt) : 0,
    peakReservedBytes,
    ...totalsOf(schedule, peakStep),
    activationBytes,
    outOfMemory,
    ...holders,
    ...timelineOf(schedule, grantedBytes, peakStep),
  };
}

/** With several devices, the report is that of the worst: one that runs out of memory, or else the fullest. */
export function replay(log: AllocationLog, options: ReplayOptions): MemoryReport {
  const devices = devicesOf(log);
  const reports = (devices.length > 0 ? devices : [0]).map((device) => replayDevice(scheduleOf(log, device), options));
  const runsOut = (report: MemoryReport): number => (report.outOfMemory ? 1 : 0);
  return reports.sort((a, b) => runsOut(b) - runsOut(a) || b.peakAllocatedBytes - a.peakAllocatedBytes)[0];
}
