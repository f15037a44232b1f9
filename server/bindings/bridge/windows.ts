// In `data[i : i + n]` the length does not depend on which `i` was drawn, nor on how long the data is.
import { ELLIPSIS, numberOf, offsetBetween, peek, PySlice, PyTuple, Unknown, type Value } from "../../python";
import type { Tensor } from "../../tensor";
import { itemOf } from "./data";
import { TensorValue } from "./value";

/** A bound as a Python number, which may be unknown. */
export const plainBound = (bound: Value): Value => peek(bound instanceof TensorValue ? itemOf(bound.tensor) : bound);

function distance(start: Value, stop: Value): number | undefined {
  if (start instanceof Unknown && stop instanceof Unknown) {
    const [from, to] = [numberOf(start.guess), numberOf(stop.guess)];
    return offsetBetween(start, stop) ?? (from === undefined || to === undefined ? undefined : to - from);
  }
  const [from, to] = [start === null ? 0 : numberOf(start), stop === null ? 0 : numberOf(stop)];
  if (from === undefined || to === undefined) return undefined;
  // One bound counted from each end leaves the length to the data.
  return from < 0 === (stop === null || to < 0) ? to - from : undefined;
}

/** An element of a storage as it was when it was read, and what has been added to it. */
interface Shift {
  origin: string;
  by: number;
}

const shifts = new WeakMap<Tensor, Shift>();

function shiftOf(x: Tensor): Shift {
  const { id, version } = x.storage;
  return (version === 0 ? shifts.get(x) : undefined) ?? { origin: `${id}:${version}:${x.offset}`, by: 0 };
}

/** Remembers that `sum` is `x + by`, if `x` could be the start of a window. */
export function noteShift(sum: Tensor, x: Tensor, by: number): void {
  if (x.numel !== 1 || x.dtype.kind !== "int") return;
  const before = shiftOf(x);
  shifts.set(sum, { origin: before.origin, by: before.by + by });
}

function shiftBetween(start: Value, stop: Value): number | undefined {
  if (!(start instanceof TensorValue && stop instanceof TensorValue)) return undefined;
  const [from, to] = [shiftOf(start.tensor), shiftOf(stop.tensor)];
  return from.origin === to.origin ? to.by - from.by : undefined;
}

/** How many items the slice takes from data that is long enough, or of `length` if that is known. */
export function windowLength({ start, stop, step }: PySlice, length?: number): number | undefined {
  const [from, to, stride] = [plainBound(start), plainBound(stop), step === null ? 1 : numberOf(step)];
  const fromStart = (bound: Value, otherwise: number): Value =>
    bound === null ? otherwise : typeof bound === "number" && bound < 0 ? bound + (length ?? 0) : bound;
  const span =
    shiftBetween(start, stop) ??
    (length === undefined ? distance(from, to) : distance(fromStart(from, 0), fromStart(to, length)));
  if (span === undefined || stride === undefined || stride <= 0 || span <= 0) return undefined;
  return Math.ceil(Math.min(span, length ?? Infinity) / stride);
}

/** In `boxes[:count]`, an unknown count is taken to reach the end. Its other uses then agree with that. */
export function guessOpenEnds({ shape }: Tensor, key: Value): void {
  for (const [axis, part] of (key instanceof PyTuple ? key.items : [key]).entries()) {
    if (part === null || part === ELLIPSIS || axis >= shape.length) return;
    const stop = part instanceof PySlice && part.start === null ? part.stop : null;
    if (stop instanceof Unknown && stop.guess === undefined)
      Object.assign(stop, { guess: shape[axis], bounds: [0, shape[axis]] });
  }
}
