// What the front ends send to the analysis and get back. All of it is plain data that survives JSON.
import type { LaunchOrigin } from "./launch";
import type { MachineChoices, Platform } from "./machine";
import type { Place } from "./place";
import type { MemoryReport } from "./report";

export const SCHEMA_VERSION = 1;

export type Framework = "torch" | "paddle";

export interface EstimateRequest extends MachineChoices {
  /** Absolute path of the script, notebook or model file. */
  file: string;
  /** The script's working directory. */
  cwd: string;
  args: string[];
  env: Record<string, string>;
  /** A name ("h100") or a size ("24GiB"). */
  gpu: string;
  gpuCount: number;
  device: "gpu" | "cpu";
  /** Stop after this many optimizer steps. */
  steps?: number;
  /** An interpreter, used only to locate installed packages. */
  python?: string;
  /** Values to take in place of the analysis' own guesses, by `Guess.id`. */
  overrides?: Overrides;
  /** Set when the arguments were read from a launch command. */
  launch?: LaunchOrigin;
  /** Also tries each comment that it offers, and finds the break-even. That takes more runs. */
  advises?: boolean;
}

export type Overrides = Readonly<Record<string, number | boolean | string>>;

export type Status = "complete" | "assumed" | "partial" | "none";

/** How the user can settle an assumption. */
export type Remedy =
  /** Append `text`, such as "# vramlens: value=1000", to the assumption's line and fill in the figures. */
  | { kind: "comment"; text: string }
  | { kind: "argument"; name: string }
  | { kind: "install"; module: string }
  | { kind: "downloadConfig"; model: string };

export interface Assumption extends Place {
  /** "assumed" rests on a guess; "skipped" left work out, so the figures are a lower bound. */
  kind: "assumed" | "skipped";
  message: string;
  remedy?: Remedy;
  /** Its root cause, in words. `rootCauses` folds those that share one. */
  cause?: string;
}

interface GuessOf<Kind, Taken> extends Place {
  kind: Kind;
  /** Holds for as long as the source is unchanged. */
  id: string;
  /** Why the source does not show it. */
  reason: string;
  value: Taken;
}

export interface SizeGuess extends GuessOf<"size", number> {
  /** Null where the source gives no bound. */
  low: number | null;
  high: number | null;
  /** Other values that are worth a try. */
  candidates: number[];
}

export type BranchGuess = GuessOf<"branch", boolean>;

/** One of a few ways in which data may be laid out. */
export interface ChoiceGuess extends GuessOf<"choice", string> {
  candidates: string[];
}

/** The largest value of a guessed size that was found to fit. */
export interface BreakEven extends Place {
  id: string;
  value: number;
  /** Null for a size that is known only by its line. */
  unit: string | null;
  limit: number;
}

/** An input of the run that the analysis had to choose. */
export type Guess = SizeGuess | BranchGuess | ChoiceGuess;

/** An exception that the script would raise, placed at the user's line. */
export interface PredictedError extends Place {
  message: string;
}

/** A command-line option that the script declares, placed at its declaration. */
export interface ArgumentFact extends Place {
  flags: string[];
  /** What it came to in this run; null when unknown or not a plain value. */
  value: string | number | boolean | null;
  isGiven: boolean;
}

/** A model class of the user's that the run built. Sizes are those of its largest instance. */
export interface ModelFact extends Place {
  className: string;
  parameterCount: number;
  parameterBytes: number;
  savedBytes: number;
}

/** A tensor that a name or attribute held, for hovers. `start` and `end` are offsets into the file. */
export interface TensorFact {
  file: string;
  start: number;
  end: number;
  shape: number[];
  dtype: string;
  device: string;
  bytes: number;
}

export interface Estimate extends MemoryReport {
  schemaVersion: number;
  /** The script that was interpreted. For a model file, this may be the workspace script that builds the model. */
  file: string;
  status: Status;
  /** Why the status is "none". */
  reason: string | null;
  framework: Framework | null;
  gpu: { id: string; name: string; totalBytes: number; contextBytes: number; heldBytes: number; hasBfloat16: boolean };
  gpuCount: number;
  platform: Platform;
  /** The release that was followed; null unless the script uses PyTorch. */
  torchVersion: string | null;
  /** The card's memory less the CUDA context and what others hold. */
  budgetBytes: number;
  /** Null when it cannot be told: nothing was estimated, a lower bound fits, or the script raises an error. */
  fits: boolean | null;
  /** The peak over the guesses' bounds. The high end is null when there is no bound. */
  peakRangeBytes: [low: number, high: number | null];
  /** The range does not settle the verdict, so "should fit" or "may not fit" is all that can be said. */
  isTentative: boolean;
  growthBytesPerStep: number;
  /** The leading dimension of the first training batch, with the line that set it if a data loader did. */
  batch: (Place & { size: number }) | null;
  /** The file has no training loop, so its models were built from their defaults. */
  isModelOnly: boolean;
  assumptions: Assumption[];
  /** Those that bear on the figures. */
  guesses: Guess[];
  /** What was taken in place of first guesses, as asked or as reruns chose. Unset while guesses are unexplored. */
  settled?: [id: string, value: Overrides[string]][];
  breakEven?: BreakEven;
  /** What the framework would raise. No guess or gap came before it. */
  errors: PredictedError[];
  /** The other exceptions that the analysis met and stepped over. A guess or a gap may be their cause. */
  possibleErrors: PredictedError[];
  trainingLoops: Place[];
  models: ModelFact[];
  arguments: ArgumentFact[];
  tensors: TensorFact[];
  /** The user's files that the result depends on: code and configuration. */
  inputFiles: string[];
  /** Those of them with syntax errors, while which an editor keeps its last good figures. */
  syntaxErrors: Place[];
}

/** What a run holds whatever its batch. */
export const stateBytes = ({ parameterBytes, gradientBytes, optimizerBytes }: Estimate): number =>
  parameterBytes + gradientBytes + optimizerBytes;

/** What the run would or may raise. */
export function errorsOf(estimate: Estimate | undefined): PredictedError[] {
  return estimate ? [...estimate.errors, ...estimate.possibleErrors] : [];
}

/** The errors of `after` on lines that had none. An edit between the two runs must not have moved lines. */
export function errorsSince(before: Estimate, after: Estimate | undefined): PredictedError[] {
  const known = errorsOf(before);
  return errorsOf(after).filter(({ file, line }) => !known.some((it) => it.file === file && it.line === line));
}
