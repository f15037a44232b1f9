// An estimate in words, shared by the command line and the editor.
import type { Estimate, Remedy } from "./estimate";
import { formatBytes } from "./format";
import { platformSuffix, SPILL_TEXT, spillsIntoRam } from "./machine";
import type { Breakdown, Phase, Role } from "./report";

const PARTS: [label: string, roles: Role[]][] = [
  ["Weights", ["parameter", "buffer"]],
  ["Gradients", ["gradient"]],
  ["Optimizer state", ["optimizer"]],
  ["Activations", ["activation"]],
  ["Temporaries", ["temporary"]],
  ["Workspaces", ["workspace", "scratch"]],
];

export const PHASE_NAMES: Record<Phase, string> = {
  forward: "the forward pass",
  backward: "the backward pass",
  optimizer: "the optimizer step",
};

/** Always the same parts in the same order, so each can keep its colour. */
export function partsOf(breakdown: Breakdown): { label: string; bytes: number }[] {
  return PARTS.map(([label, roles]) => ({ label, bytes: roles.reduce((sum, role) => sum + breakdown[role], 0) }));
}

export function machineName({ gpu, gpuCount, platform }: Estimate): string {
  return (gpuCount > 1 ? `${gpuCount} × ${gpu.name}` : gpu.name) + platformSuffix(platform);
}

/** Skipped work can only add to the figure, but a guessed size may have made it too large. */
export function isLowerBound({ status, isTentative }: Pick<Estimate, "status" | "isTentative">): boolean {
  return status === "partial" && !isTentative;
}

/** "9.9 GiB peak", with what qualifies it. */
export function peakText(estimate: Estimate): string {
  const { status, peakAllocatedBytes, gpuCount } = estimate;
  const ifPartial = isLowerBound(estimate) ? "at least " : "roughly ";
  const qualifier = status === "partial" ? ifPartial : status === "assumed" ? "about " : "";
  return `${qualifier}${formatBytes(peakAllocatedBytes)} peak${gpuCount > 1 ? " per GPU" : ""}`;
}

/** A range whose ends are further apart than this share of the peak is worth the reader's attention. */
const WIDE_RANGE = 0.1;

/** "2.1 GiB to 6.0 GiB" or "2.1 GiB or more"; undefined when the range is narrow, or the peak's own words say it. */
export function rangeText(
  estimate: Pick<Estimate, "status" | "peakAllocatedBytes" | "peakRangeBytes">,
): string | undefined {
  const { status, peakAllocatedBytes } = estimate;
  const [low, high] = estimate.peakRangeBytes;
  if (status !== "assumed") return undefined;
  if (high === null) return low > 0 ? `${formatBytes(low)} or more` : "no bound";
  if (high - low <= WIDE_RANGE * peakAllocatedBytes) return undefined;
  return low > 0 ? `${formatBytes(low)} to ${formatBytes(high)}` : `at most ${formatBytes(high)}`;
}

/** "about 3.9 GiB at 128 tokens; fits up to 1,040". */
export function breakEvenText({ breakEven, peakAllocatedBytes }: Estimate): string | undefined {
  if (!breakEven) return undefined;
  const [value, limit] = [breakEven.value, breakEven.limit].map((size) => size.toLocaleString("en-US"));
  const at = breakEven.unit ? `${value} ${breakEven.unit}` : `a size of ${value} on line ${breakEven.line}`;
  return `about ${formatBytes(peakAllocatedBytes)} at ${at}; fits up to ${limit}`;
}

/** "fits RTX 4090". */
export function verdictText(estimate: Estimate): string {
  const { fits, isTentative } = estimate;
  if (fits === null && estimate.errors.length > 0) return "but the script stops with an error";
  if (fits === null) return `fit on ${machineName(estimate)} unknown`;
  const verb = fits ? (isTentative ? "should fit" : "fits") : isTentative ? "may not fit" : "does not fit";
  return `${verb} ${machineName(estimate)}`;
}

export function headline(estimate: Estimate): string {
  const range = estimate.peakRangeBytes[1] === null ? undefined : rangeText(estimate);
  return `${peakText(estimate)}${range ? ` (${range})` : ""}, ${verdictText(estimate)}`;
}

/** What happens at `estimate.outOfMemory`. */
export function outOfMemoryText(estimate: Estimate, failure: NonNullable<Estimate["outOfMemory"]>): string {
  const verdict = estimate.isTentative ? "May not fit" : "Runs out of memory on";
  return (
    `${verdict} ${machineName(estimate)}: ${formatBytes(failure.requestBytes)} more is needed with ` +
    `${formatBytes(failure.allocatedBytes)} in use, of ${formatBytes(estimate.budgetBytes)} available. ` +
    `The run needs ${peakText(estimate).replace(" peak", " at its peak")}.` +
    (spillsIntoRam(estimate.platform) ? ` ${SPILL_TEXT}` : "")
  );
}

export function remedyTitle(remedy: Remedy): string {
  switch (remedy.kind) {
    case "comment":
      return `Settle it with a comment: ${remedy.text}`;
    case "argument":
      return `Give the argument ${remedy.name}`;
    case "install":
      return `Choose a Python that has ${remedy.module} installed`;
    case "downloadConfig":
      return `Download the configuration of ${remedy.model} from Hugging Face`;
  }
}
