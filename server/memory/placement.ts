// Takes an allocator model through one device's schedule.
import type { MemoryReport } from "../shared/report";
import { checkProgress } from "../shared/watchdog";
import type { Allocator, Block, MakeAllocator } from "./allocator";
import type { Allocation } from "./log";
import { markAt, positionsBetween, type Schedule, Step } from "./schedule";
import { replayPasses, type SkippedPasses, skippedPassesOf } from "./skipped-passes";

export interface Placement {
  /** What each allocation was given; 0 for scratch space that was refused. */
  grantedBytes: Float64Array;
  peakReservedBytes: number;
  outOfMemory: MemoryReport["outOfMemory"];
}

class Placer implements Placement {
  readonly grantedBytes: Float64Array;
  peakReservedBytes = 0;
  outOfMemory: Placement["outOfMemory"] = null;
  private readonly blocks: (Block | undefined)[];

  constructor(
    private readonly schedule: Schedule,
    skips: readonly SkippedPasses[],
    private readonly allocator: Allocator,
    private readonly withScratch: boolean,
  ) {
    const { allocations, steps } = schedule;
    this.grantedBytes = new Float64Array(allocations.length);
    this.blocks = allocations.map(() => undefined);
    const starts = new Map(skips.map((skip) => [skip.from, skip]));
    for (let at = 0; at < steps.length && !this.outOfMemory; at++) {
      checkProgress(at + 1);
      const skip = starts.size > 0 ? starts.get(at) : undefined;
      if (skip) this.takeSkipped(skip);
      at = skip?.to ?? at;
      if (at < steps.length) this.take(at);
    }
  }

  private take(position: number): void {
    const { allocator, blocks, schedule } = this;
    const mark = markAt(schedule, position);
    if (mark) return mark === "emptyCache" ? allocator.emptyCache() : allocator.catchUp?.();
    const index = schedule.subjects[position];
    const allocation = schedule.allocations[index];
    const { bytes, role, cache, isShared } = allocation;
    if (schedule.steps[position] === Step.Free) {
      const block = blocks[index];
      if (block) allocator.free(block, isShared);
      blocks[index] = undefined;
    } else if (role !== "scratch" || this.withScratch) {
      const block = allocator.allocate(bytes, cache);
      if (block) this.grant(index, block);
      else if (role !== "scratch") this.refuse(allocation, bytes);
    }
  }

  /** The tensors from before the passes go first. The grown ones then take over the blocks of the last pass. */
  private takeSkipped(skip: SkippedPasses): void {
    const { steps, subjects, bytes: sizes } = this.schedule;
    const standIns = positionsBetween(skip.from, skip.to);
    for (const position of standIns) if (steps[position] === Step.Free) this.take(position);
    const { carried, peakReservedBytes, refused } = replayPasses(skip, this.allocator);
    this.peakReservedBytes = Math.max(this.peakReservedBytes, peakReservedBytes);
    if (refused) return this.refuse(refused.allocation, refused.bytes);
    const unmatched = standIns.filter((position) => {
      const index = subjects[position];
      const at = steps[position] === Step.Allocate ? carried.findIndex(({ bytes }) => bytes === sizes[index]) : -1;
      if (at >= 0) this.grant(index, carried.splice(at, 1)[0].block);
      return at < 0;
    });
    for (const { block } of carried) this.allocator.free(block);
    for (const position of unmatched) this.take(position);
  }

  private grant(index: number, block: Block): void {
    this.blocks[index] = block;
    this.grantedBytes[index] = block.bytes;
    this.peakReservedBytes = Math.max(this.peakReservedBytes, this.allocator.reservedBytes);
  }

  private refuse({ place: { file, line } }: Allocation, requestBytes: number): void {
    this.outOfMemory ??= { file, line, requestBytes, allocatedBytes: this.allocator.allocatedBytes };
  }
}

/** A run that does not fit is given the figures that it would reach on a card large enough. */
export function placeOnCard(schedule: Schedule, makeAllocator: MakeAllocator, budgetBytes: number): Placement {
  const skips = schedule.skips.flatMap((skip) => skippedPassesOf(schedule, skip) ?? []);
  const place = (limitBytes: number, withScratch: boolean): Placement =>
    new Placer(schedule, skips, makeAllocator(limitBytes), withScratch);
  let placement = place(budgetBytes, true);
  if (placement.outOfMemory && schedule.allocations.some(({ role }) => role === "scratch")) {
    placement = place(budgetBytes, false);
  }
  if (!placement.outOfMemory) return placement;
  const { grantedBytes, peakReservedBytes } = place(Infinity, true);
  return { grantedBytes, peakReservedBytes, outOfMemory: placement.outOfMemory };
}
