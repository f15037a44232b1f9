// Quick-fixes: those for a line, those for a finding, and those asked for by name.
import { dirname } from "node:path";
import { applyFix, FIX_NAMES } from "../fixes/apply";
import { Draft } from "../fixes/draft";
import { AlreadyApplied, Refusal } from "../fixes/editing/refusal";
import { findingOffers, offerOf, optimisationOffers, safeRemedies } from "../fixes/offers";
import { OPTIMISATIONS } from "../fixes/optimisations";
import { isPython } from "../fixes/remedies";
import type { Change, Offer } from "../fixes/types";
import { findGpu } from "../memory/gpus";
import type { Place } from "../memory/log";
import type { Finding } from "../rules/finding";
import { findPackageRoots, installedVersion } from "../workspace/environment";
import { type Files, withOverlay } from "../workspace/files";
import { checkFile, type CheckOptions, openProject } from "./check";
import { estimate } from "./estimate";
import { type Estimate, type EstimateRequest, InputError } from "./types";

export { FIX_NAMES };

export interface FixOptions extends Partial<CheckOptions> {
  /** The request's estimate, when it is at hand and the files have not changed since. */
  estimate?: Estimate;
  /** See `estimate`. */
  isCancelled?: () => boolean;
}

/** The script as it stands. Throws `InputError` for an unknown GPU. */
export function openDraft(request: EstimateRequest, files: Files, options: FixOptions = {}): Draft {
  const gpu = findGpu(request.gpu);
  if (!gpu) throw new InputError(`unknown GPU "${request.gpu}"; \`vramlens gpus\` lists the names`);
  const root =
    options.root ??
    (request.file.startsWith(request.cwd) && dirname(request.cwd) !== request.cwd
      ? request.cwd
      : dirname(request.file));
  let packageRoots: string[] | undefined;
  return new Draft({
    files,
    entry: request.file,
    args: request.args,
    hasBfloat16: gpu.hasBfloat16,
    openProject: (edited) => openProject(edited, root),
    check: (edited, path) => checkFile(edited, path, { ...options, root }),
    estimate(texts, args) {
      if (!isPython(request.file)) return undefined;
      const known = texts.size === 0 && args === request.args ? options.estimate : undefined;
      return known ?? estimate({ ...request, args: [...args] }, withOverlay(files, texts), options.isCancelled);
    },
    versionOf: (distribution) =>
      installedVersion(files, (packageRoots ??= findPackageRoots(files, request.python, request.cwd)), distribution),
  });
}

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
  let draft = openDraft(request, files, options);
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
