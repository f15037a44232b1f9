// Follows the memory of one loop, to tell when it repeats and to extrapolate it over a jump.
import { Allocation, type AllocationLog, type MarkEvent } from "../memory/log";
import { assume, mix, pin, run, type Value } from "../python";
import { carriedBox } from "../python/loops/varying";
import type { LoopObserver, PassMemory, Progress, SkippedPasses } from "../python/runtime/host";
import { type Storage, Tensor } from "../tensor";
import type { Influence } from "../tensor/values";

/** This close to `--steps`, every step runs, so that the allocator goes through what a measured run does. */
const EXACT_STEPS = 8;
/** Even a scalar takes a block this large. */
const SMALLEST_BLOCK_BYTES = 512;
/** Visiting this many objects takes about as long as one step of the interpreter. */
const OBJECTS_PER_STEP = 32;
/** Extrapolated growth is listed once it is this share of what is allocated. */
const NOTABLE_GROWTH = 0.01;
/** The allocator takes no less than this from the device at a time. */
const SMALLEST_SEGMENT_BYTES = 2 << 20;

/** What the loops of one run share. */
export interface LoopLedger {
  readonly log: AllocationLog;
  roots(): unknown[];
  /** Optimizer steps until the run must stop. */
  stepsLeft: number;
  /** Bytes gained per optimizer step, or per iteration where nothing trains. */
  growth: { training: number; other: number };
}

export const pinning =
  (box: Value): Influence =>
  () =>
    pin(box);

/** A tensor that outlives a pass and is written in it, such as a counter, is state that the loop does not follow. */
export function influenceOfWrite(storage: Storage): Influence | undefined {
  for (let tracer = run.loop?.tracer; tracer; tracer = tracer.outer) {
    if (tracer.pass && storage.id <= tracer.hostStart) return pinning(carriedBox(storage, tracer.pass));
  }
  return undefined;
}

/** A library's loop that runs no layer, as when it gathers micro-batches, is nothing that the user would call a step. */
function isStep(events: Iterable<Allocation | MarkEvent>): boolean {
  return run.frame?.layout.origin === "user" || [...events].some((event) => event instanceof Allocation && event.scope);
}

export class LoopMemory implements LoopObserver {
  isCreeping = false;
  private readonly seenWork = new Set<number>();
  private readonly seenSizes = new Set<number>();
  private latest: PassMemory | undefined;
  private liveBytes: number | undefined;
  /** What was live when it last rose notably. */
  private levelBytes = 0;
  private stepCount: number | undefined;
  /** What each of the last two passes gained at least. */
  private steadyGain = 0;
  /** Something that a growing pass left behind. Extrapolated growth lives as long as it does. */
  private survivor: Allocation | undefined;

  /** What the last pass of new work allocated, and how much more that was than the one before. */
  private allocated = { bytes: NaN, rise: NaN };

  /** Once a loop has trained, all its passes are measured. */
  private hasTrained = false;
  private readonly firstStepCount: number;

  constructor(private readonly ledger: LoopLedger) {
    this.firstStepCount = ledger.log.stepCount;
  }

  get isGrowing(): boolean {
    return this.steadyGain > 0;
  }

  get isUnlimited(): boolean {
    return this.ledger.stepsLeft === Infinity;
  }

  measure(start: Progress, remaining: number): PassMemory | undefined {
    const { log } = this.ledger;
    const trains = log.stepCount + log.backwardCount !== start.trainingCount;
    const work = (log.digest - start.digest) | 0;
    const optimizerSteps = log.stepCount - (this.stepCount ?? log.stepCount);
    const isNewWork = !this.seenWork.has(work);
    this.seenWork.add(work);
    this.stepCount = log.stepCount;
    // Layers in a stack leave memory the same but are not alike, so outside training the work must repeat too.
    const isUnsettled = isNewWork && !trains && !this.hasTrained;
    this.isCreeping = isUnsettled && this.onlyCreeps(start, remaining);
    if (isUnsettled && !this.isCreeping) return (this.latest = this.liveBytes = undefined);
    this.hasTrained ||= trains;
    const { live, state } = this.survey();
    const bytes = live.reduce((sum, allocation) => sum + Math.max(allocation.bytes, SMALLEST_BLOCK_BYTES), 0);
    const isFirst = this.liveBytes === undefined;
    const gainedBytes = bytes - (this.liveBytes ?? bytes);
    const hasRisen = bytes > (1 + NOTABLE_GROWTH) * this.levelBytes;
    if (hasRisen) this.levelBytes = bytes;
    const memory = { state, work, optimizerSteps, gainedBytes, hasRisen, isAtEarlierSize: this.seenSizes.has(bytes) };
    if (gainedBytes > 0) this.noteGrowth(memory, trains, live, start);
    else this.steadyGain = 0;
    this.seenSizes.add((this.liveBytes = bytes));
    this.latest = memory;
    // With nothing to compare the size with, the pass may have gained anything.
    return isFirst && !trains ? undefined : memory;
  }

  /** An evaluation that appends to a history never repeats, though all that it will ever add may be next to nothing. */
  private onlyCreeps(start: Progress, remaining: number): boolean {
    const { events, stepCount } = this.ledger.log;
    if (stepCount === 0 || start.isInsideLayer) return false;
    const before = this.allocated;
    const made = events.slice(start.eventCount).filter((event) => event instanceof Allocation);
    const bytes = made.reduce((sum, allocation) => sum + allocation.bytes, 0);
    const rise = bytes - before.bytes;
    this.allocated = { bytes, rise };
    return rise > 0 && rise === before.rise && rise * remaining < SMALLEST_SEGMENT_BYTES;
  }

  private survey(): { live: Allocation[]; state: number } {
    const live: Allocation[] = [];
    let [state, objects] = [0, 0];
    this.ledger.log.survey(this.ledger.roots(), (object) => {
      objects++;
      if (object instanceof Allocation) live.push(object);
      else if (object instanceof Tensor && object.parameterId !== 0 && !object.base) {
        const { numel, dtype, onGpu, requiresGrad, grad } = object;
        state = (state + [numel, dtype.bytes, Number(onGpu), Number(requiresGrad), grad ? 1 : 0].reduce(mix, 1)) | 0;
      }
    });
    run.spend(Math.floor(objects / OBJECTS_PER_STEP));
    return { live, state };
  }

  private noteGrowth(
    { gainedBytes, work, optimizerSteps }: PassMemory,
    trains: boolean,
    live: Allocation[],
    start: Progress,
  ): void {
    const { log, growth } = this.ledger;
    const fresh = new Set(log.events.slice(start.eventCount));
    const distance = ({ bytes }: Allocation): number => Math.abs(bytes - gainedBytes);
    this.survivor =
      live.filter((allocation) => fresh.has(allocation)).sort((a, b) => distance(a) - distance(b))[0] ?? this.survivor;
    this.steadyGain = Math.max(0, Math.min(gainedBytes, this.latest?.gainedBytes ?? 0));
    if (gainedBytes !== this.latest?.gainedBytes || work !== this.latest.work) return;
    if (trains) growth.training = Math.max(growth.training, Math.round(gainedBytes / Math.max(1, optimizerSteps)));
    else if (isStep(fresh)) growth.other = Math.max(growth.other, gainedBytes);
  }

  optimizerStepsToSpare(): number {
    const { stepsLeft, log } = this.ledger;
    const takesSteps = (this.latest?.optimizerSteps ?? 0) > 0 || log.stepCount > this.firstStepCount;
    return stepsLeft <= EXACT_STEPS && takesSteps ? 0 : Math.max(1, stepsLeft - 1);
  }

  jump(passes: SkippedPasses[]): void {
    const { log } = this.ledger;
    const total = (each: (kind: SkippedPasses) => number): number =>
      passes.reduce((sum, kind) => sum + kind.times * each(kind), 0);
    const steps = total(({ optimizerSteps }) => optimizerSteps);
    this.stepCount = log.stepCount += steps;
    this.ledger.stepsLeft -= steps;
    const bytes = total(({ isSteady, gainedBytes }) => (isSteady ? gainedBytes : this.steadyGain));
    if (bytes <= 0 || !this.survivor || this.liveBytes === undefined) return;
    const { device, role, place } = this.survivor;
    const extra = Object.assign(log.allocate(bytes, device), { role, place });
    (this.survivor.companions ??= []).push(extra);
    if (bytes > NOTABLE_GROWTH * this.liveBytes) {
      assume(`Memory grows as this loop goes on, and is taken to keep growing for ${total(() => 1)} more passes.`);
    }
    this.liveBytes += bytes;
  }
}
