// What the front ends send to the analysis and get back. All of it is plain data that survives JSON.
import type { ModelFact } from "../frameworks/layers";
import type { Place } from "../memory/log";
import type { MemoryReport } from "../memory/report";
import type { Remedy } from "../python/runtime/objects";
import type { ArgumentFact, Note } from "../python/runtime/run";

export type { ArgumentFact, ModelFact, Remedy };

export const SCHEMA_VERSION = 1;

export type Framework = "torch" | "paddle";

export interface EstimateRequest {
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
}

export type Status = "complete" | "assumed" | "partial" | "none";

export type Assumption = Note;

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
  gpu: { id: string; name: string; totalBytes: number; contextBytes: number; hasBfloat16: boolean };
  gpuCount: number;
  /** Usable memory less the CUDA context. */
  budgetBytes: number;
  /** Null when it cannot be told: nothing was estimated, or a lower bound fits. */
  fits: boolean | null;
  /** The verdict rests on a guessed size or on compiled code, so "may not fit" is all that can be said. */
  isTentative: boolean;
  growthBytesPerStep: number;
  /** The leading dimension of the first training batch, with the line that set it if a data loader did. */
  batch: (Place & { size: number }) | null;
  /** The file has no training loop, so its models were built from their defaults. */
  isModelOnly: boolean;
  assumptions: Assumption[];
  trainingLoops: Place[];
  models: ModelFact[];
  arguments: ArgumentFact[];
  tensors: TensorFact[];
  /** The user's files that the result depends on: code and configuration. */
  inputFiles: string[];
  /** Those of them with syntax errors, while which an editor keeps its last good figures. */
  syntaxErrors: Place[];
}

/** Bad usage or unreadable input. The message is one line that names the cause. */
export class InputError extends Error {}
