// The memory of a replayed run by role, over the training step that holds its peak.
import type { Breakdown, MemoryReport, TimelinePoint } from "../shared/report";
import { changeAt, markAt, ROLES, type Schedule, Step } from "./schedule";

/** Each bucket of the timeline keeps its lowest and highest point. */
const TIMELINE_BUCKETS = 150;

/** The positions of the points to draw, in order. */
function timelinePositions(schedule: Schedule, grantedBytes: Float64Array, peakStep: number): number[] {
  const { steps } = schedule;
  let start = peakStep;
  while (start > 0 && markAt(schedule, start) !== "stepEnd") start--;
  let end = peakStep;
  while (end < steps.length && markAt(schedule, end) !== "stepEnd") end++;

  const positions = new Set([peakStep]);
  const bucketSize = Math.ceil((end - start) / TIMELINE_BUCKETS);
  let level = 0;
  for (let bucket = start; bucket < end; bucket += bucketSize) {
    const lowest = { position: peakStep, level: Infinity };
    const highest = { position: peakStep, level: -Infinity };
    for (let position = bucket; position < Math.min(bucket + bucketSize, end); position++) {
      if (steps[position] === Step.Mark) continue;
      level += changeAt(schedule, position, grantedBytes);
      if (level < lowest.level) [lowest.position, lowest.level] = [position, level];
      if (level > highest.level) [highest.position, highest.level] = [position, level];
    }
    positions.add(lowest.position).add(highest.position);
  }
  return [...positions].sort((a, b) => a - b);
}

function breakdownOf(byRole: Float64Array): Breakdown {
  const breakdown = {} as Breakdown;
  ROLES.forEach((role, index) => (breakdown[role] = byRole[index]));
  return breakdown;
}

export function timelineOf(
  schedule: Schedule,
  grantedBytes: Float64Array,
  peakStep: number,
): Pick<MemoryReport, "peak" | "timeline"> {
  let peak: TimelinePoint | null = null;
  const timeline: TimelinePoint[] = [];
  if (peakStep < 0) return { peak, timeline };
  const { allocations, steps, subjects, roles, phases } = schedule;
  const live = new Float64Array(ROLES.length);
  let [position, latestAllocation, marksPassed] = [0, 0, 0];
  for (const drawn of timelinePositions(schedule, grantedBytes, peakStep)) {
    for (; position <= drawn; position++) {
      if (steps[position] === Step.Mark) marksPassed++;
      else live[roles[subjects[position]]] += changeAt(schedule, position, grantedBytes);
      if (steps[position] === Step.Allocate) latestAllocation = subjects[position];
    }
    const { file, line } = allocations[latestAllocation].place;
    const point = { file, line, phase: phases[marksPassed], breakdown: breakdownOf(live) };
    timeline.push(point);
    if (drawn === peakStep) peak = point;
  }
  return { peak, timeline };
}
