// What a watched run tells about an edit, as plain data. estimate/checks/ finds it out, and fixes/ acts on it.
import type { Place, Span } from "./place";

/** `predicate` completes a sentence that starts with the place, as in "line 12 draws a random number". */
export interface Remark extends Place {
  predicate: string;
}

/** A Python value with its containers opened. */
export type Tree<Leaf> =
  | { form: "leaf"; leaf: Leaf }
  | { form: "dict" | "object"; isPlain: boolean; entries: [key: string, value: Tree<Leaf>][] }
  /** Of a long one, only the first items are listed. */
  | { form: "tuple" | "list"; isPlain: boolean; length: number; items: Tree<Leaf>[] };

/** A call in the user's code that was given 16-bit tensors, and failed or may misread them. */
export interface Consumer extends Place {
  /** The callee's own name, or the special method behind an operator. */
  name: string;
  /** The last name that was evaluated before it, which lies inside the call's text. */
  lastName: Span;
  /** The names of the calls that have returned since, which lie inside it too. A layer has an empty one. */
  passed: string[];
  /** By position or keyword. A method's receiver is position 0. */
  operands: { at: number | string; kind: "half" | "halves" | "float" | "huge" | "other" }[];
}

export interface PrecisionFacts {
  consumers: Consumer[];
  /** A weight's cached 16-bit copy is used though the weight has changed, or the copy has no history. */
  reusesWeightCache: boolean;
  /** Misuses of a `GradScaler`. `callers` are the user's lines that were running, outermost first. */
  scaling: (Remark & { callers: Place[] })[];
}

export interface RecomputationFacts {
  /** The checkpoint calls that ran again in a backward pass. */
  sites: Place[];
  /** Why gradients or state would differ. */
  hazards: (Remark & { site: Place })[];
  /** What differs, and is commonly accepted. */
  changes: Remark[];
}

/** The built-in names that a probe's text calls. They exist only in a watched run. */
export const PROBE = {
  /** Given the variables that go into a step. */
  inputs: "__vramlens_inputs__",
  /** Given the batch size, yields slices of the batch. */
  rounds: "__vramlens_rounds__",
  begin: "__vramlens_begin__",
  /** Given the variables that come out of a step. */
  end: "__vramlens_end__",
} as const;

export interface InputLeaf {
  /** Of a tensor. */
  shape?: readonly number[];
  number?: number;
  /** It was computed with gradients. */
  hasHistory: boolean;
}

export interface StepInputs {
  /** One that starts as None, such as a recurrent state, is described as the second step finds it. */
  variables: { value: Tree<InputLeaf>; isOptional: boolean }[];
  /** Stands for the operators that led to the loss; undefined if no backward pass was reached. */
  lossFingerprint: number | undefined;
}

/** How the values of micro-batches make up that of the whole batch. */
export type ResultLeaf =
  | { joinedBy: "rows"; axis: number }
  | { joinedBy: "sum" | "mean"; isTensor: boolean }
  | { joinedBy: "any one" }
  | { joinedBy: "nothing" };

export interface BatchDependence {
  /** Why the step cannot run on slices. With `isError`, other slices might do. */
  fault?: Remark & { isError: boolean };
  loss?: "sum" | "mean";
  lossFingerprint?: number;
  results: Tree<ResultLeaf & { changes: Remark[] }>[];
  changes: Remark[];
  /** A slice of one sample fails, or means something else. */
  needsPairs: boolean;
}

/** What decides an optimizer's update, other than the data. */
export interface UpdateFacts {
  optimizers: (Place & { settings: number[] })[];
  schedulers: (Place & { settings: number[] })[];
  /** Up to the second update. A loop that jumps runs fewer passes than the script would, but more than one for several. */
  passesPerUpdate: number;
  /** Between the first two updates. */
  schedulerSteps: number;
  /** The product of the numbers that the loss was multiplied by. */
  lossFactor: number;
  batchNorm: Place | undefined;
}

/** One kind of graph that a line differentiates. */
export interface BackwardGraph extends Place {
  nodeCount: number;
}

export interface CheckFacts {
  graphs: BackwardGraph[];
  precision: PrecisionFacts;
  recomputation: RecomputationFacts;
  /** Undefined if the step was not reached. */
  stepInputs: StepInputs | undefined;
  batchDependence: BatchDependence;
  update: UpdateFacts;
}
