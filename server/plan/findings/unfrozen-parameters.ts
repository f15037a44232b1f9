import { findAll } from "../../fixes/editing/queries";
import { isTarget } from "../../flow/results";
import { fileOf, scopeOf, spanOf, statementOf, textOf } from "../../flow/tree";
import type { Report } from "../../rules/rule";
import type { UntrainedLayers } from "../../shared/audit";
import { formatBytes } from "../../shared/format";
import type { Expression } from "../../syntax/ast";
import type { TrialRule } from "./opportunities";
import { reportSaving, type Run, savingOf, wholeRunThrough } from "./savings";
import { nodeAt } from "./sites";

/** Each costs an estimate. */
const MAX_MODELS = 3;

interface Candidate extends UntrainedLayers {
  target: Expression;
  bytes: number;
}

/** A function that hands its model on may build others, which train. */
function isInFactory({ target }: Candidate): number {
  const { node } = scopeOf(target);
  const returns = node ? findAll([node], "Return") : [];
  return Number(returns.some(({ value }) => value && textOf(value) === textOf(target)));
}

/** The assignments to freeze after: few and large, outside what other code may use to train, with few exceptions. */
function choose({ draft }: Run): Candidate[] {
  const candidates = (draft.audit?.untrained ?? []).flatMap((layers) => {
    const target = nodeAt(draft.project, layers.site);
    const bytes = layers.gradients.reduce((sum, [, size]) => sum + size, 0);
    return target && isTarget(target) && statementOf(target).kind === "Assign" ? { ...layers, target, bytes } : [];
  });
  const isInClass = ({ target }: Candidate): number => Number(scopeOf(target).owner !== undefined);
  candidates.sort(
    (a, b) =>
      b.bytes - a.bytes ||
      isInFactory(a) - isInFactory(b) ||
      isInClass(a) - isInClass(b) ||
      a.trainedParts.length - b.trainedParts.length,
  );
  const covered = new Set<number>();
  const chosen = candidates.filter(({ gradients }) => {
    if (gradients.some(([id]) => covered.has(id))) return false;
    for (const [id] of gradients) covered.add(id);
    return true;
  });
  return chosen.slice(0, MAX_MODELS);
}

function report(run: Run, { target, trainedParts, bytes }: Candidate): Report[] {
  const saving = savingOf(run, { variant: "unfrozen", target: spanOf(target), trainedParts });
  // A copy that is made of it later would be frozen too, and stop training.
  const kept = saving?.outcome.after?.gradientBytes ?? 0;
  if (kept < run.estimate.gradientBytes - bytes) return [];
  const subject = `${trainedParts.length > 0 ? "part of " : ""}\`${textOf(target)}\``;
  const message = `Backward computes ${formatBytes(bytes)} of gradients for ${subject}, and keeps activations for them, but no optimizer reads them. Freeze those weights.`;
  return reportSaving(target, message, saving);
}

export const unfrozenParameters: TrialRule = {
  name: "unfrozen-parameters",
  check(file, context) {
    const run = wholeRunThrough(file, context);
    return run ? choose(run).flatMap((it) => (fileOf(it.target) === file ? report(run, it) : [])) : [];
  },
};
