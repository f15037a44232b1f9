// Lists a folder's files as git would.
import ignore, { type Ignore } from "ignore";
import { realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { type Files, readIfText } from "./files";

const SKIPPED_FOLDERS = new Set([
  ".git",
  ".hg",
  ".tox",
  "node_modules",
  "__pycache__",
  "site-packages",
  ".ipynb_checkpoints",
]);
/** A folder with more entries holds data, and looking for subfolders in it would mean a system call for each. */
const MAX_FOLDER_ENTRIES = 5000;

interface IgnoreFile {
  folder: string;
  patterns: Ignore;
}

function ignoreFileIn(files: Files, folder: string): IgnoreFile[] {
  const text = readIfText(files, join(folder, ".gitignore"));
  return text === "" ? [] : [{ folder, patterns: ignore({ ignoreCase: false, allowRelativePaths: true }).add(text) }];
}

/** Those of the folders above, up to the repository's root; none outside a repository. */
function ignoreFilesAbove(files: Files, start: string): IgnoreFile[] {
  const found: IgnoreFile[] = [];
  for (let folder = start; !files.kind(join(folder, ".git"));) {
    if (dirname(folder) === folder) return [];
    folder = dirname(folder);
    found.unshift(...ignoreFileIn(files, folder));
  }
  // A folder that is asked for by name is listed even if it is ignored.
  return isIgnored(found, start, true) ? [] : found;
}

function isIgnored(ignoreFiles: IgnoreFile[], path: string, isFolder: boolean): boolean {
  for (const { folder, patterns } of ignoreFiles.toReversed()) {
    const { ignored, unignored } = patterns.test(relative(folder, path).replaceAll("\\", "/") + (isFolder ? "/" : ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}

function realPathOf(folder: string): string {
  try {
    return realpathSync.native(folder);
  } catch {
    return folder;
  }
}

/** The wanted files under `root`, less what .gitignore excludes and virtual environments. */
export function listFiles(
  files: Files,
  root: string,
  isWanted: (path: string) => boolean,
  budget = Infinity,
): string[] {
  const found: string[] = [];
  const visited = new Set<string>();
  const queue = [{ folder: root, inherited: ignoreFilesAbove(files, root) }];
  for (const { folder, inherited } of queue) {
    const realPath = realPathOf(folder);
    if (visited.has(realPath) || budget <= 0) continue;
    visited.add(realPath);
    const names = files.list(folder);
    if (folder !== root && (names.includes("pyvenv.cfg") || names.includes("conda-meta"))) continue;
    budget -= Math.min(names.length, MAX_FOLDER_ENTRIES);
    const ignoreFiles = names.includes(".gitignore") ? [...inherited, ...ignoreFileIn(files, folder)] : inherited;
    for (const name of names) {
      const path = join(folder, name);
      const wanted = isWanted(path);
      if (SKIPPED_FOLDERS.has(name) || (!wanted && names.length > MAX_FOLDER_ENTRIES)) continue;
      const isFolder = files.kind(path) === "folder";
      if (!(isFolder || wanted) || isIgnored(ignoreFiles, path, isFolder)) continue;
      if (isFolder) queue.push({ folder: path, inherited: ignoreFiles });
      else found.push(path);
    }
  }
  return found.sort();
}
