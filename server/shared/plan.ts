// What the planner returns, as plain data that survives JSON.
import type { Change } from "./change";

export interface Plan extends Change {
  /** Names of optimisations and rules, and "batch-size". */
  fixes: string[];
  title: string;
  peakAllocatedBytes: number;
  /** What each fix costs in speed or numerics, and what to know about its edit. */
  costs: string[];
  changesNumerics: boolean;
}

/** A plan that goes beyond the fixes, as adapters or a shorter sequence do. It is never applied unasked. */
export interface Recipe extends Plan {
  /** The result is another model than the script's own would be, or is trained on other data. */
  changesTraining: boolean;
  /** Set when it needs another number of GPUs. */
  gpuCount: number | null;
  /** With this recipe, the most tokens that fit. Worked out for the first recipe only. */
  maxSequenceLength: number | null;
}

/** A place that sets the batch size. */
export interface BatchSource {
  /** "train.py:12" or "--batch-size"; pass it back as `FitOptions.batchSource`. */
  id: string;
  description: string;
}

export interface FitOptions {
  batchSource?: string;
  /** Stop at the first plan, if there is one. The largest batch size and other ways to fit are then left out. */
  isFirstOnly?: boolean;
  /** Without this, `isFirstOnly` also stops at the first recipe. */
  listsAllRecipes?: boolean;
}

export interface Fit {
  schemaVersion: number;
  /** As the script stands; null when that cannot be told. */
  fits: boolean | null;
  gpuName: string;
  budgetBytes: number;
  peakAllocatedBytes: number;
  batchSize: number | null;
  /** For the script as it stands. 0 when no batch size fits; null when its source is unknown or ambiguous. */
  maxBatchSize: number | null;
  /** More than one means that the user has to choose. */
  batchSources: BatchSource[];
  /** Those that fit, least intrusive first; none for a script that already fits. */
  plans: Plan[];
  /** Why a figure is missing or uncertain, and what would help when nothing fits. One sentence each. */
  advice: string[];
}

export interface FitWithRecipes extends Fit {
  /** Those that keep the training as it is, then those that change it, then one for more GPUs. */
  recipes: Recipe[];
  /** For the script as it stands. Null when no setting of the length was found, or the data is shorter anyway. */
  maxSequenceLength: number | null;
  /** Of this kind, with the model sharded. Null when one GPU will do, or no count was found to fit. */
  minGpuCount: number | null;
}
