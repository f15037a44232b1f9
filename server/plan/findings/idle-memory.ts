// The two rules about variables that alone keep memory through the peak, when nothing will read it again.
import type { Scope } from "../../flow/file";
import { Liveness } from "../../flow/liveness";
import { homeOf, reachAt } from "../../flow/reaching";
import { isTarget } from "../../flow/results";
import { activityOf, does } from "../../flow/training";
import { callsIn, contains, fileOf, loopsOf, scopeOf, siblingsOf, spanOf, statementOf } from "../../flow/tree";
import { missingNoGrad } from "../../rules/missing-no-grad";
import type { Report } from "../../rules/rule";
import { modelRebuiltInLoop, staleModelMessage } from "../../rules/stale-model";
import type { IdleMemory } from "../../shared/audit";
import { formatBytes, listNames } from "../../shared/format";
import type { Name, Statement } from "../../syntax/ast";
import type { TrialRule } from "./opportunities";
import { mayBeWorthwhile, reportSaving, type Run, savingOf, wholeRunThrough } from "./savings";
import { nodesAt, statementOn } from "./sites";
import { unusedOutput } from "./unused-output";

/** Each costs an estimate, and smaller ones seldom move the peak. */
const MAX_GROUPS = 3;
const NEARLY_ALL = 0.9;

/** A variable of the file being checked, with the places that gave it its idle value. */
interface Idle {
  name: string;
  scope: Scope;
  targets: Name[];
  liveness: Liveness;
}

function variablesOf({ file, draft: { project } }: Run, group: IdleMemory): Idle[] {
  const found = group.variables.flatMap(({ name, sites }) => {
    const targets = nodesAt(project, sites).filter(
      (node): node is Name => node.kind === "Name" && node.id === name && fileOf(node) === file && isTarget(node),
    );
    return [...new Set(targets.map(scopeOf))]
      .filter((scope) => homeOf(name, scope) === scope)
      .map((scope) => ({ name, scope, targets: targets.filter((target) => scopeOf(target) === scope) }));
  });
  return found
    .filter(
      (variable) => found.find(({ name, scope }) => name === variable.name && scope === variable.scope) === variable,
    )
    .map((variable) => ({ ...variable, liveness: new Liveness(project, variable.scope, variable.name) }));
}

/** The statements that get a model while these variables, about to be assigned anew, may still hold the last one. */
function buildsBeside({ draft }: Run, variables: Idle[]): Statement[] {
  const { scope } = variables[0];
  const targets = nodesAt(draft.project, draft.audit?.layerSites ?? []).filter(
    (it) => scopeOf(it) === scope && isTarget(it),
  );
  const assigned = variables
    .flatMap(({ name }) => scope.definitions.get(name) ?? [])
    .filter(({ kind }) => kind === "value");
  const reassigns = (statement: Statement): boolean => assigned.some(({ site }) => contains(statement, site));
  const builds = [...new Set(targets.map(statementOf))]
    .filter((statement) => statement.kind === "Assign" && callsIn(statement).length > 0)
    .filter((statement) => variables.every(({ liveness }) => !liveness.isLiveBefore(statement)))
    .filter((statement) => variables.some(({ name }) => reachAt(name, statement).definitions.length > 0))
    .filter((statement) => siblingsOf(statement).some((it) => it.start >= statement.start && reassigns(it)))
    .sort((a, b) => a.start - b.start);
  // Once they are cleared, they need it again only after they have been assigned.
  return builds.filter((statement, index) => {
    const previous = builds[index - 1];
    if (!previous || siblingsOf(previous) !== siblingsOf(statement)) return true;
    return siblingsOf(statement).some((it) => previous.start <= it.start && it.end <= statement.start && reassigns(it));
  });
}

function reportStale(run: Run, group: IdleMemory, all: Idle[]): Report[] {
  const variables = all.filter(({ scope }) => scope === all[0].scope);
  const builds = group.parameterBytes > 0 ? buildsBeside(run, variables) : [];
  if (builds.length === 0) return [];
  const names = variables.map(({ name }) => name);
  const saving = savingOf(run, { variant: "stale-names", names, builds: builds.map(spanOf) });
  return reportSaving(builds[0], staleModelMessage(names), saving);
}

function reportIdle(run: Run, group: IdleMemory, variables: Idle[]): Report[] {
  const deletions = variables.flatMap(({ name, targets, liveness }) => {
    const ends = targets.toReversed().map((target) => ({ name, target, after: liveness.lastUseAfter(target) }));
    const found = ends.find(({ after }) => after);
    return found?.after ? { ...found, after: found.after } : [];
  });
  if (deletions.length === 0) return [];
  const [{ target }] = deletions;
  const lastLine = Math.max(...deletions.map(({ after }) => run.file.source.lines.lineAt(after.end - 1)));
  const names = [...new Set(deletions.map(({ name }) => name))];
  const pronoun = names.length > 1 ? "them" : "it";
  const message = `${listNames(names)} ${names.length > 1 ? "keep" : "keeps"} ${formatBytes(group.bytes)} through the peak, though nothing reads ${pronoun} after line ${lastLine}. \`del\` frees ${pronoun} there.`;
  const detail = {
    variant: "idle-names" as const,
    deletions: deletions.map((it) => ({ name: it.name, after: spanOf(it.after) })),
  };
  return reportSaving(target, message, savingOf(run, detail));
}

function idleGroups(run: Run): { group: IdleMemory; variables: Idle[] }[] {
  return (run.draft.audit?.idle ?? [])
    .filter(({ bytes }) => mayBeWorthwhile(run, bytes))
    .map((group) => ({ group, variables: variablesOf(run, group) }))
    .filter(({ variables }) => variables.length > 0)
    .slice(0, MAX_GROUPS);
}

export const staleModel: TrialRule = {
  name: "stale-model",
  check(file, context) {
    const run = wholeRunThrough(file, context);
    if (!run) return modelRebuiltInLoop.check(file, context);
    return idleGroups(run).flatMap(({ group, variables }) => reportStale(run, group, variables));
  },
};

export const outlivesUse: TrialRule = {
  name: "outlives-use",
  check(file, context) {
    const run = wholeRunThrough(file, context);
    if (!run) return [];
    // It is better not to make a result, or its graph, than to delete it.
    const isNeedless = ({ at, cost }: Report): boolean => {
      const isOnLine = (other: Report): boolean =>
        file.source.lines.lineAt(other.at.start) === file.source.lines.lineAt(at.start);
      const savesAsMuch = (other: Report): boolean => (other.cost?.bytes ?? 0) >= (cost?.bytes ?? 0) * NEARLY_ALL;
      const statement = statementOn(file, { file: file.path, line: file.source.lines.lineAt(at.start) });
      const loops = statement ? loopsOf(statement) : [];
      const sharesLoop = (other: Report): boolean =>
        loops.some((loop) => contains(loop, other.at) && !does(activityOf(context.project, loop), "backward"));
      return (
        missingNoGrad.check(file, context).some((other) => isOnLine(other) || sharesLoop(other)) ||
        unusedOutput.check(file, context).filter(isOnLine).some(savesAsMuch)
      );
    };
    return idleGroups(run)
      .filter(({ group, variables }) => reportStale(run, group, variables).length === 0)
      .flatMap(({ group, variables }) => reportIdle(run, group, variables))
      .filter((report) => !isNeedless(report));
  },
};
