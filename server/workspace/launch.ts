// The entry in .vscode/launch.json that runs a script.
import { basename, dirname, join, parse as parsePath, relative, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { split } from "shlex";
import type { Files } from "./files";
import { locateModule } from "./imports";
import type { Profile } from "./settings";

const PYTHON_DEBUG_TYPES: unknown[] = ["debugpy", "python", "vramlens"];

/** An entry that names the script wins over one that runs whichever file is open. */
export function findLaunchEntry(
  files: Files,
  folder: string,
  script: string,
): (Profile & { name: string }) | undefined {
  const path = join(folder, ".vscode", "launch.json");
  if (files.kind(path) !== "file") return undefined;
  const listed = (parse(files.readText(path)) as { configurations?: unknown } | undefined)?.configurations;
  const entries = (Array.isArray(listed) ? (listed as (Record<string, unknown> | null)[]) : [])
    .filter((entry) => entry !== null)
    .filter(({ type, request }) => PYTHON_DEBUG_TYPES.includes(type) && request !== "attach");
  const expand = (value: unknown): string => expandVariables(String(value), folder, script);
  const cwdOf = ({ cwd }: Record<string, unknown>): string => resolve(folder, cwd ? expand(cwd) : ".");

  const matching = entries.filter((entry) => {
    if (typeof entry.module !== "string") return resolve(cwdOf(entry), expand(entry.program)) === script;
    const found = locateModule(files, [cwdOf(entry)], entry.module);
    return (found?.folders ? join(found.folders[0], "__main__.py") : found?.file) === script;
  });
  const entry = matching.find(({ program }) => !String(program).includes("${file")) ?? matching[0];
  if (!entry) return undefined;

  // What VS Code would ask for at launch, such as ${input:name}, is not known.
  const isKnown = (text: string): boolean => !text.includes("${");
  const args = wordsOf(entry.args).map(expand);
  const env = Object.entries(entry.env ?? {}).filter(([, value]) => value !== null);
  return {
    name: expand(entry.name),
    args: args.length > 0 && args.every(isKnown) ? args : undefined,
    env: Object.fromEntries(env.map(([key, value]) => [key, expand(value)]).filter(([, value]) => isKnown(value))),
    cwd: entry.cwd ? cwdOf(entry) : undefined,
  };
}

function wordsOf(args: unknown): unknown[] {
  if (typeof args !== "string") return Array.isArray(args) ? args : [];
  try {
    return split(args);
  } catch {
    return [];
  }
}

function expandVariables(text: string, folder: string, file: string): string {
  const values = new Map([
    ["workspaceFolder", folder],
    ["workspaceRoot", folder],
    ["workspaceFolderBasename", basename(folder)],
    ["file", file],
    ["relativeFile", relative(folder, file)],
    ["fileDirname", dirname(file)],
    ["fileBasename", basename(file)],
    ["fileBasenameNoExtension", parsePath(file).name],
  ]);
  return text.replace(/\$\{(env:)?(\w+)\}/g, (whole, isEnv: string | undefined, name: string) =>
    isEnv ? (process.env[name] ?? "") : (values.get(name) ?? whole),
  );
}
