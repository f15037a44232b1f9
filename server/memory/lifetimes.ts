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
   * See `touch`. A stamped object is kept until the run ends, which is most of what collecting garbage costs. So one that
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

/** Calls `settled` with the time of death of each object: infinite for those still alive. */
export function settleLifetimes(roots: Iterable<unknown>, settled: (object: Traced, diedAt: number) => void): void {
  forEachReachable(roots, (object) => settled(object, Infinity));
  // A list for each tick, linked by position in `stamped` from 1, since an array for each would cost more than the search.
  const heads = new Int32Array(clock - runStart + 1);
  const links = new Int32Array(stamped.length + 1);
  for (let at = stamped.length; at > 0; at--) {
    const { mark, stamp } = stamped[at - 1];
    if (mark >= markEpoch) continue;
    links[at] = heads[stamp - runStart];
    heads[stamp - runStart] = at;
  }
  let diedAt = clock;
  const settle = (object: Traced): void => settled(object, diedAt);
  for (; diedAt >= runStart; diedAt--)
    for (let at = heads[diedAt - runStart]; at > 0; at = links[at]) markFrom(stamped[at - 1], settle);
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
