// Findings for one file at a time. Without an estimate this is fast enough for every keystroke.
import ignore from "ignore";
import { relative } from "node:path";
import type { Draft } from "../fixes/draft";
import { flowOf } from "../flow/file";
import { frameworkOf, mayUseFramework } from "../flow/framework";
import { Modules } from "../flow/modules";
import { Project } from "../flow/project";
import { holdsUnitTests } from "../flow/unit-tests";
import { TRIAL_RULES } from "../plan/findings";
import { RULES } from "../rules";
import { checkConfigText, commentsIn, isConfigText } from "../rules/allocator/text";
import type { Report } from "../rules/rule";
import { isSuppressed } from "../rules/suppression";
import type { Estimate, Framework } from "../shared/estimate";
import { type Finding, type Level, RULE_NAMES, type RuleName } from "../shared/finding";
import { LineIndex } from "../shared/lines";
import type { Comment } from "../syntax/ast";
import type { Files } from "../workspace/files";
import { pythonTextOf } from "../workspace/notebook";
import { mentionsAllocatorSetting } from "../workspace/relevance";
import { readSource } from "../workspace/sources";

export { forgetListings } from "../flow/mentions";

export const DEFAULT_THRESHOLD_BYTES = 64 * 2 ** 20;

export interface CheckOptions {
  /** The workspace folder, which is searched for imports and callers. */
  root: string;
  /** By rule name. A level replaces the severity of all that rule's findings but its hints. */
  levels?: Readonly<Record<string, Level | undefined>>;
  /** A warning that an estimate sizes below this becomes a hint. */
  thresholdBytes?: number;
}

/** With these, findings gain sizes, and the rules that need an estimate report too. */
export interface Sizing {
  estimate?: Estimate;
  /** Opens the script that `estimate` is of, so that edits can be tried. */
  draftOf?: (project: Project) => Draft;
}

export function openProject(files: Files, root: string): Project {
  return new Project(new Modules(files, root));
}

/**
 * Checks a Python file, or a shell script, .env file, Dockerfile or launch.json. Throws `UnreadableFile`.
 * Pass one `project` to checks between which no file changes.
 */
export function checkFile(
  files: Files,
  path: string,
  options: CheckOptions,
  sizing: Sizing = {},
  project = openProject(files, options.root),
): Finding[] {
  const isOn = (rule: RuleName): boolean => options.levels?.[rule] !== "off";
  const { thresholdBytes = DEFAULT_THRESHOLD_BYTES } = options;
  const text = pythonTextOf(files, path);
  if (isConfigText(path)) {
    const reports = isOn("allocator-config") ? checkConfigText(path, text) : [];
    const lines = new LineIndex(text);
    const findings = reports.map((it) => toFinding(it, "allocator-config", path, lines, "torch", options));
    return settle(findings, reports.length > 0 ? commentsIn(path, text) : [], lines);
  }
  if (!mayUseFramework(text) && !mentionsAllocatorSetting(text) && !sizing.estimate) return [];
  // Through the project, so that every rule sees one tree for each file.
  // The project passes over a file that cannot be parsed, and reading it again throws the reason.
  const file = project.modules.flow(path) ?? flowOf(readSource(files, path));
  const { lines, comments } = file.source;
  const framework = frameworkOf(project, file) ?? sizing.estimate?.framework;
  const context = { project, estimate: sizing.estimate, draft: sizing.draftOf?.(project), thresholdBytes };
  const rules = [...RULES, ...TRIAL_RULES].filter(
    ({ name }) => isOn(name) && (framework || name === "allocator-config"),
  );
  const isSmall = (rule: RuleName): boolean =>
    holdsUnitTests(file) || (rule === "missing-no-grad" && trainsUnder(sizing.estimate, path, thresholdBytes));
  const weighed = (report: Report, rule: RuleName): Report =>
    report.severity !== "error" && !report.cost && isSmall(rule) ? { ...report, severity: "hint" } : report;
  const findings = rules.flatMap((rule) =>
    rule
      .check(file, context)
      .map((it) => toFinding(weighed(it, rule.name), rule.name, path, lines, framework ?? "torch", options)),
  );
  return settle(findings, comments, lines);
}

/** The script was followed to its end, and all of its training takes less than this. */
function trainsUnder(estimate: Estimate | undefined, script: string, bytes: number): boolean {
  return (
    estimate?.file === script &&
    estimate.status !== "partial" &&
    estimate.gradientBytes > 0 &&
    estimate.peakAllocatedBytes < bytes
  );
}

/** One rule's findings in a file of a draft. The draft is estimated only if that rule can learn from a run. */
export function checkDraft(draft: Draft, path: string, rule: string, options: CheckOptions): Finding[] {
  const others = RULE_NAMES.filter((name) => name !== rule).map((name): [string, Level] => [name, "off"]);
  const levels = { ...options.levels, ...Object.fromEntries(others) };
  const estimate = TRIAL_RULES.some(({ name }) => name === rule) ? draft.estimate : undefined;
  const sizing = estimate && { estimate, draftOf: () => draft };
  return checkFile(draft.files, path, { ...options, levels }, sizing, draft.project);
}

/** Without the suppressed and the repeated, of which the later stays, in the order of the text. */
function settle(findings: Finding[], comments: Comment[], lines: LineIndex): Finding[] {
  const distinct = new Map(findings.map((it) => [`${it.rule}:${it.start}:${it.end}`, it]));
  return [...distinct.values()]
    .filter((it) => !isSuppressed(it, comments, lines))
    .sort((a, b) => a.start - b.start || (a.rule < b.rule ? -1 : 1));
}

/** Whether the `exclude` setting covers a file. */
export function isExcluded({ root, exclude }: { root: string; exclude: string[] }, path: string): boolean {
  const inside = relative(root, path).replaceAll("\\", "/");
  return exclude.length > 0 && ignore.isPathValid(inside) && ignore().add(exclude).ignores(inside);
}

function toFinding(
  report: Report,
  rule: RuleName,
  file: string,
  lines: LineIndex,
  framework: Framework,
  { levels, thresholdBytes = DEFAULT_THRESHOLD_BYTES }: CheckOptions,
): Finding {
  const { at, cost, detail } = report;
  const level = levels?.[rule];
  const isMinor = report.severity === "hint" || (report.severity !== "error" && cost && cost.bytes < thresholdBytes);
  const end = lines.positionAt(at.end);
  return {
    file,
    ...lines.positionAt(at.start),
    endLine: end.line,
    endColumn: end.column,
    start: at.start,
    end: at.end,
    rule,
    severity: isMinor ? "hint" : level && level !== "off" ? level : report.severity,
    message: cost ? `${report.message} ${cost.sentence}` : report.message,
    framework: report.framework ?? framework,
    ...(cost && { bytes: cost.bytes }),
    detail,
  };
}
