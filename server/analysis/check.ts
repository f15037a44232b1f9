// Findings for one file at a time. Without an estimate this is fast enough for every keystroke.
import { Modules } from "../flow/modules";
import { flowOf } from "../flow/file";
import { Project } from "../flow/project";
import { pythonTexts } from "../flow/workspace";
import { RULES } from "../rules";
import type { Finding, Level, RuleName } from "../rules/finding";
import type { Report, RuleContext } from "../rules/rule";
import { isSuppressed } from "../rules/suppression";
import type { LineIndex } from "../syntax/lines";
import type { Files } from "../workspace/files";
import { readSource } from "../workspace/sources";
import type { Framework } from "./types";

export { forgetListings } from "../flow/workspace";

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
export type Sizing = Pick<RuleContext, "estimate" | "estimateEdited">;

export function openProject(files: Files, root: string): Project {
  let texts: Map<string, string> | undefined;
  return new Project(new Modules(files, root, () => (texts ??= pythonTexts(files, root))));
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
  const file = flowOf(readSource(files, path));
  const { framework, source } = file;
  if (!framework) return [];
  return RULES.filter((rule) => options.levels?.[rule.name] !== "off")
    .flatMap((rule) =>
      rule
        .check(file, { project, ...sizing })
        .map((it) => toFinding(it, rule.name, path, source.lines, framework, options)),
    )
    .filter((finding) => !isSuppressed(finding, source.comments, source.lines))
    .sort((a, b) => a.start - b.start);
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
