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

  offers(input: { request: EstimateRequest; place: Place | undefined; findings: Finding[] }, context: JobContext) {
    const { request, place, findings } = input;
    const files = stoppable(context, request);
    return {
      remedies: findings.map((finding) => offersFor(request, files, finding)),
      optimisations: place ? offersAt(request, files, place) : [],
    };
  },

  fixAll({ request, findings }: { request: EstimateRequest; findings: Finding[] }, context: JobContext) {
    return safeChange(request, stoppable(context, request), findings);
  },

  fit({ request, options }: { request: EstimateRequest; options: FitOptions }, context: JobContext) {
    return fit(request, stoppable(context, request), options);
  },
};
