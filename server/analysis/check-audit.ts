// A run's audit, made once however many files are checked against its estimate.
import { audit } from "../estimate/audit";
import { recalled } from "../estimate/recall";
import type { Audit } from "../shared/audit";
import type { Estimate, EstimateRequest } from "../shared/estimate";
import type { Files } from "../workspace/files";

const audits = new WeakMap<Estimate, Audit>();

/** `known` is the estimate that `request` gives. */
export function auditOf(request: EstimateRequest, files: Files, known: Estimate, isCancelled?: () => boolean): Audit {
  const found =
    audits.get(known) ??
    recalled(`audit ${known.file}`, request, files, (read) => audit(request, read, known, isCancelled));
  audits.set(known, found);
  return found;
}

/** For an estimate that has been copied to another thread, with its audit. */
export function adoptAudit(estimate: Estimate, made: Audit): void {
  audits.set(estimate, made);
}
