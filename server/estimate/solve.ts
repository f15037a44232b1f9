// Solves the shapes of unread data from the model. A first run learns what the layers need. Then, while the model
// rejects the batch, other sizes are tried: those that its complaint points to, and those that the script names.
import { forwardPasses } from "../bindings/batches";
import { DATA_GUESS, run, StopRun } from "../python";
import type { Misfit } from "../python/runtime/guesses";
import type { Overrides, SizeGuess } from "../shared/estimate";
import { session } from "../tensor";
import type { Exploration } from "./explore";
import { type Trial, troubleIn } from "./trial";

/** Override it with true, and the run ends at the first misfit. */
const STOPS_AT_MISFIT = "stops-at-misfit";
/** With more of either, odder shapes are found, and a script that no shape suits takes longer to give up on. */
const MAX_PROBES = 12;
const PROBE_WORK = 3_000_000;
/** Enough for each optimizer of a GAN. A shape that has come this far is not the cause of a later failure. */
const PROVING_STEPS = 4;
const MAX_SIZE = 1 << 20;
const MAX_SIDE = 4096;
const RATIOS_TRIED = 3;
/** Sides are nearly always multiples of this. */
const SIDE_STEP = 8;
const TOO_SMALL = /Kernel size can't be greater|too small/;

/** A sequence gets at most this many marks of its start and end. */
const MAX_ADDED = 3;

/** A text's length is guessed by its tokenizer, which lists that itself. */
const isOfData = (id: string): boolean => id.startsWith(DATA_GUESS) || id === "tokens";
const isSideOfInput = (id: string): boolean => /side|image|depth/.test(id);

/** The model has rejected something. That may be for a guess about the data. */
export function noteMisfit(message: string): void {
  const { doubts, place, steps, options } = run;
  const hasGuessed = doubts.choices.size > 0 || [...doubts.sizes.keys()].some(isOfData);
  if (doubts.misfit || !hasGuessed || run.isMuted || session.log.stepCount >= PROVING_STEPS) return;
  doubts.misfit = { message, place, steps, layerCalls: forwardPasses().layerCalls };
  if (options.overrides?.[STOPS_AT_MISFIT]) throw new StopRun(message);
}

function getsFurther(now: Misfit | undefined, before: Misfit): boolean {
  if (!now || now.layerCalls !== before.layerCalls) return !now || now.layerCalls > before.layerCalls;
  return now.place.line !== before.place.line && now.steps > before.steps;
}

/** The sizes in a complaint, less those on which its two shapes agree. */
function sizesAtOdds(message: string): number[] {
  // Of a product of matrices, only the inner sizes have to agree.
  const inner = /\dx(\d+) and (\d+)x\d/.exec(message);
  const named = inner ?? /tensor a \((\d+)\) must match the size of tensor b \((\d+)\)/.exec(message);
  if (named) return named.slice(1).map(Number);
  const numbersIn = (text: string): number[] => [...text.matchAll(/\b\d+\b/g)].map(Number).filter((size) => size > 1);
  const [first = [], second = []] = [...message.matchAll(/[[(][\d, ]+[\])]/g)].map(([shape]) => numbersIn(shape));
  return [...new Set(numbersIn(message))].filter((size) => !first.includes(size) || !second.includes(size));
}

/** What the guess would be if one of the sizes at odds grew with it, or with its square, and had to equal another. */
function ratiosFor({ id, value, candidates }: SizeGuess, sizes: number[]): { size: number; doubt: number }[] {
  const isSide = isSideOfInput(id);
  const ratios = sizes.flatMap((got) =>
    sizes.filter((wanted) => wanted !== got).map((wanted) => ({ got, ratio: wanted / got })),
  );
  return ratios
    .flatMap(({ got, ratio }) =>
      [ratio, ...(isSide ? [Math.sqrt(ratio)] : [])].map((factor) => ({ got, exact: value * factor })),
    )
    .map(({ got, exact }) => {
      const isWhole = Math.abs(exact - Math.round(exact)) < 1e-6;
      const size = isWhole || !isSide ? Math.round(exact) : Math.round(exact / SIDE_STEP) * SIDE_STEP;
      const isDirect = got === value && sizes.includes(size);
      return { size, doubt: isDirect ? 0 : 1 + Number(!candidates.includes(size)) + Number(!isWhole) };
    })
    .filter(({ size }) => size >= (isSide ? 2 * SIDE_STEP : 1) && size <= (isSide ? MAX_SIDE : MAX_SIZE))
    .sort((a, b) => a.doubt - b.doubt || a.size - b.size)
    .slice(0, RATIOS_TRIED);
}

/** What the guess would be if one of the sizes at odds were it with a few items added, and had to equal another. */
function offsetsFor({ value }: SizeGuess, sizes: number[]): { size: number; doubt: number }[] {
  const got = sizes.find((size) => size > value && size <= value + MAX_ADDED);
  const others = got === undefined ? [] : sizes.map((wanted) => wanted - (got - value));
  return others.filter((size) => size > 0).map((size) => ({ size, doubt: 0.25 }));
}

/** A complaint that an input is too small names no size to aim at. The least that will do is the likeliest. */
function stepsUpFrom({ id, value }: SizeGuess): { size: number; doubt: number }[] {
  const sizes = isSideOfInput(id) ? [2 * value, 4 * value] : [value + 1, value + 2, value + 4, 2 * value, 4 * value];
  return sizes.map((size, rank) => ({ size, doubt: 1 + rank / sizes.length }));
}

/** Likeliest first. */
function changesToTry({ doubts }: Trial, { message }: Misfit): Overrides[] {
  const sizes = sizesAtOdds(message);
  const ranked: { change: Overrides; doubt: number }[] = [];
  for (const { id, candidates } of doubts.choices.values()) {
    ranked.push(...candidates.map((option, rank) => ({ change: { [id]: option }, doubt: 0.5 + rank })));
  }
  for (const guess of doubts.sizes.values()) {
    if (!isOfData(guess.id)) continue;
    const usual = guess.candidates.map((size, rank) => ({ size, doubt: 2.5 + rank }));
    const aimed = TOO_SMALL.test(message)
      ? stepsUpFrom(guess)
      : [...offsetsFor(guess, sizes), ...ratiosFor(guess, sizes)];
    const others = [...aimed, ...usual].filter(({ size }) => size !== guess.value);
    ranked.push(...others.map(({ size, doubt }) => ({ change: { [guess.id]: size }, doubt })));
  }
  return ranked.sort((a, b) => a.doubt - b.doubt).map(({ change }) => change);
}

export function solveShapes(exploration: Exploration): void {
  let [best, changes, workLeft]: [Trial, Overrides, number] = [exploration.chosen, {}, PROBE_WORK];
  const tried = new Set<string>();
  const probe = (change: Overrides): Trial | undefined => {
    const key = JSON.stringify({ ...changes, ...change });
    const isGiven = Object.keys(change).some((id) => exploration.isGiven({ id }));
    if (isGiven || tried.has(key) || tried.size >= MAX_PROBES || workLeft <= 0) return undefined;
    tried.add(key);
    const trial = exploration.probe({ ...changes, ...change, [STOPS_AT_MISFIT]: true });
    workLeft -= trial.work;
    return trial;
  };
  const improve = (): boolean => {
    const { learnt, misfit } = best.doubts;
    const hasLearnt = Object.keys(learnt).length > 0;
    for (const change of hasLearnt ? [learnt] : misfit ? changesToTry(best, misfit) : []) {
      const trial = probe(change);
      if (!trial) continue;
      if (!hasLearnt && misfit && !getsFurther(trial.doubts.misfit, misfit)) continue;
      [best, changes] = [trial, { ...changes, ...change }];
      return true;
    }
    return false;
  };
  while (improve());
  if (best === exploration.chosen) return;
  const whole = best.doubts.misfit ? exploration.probe(changes) : best;
  if (troubleIn(whole) <= troubleIn(exploration.chosen) || !whole.doubts.misfit) exploration.choose(whole, changes);
}

/** Clears the guessed sizes of data if a crop or a resize makes them irrelevant, as a run with twice as much shows. */
export function dropIrrelevantSizes(exploration: Exploration): void {
  const { chosen } = exploration;
  const { doubts, estimate } = chosen;
  const raw = [...doubts.sizes.values()].filter(
    ({ id }) => /^data:(image|samples)$/.test(id) && !exploration.isGiven({ id }),
  );
  const trial = raw.length > 0 && exploration.tryWith(Object.fromEntries(raw.map(({ id, value }) => [id, 2 * value])));
  if (
    !trial ||
    trial.estimate.peakAllocatedBytes !== estimate.peakAllocatedBytes ||
    troubleIn(trial) > troubleIn(chosen)
  )
    return;
  for (const { id } of raw) doubts.sizes.delete(id);
  // They stay inputs of the run, with no doubt left about them.
  estimate.guesses = estimate.guesses.map((guess) =>
    guess.kind === "size" && raw.includes(guess) ? { ...guess, low: guess.value, high: guess.value } : guess,
  );
  if ([...doubts.sizes.keys()].some((id) => id.startsWith(DATA_GUESS))) return;
  estimate.assumptions = estimate.assumptions.filter(({ message }) => !doubts.dataSizeNotes.has(message));
  if (estimate.status === "assumed" && estimate.assumptions.length === 0) estimate.status = "complete";
}
