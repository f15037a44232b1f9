// Finds the file behind a module name, in Python's order.
import { join } from "node:path";
import type { Files } from "./files";

export interface ModuleLocation {
  /** Absent for a namespace package. */
  file?: string;
  /** Where submodules are, for a package. */
  folders?: string[];
}

/** Python minds case even where the disk does not, as on Windows and macOS: `Adam` is not in `adam.py`. */
function holds(files: Files, folder: string, entry: string, kind: "file" | "folder"): boolean {
  if (files.kind(join(folder, entry)) !== kind) return false;
  const otherCase = entry === entry.toUpperCase() ? entry.toLowerCase() : entry.toUpperCase();
  return files.kind(join(folder, otherCase)) === undefined || files.list(folder).includes(entry);
}

/** Looks for one undotted name: a package, then a module, in each folder in turn; failing that, a namespace package. */
export function locateIn(files: Files, folders: readonly string[], name: string): ModuleLocation | undefined {
  const namespaceFolders: string[] = [];
  for (const folder of folders) {
    const path = join(folder, name);
    const isFolder = holds(files, folder, name, "folder");
    const init = join(path, "__init__.py");
    if (isFolder && files.kind(init) === "file") return { file: init, folders: [path] };
    if (holds(files, folder, `${name}.py`, "file")) return { file: `${path}.py` };
    if (isFolder) namespaceFolders.push(path);
  }
  return namespaceFolders.length > 0 ? { folders: namespaceFolders } : undefined;
}

export function locateModule(files: Files, roots: readonly string[], dotted: string): ModuleLocation | undefined {
  let location: ModuleLocation | undefined = { folders: [...roots] };
  for (const name of dotted.split(".")) location = locateIn(files, location?.folders ?? [], name);
  return location;
}
