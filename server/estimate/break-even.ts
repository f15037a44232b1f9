// How large a guessed size may be before the run no longer fits. Every size that is reported was tried.
import type { BreakEven, SizeGuess } from "../shared/estimate";
import type { Exploration } from "./explore";
import { troubleIn } from "./trial";

/** With more of either, the answer is nearer the true limit, and comes later. */
const MAX_RUNS = 7;
const SEARCH_WORK = 2_000_000;
/** The search ends when it has the limit to within this share. */
const PRECISION = 0.04;
/** Each run goes at most this many times further, since a peak that hardly grows says little of where it will end. */
const MAX_LEAP = 16;
const LARGEST_SIZE = 1 << 26;
/** Models that halve an image's sides several times reject most other sizes. */
const SIDE_STEP = 32;

const UNITS: Record<string, string | undefined> = {
  "data:tokens": "tokens",
  "data:side": "pixels a side",
  "data:image": "pixels a side",
  "data:depth": "voxels a side",
  "data:samples": "samples",
  "data:objects": "objects",
};

interface Point {
  size: number;
  bytes: number;
}

/** Where a power law through two points reaches `bytes`. */
function sizeAt(bytes: number, a: Point, b: Point): number {
  const exponent = Math.log(b.bytes / a.bytes) / Math.log(b.size / a.size);
  return exponent > 0 ? b.size * (bytes / b.bytes) ** (1 / exponent) : Infinity;
}

function search(exploration: Exploration, guess: SizeGuess): number | undefined {
  const { estimate, work } = exploration.chosen;
  const step = UNITS[guess.id]?.endsWith("side") ? SIDE_STEP : 1;
  const points: Point[] = [{ size: guess.value, bytes: estimate.peakReservedBytes }];
  let [fitting, failing] = estimate.fits ? [guess.value, Infinity] : [0, guess.value];
  for (let runs = 0, workLeft = SEARCH_WORK; runs < MAX_RUNS && work <= workLeft; runs++) {
    const [latest, before] = points.toReversed();
    const aim = estimate.budgetBytes * (1 - PRECISION / 2);
    const predicted = before ? sizeAt(aim, before, latest) : (latest.size * aim) / latest.bytes;
    const leap = Math.min(predicted, MAX_LEAP * latest.size, LARGEST_SIZE);
    const isInside = leap > fitting * (1 + PRECISION / 2) && leap < failing;
    const between = failing === Infinity ? fitting * (1 + PRECISION) : Math.sqrt(Math.max(fitting, 1) * failing);
    const size = Math.floor((isInside ? leap : between) / step) * step;
    if (size <= fitting || size >= failing || failing - fitting <= PRECISION * fitting) break;
    const trial = exploration.probe({ [guess.id]: size });
    const tried = trial.estimate;
    workLeft -= trial.work;
    // A size that the model rejects, as one beyond a table of positions, is as good as too large.
    const isRejected = troubleIn(trial) > troubleIn(exploration.chosen);
    if (!isRejected && tried.peakAllocatedBytes === estimate.peakAllocatedBytes) return undefined;
    if (!isRejected) points.push({ size, bytes: tried.peakReservedBytes });
    if (tried.fits && !isRejected) fitting = size;
    else failing = size;
  }
  return fitting > 0 && fitting !== guess.value ? fitting : undefined;
}

export function breakEvenOf(exploration: Exploration): BreakEven | undefined {
  const { estimate, doubts } = exploration.chosen;
  const open = [...doubts.sizes.values()].filter(({ high }) => high === null);
  const guess = Object.keys(UNITS).flatMap((id) => open.filter((each) => each.id === id))[0] ?? open.at(0);
  if (!guess || estimate.status !== "assumed" || estimate.fits === null) return undefined;
  const limit = search(exploration, guess);
  const { id, file, line, value } = guess;
  return limit === undefined ? undefined : { id, file, line, value, unit: UNITS[id] ?? null, limit };
}
