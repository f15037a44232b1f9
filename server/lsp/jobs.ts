// The work that the server hands to its workers. Inputs and results are plain data.
import { checkFile, type CheckOptions } from "../analysis/check";
import { adoptAudit, auditOf } from "../analysis/check-audit";
import { sizingOf } from "../analysis/draft";
import { estimate } from "../analysis/estimate";
import { fit } from "../analysis/fit";
import { offersAt, offersFor, safeChange } from "../analysis/fix";
import { learn } from "../analysis/learn";
import type { Audit } from "../shared/audit";
import type { Estimate, EstimateRequest } from "../shared/estimate";
import type { Finding } from "../shared/finding";
import type { Place } from "../shared/place";
import type { FitOptions } from "../shared/plan";
import type { Sightings } from "../shared/sightings";
import type { Files } from "../workspace/files";
import { RECIPE_JOBS } from "./recipe-jobs";

export interface JobContext {
  files: Files;
  isCancelled: () => boolean;
  /** Sends a figure ahead of the result. */
  report: (progress: number) => void;
}

export interface EstimatedRun {
  request: EstimateRequest;
  estimate: Estimate;
  /** It comes later than the estimate, since it takes another run. */
  audit?: Audit;
}

interface FixInput {
  request: EstimateRequest;
  options: CheckOptions;
}

export const JOBS = {
  ...RECIPE_JOBS,

  estimate(request: EstimateRequest, { files, isCancelled, report }: JobContext) {
    return estimate({ ...request, advises: true }, files, isCancelled, report);
  },

  audit({ request, estimate: known }: EstimatedRun, { files, isCancelled }: JobContext) {
    return auditOf(request, files, known, isCancelled);
  },

  check({ path, options, run }: { path: string; options: CheckOptions; run?: EstimatedRun }, context: JobContext) {
    const { files, isCancelled } = context;
    if (run?.audit) adoptAudit(run.estimate, run.audit);
    const sizing = run && sizingOf(run.request, files, { ...options, estimate: run.estimate, isCancelled });
    return checkFile(files, path, options, sizing);
  },

  /** The findings that need the estimate and no further run. */
  checkAgainst(
    { path, options, estimate }: { path: string; options: CheckOptions; estimate: Estimate },
    { files }: JobContext,
  ) {
    return checkFile(files, path, options, { estimate });
  },

  offers(input: FixInput & { place: Place | undefined; findings: Finding[] }, { files, isCancelled }: JobContext) {
    const { request, place, findings } = input;
    const options = { ...input.options, isCancelled };
    return {
      remedies: findings.map((finding) => offersFor(request, files, finding, options)),
      optimisations: place ? offersAt(request, files, place, options) : [],
    };
  },

  learn({ request, sightings }: { request: EstimateRequest; sightings: Sightings }, context: JobContext) {
    return learn(request, context.files, sightings, context.isCancelled);
  },

  fixAll({ request, options }: FixInput, { files }: JobContext) {
    return safeChange(request, files, checkFile(files, request.file, options), options);
  },

  fit({ request, options, batchSource }: FixInput & FitOptions, { files, isCancelled }: JobContext) {
    return fit(request, files, { ...options, batchSource, isCancelled });
  },
};
