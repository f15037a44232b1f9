// Which project a file belongs to.
import { basename, dirname, join, sep } from "node:path";
import type { Files } from "./files";

export const isProjectRoot = (files: Files, folder: string): boolean =>
  [".git", "pyproject.toml", "setup.py"].some((marker) => files.kind(join(folder, marker)));

/** Whether the nearest project around `path` also holds `script`. An environment inside a project is no part of it. */
export function isInProjectOf(files: Files, path: string, script: string): boolean {
  if (/[\\/](site|dist)-packages[\\/]/.test(path)) return false;
  for (let folder = dirname(path); basename(folder); folder = dirname(folder)) {
    if (isProjectRoot(files, folder)) return script.startsWith(folder + sep);
  }
  return false;
}
