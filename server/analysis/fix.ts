// Quick-fixes: those for a line, those for a finding, and those asked for by name.
import { applyFix, FIX_NAMES } from "../fixes/apply";
import { AlreadyApplied, Refusal } from "../fixes/editing/refusal";
import { findingOffers, offerOf, optimisationOffers, safeRemedies } from "../fixes/offers";
import { OPTIMISATIONS } from "../fixes/optimisations";
import type { Change, Offer } from "../shared/change";
import { InputError } from "../shared/errors";
import type { EstimateRequest } from "../shared/estimate";
import type { Finding } from "../shared/finding";
import type { Place } from "../shared/place";
import type { Files } from "../workspace/files";
import { type FixOptions, openDraft } from "./draft";

export { FIX_NAMES };
export { optimisationNamed, OPTIMISATIONS } from "../fixes/optimisations";

/** The optimisations for a line. It estimates nothing for a line that is in no training step, model or optimizer. */
export function offersAt(request: EstimateRequest, files: Files, { file, line }: Place, options?: FixOptions): Offer[] {
  const draft = openDraft(request, files, options);
  const flow = draft.project.modules.flow(file);
  const relevant = flow?.framework
    ? OPTIMISATIONS.filter((optimisation) => optimisation.appliesAt(flow, line, draft.project))
    : [];
  return relevant.flatMap((optimisation) => optimisationOffers(draft, optimisation));
}

/** A finding's remedies, and last the offer to ignore it. */
export function offersFor(request: EstimateRequest, files: Files, finding: Finding, options?: FixOptions): Offer[] {
  return findingOffers(openDraft(request, files, options), finding);
}

/** What may run on save. It estimates nothing. */
export function safeChange(
  request: EstimateRequest,
  files: Files,
  findings: readonly Finding[],
  options?: FixOptions,
): Change {
  return safeRemedies(openDraft(request, files, options), findings);
}

export interface FixResult extends Change {
  /** In the order made. */
  applied: Omit<Offer, keyof Change>[];
  /** Fixes that had nothing to do. */
  unneeded: { name: string; reason: string }[];
  /** When there is one, nothing changes. */
  refused: { name: string; reason: string } | null;
}

/** Applies fixes in order, whether or not they lower the peak. Throws `InputError` for an unknown name. */
export function fix(request: EstimateRequest, files: Files, names: readonly string[], options?: FixOptions): FixResult {
  const unknown = names.find((name) => !FIX_NAMES.includes(name));
  if (unknown !== undefined) throw new InputError(`unknown fix "${unknown}"; the fixes are ${FIX_NAMES.join(", ")}`);
  let draft = openDraft(request, files, { ...options, isThorough: true });
  const result: FixResult = { files: [], args: null, applied: [], unneeded: [], refused: null };
  for (const name of new Set(names)) {
    try {
      for (const outcome of applyFix(draft, name)) {
        const { files: _files, args: _args, ...summary } = offerOf(name, outcome);
        result.applied.push(summary);
        draft = outcome.draft;
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (!(error instanceof AlreadyApplied))
        return { ...result, applied: [], refused: { name, reason: error.message } };
      result.unneeded.push({ name, reason: error.message });
    }
  }
  return { ...result, ...draft.change };
}
