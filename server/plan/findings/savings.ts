// Sizes a finding by estimating the script with its remedy applied.
import type { Draft } from "../../fixes/draft";
import { unlessRefused } from "../../fixes/editing/refusal";
import { checked, lowersPeak, type Outcome } from "../../fixes/proposal";
import { remediesFor } from "../../fixes/remedies";
import type { FileFlow } from "../../flow/file";
import type { Cost, Report, Rule } from "../../rules/rule";
import type { Estimate } from "../../shared/estimate";
import type { Detail } from "../../shared/finding";
import { formatBytes } from "../../shared/format";
import type { TrialContext, TrialRule } from "./opportunities";

/** A remedy that costs nothing is worth its edit when it takes this share off the peak, or this many bytes. */
const WORTHWHILE_SHARE = 0.05;
const WORTHWHILE_BYTES = 2 ** 30;
/** A share of a small run is little on any card, so it must also be this many times the least size of a finding. */
const WORTHWHILE_MULTIPLE = 4;

/** A run that goes through the file being checked. */
export interface Run {
  file: FileFlow;
  draft: Draft;
  estimate: Estimate;
  thresholdBytes: number;
}

export interface Saving {
  detail: Detail;
  outcome: Outcome;
  cost: Cost;
  isWorthwhile: boolean;
}

export function runThrough(file: FileFlow, { draft, thresholdBytes }: TrialContext): Run | undefined {
  const estimate = draft?.estimate;
  const isCovered = estimate && (estimate.file === file.path || estimate.inputFiles.includes(file.path));
  return draft && estimate && isCovered ? { file, draft, estimate, thresholdBytes } : undefined;
}

/** Only such a run can show that nothing reads a tensor, and the difference of two lower bounds promises nothing. */
export function wholeRunThrough(file: FileFlow, context: TrialContext): Run | undefined {
  const run = runThrough(file, context);
  return run?.estimate.status === "partial" ? undefined : run;
}

const notableShareOf = ({ peakAllocatedBytes }: Estimate): number =>
  Math.min(WORTHWHILE_BYTES, peakAllocatedBytes * WORTHWHILE_SHARE);

/** Whether freeing this much could be worth a finding, and so a trial. */
export function mayBeWorthwhile({ estimate, thresholdBytes }: Run, bytes: number): boolean {
  const mayMakeItFit = estimate.fits === false && estimate.peakAllocatedBytes - bytes <= estimate.budgetBytes;
  return bytes >= thresholdBytes && (bytes >= notableShareOf(estimate) || mayMakeItFit);
}

/** Rules ask about each other's findings, and each trial costs an estimate. */
const trials = new WeakMap<Estimate, Map<string, Outcome | undefined>>();

/** The script with the finding's usual remedy applied, unless that is refused or its run goes wrong. */
export function tryRemedy({ file, draft, estimate }: Run, detail: Detail): Outcome | undefined {
  const finding = { file: file.path, framework: estimate.framework ?? "torch", detail };
  const [known, key] = [trials.get(estimate) ?? new Map<string, Outcome | undefined>(), JSON.stringify(finding)];
  trials.set(estimate, known);
  if (!known.has(key)) {
    const [remedy] = unlessRefused(() => remediesFor(draft, finding)) ?? [];
    const outcome = remedy && unlessRefused(() => checked(draft, remedy));
    known.set(key, outcome?.after && outcome);
  }
  return known.get(key);
}

export function savingOf(run: Run, detail: Detail, outcome = tryRemedy(run, detail)): Saving | undefined {
  const { estimate } = run;
  const after = outcome?.after;
  if (!after || !lowersPeak(outcome) || after.status === "partial" || estimate.status === "partial") return undefined;
  const bytes = estimate.peakAllocatedBytes - after.peakAllocatedBytes;
  const makesItFit = estimate.fits === false && after.fits === true;
  const figures = `from ${formatBytes(estimate.peakAllocatedBytes)} to ${formatBytes(after.peakAllocatedBytes)}`;
  const sentence = `The peak would fall ${figures}${makesItFit ? `, which fits the ${estimate.gpu.name}` : ""}.`;
  const least = Math.min(WORTHWHILE_BYTES, WORTHWHILE_MULTIPLE * run.thresholdBytes);
  const isWorthwhile = makesItFit || bytes >= Math.max(notableShareOf(estimate), least);
  return { detail, outcome, cost: { bytes, sentence }, isWorthwhile };
}

/** Of several ways to mend one thing, the one that saves most, and of equals the first. */
export function bestSaving(run: Run, details: readonly Detail[]): Saving | undefined {
  return details.flatMap((detail) => savingOf(run, detail) ?? []).sort((a, b) => b.cost.bytes - a.cost.bytes)[0];
}

/** Waste is reported only when its remedy is shown to save something. */
export function reportSaving(at: Report["at"], message: string, saving: Saving | undefined): Report[] {
  if (!saving) return [];
  return [
    { at, message, severity: saving.isWorthwhile ? "warning" : "hint", detail: saving.detail, cost: saving.cost },
  ];
}

/** For a mistake that does harm whatever this run shows. The saving is added where there is one. */
export function withSavings({ name, check }: Rule): TrialRule {
  return {
    name,
    check(file, context) {
      return check(file, context).map((report) => {
        const run = wholeRunThrough(file, context);
        return { ...report, cost: run && savingOf(run, report.detail)?.cost };
      });
    },
  };
}

/** For something that matters only if it is large. Where a run can tell, the saving decides on the severity. */
export function judgedBySavings({ name, check }: Rule): TrialRule {
  return {
    name,
    check(file, context) {
      return check(file, context).map((report) => {
        const run = wholeRunThrough(file, context);
        if (!run) return report;
        return (
          reportSaving(report.at, report.message, savingOf(run, report.detail))[0] ?? { ...report, severity: "hint" }
        );
      });
    },
  };
}
