import { coversLine, namesRead, namesWritten } from "../../fixes/editing/queries";
import { modelCalledBy } from "../../flow/models";
import type { Project } from "../../flow/project";
import { activityOf, does, type Work } from "../../flow/training";
import {
  argumentOf,
  calledName,
  callsIn,
  parentOf,
  scopeOf,
  siblingsOf,
  spanOf,
  statementOf,
  textOf,
} from "../../flow/tree";
import type { Report } from "../../rules/rule";
import type { Detail } from "../../shared/finding";
import { formatBytes } from "../../shared/format";
import type { Place } from "../../shared/place";
import type { Call, Statement } from "../../syntax/ast";
import type { TrialRule } from "./opportunities";
import { bestSaving, mayBeWorthwhile, reportSaving, type Run, wholeRunThrough } from "./savings";

const CLEARS = ["zero_grad", "clear_grad", "clear_gradients"];

/** It fills the gradients with zeros, and so keeps their memory. */
function zeroes({ draft, estimate }: Run, call: Call): boolean {
  const isPaddle = estimate.framework === "paddle";
  const flag = argumentOf(call, isPaddle ? "set_to_zero" : "set_to_none", 0);
  return flag ? draft.project.constantOf(flag) === isPaddle : isPaddle || draft.isOlderThan("torch", 2, 0);
}

const MENTIONS_GRADIENTS = /\.grad\b|grad_norm|gradient/;

/** By its own text, or by that of a function that it calls. */
function readsGradients(project: Project, statement: Statement): boolean {
  const helpers = callsIn(statement).flatMap((call) => (modelCalledBy(project, call) ? [] : project.calleesOf(call)));
  const code = [statement, ...helpers.flatMap(({ scope }) => scope.node ?? [])];
  return code.some((node) => MENTIONS_GRADIENTS.test(textOf(node)));
}

/** How much earlier the gradients can go, with the same ones going into each step. */
function earlierPlaces({ draft }: Run, call: Call): { before?: Statement; after?: Statement } {
  const statement = statementOf(call);
  const doesAny = (node: Statement, ...kinds: Work[]): boolean =>
    kinds.some((work) => does(activityOf(draft.project, node), work));
  const block = siblingsOf(statement);
  const [earlier, later] = [block.slice(0, block.indexOf(statement)), block.slice(block.indexOf(statement) + 1)];
  const stepAt = later.findIndex((it) =>
    callsIn(it).some((inner) => /^(step|minimize)$/.test(calledName(inner) ?? "")),
  );
  if (!later.some((it) => doesAny(it, "backward"))) return {};
  const needed = namesRead([statement]);
  const isBarrier = (node: Statement): boolean =>
    doesAny(node, "backward", "step") ||
    readsGradients(draft.project, node) ||
    [...namesWritten([node])].some((name) => needed.has(name));
  const free = earlier.slice(earlier.findLastIndex(isBarrier) + 1);
  // After the step, any code of the script may run before the gradients would have been cleared.
  const isOnlyStep =
    stepAt >= 0 &&
    !draft.flows.some(({ attributes }) => attributes.has("grad")) &&
    !later.slice(stepAt + 1).some((it) => doesAny(it, "backward", "step") || readsGradients(draft.project, it));
  return {
    before:
      free.find((it) => callsIn(it).length > 0 && doesAny(it, "forward")) ?? free.find((it) => callsIn(it).length > 0),
    after: isOnlyStep ? later[stepAt] : undefined,
  };
}

function report(run: Run, call: Call, bytes: number): Report[] {
  const base = { variant: "gradients-held" as const, call: spanOf(call), zeroes: zeroes(run, call) };
  // Past the forward pass, the gradients have been cleared in any case.
  const { before, after } = run.estimate.peak?.phase === "forward" ? earlierPlaces(run, call) : {};
  const details: Detail[] = [
    ...(base.zeroes ? [base] : []),
    ...(before ? [{ ...base, before: spanOf(before) }] : []),
    ...(after ? [{ ...base, after: spanOf(after) }] : []),
  ];
  const saving = bestSaving(run, details);
  const cause = base.zeroes
    ? "This call fills them with zeros and keeps their memory"
    : "This call frees them too late";
  const message = `The last step's gradients are still there at the peak, where gradients take ${formatBytes(bytes)}. ${cause}. ${saving?.outcome.title}.`;
  return reportSaving(call, message, saving);
}

/** Frameworks keep several training loops side by side. One that ran has allocated, and each trial costs an estimate. */
function mayHaveRun({ file, estimate }: Run, call: Call): boolean {
  const { node, calls } = scopeOf(call);
  const isInside = (place: Place): boolean => place.file === file.path && (!node || coversLine(node, place.line));
  const hasBackward = calls.some((it) => calledName(it) === "backward");
  return !hasBackward || [...estimate.trainingLoops, ...estimate.lines].some(isInside);
}

export const gradientsHeld: TrialRule = {
  name: "gradients-held",
  check(file, context) {
    const run = wholeRunThrough(file, context);
    const peak = run?.estimate.peak;
    if (!run || !peak || peak.phase === "optimizer" || !mayBeWorthwhile(run, peak.breakdown.gradient)) return [];
    return CLEARS.flatMap((name) => file.methodCalls(name))
      .filter((call) => parentOf(call)?.kind === "Expr" && mayHaveRun(run, call))
      .flatMap((call) => report(run, call, peak.breakdown.gradient));
  },
};
