// What the interpreter asks of whoever runs it. This is all it knows about tensors and memory.
import type { Kwargs, PyObject, Unknown, Value } from "./objects";

/** The same object is returned for as long as no device work happens. */
export interface Progress {
  /** Backward passes and optimizer steps so far. */
  trainingCount: number;
  isInsideLayer: boolean;
  /** For the host's own use: a digest of the work so far, and the length of its log. */
  digest: number;
  eventCount: number;
}

/** What one pass of a loop did to memory. */
export interface PassMemory {
  /** A hash of the state that Python's variables do not show, such as which parameters are frozen. */
  state: number;
  /** A digest of the pass's work. */
  work: number;
  optimizerSteps: number;
  gainedBytes: number;
  /** An earlier pass left just as much allocated. */
  isAtEarlierSize: boolean;
  /** Notably more is allocated than before, so a pass that is like an earlier one may peak higher. */
  hasRisen: boolean;
}

/** Passes of one kind that a loop leaves out. */
export interface SkippedPasses extends Pick<PassMemory, "optimizerSteps" | "gainedBytes"> {
  times: number;
  /** Otherwise its gain may have been for once only. */
  isSteady: boolean;
}

/** Follows the memory of one execution of a loop. */
export interface LoopObserver {
  /** Of the pass that ran from `start` until now. Undefined for work outside training that has not been seen before. */
  measure(start: Progress, remaining: number): PassMemory | undefined;
  /** The last two passes each left more allocated. */
  readonly isGrowing: boolean;
  /** No pass is like the last, but all that they will add is next to nothing. */
  readonly isCreeping: boolean;
  /** No number of optimizer steps ends the run. */
  readonly isUnlimited: boolean;
  /** How many optimizer steps may be left out. */
  optimizerStepsToSpare(): number;
  jump(passes: SkippedPasses[]): void;
}

export interface NameSite {
  file: string;
  start: number;
  end: number;
}

export interface TensorDeclaration {
  shape: number[];
  dtype: string | undefined;
  isOnDevice: boolean;
}

export interface Host {
  progress(): Progress;
  /** How many allocations and marks have been logged. */
  eventCount(): number;
  /** How many model parameters have been made so far, on any device. */
  parametersMade(): number;
  observeLoop(): LoopObserver;
  /** A hash of a tensor's shape, type and device; undefined for any other object. */
  signatureOf(object: PyObject): number | undefined;
  /** Rises as tensors are made, as `births.clock` does for objects. */
  birthMark(): number;
  /** A loop carries this value into its next pass. If it is a tensor, reading its elements must pin what `box` gives. */
  markCarried(value: Value, box: (state: object) => Value): void;
  /** Something unknown was called. Gives the result, if a little is known of it. */
  unknownCall(callee: Unknown, args: Value[], kwargs: Kwargs | undefined): Unknown | undefined;
  /** An error that says that a shape is wrong is being stepped over. */
  noteMisfit(message: string): void;
  /** Whether a shipped module is part of a framework, so that its checks are the real ones. */
  isFramework(moduleName: string): boolean;
  /** Whether it names a framework other than the one that is running. */
  isRivalFramework(moduleName: string): boolean;
  /** A name or attribute in the user's code held this value. */
  observeValue(site: NameSite, value: Value): void;
  /** Makes the tensor that a `# vramlens: shape=...` comment describes. */
  declareTensor(declaration: TensorDeclaration): Value;
}
