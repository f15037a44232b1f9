// When objects die, found without counting references (the Merlin algorithm).
//
// An object is stamped with the clock whenever it is used or loses a reference. When the run ends, an unreachable
// object died at the latest stamp of any unreachable object that still refers to it, itself included. So code that
// holds objects owes two things: `trace` lists its references, and `touch` is called on each reference it drops.

import { checkProgress } from "../shared/watchdog";

export type Visit = (reference: unknown) => void;

export abstract class Traced {
  /** The last moment at which the object is known to have been alive. */
  stamp = -1;
  /** The latest search that reached it. */
  mark = 0;

  /** Calls `visit` with everything this object keeps alive. Values that are not `Traced` are ignored. */
  abstract trace(visit: Visit): void;

  /**
   * See `touch`. A stamped object is kept until it is settled, which is most of what collecting garbage costs. So one that
   * is made by the thousand, and has few references, touches those instead.
   */
  noteAlive(): void {
    if (this.stamp < runStart && this.mark !== HOLDS_NOTHING) stamped.push(this);
    this.stamp = clock;
  }
}

// The clock never goes back, so stamps left on shared objects by earlier runs are recognisably old.
let clock = 0;
let runStart = 0;
let stamped: Traced[] = [];
let markEpoch = 0;

/** The `mark` of an object that can never lead to an allocation, so that searches pass it by. */
export const HOLDS_NOTHING = 2 ** 30 - 1;

export function startLifetimes(): void {
  runStart = ++clock;
  stamped = [];
  // A search that was cancelled leaves its objects here.
  pending.length = visits = 0;
}

export function endLifetimes(): void {
  stamped = [];
}

/** Advances the clock. Each device allocation is one tick. */
export function tick(): number {
  return ++clock;
}

/** The clock as it stands, without advancing it. */
export function currentTick(): number {
  return clock;
}

/** A tick of this run, counted from its start, which makes it the same in every rerun. */
export function ticksIntoRun(at: number): number {
  return at - runStart;
}

/** Records that `value` is alive now. Call it on an operand after using it, and on a reference when dropping it. */
export function touch(value: unknown): void {
  if (typeof value === "object" && clock !== runStart && value instanceof Traced) value.noteAlive();
}

export function touchAll(values: Iterable<unknown>): void {
  for (const value of values) touch(value);
}

/** Calls `found` once for each object reachable from `roots`. */
export function forEachReachable(roots: Iterable<unknown>, found: (object: Traced) => void): void {
  markEpoch++;
  for (const root of roots) markFrom(root, found);
}

type Settled = (object: Traced, diedAt: number) => void;

/** Calls `settled` with the time of death of each object that has not been forgotten: infinite for those still alive. */
export function settleLifetimes(roots: Iterable<unknown>, settled: Settled): void {
  forEachReachable(roots, (object) => settled(object, Infinity));
  settleUnreached(stamped.filter(isUnreached), settled);
}

/**
 * Settles and lets go of the objects that the latest search, which must have begun at all roots, did not reach. Without
 * this a run keeps every graph that it has made. One that only running code held is settled again, at a later time.
 */
export function forgetUnreached(settled: Settled): void {
  const dead: Traced[] = [];
  let kept = 0;
  for (const object of stamped) {
    if (isUnreached(object)) dead.push(object);
    else stamped[kept++] = object;
  }
  stamped.length = kept;
  settleUnreached(dead, settled);
  for (const object of dead) object.stamp = -1;
}

const isUnreached = (object: Traced): boolean => object.mark < markEpoch;

function settleUnreached(dead: Traced[], settled: Settled): void {
  const earliest = dead.reduce((least, { stamp }) => Math.min(least, stamp), clock);
  // A list for each tick, linked by position in `dead` from 1, since an array for each would cost more than the search.
  const heads = new Int32Array(clock - earliest + 1);
  const links = new Int32Array(dead.length + 1);
  for (let at = dead.length; at > 0; at--) {
    const tick = dead[at - 1].stamp - earliest;
    links[at] = heads[tick];
    heads[tick] = at;
  }
  let diedAt = clock;
  const settle = (object: Traced): void => settled(object, diedAt);
  for (; diedAt >= earliest; diedAt--)
    for (let at = heads[diedAt - earliest]; at > 0; at = links[at]) markFrom(dead[at - 1], settle);
}

const pending: Traced[] = [];
let visits = 0;

function enqueue(reference: unknown): void {
  if (typeof reference !== "object" || !(reference instanceof Traced) || reference.mark >= markEpoch) return;
  reference.mark = markEpoch;
  pending.push(reference);
}

function markFrom(root: unknown, found: (object: Traced) => void): void {
  enqueue(root);
  for (let object = pending.pop(); object; object = pending.pop()) {
    checkProgress((visits = (visits + 1) | 0));
    found(object);
    object.trace(enqueue);
  }
}
