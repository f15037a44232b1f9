// The state of the run in progress.
import type { ArgumentFact, Assumption, Overrides, PredictedError, Remedy } from "../../shared/estimate";
import type { Platform } from "../../shared/machine";
import type { Place } from "../../shared/place";
import { BACKSTOP_SECONDS, isOverdue, stopIfCancelled } from "../../shared/watchdog";
import type { Files } from "../../workspace/files";
import type { LoopDriver } from "../loops/driver";
import type { Varying } from "../loops/varying";
import type { Firewall } from "./firewall";
import type { Frame } from "./frames";
import { Doubts } from "./guesses";
import type { Host } from "./host";
import { MAX_WORK, STEPS_PER_ALLOCATION } from "./limits";
import { type Kwargs, type PyObject, Unknown, type Value } from "./objects";

/** Builds a module's names. Called once per run, on first import. */
export type NativeModules = Record<string, () => Record<string, Value>>;

export interface RunOptions {
  files: Files;
  script: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  platform?: Platform;
  /** Where installed packages are. Asked only if an import needs them. */
  packageRoots: () => string[];
  natives: NativeModules;
  host: Host;
  /** Receives what the script prints. Without it, `print` does not even format its arguments. */
  output?: (text: string) => void;
  overrides?: Overrides;
  /** No loop jumps. It is far slower, and what the jumps are tested against. */
  runsEveryPass?: boolean;
}

/** Ends the run at once. No Python handler or `finally` sees it. */
export class StopRun extends Error {}

/** A whole estimate may take under 10,000 steps, and one that an edit has outdated should stop early. */
const STEPS_BETWEEN_CHECKS = 256;
const STEPS_BETWEEN_LIMIT_CHECKS = 4096;
const MAX_NOTES = 200;

export class Run {
  frame: Frame | undefined = undefined;
  depth = 0;
  steps = 0;
  /** The innermost line of the user's own code. */
  place: Place;
  /** The innermost running loop. */
  loop: LoopDriver | undefined = undefined;
  /** Some value has been boxed, so operations have to look out for boxes. */
  hasVarying = false;
  /** While set, boxes are put here rather than pinned. */
  capturedPins: Varying[] | undefined = undefined;
  /** How many unknown conditions have been decided by a guess. */
  guessedBranches = 0;
  /** Inside a data loader, branches and failures bear on memory only through the sample, so they are not listed. */
  isLoadingData = false;
  /** It is one batch that is being made, and not the whole dataset. */
  isMakingBatch = false;
  firewall: Firewall | undefined = undefined;
  /** A comment replaces what the running code makes. */
  isMuted = false;
  /** Of the batch that a comment is about to replace. */
  loadedBatchSize: number | undefined = undefined;
  /** Replaced whenever `next` takes an item from data of unknown length. */
  sampled: { cause: Unknown } | undefined = undefined;
  /** Why each unknown so far is unknown. */
  readonly reasons = new Set<string>();
  /** Exceptions whose handlers are running, innermost last. */
  readonly handling: PyObject[] = [];
  readonly notes = new Map<string, Assumption>();
  readonly doubts = new Doubts();
  /** Something that is not followed was called, or a failure was stepped over, whether or not that was listed. */
  hasGap = false;
  readonly errors: PredictedError[] = [];
  readonly possibleErrors = new Map<string, PredictedError>();
  readonly arguments: ArgumentFact[] = [];
  readonly batchSizes: (Place & { size: number })[] = [];
  readonly inputFiles = new Set<string>();
  readonly syntaxErrors: Place[] = [];
  readonly hashBuckets = new Map<Value, PyObject[]>();
  readonly builtins = new Map<string, Value>();
  readonly host: Host;
  /** An inspector's stand-in for every call, which it carries out with `callUnwatched`. A plain estimate has none. */
  aroundCall: ((callee: Value, args: Value[], kwargs: Kwargs | undefined) => Value) | undefined = undefined;
  private readonly states = new Map<unknown, unknown>();
  private nextCheck = 0;
  private nextLimitCheck = STEPS_BETWEEN_LIMIT_CHECKS;

  constructor(readonly options: RunOptions) {
    this.place = { file: options.script, line: 1 };
    this.host = options.host;
  }

  /** What the run has cost, in steps. It is the same on any machine. */
  get work(): number {
    return this.steps + STEPS_PER_ALLOCATION * this.host.eventCount();
  }

  /** Counts work against the budgets. Natives call it for work that grows with their input. */
  spend(steps = 1): void {
    this.steps += steps;
    if (this.steps >= this.nextCheck) this.checkBudgets();
  }

  private checkBudgets(): void {
    this.nextCheck = this.steps + STEPS_BETWEEN_CHECKS;
    stopIfCancelled();
    if (this.firewall && this.steps > this.firewall.lastStep) throw this.firewall.overrun();
    if (this.steps < this.nextLimitCheck) return;
    this.nextLimitCheck = this.steps + STEPS_BETWEEN_LIMIT_CHECKS;
    if (this.work > MAX_WORK) abandon(`The analysis stopped here, after ${MAX_WORK / 1e6} million steps.`);
    if (isOverdue()) abandon(`The analysis stopped here, after ${BACKSTOP_SECONDS} s.`);
  }

  /** State that lasts for this run, made on first use. `create` is also its key, so pass the same function each time. */
  state<State>(create: () => State): State {
    const known = this.states.get(create) as State | undefined;
    if (known !== undefined) return known;
    if (!this.states.has(create)) this.states.set(create, create());
    return this.states.get(create) as State;
  }
}

export let run: Run;

export function startRun(options: RunOptions): Run {
  run = new Run(options);
  return run;
}

export function endRun(): void {
  run = undefined as never;
}

export function inert(name: string): Unknown {
  const value = new Unknown(`it comes from ${name}`, run.place);
  value.isInert = true;
  value.path = name;
  return value;
}

function note(kind: Assumption["kind"], message: string, remedy: Remedy | undefined, { file, line }: Place): void {
  // One cause often trips many operations on a line; the first says the most.
  const key = `${kind}:${file}:${line}`;
  const isFull = run.notes.size >= MAX_NOTES && (kind === "assumed" || run.notes.size >= 2 * MAX_NOTES);
  if (!run.notes.has(key) && !isFull) run.notes.set(key, { kind, file, line, message, ...(remedy && { remedy }) });
}

/** Lists a guess that the figures rest on. */
export function assume(message: string, remedy?: Remedy, place = run.place): void {
  note("assumed", message, remedy, place);
}

/** Lists work that was left out. */
export function skipped(message: string, remedy?: Remedy, place = run.place): void {
  note("skipped", message, remedy, place);
}

/** The work that was listed at `place` has been counted after all. */
export function withdrawSkipped({ file, line }: Place): void {
  run.notes.delete(`skipped:${file}:${line}`);
}

/** Ends the run with what it has so far. */
export function abandon(message: string): never {
  skipped(message);
  throw new StopRun(message);
}
