// Chooses the files in which to look for a function's callers. Each has to be parsed, so a search is kept small.
import type { Scope } from "./file";
import type { Modules } from "./modules";

/** Past either of these, a name is too common to trace, and some of its callers count as unknown. */
const MAX_FILES = 24;
const MAX_CHARACTERS = 400_000;
/** What is still read then. One caller is enough to show what a parameter is. */
const SAMPLED_FILES = 2;

/** `word` is how a call spells it. The function's own file is left out. */
export function filesThatMayCall(
  modules: Modules,
  { file, owner, parent }: Scope,
  word: string,
): { paths: string[]; isTruncated: boolean } {
  const lengthOf = (path: string): number => modules.text(path)?.length ?? 0;
  const areFew = (paths: string[]): boolean =>
    paths.length <= MAX_FILES && paths.reduce((sum, path) => sum + lengthOf(path), 0) <= MAX_CHARACTERS;
  const all = parent?.function ? [] : modules.mentioning(word).filter((path) => path !== file.path);
  if (areFew(all)) return { paths: all, isTruncated: false };
  // Whoever calls it most likely names its class or its module too, and has no function of that name itself.
  const home = owner?.name ?? /([^\\/]+?)(?:[\\/]__init__)?\.py$/.exec(file.path)?.[1] ?? "";
  const naming = new Set(modules.mentioning(home));
  const closer = all.filter((path) => naming.has(path));
  if (areFew(closer)) return { paths: closer, isTruncated: owner !== undefined };
  const likely = closer.filter((path) => !modules.text(path)?.includes(`def ${word}(`));
  const paths = areFew(likely) ? likely : likely.sort((a, b) => lengthOf(a) - lengthOf(b)).slice(0, SAMPLED_FILES);
  return { paths, isTruncated: true };
}
