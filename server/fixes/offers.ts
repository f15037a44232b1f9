// Fixes as the editor shows them: titled with their predicted effect, or disabled with the reason.
import type { Change, Offer, TextEdit } from "../shared/change";
import type { Finding } from "../shared/finding";
import { formatBytes } from "../shared/format";
import { remedied } from "./apply";
import type { Draft } from "./draft";
import { AlreadyApplied, Refusal } from "./editing/refusal";
import { optimisationNamed } from "./optimisations";
import { choose, lowersPeak, type Optimisation, type Outcome, realise } from "./proposal";
import { ignoreRemedy, remediesFor } from "./remedies";
import type { Remedy } from "./remedies/remedy";

/** "9.9 → 7.2 GiB", or "1.2 GiB → 800 MiB". */
export function describeChange(beforeBytes: number, afterBytes: number): string {
  const [before, after] = [formatBytes(beforeBytes), formatBytes(afterBytes)];
  const [amount, unit] = before.split(" ");
  return `${after.endsWith(` ${unit}`) ? amount : before} → ${after}`;
}

export function offerOf(name: string, outcome: Outcome, { isSafe = false, isSized = true } = {}): Offer {
  const { title, change, notes, changesNumerics } = outcome;
  const after = isSized ? outcome.after?.peakAllocatedBytes : undefined;
  const qualifier = after !== undefined && outcome.after?.status === "partial" ? "at least " : "";
  const before = after === undefined ? undefined : outcome.before?.peakAllocatedBytes;
  const isVisible = before !== undefined && after !== undefined && formatBytes(before) !== formatBytes(after);
  return {
    ...change,
    name,
    title: isVisible ? `${title}: ${qualifier}${describeChange(before, after)}` : title,
    disabled: null,
    changesNumerics,
    isSafe,
    notes,
    peakBeforeBytes: before ?? null,
    peakAfterBytes: after ?? null,
  };
}

function disabledOffer(name: string, title: string, error: unknown): Offer[] {
  if (!(error instanceof Refusal)) throw error;
  if (error instanceof AlreadyApplied) return [];
  const nothing = { files: [], args: null, notes: [], peakBeforeBytes: null, peakAfterBytes: null };
  return [{ ...nothing, name, title, disabled: error.message, changesNumerics: false, isSafe: false }];
}

/** None when it is in place already, or when the estimate says that the peak would not fall. */
export function optimisationOffers(draft: Draft, optimisation: Optimisation): Offer[] {
  const { estimate } = draft;
  const peakPhase = estimate?.status === "partial" ? undefined : estimate?.peak?.phase;
  if (peakPhase && optimisation.keeps?.[peakPhase] === 1) return [];
  try {
    const outcome = choose(draft, optimisation);
    const isFutile = !!outcome.after && outcome.after.status !== "partial" && !lowersPeak(outcome);
    return isFutile ? [] : [offerOf(optimisation.name, outcome)];
  } catch (error) {
    return disabledOffer(optimisation.name, optimisation.title, error);
  }
}

function remedyOffers(draft: Draft, name: string, remedy: Remedy, isSized: boolean): Offer[] {
  try {
    const outcome = isSized ? remedied(draft, remedy) : realise(draft, remedy);
    return [offerOf(name, outcome, { isSafe: remedy.isSafe, isSized })];
  } catch (error) {
    return disabledOffer(name, remedy.title, error);
  }
}

function mendingOffers(draft: Draft, finding: Finding, isSized: boolean): Offer[] {
  const optimisation = finding.detail.variant === "opportunity" ? optimisationNamed(finding.detail.fix) : undefined;
  if (optimisation) return isSized ? optimisationOffers(draft, optimisation) : [];
  try {
    return remediesFor(draft, finding).flatMap((remedy) => remedyOffers(draft, finding.rule, remedy, isSized));
  } catch (error) {
    return disabledOffer(finding.rule, `Fix ${finding.rule}`, error);
  }
}

export function findingOffers(draft: Draft, finding: Finding): Offer[] {
  return [
    ...mendingOffers(draft, finding, true),
    ...remedyOffers(draft, "ignore", ignoreRemedy(draft, finding), false),
  ];
}

const touches = (a: TextEdit, b: TextEdit): boolean => a.start <= b.end && b.start <= a.end;
const isSame = (a: TextEdit, b: TextEdit): boolean => a.start === b.start && a.end === b.end && a.text === b.text;

/** Every safe remedy at once. One that collides with an earlier one waits for the next time. */
export function safeRemedies(draft: Draft, findings: readonly Finding[]): Change {
  const byFile = new Map<string, TextEdit[]>();
  for (const offer of findings.flatMap((finding) => mendingOffers(draft, finding, false).slice(0, 1))) {
    if (!offer.isSafe || offer.changesNumerics) continue;
    const additions = offer.files.map(({ file, edits }) => {
      const taken = byFile.get(file) ?? [];
      return { file, taken, fresh: edits.filter((edit) => !taken.some((other) => isSame(edit, other))) };
    });
    if (additions.some(({ taken, fresh }) => fresh.some((edit) => taken.some((other) => touches(edit, other)))))
      continue;
    for (const { file, taken, fresh } of additions)
      byFile.set(
        file,
        [...taken, ...fresh].sort((a, b) => a.start - b.start),
      );
  }
  return { files: [...byFile].map(([file, edits]) => ({ file, edits })), args: null };
}
