// The state of one run: its log, modes and the memory that libraries hold on to.
import { touchAll, Traced, type Visit } from "../memory/lifetimes";
import type { AllocationLog } from "../memory/log";
import type { Place } from "../shared/place";
import type { SavedTensorHooks } from "./autograd/node";
import { type Device, HOST } from "./device";
import { bfloat16, type DType, float16, float32 } from "./dtype";
import type { Storage, Tensor } from "./tensor";
import type { Influence } from "./values";

/** What autocast does to an operator's floating-point arguments. */
export type CastRule = "lower" | "float32" | "widest";

/** Where frameworks that share the primitives differ. */
export interface Policy {
  /** Autocast's rule for each operator, by the name given to `autocasting`. Others are left alone. */
  castRules: ReadonlyMap<string, CastRule>;
  /** The permanent workspace of each thread's first matrix product; 0 for none. */
  blasWorkspaceBytes: number;
  /** The further workspace of each thread's first product with a fused bias. */
  blasLtWorkspaceBytes: number;
  /** Backward nodes run in the order in which they become ready, leaves first, and not latest first. */
  queuesBackward?: boolean;
  /** The host device whose storages are measured, if the framework counts only its own and not NumPy's. */
  ownHost?: Device;
}

export interface GpuTraits {
  /** Compute capability, such as 8.6. */
  capability: number;
  multiprocessors: number;
  threadsPerMultiprocessor: number;
}

export const HOPPER: GpuTraits = { capability: 9, multiprocessors: 132, threadsPerMultiprocessor: 2048 };

export interface SessionOptions {
  log: AllocationLog;
  policy?: Policy;
  gpu?: GpuTraits;
  /** Log host storages instead of GPU ones. */
  measureHost?: boolean;
  /** Lists a guess at the user's current line. */
  assume?: (message: string) => void;
}

/** One primitive of the forward or the backward pass, as it ends. */
export interface OperatorCall {
  /** Undefined for one that has no gradient. */
  name: string | undefined;
  inputs: readonly (Tensor | undefined)[];
  outputs: readonly (Tensor | undefined)[];
  /** What its backward would read, which includes indices and masks that are not among `inputs`. */
  saved?: readonly (Tensor | undefined)[];
}

export interface AutocastState {
  enabled: boolean;
  dtype: DType;
}

/** How many elements a run may compute for tensors built from constants. Past it, values are unknown. */
const VALUE_BUDGET = 20_000_000;

const wholeShare = (): number => 1;
const noInfluence = (): undefined => undefined;

/** It must be among the roots when the log is closed. */
export class Session extends Traced {
  readonly log: AllocationLog;
  policy: Policy;
  readonly gpu: GpuTraits;
  readonly measured: Device["kind"];
  readonly assume: (message: string) => void;
  /** Each is told of every operator. A plain estimate has none. */
  readonly watchers: ((call: OperatorCall) => void)[] = [];

  /** The share of a mask that is taken to be set when nothing bounds it. A binding makes it a guess of the run. */
  selectedShare = wholeShare;

  gradEnabled = true;
  inferenceMode = false;
  defaultDtype = float32;
  defaultDevice = HOST;
  currentGpu = 0;
  /** Backward passes on a GPU run on a thread of their own, which has its own library workspaces. */
  thread: "main" | "backward" = "main";
  backwardDepth = 0;
  /** The forward line whose backward is running, which is charged for what that allocates. */
  backwardPlace: Place | undefined = undefined;
  readonly autocast: Record<Device["kind"], AutocastState> = {
    gpu: { enabled: false, dtype: float16 },
    host: { enabled: false, dtype: bfloat16 },
    meta: { enabled: false, dtype: float16 },
  };
  /** Set while an operator that autocast has already handled is running. */
  autocastSuspended = false;
  autocastCacheEnabled = true;
  readonly autocastCache = new Map<Tensor, Tensor>();
  readonly savedTensorHooks: SavedTensorHooks[] = [];
  /** Memory that a library keeps for the rest of the run. */
  readonly workspaces = new Map<string, Traced>();
  /** What running backward passes hold, for when the run is cut short or inspected in the middle of one. */
  readonly running: Traced[] = [];
  /** Run once, when the outermost backward pass has ended. */
  readonly afterBackward: (Traced & { run(): void })[] = [];
  /** Kernel switches such as `cudnn.benchmark`. A missing one has its default. */
  readonly flags = new Map<string, boolean | number | string>();
  /** Set while an operator runs that was given a number which varies with a loop's passes. */
  influence: Influence | undefined = undefined;
  /** What it means for running loops that this storage's elements are overwritten. */
  influenceOfWrite: (storage: Storage) => Influence | undefined = noInfluence;
  valueBudget = VALUE_BUDGET;
  /** Numbers storages and graph nodes in order of creation. */
  serial = 0;
  parametersMade = 0;

  constructor(options: SessionOptions) {
    super();
    this.log = options.log;
    this.policy = options.policy ?? { castRules: new Map(), blasWorkspaceBytes: 0, blasLtWorkspaceBytes: 0 };
    this.gpu = options.gpu ?? HOPPER;
    this.measured = options.measureHost ? "host" : "gpu";
    this.assume = options.assume ?? (() => {});
  }

  clearAutocastCache(): void {
    touchAll(this.autocastCache.values());
    this.autocastCache.clear();
  }

  trace(visit: Visit): void {
    for (const held of [this.autocastCache, this.workspaces]) held.forEach((value) => visit(value));
    for (const held of [this.savedTensorHooks, this.running, this.afterBackward]) held.forEach((value) => visit(value));
  }
}

export let session: Session;

export function startSession(options: SessionOptions): Session {
  return (session = new Session(options));
}

export function endSession(): void {
  session = undefined as never;
}

export function withGradMode<Result>(enabled: boolean, run: () => Result): Result {
  const before = session.gradEnabled;
  session.gradEnabled = enabled;
  try {
    return run();
  } finally {
    session.gradEnabled = before;
  }
}

export function noGrad<Result>(run: () => Result): Result {
  return withGradMode(false, run);
}
