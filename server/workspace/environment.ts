// Finds installed packages from an interpreter's path alone. The interpreter is never run.
import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { type Files, readIfText } from "./files";

export const WORKSPACE_ENVIRONMENTS = [".venv", "venv", "env", ".env", ".conda"];

/**
 * The folders that hold installed packages. `python` is an interpreter's path or command name; without it, a virtual
 * environment in or above `folder` is used, then the active one, then the first Python on PATH.
 */
export function findPackageRoots(files: Files, python: string | undefined, folder: string): string[] {
  const prefixes = python ? prefixesOf(findExecutable(files, python, folder)) : defaultPrefixes(files, folder);
  const sites = prefixes.map((prefix) => sitesOf(files, prefix)).find((found) => found.length > 0) ?? [];
  return [...new Set(sites.flatMap((site) => [site, ...pathFileEntries(files, site)]))];
}

/** The file that `command` names, as a path from `folder` or on PATH. */
export function findExecutable(files: Files, command: string, folder: string): string | undefined {
  const folders = /[\\/]/.test(command) ? [folder] : (process.env.PATH ?? "").split(delimiter);
  const candidates = folders.flatMap((base) => [resolve(base, command), resolve(base, `${command}.exe`)]);
  return candidates.find((path) => files.kind(path) === "file");
}

/** The installed version of a distribution, read from its metadata folder's name. */
export function installedVersion(files: Files, roots: readonly string[], distribution: string): string | undefined {
  const normalise = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, "_");
  for (const entry of roots.flatMap((root) => files.list(root))) {
    const match = /^(.+?)-(\d[^-]*).*\.(?:dist|egg)-info$/.exec(entry);
    if (match && normalise(match[1]) === normalise(distribution)) return match[2];
  }
  return undefined;
}

function defaultPrefixes(files: Files, folder: string): string[] {
  const prefixes: string[] = [];
  for (let current = folder; dirname(current) !== current; current = dirname(current)) {
    prefixes.push(...WORKSPACE_ENVIRONMENTS.map((name) => join(current, name)));
  }
  const active = [process.env.VIRTUAL_ENV, process.env.CONDA_PREFIX].filter((prefix) => prefix !== undefined);
  const onPath = findExecutable(files, "python3", folder) ?? findExecutable(files, "python", folder);
  return [...prefixes, ...active, ...prefixesOf(onPath)];
}

// A virtual environment's interpreter is a link to its base, so the path as given comes first.
function prefixesOf(executable: string | undefined): string[] {
  if (!executable) return [];
  return [executable, realpathSync(executable)].flatMap((path) => [dirname(dirname(path)), dirname(path)]);
}

function sitesOf(files: Files, prefix: string): string[] {
  const own = [...sitesUnder(files, prefix), ...sitesUnder(files, join(prefix, "local"))];
  const config = readIfText(files, join(prefix, "pyvenv.cfg"));
  if (config === "") {
    const versions = own.map((site) => /python3\.\d+/.exec(site)?.[0]).filter((version) => version !== undefined);
    const user = sitesUnder(files, join(homedir(), ".local")).filter((site) => versions.some((v) => site.includes(v)));
    return [...user, ...own];
  }
  const home = /^home\s*=\s*(.+?)\s*$/m.exec(config)?.[1];
  if (!home || !/^include-system-site-packages\s*=\s*true/im.test(config)) return own;
  return [...own, ...sitesUnder(files, dirname(home)), ...sitesUnder(files, home)];
}

function sitesUnder(files: Files, prefix: string): string[] {
  const versions = files.list(join(prefix, "lib")).filter((name) => name.startsWith("python3"));
  // Conda also links python3.1 to python3.1x, so the longest name goes first.
  const libraries = versions.sort((a, b) => b.length - a.length).map((name) => join(prefix, "lib", name));
  return [...libraries, join(prefix, "Lib")]
    .flatMap((library) => [join(library, "site-packages"), join(library, "dist-packages")])
    .filter((site) => files.kind(site) === "folder");
}

/** Editable installs add their folders through .pth files. */
function pathFileEntries(files: Files, site: string): string[] {
  return files
    .list(site)
    .filter((name) => name.endsWith(".pth"))
    .flatMap((name) => readIfText(files, join(site, name)).split(/\r?\n/))
    .filter((line) => line !== "" && !/^(#|import\s)/.test(line))
    .map((line) => (isAbsolute(line) ? line : join(site, line)))
    .filter((path) => files.kind(path) === "folder");
}
