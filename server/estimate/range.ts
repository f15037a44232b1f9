// Turns the runs of an exploration into one estimate: what it lists, its range, and how firm its verdict is.
import { type Assumption, type BranchGuess, type Estimate, stateBytes } from "../shared/estimate";
import type { Exploration } from "./explore";
import type { Trial } from "./trial";

/** What the run needs whatever the sizes of its data. */
function floorOf({ estimate, hasSureWeights }: Trial): number {
  return hasSureWeights ? Math.min(stateBytes(estimate), estimate.peakAllocatedBytes) : 0;
}

function withBranches({ estimate, doubts }: Trial, matters: ReadonlySet<string>): Estimate {
  const branches = [...doubts.branches.values()].filter(({ id, isListed }) => isListed || matters.has(id));
  const assumptions: Assumption[] = [...estimate.assumptions];
  for (const { file, line, message, remedy } of branches) {
    const isSaid = assumptions.some((it) => it.file === file && it.line === line);
    if (!isSaid) assumptions.push({ kind: "assumed", file, line, message, ...(remedy && { remedy }) });
  }
  const guesses = branches.map(({ kind, id, file, line, reason, value }): BranchGuess => ({
    kind,
    id,
    file,
    line,
    reason,
    value,
  }));
  const status = estimate.status === "complete" && assumptions.length > 0 ? "assumed" : estimate.status;
  return { ...estimate, status, assumptions, guesses: [...estimate.guesses, ...guesses] };
}

export function withRange({ chosen, alternatives, hasUntried }: Exploration, matters: ReadonlySet<string>): Estimate {
  const estimate = withBranches(chosen, matters);
  const { doubts } = chosen;
  const { status, fits, budgetBytes, peakAllocatedBytes, peakReservedBytes } = estimate;
  if (status === "none" || status === "complete") return { ...estimate, isTentative: chosen.catchesOutOfMemory };
  const runs = [chosen, ...alternatives].map((trial) => trial.estimate);
  const peaks = runs.map((each) => each.peakAllocatedBytes);
  const [lowError, highError] = doubts.error;
  const isOpenBelow = doubts.isOpenBelow || hasUntried;
  const isOpenAbove = doubts.isOpenAbove || hasUntried || status === "partial";
  const low = Math.min(Math.round(Math.min(...peaks) * lowError), isOpenBelow ? floorOf(chosen) : Infinity);
  const high = isOpenAbove ? null : Math.max(Math.round(Math.max(...peaks) * highError), estimate.trialPeakBytes);
  const mayFit = runs.some((each) => each.fits !== false) || (low < Math.min(...peaks) && low <= budgetBytes);
  const mayNotFit =
    high === null ||
    runs.some((each) => each.fits === false) ||
    (highError > 1 && peakReservedBytes * highError > budgetBytes);
  const isVerdictOpen = fits === false ? mayFit || chosen.catchesOutOfMemory : mayNotFit;
  const isTentative = status === "partial" ? low < peakAllocatedBytes : isVerdictOpen;
  return { ...estimate, peakRangeBytes: [low, high], isTentative };
}
