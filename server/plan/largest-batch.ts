// The largest batch size that fits, found with few estimates because memory is close to linear in it.
import { errorsSince, type Estimate, type PredictedError } from "../shared/estimate";

/** The estimate is good to a few percent, and a run that is promised to fit must really run. */
const HEADROOM = 0.03;
/** The search ends once the boundary is known this closely. */
const TOLERANCE = 0.005;
const MAX_ESTIMATES = 20;
const MAX_GROWTH_PER_TRY = 64;

/** Scratch space is left out, since kernels can do without it. */
function neededBytes({ peakAllocatedBytes, peak }: Estimate): number {
  return peakAllocatedBytes - (peak?.breakdown.scratch ?? 0);
}

/** Stricter than `fits`: it fits with room for the estimate's error. A lower bound that fits proves nothing. */
export function fitsWithHeadroom(estimate: Estimate | undefined): boolean {
  return estimate?.fits === true && neededBytes(estimate) <= estimate.budgetBytes * (1 - HEADROOM / 2);
}

/**
 * The allocator never comes near the limit. A run that does gets by on releasing cached blocks, and whether that is
 * enough turns on a layout that a few megabytes of workspace can change.
 */
export function fitsComfortably(estimate: Estimate | undefined): boolean {
  return (
    !!estimate && fitsWithHeadroom(estimate) && estimate.peakReservedBytes <= estimate.budgetBytes * (1 - HEADROOM / 2)
  );
}

export interface LargestBatch {
  /** 0 when even a single sample does not fit. */
  size: number;
  /** A larger size needs no more memory, as when the dataset runs out. */
  isSaturated: boolean;
  /** A larger size that would fit, were it not for this error. */
  refused?: { size: number; error: PredictedError };
}

interface Trial {
  size: number;
  estimate: Estimate;
}

/** Where the line through two trials meets the budget. */
function crossing(a: Trial, b: Trial): number {
  const slope = (neededBytes(b.estimate) - neededBytes(a.estimate)) / (b.size - a.size);
  return slope > 0
    ? b.size + (b.estimate.budgetBytes * (1 - HEADROOM / 2) - neededBytes(b.estimate)) / slope
    : Infinity;
}

/** Activations are proportional to the batch until they stop growing. */
function saturationPoint(first: Trial, saturated: Trial): number {
  const growth = saturated.estimate.activationBytes / first.estimate.activationBytes;
  return Number.isFinite(growth) ? Math.min(saturated.size, Math.round(first.size * growth)) : saturated.size;
}

/** Undefined when an estimate on the way could not tell. */
export function largestBatch(
  current: number,
  makeEstimate: (size: number) => Estimate | undefined,
): LargestBatch | undefined {
  const made = new Map<number, Estimate | undefined>();
  const estimateAt = (size: number): Estimate | undefined =>
    (made.has(size) ? made : made.set(size, makeEstimate(size))).get(size);
  const trials: Trial[] = [];
  let low: Trial | undefined;
  let high: Trial | undefined;
  let size = current;
  while (trials.length < MAX_ESTIMATES) {
    const estimate = estimateAt(size);
    if (!estimate || estimate.fits === null) return undefined;
    const trial = { size, estimate };
    const fits = fitsWithHeadroom(estimate);
    const hasStoppedGrowing =
      fits &&
      low &&
      estimate.activationBytes === low.estimate.activationBytes &&
      estimate.peakAllocatedBytes === low.estimate.peakAllocatedBytes &&
      size >= low.size * 2;
    if (hasStoppedGrowing && low) return { size: saturationPoint(trials[0], low), isSaturated: true };
    if (fits) low = trial;
    else high = trial;
    trials.push(trial);
    const floor = low?.size ?? 0;
    if (high && high.size - floor <= Math.max(1, floor * TOLERANCE)) break;
    size = nextSize(trials, floor, high?.size);
  }
  return acceptedUpTo(backOff(low?.size ?? 0, current, estimateAt), trials[0], estimateAt);
}

/** Scripts ask for a size that is even, or divides a total, or is a multiple of their devices. These usually are. */
function rounderSizes(limit: number, current: number): number[] {
  const multiples = [2, 8, current].map((unit) => limit - (limit % unit));
  let divisor = Math.min(limit - 1, current);
  while (divisor > 1 && current % divisor !== 0) divisor--;
  const sizes = new Set([...multiples, divisor, 2 ** Math.floor(Math.log2(limit))]);
  return [...sizes].filter((size) => size > 0 && size < limit).sort((a, b) => b - a);
}

/** `limit`, or a smaller size if the script would raise something new at that one. Undefined if none is found. */
function acceptedUpTo(
  limit: number,
  current: Trial,
  estimateAt: (size: number) => Estimate | undefined,
): LargestBatch | undefined {
  const newErrorAt = (size: number): PredictedError | undefined => errorsSince(current.estimate, estimateAt(size))[0];
  const error = limit > 0 ? newErrorAt(limit) : undefined;
  if (!error) return { size: limit, isSaturated: false };
  const size = rounderSizes(limit, current.size).find((it) => !newErrorAt(it) && fitsWithHeadroom(estimateAt(it)));
  return size === undefined ? undefined : { size, isSaturated: false, refused: { size: limit, error } };
}

function nextSize(trials: readonly Trial[], floor: number, ceiling: number | undefined): number {
  const last = trials[trials.length - 1];
  const share = last.estimate.budgetBytes / neededBytes(last.estimate);
  const guess = trials.length > 1 ? crossing(trials[trials.length - 2], last) : last.size * share;
  if (ceiling === undefined)
    return Math.round(Math.min(Math.max(guess, floor * 1.02, floor + 1), floor * MAX_GROWTH_PER_TRY));
  // Fragmentation makes a run fail short of the line's crossing, so the line is trusted only well inside the bracket.
  const margin = (ceiling - floor) / 10;
  const fallback = Math.max((floor + ceiling) / 2, Math.min(guess, ceiling) * 0.9);
  const next =
    guess < 1 && floor === 0
      ? 1
      : guess > floor + margin && guess < ceiling - margin
        ? guess
        : trials.length > 6
          ? (floor + ceiling) / 2
          : fallback;
  return Math.min(Math.max(Math.round(next), floor + 1), ceiling - 1);
}

/** Steps back from the boundary, to a size that fits too: the allocator makes fitting not quite monotonic. */
function backOff(boundary: number, current: number, estimateAt: (size: number) => Estimate | undefined): number {
  const start = Math.max(Math.round(boundary / (1 + HEADROOM)), current <= boundary ? current : 0);
  const step = Math.max(1, Math.round(boundary * TOLERANCE));
  for (let size = start, tries = 0; size > 0 && size < boundary && tries < 3; size -= step, tries++) {
    if (fitsWithHeadroom(estimateAt(size))) return size;
  }
  return boundary;
}
