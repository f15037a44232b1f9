// The memory that a script will take, from its source alone.
import { createScriptModule, runScript } from "../python/interpreter";
import { InputError } from "../shared/errors";
import type { Estimate, EstimateRequest } from "../shared/estimate";
import { findGpu } from "../shared/gpus";
import { cancellable, withBackstop } from "../shared/watchdog";
import { findExecutable } from "../workspace/environment";
import { type Files, UnreadableFile } from "../workspace/files";
import { readSource, type Source } from "../workspace/sources";
import { interpret } from "./explore";
import { definesModels, estimateFromDefaults, estimateThroughScript } from "./model-files";
import { type Inspector, inspectRun } from "./trial";
import type { Job } from "./with-run";

/** Needs `loadParser()` to have finished. Throws `InputError`, or `Cancelled` once `isCancelled` says so. */
export function estimate(request: EstimateRequest, files: Files, isCancelled?: () => boolean): Estimate {
  return cancellable(isCancelled, () => withBackstop(() => estimateFile(jobOf(request, files, isCancelled))));
}

function estimateFile(job: Job): Estimate {
  const source = readScript(job.files, job.request.file);
  const direct = interpret(job, () => runScript(createScriptModule()));
  if (direct.status !== "none" || direct.trainingLoops.length > 0 || !definesModels(source)) return direct;
  // A script that stopped short of its training loop is not a model file, and its own reason says more.
  if (direct.assumptions.some(({ kind }) => kind === "skipped") && source.text.includes(".backward(")) return direct;
  return estimateThroughScript(job) ?? estimateFromDefaults(job);
}

/** Runs the script of `known` once more, with the same guesses, under an inspector. `request` is the one that gave `known`. */
export function inspect<Facts>(
  request: EstimateRequest,
  files: Files,
  known: Estimate,
  inspector: Inspector<Facts>,
  isCancelled?: () => boolean,
): Facts {
  const overrides = { ...request.overrides, ...Object.fromEntries(known.guesses.map(({ id, value }) => [id, value])) };
  const job = jobOf({ ...request, file: known.file, overrides }, files, isCancelled);
  return inspectRun(job, () => runScript(createScriptModule()), inspector);
}

function jobOf(request: EstimateRequest, files: Files, isCancelled?: () => boolean): Job {
  const gpu = findGpu(request.gpu);
  if (!gpu)
    throw new InputError(`unknown GPU "${request.gpu}": give a size such as 24GiB, or a name from vramlens gpus`);
  if (request.python && !findExecutable(files, request.python, request.cwd)) {
    throw new InputError(`${request.python}: no such Python interpreter`);
  }
  return { request, gpu, files, isCancelled };
}

function readScript(files: Files, file: string): Source {
  try {
    return readSource(files, file);
  } catch (error) {
    throw error instanceof UnreadableFile ? new InputError(error.message) : error;
  }
}
