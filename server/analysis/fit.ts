// The largest batch size for a GPU, and the ways to make a run fit it.
import { plan } from "../plan/plan";
import type { Fit, FitOptions } from "../plan/types";
import type { Files } from "../workspace/files";
import { estimate } from "./estimate";
import { type FixOptions, openDraft } from "./fix";
import type { EstimateRequest } from "./types";

/** Throws `InputError` and `Cancelled` as `estimate` does. */
export function fit(request: EstimateRequest, files: Files, options: FitOptions & FixOptions = {}): Fit {
  const current = options.estimate ?? estimate(request, files, options.isCancelled);
  return plan(openDraft(request, files, { ...options, estimate: current }), current, options);
}
