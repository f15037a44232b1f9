// Who holds the memory of a replayed run: lines, layers, and roles over time.
import type { Place } from "../shared/place";
import type { Breakdown, LineMemory, ModuleMemory, TimelinePoint } from "../shared/report";
import type { Allocation, LayerScope } from "./log";
import type { Schedule } from "./schedule";

/** Each bucket of the timeline keeps its lowest and highest point. */
const TIMELINE_BUCKETS = 150;

export const emptyBreakdown = (): Breakdown => ({
  parameter: 0,
  buffer: 0,
  gradient: 0,
  optimizer: 0,
  activation: 0,
  workspace: 0,
  scratch: 0,
  temporary: 0,
});

interface Tally<Row> {
  row: Row;
  savedNow: number;
  parent?: Tally<Row>;
}

type Holder = Tally<{ savedBytes: number; bytesAtPeak: number }>;

class Holders {
  readonly lines: Tally<LineMemory>[] = [];
  /** By class and path, since a layer's scope may be a new object on each call. */
  readonly modules = new Map<string, Tally<ModuleMemory>>();
  private readonly byFile = new Map<string, Map<number, Tally<LineMemory>>>();
  private readonly byScope = new Map<LayerScope, Tally<ModuleMemory>>();

  addSaved(allocation: Allocation, bytes: number): void {
    this.forEach(allocation, (holder) => {
      holder.savedNow += bytes;
      holder.row.savedBytes = Math.max(holder.row.savedBytes, holder.savedNow);
    });
  }

  addAtPeak(allocation: Allocation, bytes: number): void {
    this.forEach(allocation, (holder) => (holder.row.bytesAtPeak += bytes));
  }

  private forEach({ place, scope }: Allocation, visit: (holder: Holder) => void): void {
    visit(this.ofLine(place));
    for (let holder = scope && this.ofScope(scope); holder; holder = holder.parent) visit(holder);
  }

  private ofLine({ file, line }: Place): Tally<LineMemory> {
    let inFile = this.byFile.get(file);
    if (!inFile) this.byFile.set(file, (inFile = new Map()));
    let tally = inFile.get(line);
    if (!tally) {
      tally = { row: { file, line, savedBytes: 0, bytesAtPeak: 0 }, savedNow: 0 };
      inFile.set(line, tally);
      this.lines.push(tally);
    }
    return tally;
  }

  private ofScope(scope: LayerScope): Tally<ModuleMemory> {
    let tally = this.byScope.get(scope);
    if (tally) return tally;
    const parent = scope.parent && this.ofScope(scope.parent);
    const { path, className } = scope.describe();
    const key = `${className} ${path}`;
    tally = this.modules.get(key) ?? { row: { path, className, savedBytes: 0, bytesAtPeak: 0 }, savedNow: 0, parent };
    this.modules.set(key, tally);
    this.byScope.set(scope, tally);
    return tally;
  }
}

function heaviestFirst<Row extends Holder["row"]>(tallies: Iterable<Tally<Row>>): Row[] {
  const weight = (row: Row): number => Math.max(row.savedBytes, row.bytesAtPeak);
  return Array.from(tallies, (tally) => tally.row).sort((a, b) => weight(b) - weight(a));
}

const enum Saved {
  No,
  Kept,
  Released,
}

/**
 * Reports each rise and fall in what is kept for backward. A backward pass releases its tensors, though a variable may
 * hold one into the next forward pass; it counts again only if it is still there for the next backward pass.
 */
export function forEachSavedChange(
  { allocations, steps }: Schedule,
  change: (allocation: Allocation, bytes: number) => void,
): void {
  const states = Array<Saved>(allocations.length).fill(Saved.No);
  /** Those that were kept or released at the latest mark, or have been made since. */
  let counted: number[] = [];
  const moveAll = (from: Saved, to: Saved): void => {
    counted = counted.filter((index) => states[index] !== Saved.No);
    for (const index of counted) {
      if (states[index] !== from) continue;
      states[index] = to;
      change(allocations[index], to === Saved.Kept ? allocations[index].bytes : -allocations[index].bytes);
    }
  };
  for (const step of steps) {
    if (step.kind === "mark") {
      if (step.event.mark === "backwardEnd") moveAll(Saved.Kept, Saved.Released);
      else if (step.event.mark === "backwardStart") moveAll(Saved.Released, Saved.Kept);
      continue;
    }
    const { index } = step;
    const allocation = allocations[index];
    if (allocation.role !== "activation") continue;
    if (step.kind === "allocate") {
      counted.push(index);
      change(allocation, allocation.bytes);
    } else if (states[index] === Saved.Kept) change(allocation, -allocation.bytes);
    states[index] = step.kind === "allocate" ? Saved.Kept : Saved.No;
  }
}

/** `grantedBytes` is by allocation, and `peakStep` indexes the schedule's steps. */
export function attribute(
  schedule: Schedule,
  grantedBytes: Float64Array,
  peakStep: number,
): { lines: LineMemory[]; modules: ModuleMemory[] } {
  const { allocations, steps } = schedule;
  const holders = new Holders();
  forEachSavedChange(schedule, (allocation, bytes) => holders.addSaved(allocation, bytes));
  const isLiveAtPeak = new Uint8Array(allocations.length);
  steps.forEach((step, position) => {
    if (step.kind !== "mark" && position <= peakStep) isLiveAtPeak[step.index] = step.kind === "allocate" ? 1 : 0;
  });
  allocations.forEach((allocation, index) => {
    if (isLiveAtPeak[index] && grantedBytes[index] > 0) holders.addAtPeak(allocation, grantedBytes[index]);
  });
  return { lines: heaviestFirst(holders.lines), modules: heaviestFirst(holders.modules.values()) };
}

/** The positions in `steps` of the points to draw: the extremes of the training step that holds the peak. */
function timelinePositions({ steps }: Schedule, grantedBytes: Float64Array, peakStep: number): Set<number> {
  const endsStep = (position: number): boolean => {
    const step = steps[position];
    return step.kind === "mark" && step.event.mark === "stepEnd";
  };
  let start = peakStep;
  while (start > 0 && !endsStep(start)) start--;
  let end = peakStep;
  while (end < steps.length && !endsStep(end)) end++;

  const positions = new Set([peakStep]);
  const bucketSize = Math.ceil((end - start) / TIMELINE_BUCKETS);
  let level = 0;
  for (let bucket = start; bucket < end; bucket += bucketSize) {
    let lowest = { position: -1, level: Infinity };
    let highest = { position: -1, level: -Infinity };
    for (let position = bucket; position < Math.min(bucket + bucketSize, end); position++) {
      const step = steps[position];
      if (step.kind === "mark") continue;
      level += step.kind === "allocate" ? grantedBytes[step.index] : -grantedBytes[step.index];
      if (level < lowest.level) lowest = { position, level };
      if (level > highest.level) highest = { position, level };
    }
    positions.add(lowest.position).add(highest.position);
  }
  return positions;
}

export function timelineOf(
  schedule: Schedule,
  grantedBytes: Float64Array,
  peakStep: number,
): { peak: TimelinePoint | null; timeline: TimelinePoint[] } {
  let peak: TimelinePoint | null = null;
  const timeline: TimelinePoint[] = [];
  if (peakStep < 0) return { peak, timeline };
  const positions = timelinePositions(schedule, grantedBytes, peakStep);
  const breakdown = emptyBreakdown();
  let place = schedule.allocations[0].place;
  let phase: TimelinePoint["phase"] = "forward";
  const end = Math.max(...positions);
  for (let position = 0; position <= end; position++) {
    const step = schedule.steps[position];
    if (step.kind === "mark") {
      phase = step.phaseAfter;
      continue;
    }
    const allocation = schedule.allocations[step.index];
    breakdown[allocation.role] += step.kind === "allocate" ? grantedBytes[step.index] : -grantedBytes[step.index];
    if (step.kind === "allocate") {
      place = allocation.place;
      phase = step.phase;
    }
    if (!positions.has(position)) continue;
    const point = { file: place.file, line: place.line, phase, breakdown: { ...breakdown } };
    timeline.push(point);
    if (position === peakStep) peak = point;
  }
  return { peak, timeline };
}
