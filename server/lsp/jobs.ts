// The work that the server hands to its workers. Inputs and results are plain data.
import { checkFile, type CheckOptions } from "../analysis/check";
import { estimate } from "../analysis/estimate";
import { fit } from "../analysis/fit";
import { offersAt, offersFor, safeChange } from "../analysis/fix";
import type { Estimate, EstimateRequest } from "../analysis/types";
import type { Place } from "../memory/log";
import type { FitOptions } from "../plan/types";
import type { Finding } from "../rules/finding";
import { type Files, withOverlay } from "../workspace/files";

export interface JobContext {
  files: Files;
  isCancelled: () => boolean;
}

export interface EstimatedRun {
  request: EstimateRequest;
  estimate: Estimate;
}

interface FixInput {
  request: EstimateRequest;
  options: CheckOptions;
}

/** Fixes and plans estimate many variants of a script. Each begins by looking at the script, so it can stop there. */
function stoppable({ files, isCancelled }: JobContext, { file }: EstimateRequest): Files {
  const stopIfCancelled = (path: string): string => {
    if (path === file && isCancelled()) throw new Error("cancelled");
    return path;
  };
  return {
    ...files,
    version: (path) => files.version(stopIfCancelled(path)),
    readText: (path) => files.readText(stopIfCancelled(path)),
  };
}

export const JOBS = {
  estimate(request: EstimateRequest, { files, isCancelled }: JobContext) {
    return estimate(request, files, isCancelled);
  },

  check({ path, options, run }: { path: string; options: CheckOptions; run?: EstimatedRun }, context: JobContext) {
    const { files, isCancelled } = context;
    const sizing = run && {
      estimate: run.estimate,
      estimateEdited: (texts: ReadonlyMap<string, string>) =>
        estimate(run.request, withOverlay(files, texts), isCancelled),
    };
    return checkFile(files, path, options, sizing);
  },

  offers(input: FixInput & { place: Place | undefined; findings: Finding[] }, context: JobContext) {
    const { request, options, place, findings } = input;
    const files = stoppable(context, request);
    return {
      remedies: findings.map((finding) => offersFor(request, files, finding, options)),
      optimisations: place ? offersAt(request, files, place, options) : [],
    };
  },

  fixAll({ request, options }: FixInput, { files }: JobContext) {
    return safeChange(request, files, checkFile(files, request.file, options), options);
  },

  fit({ request, options, batchSource }: FixInput & FitOptions, context: JobContext) {
    return fit(request, stoppable(context, request), { ...options, batchSource });
  },
};
