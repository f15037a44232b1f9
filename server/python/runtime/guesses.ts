// Guesses are inputs of a run. Each has an id by which a later run can take another value, so that whoever runs the
// interpreter can learn what a guess is worth by trying it.
import type { BranchGuess, ChoiceGuess, Remedy, SizeGuess } from "../../shared/estimate";
import type { Place } from "../../shared/place";
import { readSource } from "../../workspace/sources";
import { isWidth, sizeGiven } from "./counts";
import type { Interval } from "./intervals";
import { DATA_GUESS, isAboutData } from "./missing-data";
import { PyFloat, Unknown, type Value } from "./objects";
import { assume, run, skipped } from "./run";

export interface Branch extends BranchGuess {
  /** Who reads the estimate is told of it already. The others are listed only if their other arm proves to matter. */
  isListed: boolean;
  message: string;
  remedy: Remedy | undefined;
}

/** The first failure that a guess about the data may have caused, and how far the run had come. */
export interface Misfit {
  message: string;
  place: Place;
  steps: number;
  layerCalls: number;
}

/** What a run's figures rest on. */
export class Doubts {
  /** The guesses that reached a size. */
  readonly sizes = new Map<string, SizeGuess>();
  readonly choices = new Map<string, ChoiceGuess>();
  /** Choices that the run has worked out too late to use, for the next run to take. */
  readonly learnt: Record<string, string> = {};
  misfit: Misfit | undefined = undefined;
  /** The messages that say no more than that a size of the data is guessed. */
  readonly dataSizeNotes = new Set<string>();
  readonly branches = new Map<string, Branch>();
  /** Something with no bound was taken for granted, so the true peak may be anywhere above, or below. */
  isOpenAbove = false;
  isOpenBelow = false;
  /** How many parameters had been made at the first doubt about a size. Later ones may be of the wrong size. */
  sureParameters = Infinity;
  /** The first condition that was guessed in a forward pass. */
  guessInLayer: Place | undefined = undefined;
  /** The known error of the models in use, as factors on the peak. */
  error: Interval = [1, 1];

  open(side: "above" | "below" | "both"): void {
    this.isOpenAbove ||= side !== "below";
    this.isOpenBelow ||= side !== "above";
    this.sureParameters = Math.min(this.sureParameters, run.host.parametersMade());
  }

  /** The weights themselves may be smaller than they were counted. */
  distrustModel(): void {
    this.isOpenBelow = true;
    this.sureParameters = 0;
  }

  allowError([low, high]: Interval): void {
    this.error = [Math.min(low, this.error[0]), Math.max(high, this.error[1])];
  }
}

export interface SizeOptions {
  /** By default, the current line and the reason. Give the same id wherever the same size is meant. */
  id?: string;
  low?: number;
  high?: number;
  candidates?: number[];
}

function sizeGuess(reason: string, value: number, { id, low, high, candidates = [] }: SizeOptions): SizeGuess {
  const { file, line } = run.place;
  id ??= `${file}:${line}:${reason}:${value}`;
  const override = run.options.overrides?.[id];
  const taken = typeof override === "number" ? override : value;
  return { kind: "size", id, file, line, reason, value: taken, low: low ?? null, high: high ?? null, candidates };
}

function rely(guess: SizeGuess): SizeGuess {
  const { doubts } = run;
  doubts.sureParameters = Math.min(doubts.sureParameters, run.host.parametersMade());
  if (!doubts.sizes.has(guess.id)) doubts.sizes.set(guess.id, guess);
  return doubts.sizes.get(guess.id) ?? guess;
}

/** A size to go on with. Every call with the same id gives the same one. The caller lists the assumption. */
export function guessSize(reason: string, value: number, options: SizeOptions = {}): number {
  return rely(sizeGuess(reason, value, options)).value;
}

/** The first of `options`, unless this run was told otherwise. The others are tried only if the model rejects it. */
export function guessChoice(id: string, reason: string, options: string[]): string {
  const override = run.options.overrides?.[id];
  const value = typeof override === "string" ? override : options[0];
  const { file, line } = run.place;
  const candidates = options.filter((option) => option !== value);
  if (!run.doubts.choices.has(id))
    run.doubts.choices.set(id, { kind: "choice", id, file, line, reason, value, candidates });
  return value;
}

/** A value that the source does not show. `guess` stands in where a size is needed. */
export function unknown(reason: string, guess?: Value, options: SizeOptions = {}): Unknown {
  const value = new Unknown(reason, run.place);
  run.reasons.add(reason);
  value.guess = guess;
  if (options.low !== undefined || options.high !== undefined) {
    value.bounds = [options.low ?? -Infinity, options.high ?? Infinity];
  }
  if (typeof guess === "number" || guess instanceof PyFloat) {
    const source = sizeGuess(reason, typeof guess === "number" ? guess : guess.value, options);
    value.guess = typeof guess === "number" ? source.value : new PyFloat(source.value);
    value.sources = [source];
  }
  return value;
}

export function sourcesOf(values: Unknown[]): SizeGuess[] {
  if (values.every(({ sources }) => sources.length === 0)) return [];
  return [...new Map(values.flatMap(({ sources }) => sources).map((source) => [source.id, source])).values()];
}

/** How many classes or words there are taken to be, and how long a sample, when the data that tells is not here. */
const USUAL_COUNT = 1000;
const USUAL_LENGTH = 128;
const USUAL_WIDTH = 32;
const SIZE_COMMENT = /#\s*vramlens:\s*size\s*=\s*(\d[\d_]*)/;

/** What a `# vramlens: size=` comment says of any unknown size on the running line. */
function statedSize(): number | undefined {
  const { file, line } = run.place;
  if (!run.inputFiles.has(file)) return undefined;
  const size = SIZE_COMMENT.exec(readSource(run.options.files, file).lines.textOf(line))?.[1];
  return size === undefined ? undefined : Number(size.replaceAll("_", ""));
}

/** Inside a layer, a made-up size would only clash with the real ones, unless the layers were built from it. */
function countOfData(count: Unknown): SizeGuess | undefined {
  const { reason, isCount } = count;
  const id = `${DATA_GUESS}${isWidth(count) ? "width" : "count"}:${reason}`;
  const isGuessable =
    isCount && isAboutData(reason) && (run.doubts.sizes.has(id) || !run.host.progress().isInsideLayer);
  return isGuessable ? sizeGuess(reason, isWidth(count) ? USUAL_WIDTH : USUAL_COUNT, { id }) : undefined;
}

/** The size that `value` is taken to be for want of data, and the guesses that this follows from. */
function sizeOfData(value: Unknown): [size: number | undefined, sources: SizeGuess[]] {
  const { reason, isInert, namedAt = run.place } = value;
  if (run.isLoadingData && !isInert) {
    const length = sizeGuess(reason, USUAL_LENGTH, { id: `${DATA_GUESS}length:${namedAt.file}:${namedAt.line}` });
    return [length.value, [length]];
  }
  const sources: SizeGuess[] = [];
  const size = sizeGiven(value, (count) => {
    const guess = countOfData(count);
    if (guess) sources.push(guess);
    return guess?.value;
  });
  return [size, sources];
}

/** For a size that must be known: the guess, listed as assumed; or else `fallback`, listed as skipped work. */
export function settle(value: Unknown, fallback: Value): Value {
  const stated = statedSize();
  if (stated !== undefined) return stated;
  const lacksSize = value.guess === undefined && typeof fallback === "number";
  const { namedAt, bounds } = value;
  const [guess, sources] = lacksSize ? sizeOfData(value) : [value.guess, value.sources];
  const isPlain = typeof guess === "number" || typeof guess === "string";
  const text = `# vramlens: ${namedAt ? "value" : "size"}=${JSON.stringify(isPlain ? guess : USUAL_COUNT)}`;
  const isAskable = namedAt !== undefined || guess === undefined || typeof guess === "number";
  const remedy = value.remedy ?? (isAskable ? { kind: "comment" as const, text } : undefined);
  if (guess === undefined) {
    skipped(`A size is unknown: ${value.reason}.`, remedy, namedAt);
    return fallback;
  }
  const isHighest = bounds !== undefined && guess === bounds[1];
  if (sources.length > 0 && (!isHighest || sources.every(({ high }) => high !== null))) sources.forEach(rely);
  else run.doubts.open(isHighest ? "below" : "both");
  assume(`A size is taken to be ${isPlain ? guess : "its upper bound"}: ${value.reason}.`, remedy, namedAt);
  return guess;
}

/** The arm to take at the site `id`: `usual`, unless this run was told otherwise. */
export function armAt(id: string, usual: boolean): boolean {
  const override = run.options.overrides?.[id];
  return typeof override === "boolean" ? override : usual;
}

/** Records a decision that may bear on memory. `statement` says what was taken, as in "This condition is taken to be true". */
export function noteBranch(id: string, value: boolean, statement: string, cause: Unknown, place = run.place): Branch {
  const { branches } = run.doubts;
  const { reason, remedy } = cause;
  const { file, line } = place;
  const message = `${statement}: ${reason}.`;
  const branch = branches.get(id) ?? {
    kind: "branch",
    id,
    file,
    line,
    reason,
    value,
    isListed: false,
    message,
    remedy,
  };
  branches.set(id, branch);
  return branch;
}

export function listBranch(branch: Branch): void {
  branch.isListed = true;
  assume(branch.message, branch.remedy, branch);
}

/** Whether a guess about this value could be the user's to settle, as a setting is and a tensor's data is not. */
export function mayBeSetting(cause: Unknown): boolean {
  return !cause.isInert && !cause.isData && !run.isLoadingData;
}

/** A yes or a no for shipped code that needs one. `describe` says what an answer means. */
export function guessFlag(cause: Unknown, usual: boolean, describe: (answer: boolean) => string): boolean {
  if (!mayBeSetting(cause)) return usual;
  const id = `${run.place.file}:${run.place.line}:${cause.reason}`;
  const answer = armAt(id, usual);
  noteBranch(id, answer, describe(answer), cause);
  return answer;
}
