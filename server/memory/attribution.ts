// Who holds the memory of a replayed run: its lines and its layers.
import type { Place } from "../shared/place";
import type { LineMemory, MemoryReport, ModuleMemory } from "../shared/report";
import type { Allocation, LayerScope } from "./log";
import { markAt, ROLES, type Schedule, Step } from "./schedule";

interface Tally<Row> {
  row: Row;
  savedNow: number;
  parent?: Tally<Row>;
}

type Holder = Tally<{ savedBytes: number; bytesAtPeak: number }>;

function addSaved(holder: Holder, bytes: number): void {
  holder.savedNow += bytes;
  if (holder.savedNow > holder.row.savedBytes) holder.row.savedBytes = holder.savedNow;
}

class Holders {
  readonly lines: Tally<LineMemory>[] = [];
  /** By class and path, since a layer's scope may be a new object on each call. */
  readonly modules = new Map<string, Tally<ModuleMemory>>();
  private readonly byFile = new Map<string, Map<number, Tally<LineMemory>>>();
  private readonly byScope = new Map<LayerScope, Tally<ModuleMemory>>();

  addSaved({ place, scope }: Allocation, bytes: number): void {
    addSaved(this.ofLine(place), bytes);
    for (let holder = scope && this.ofScope(scope); holder; holder = holder.parent) addSaved(holder, bytes);
  }

  addAtPeak({ place, scope }: Allocation, bytes: number): void {
    this.ofLine(place).row.bytesAtPeak += bytes;
    for (let holder = scope && this.ofScope(scope); holder; holder = holder.parent) holder.row.bytesAtPeak += bytes;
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

const ACTIVATION = ROLES.indexOf("activation");

/**
 * Reports each rise and fall in what is kept for backward. A backward pass releases its tensors, though a variable may
 * hold one into the next forward pass; it counts again only if it is still there for the next backward pass.
 */
function forEachSavedChange(schedule: Schedule, change: (allocation: Allocation, bytes: number) => void): void {
  const { allocations, steps, subjects, roles, bytes } = schedule;
  const states = new Uint8Array(allocations.length).fill(Saved.No);
  /** Those that were kept or released at the latest mark, or have been made since. */
  let counted: number[] = [];
  const moveAll = (from: Saved, to: Saved): void => {
    counted = counted.filter((index) => states[index] !== Saved.No);
    for (const index of counted) {
      if (states[index] !== from) continue;
      states[index] = to;
      change(allocations[index], to === Saved.Kept ? bytes[index] : -bytes[index]);
    }
  };
  for (let position = 0; position < steps.length; position++) {
    const mark = markAt(schedule, position);
    if (mark === "backwardEnd") moveAll(Saved.Kept, Saved.Released);
    else if (mark === "backwardStart") moveAll(Saved.Released, Saved.Kept);
    const index = subjects[position];
    if (mark || roles[index] !== ACTIVATION) continue;
    const isMade = steps[position] === Step.Allocate;
    if (isMade) {
      counted.push(index);
      change(allocations[index], bytes[index]);
    } else if (states[index] === Saved.Kept) change(allocations[index], -bytes[index]);
    states[index] = isMade ? Saved.Kept : Saved.No;
  }
}

/** `grantedBytes` is by allocation, and `peakStep` is a position in the schedule. */
export function attribute(
  schedule: Schedule,
  grantedBytes: Float64Array,
  peakStep: number,
): Pick<MemoryReport, "activationBytes" | "lines" | "modules"> {
  const { allocations, steps, subjects } = schedule;
  const holders = new Holders();
  const all: Holder = { row: { savedBytes: 0, bytesAtPeak: 0 }, savedNow: 0 };
  forEachSavedChange(schedule, (allocation, bytes) => {
    holders.addSaved(allocation, bytes);
    addSaved(all, bytes);
  });
  const isLiveAtPeak = new Uint8Array(allocations.length);
  for (let position = 0; position <= peakStep; position++)
    if (steps[position] !== Step.Mark) isLiveAtPeak[subjects[position]] = steps[position] === Step.Allocate ? 1 : 0;
  for (let index = 0; index < allocations.length; index++)
    if (isLiveAtPeak[index] && grantedBytes[index] > 0) holders.addAtPeak(allocations[index], grantedBytes[index]);
  return {
    activationBytes: all.row.savedBytes,
    lines: heaviestFirst(holders.lines),
    modules: heaviestFirst(holders.modules.values()),
  };
}
