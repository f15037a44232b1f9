// Checks files and folders in one go. A file that fails is named, and the others are still checked.
import { dirname, join, sep } from "node:path";
import { mayUseFramework } from "../flow/framework";
import { isConfigText } from "../rules/allocator/text";
import { InputError } from "../shared/errors";
import { type Finding, RULE_NAMES } from "../shared/finding";
import { type Files, UnreadableFile } from "../workspace/files";
import { isProjectRoot } from "../workspace/project-root";
import { listFiles } from "../workspace/listing";
import { isNotebook, pythonTextOf } from "../workspace/notebook";
import type { Settings } from "../workspace/settings";
import { readSource, type Source } from "../workspace/sources";
import { checkFile, forgetListings, isExcluded, openProject } from "./check";

export interface CheckTarget {
  /** Absolute; a file or a folder. */
  path: string;
  settings: Settings;
}

export interface CheckResult {
  findings: Finding[];
  failures: { file: string; reason: string }[];
  fileCount: number;
}

/** Parsed trees are dropped once their texts are this long, which bounds memory on a large folder. */
const MAX_HELD_CHARACTERS = 12_000_000;

const isChecked = (path: string): boolean => path.endsWith(".py") || isNotebook(path) || isConfigText(path);

/** Where callers are looked for: the repository or project around the path, else the working directory or its own. */
function rootOf(files: Files, { path }: CheckTarget, cwd: string): string {
  const own = files.kind(path) === "folder" ? path : dirname(path);
  for (let folder = own; dirname(folder) !== folder; folder = dirname(folder)) {
    if (isProjectRoot(files, folder)) return folder;
    if (folder === cwd) return folder;
  }
  return files.kind(join(own, "__init__.py")) && own.includes(sep) && !own.includes("site-packages")
    ? dirname(own)
    : own;
}

function filesOf(files: Files, { path, settings }: CheckTarget): string[] {
  const unknown = Object.keys(settings.rules).find((name) => !RULE_NAMES.some((known) => known === name));
  if (unknown) throw new InputError(`there is no rule "${unknown}"; the rules are ${RULE_NAMES.join(", ")}`);
  return files.kind(path) === "folder"
    ? listFiles(files, path, isChecked).filter((it) => !isExcluded(settings, it))
    : [path];
}

function syntaxProblem({ errors, lines }: Source): string | undefined {
  return errors.length > 0 ? `syntax error on line ${lines.lineAt(errors[0].start)}` : undefined;
}

export async function checkPaths(files: Files, targets: CheckTarget[], cwd: string): Promise<CheckResult> {
  const result: CheckResult = { findings: [], failures: [], fileCount: 0 };
  const done = new Set<string>();
  const attempt = (file: string, work: () => void): void => {
    try {
      work();
    } catch (error) {
      if (error instanceof InputError) throw error;
      const reason = error instanceof UnreadableFile ? error.reason : `internal error: ${String(error)}`;
      result.failures.push({ file, reason });
    }
  };
  forgetListings();
  for (const target of targets) {
    const { settings } = target;
    const paths = filesOf(files, target).filter((path) => !done.has(path) && done.add(path));
    const options = {
      root: rootOf(files, target, cwd),
      levels: settings.rules,
      thresholdBytes: settings.minFindingBytes,
    };
    // Loaded only when needed, since the interpreter takes as long to load as a small project takes to check.
    const estimator = settings.gpu === undefined ? undefined : await import("./check-sizes");
    const sizings = estimator?.sizingsFor(files, paths, settings, { cwd, root: options.root, attempt });
    let project = openProject(files, options.root);
    /** Parsed only for their syntax errors, and only if the folder turns out to use a framework. */
    const bystanders: string[] = [];
    let usesFramework = files.kind(target.path) !== "folder";
    const checkSyntax = (path: string): void => {
      const reason = syntaxProblem(project.modules.flow(path)?.source ?? readSource(files, path));
      if (reason) result.failures.push({ file: path, reason });
    };
    for (const path of paths) {
      if (project.modules.characters > MAX_HELD_CHARACTERS) project = openProject(files, options.root);
      attempt(path, () => {
        const sizing = sizings?.get(path);
        result.findings.push(...checkFile(files, path, options, sizing, project));
        result.fileCount++;
        if (isConfigText(path)) return;
        if (!mayUseFramework(pythonTextOf(files, path))) return void bystanders.push(path);
        usesFramework = true;
        checkSyntax(path);
      });
    }
    for (const path of usesFramework ? bystanders : []) attempt(path, () => checkSyntax(path));
  }
  return result;
}
