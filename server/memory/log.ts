// The record of a run's device allocations, which the allocator models replay.
import type { Place } from "../shared/place";
import type { Role } from "../shared/report";
import {
  forEachReachable,
  forgetUnreached,
  settleLifetimes,
  startLifetimes,
  tick,
  touch,
  Traced,
  type Visit,
} from "./lifetimes";

export type Mark = "backwardStart" | "backwardEnd" | "stepStart" | "stepEnd" | "emptyCache";

/** A layer whose forward pass is running. Its path is worked out only when a report needs it. */
export interface LayerScope {
  readonly parent: LayerScope | undefined;
  describe(): { path: string; className: string };
}

/** Which of the allocator's caches serves a request. A freed block is reused only by requests from the same one. */
export interface Cache {
  readonly stream: number;
  /** Non-zero for the private pool of a CUDA graph or a `MemPool`, which keeps its memory when caches are emptied. */
  readonly pool: number;
}

export const DEFAULT_CACHE: Cache = { stream: 0, pool: 0 };

/** Work whose allocations are not final until it is settled, such as code that is being compiled. */
export interface Deferred {
  settle(before?: Mark): void;
}

export class Allocation extends Traced {
  role: Role = "temporary";
  /** The tick after which it is freed; infinite if it outlives the run. */
  freedAt = Infinity;
  /** Allocations that stand for skipped loop iterations, and live as long as this one. */
  companions: Allocation[] | undefined;
  cache = DEFAULT_CACHE;
  /** Another stream uses it too, so its block is not reused until that stream has caught up. */
  isShared = false;

  constructor(
    readonly bytes: number,
    readonly device: number,
    readonly allocatedAt: number,
    public place: Place,
    readonly scope: LayerScope | undefined,
  ) {
    super();
  }

  trace(visit: Visit): void {
    this.companions?.forEach(visit);
  }
}

export interface MarkEvent {
  mark: Mark;
  /** Marks take a tick, so that a free falls clearly before or after one. */
  at: number;
  place: Place;
  /** Memory that was taken just before, but only as far as it was free. */
  trialBytes?: number;
}

/** Passes of a loop that did not run, though their tensors grew. */
export interface Skip {
  count: number;
  /** Before and after the tensors were grown, and at the end of each of the next two passes. */
  ticks: [number, number, number, number];
}

export class AllocationLog {
  readonly skips: Skip[] = [];
  readonly events: (Allocation | MarkEvent)[] = [];
  scope: LayerScope | undefined;
  cache = DEFAULT_CACHE;
  deferred: Deferred | undefined;
  backwardCount = 0;
  stepCount = 0;
  /** A running digest of the work done. Two stretches of a run that did the same work change it by the same amount. */
  digest = 0;
  /** Called after each mark; it may throw to end the run. */
  onMark: ((mark: Mark) => void) | undefined;

  /** Called before each allocation; it may throw to refuse it. */
  onAllocate: ((bytes: number) => void) | undefined;

  constructor(readonly currentPlace: () => Place) {
    startLifetimes();
  }

  allocate(bytes: number, device: number): Allocation {
    this.onAllocate?.(bytes);
    const allocation = new Allocation(bytes, device, tick(), this.currentPlace(), this.scope);
    allocation.cache = this.cache;
    touch(allocation);
    this.events.push(allocation);
    this.noteWork(bytes);
    return allocation;
  }

  /** Takes back allocations that the real framework would not have made: those since `start` that `isReal` rejects. */
  retract(start: number, isReal: (event: Allocation | MarkEvent) => boolean): void {
    this.events.push(...this.events.splice(start).filter(isReal));
  }

  /** Adds to the digest. Operators note the identity of each parameter, so that no two layers look the same. */
  noteWork(value: number): void {
    const mixed = Math.imul((value % 0x7fffffff) + 1, 0x9e3779b1);
    this.digest = (this.digest + Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b)) | 0;
  }

  /** Call it before the program looks at a tensor's data. It ends a compiled graph. */
  settle(): void {
    this.deferred?.settle();
  }

  mark(mark: Mark, trialBytes?: number): void {
    this.deferred?.settle(mark);
    if (mark === "backwardEnd") this.backwardCount++;
    if (mark === "stepEnd") this.stepCount++;
    this.events.push({ mark, at: tick(), place: this.currentPlace(), trialBytes });
    this.onMark?.(mark);
  }

  /** `grow` gives the tensors their sizes after `count` passes. Two real passes follow, which show what those did. */
  skipPasses(count: number, grow: () => void, runPass: () => void): void {
    const after = (work: () => void): number => {
      work();
      return tick();
    };
    this.skips.push({ count, ticks: [tick(), after(grow), after(runPass), after(runPass)] });
  }

  liveAllocations(roots: Iterable<unknown>): Allocation[] {
    const live: Allocation[] = [];
    forEachReachable(roots, (object) => {
      if (object instanceof Allocation) live.push(object);
    });
    return live;
  }

  /** Calls `found` for each object that is alive, and settles the dead ones so that the run need not keep them. */
  survey(roots: Iterable<unknown>, found: (object: Traced) => void): void {
    forEachReachable(roots, found);
    // Code that is being compiled will have its allocations replaced.
    if (!this.deferred) forgetUnreached(noteDeath);
  }

  /** Ends the run and fills in every `freedAt`. */
  close(roots: Iterable<unknown>): void {
    settleLifetimes(roots, noteDeath);
  }
}

/** The later of `diedAt` and any time that a survey has found. */
export function timeOfDeath({ freedAt }: Allocation, diedAt: number): number {
  return freedAt === Infinity ? diedAt : Math.max(freedAt, diedAt);
}

function noteDeath(object: Traced, diedAt: number): void {
  if (object instanceof Allocation) object.freedAt = timeOfDeath(object, diedAt);
}
