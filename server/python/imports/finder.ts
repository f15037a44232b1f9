// Decides where a module comes from: the user's folders, the shipped models, or the installed packages.
import { dirname, join } from "node:path";
import { modelRoots } from "../../shared/assets";
import { diskFiles, type Files, readIfText } from "../../workspace/files";
import { locateIn, type ModuleLocation } from "../../workspace/imports";
import { isInProjectOf } from "../../workspace/project-root";
import { run } from "../runtime/run";
import { INERT_PACKAGES, OPAQUE_PACKAGES, READ_FRAMEWORK_MODULES, READ_STANDARD_PACKAGES } from "./unread";

/** A package's submodules may be in any of these. An overlay has both a `model` and a `library`. */
export interface Found {
  user?: ModuleLocation;
  model?: ModuleLocation;
  library?: ModuleLocation;
  /** Part of an overlay whose library is not installed. */
  lacksLibrary?: boolean;
  /** A bare folder of the user's with the package's name, as `datasets/` often is. Its modules come first. */
  namesake?: ModuleLocation;
}

function remembering<Result>(compute: (key: string) => Result): (key: string) => Result {
  const results = new Map<string, Result>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as Result;
  };
}

/** Shipped files never change, so the disk is asked about each only once. */
export const modelFiles: Files = {
  ...diskFiles,
  kind: remembering((path) => diskFiles.kind(path)),
  list: remembering((path) => diskFiles.list(path)),
};

const shippedLocations = remembering((key) => {
  const [name, ...folders] = key.split("\0");
  return locateIn(modelFiles, folders, name);
});

function locateModel(folders: readonly string[], name: string): ModuleLocation | undefined {
  return folders.length > 0 ? shippedLocations([name, ...folders].join("\0")) : undefined;
}

const setsFlag = (flag: RegExp) => remembering((file) => flag.test(diskFiles.readText(file)));
const isOverlay = setsFlag(/^__overlay__\b/m);
const standsAlone = setsFlag(/^__stands_alone__\b/m);
const standsIn = setsFlag(/^__stands_in__\b/m);
let shippedRoots: string[] | undefined;

/** Pass to `run.state`, so that the environment is looked for once, and only if needed. */
export function packageRoots(): string[] {
  return run.options.packageRoots();
}

/** The folder of the standard library that goes with the installed packages, if it can be found. */
function standardRoots(): string[] {
  const { files } = run.options;
  const beside = (site: string): string[] => {
    const config =
      readIfText(files, join(site, "../../../pyvenv.cfg")) || readIfText(files, join(site, "../../pyvenv.cfg"));
    const home = /^home\s*=\s*(.+?)\s*$/m.exec(config)?.[1];
    const version = /python3\.\d+/.exec(site)?.[0] ?? "";
    return [dirname(site), ...(home ? [join(home, "../lib", version), join(home, "Lib")] : [])];
  };
  return run
    .state(packageRoots)
    .flatMap(beside)
    .filter((folder) => files.kind(join(folder, "argparse.py")));
}

export function findInStandardLibrary(name: string): Found | undefined {
  const library = locateIn(run.options.files, run.state(standardRoots), name);
  return library && { library };
}

function leavesRoom(model: ModuleLocation | undefined): boolean {
  return model?.file === undefined || isOverlay(model.file);
}

/** `userFolders` is the script's `sys.path`, which shipped code does not see: a user's `types.py` must not break it. */
export function findTopLevel(name: string, userFolders: string[]): Found | undefined {
  const { files } = run.options;
  const user = locateIn(files, userFolders, name);
  if (user?.file) return { user };
  const model = locateModel((shippedRoots ??= modelRoots()), name);
  const givesWay = model?.file !== undefined && standsIn(model.file);
  if (!givesWay && !leavesRoom(model)) return { model, namesake: user };
  if (READ_STANDARD_PACKAGES.has(name)) return findInStandardLibrary(name);
  const isRead = model !== undefined || !(INERT_PACKAGES.has(name) || OPAQUE_PACKAGES.has(name));
  const library = isRead ? locateIn(files, run.state(packageRoots), name) : undefined;
  if (givesWay) return library ? { library } : { model };
  // The script's own project, after `pip install -e .`, is the user's code as much as the script is.
  const installedAt = library?.file ?? library?.folders?.[0];
  if (!model && installedAt && isInProjectOf(files, installedAt, run.options.script)) return { user: library };
  if (library?.file) return { model, library, namesake: user };
  // A bare folder is a namespace package only if it holds code; `wandb/` and `datasets/` usually hold output and data.
  const holdsCode = (folder: string, depth: number): boolean =>
    files
      .list(folder)
      .slice(0, 200)
      .some(
        (entry) =>
          entry.endsWith(".py") || (depth > 0 && !entry.includes(".") && holdsCode(`${folder}/${entry}`, depth - 1)),
      );
  if (user?.folders?.some((folder) => holdsCode(folder, 1))) return { user };
  if (library) return { model, library };
  return userFolders.length > 0 && model?.file && standsAlone(model.file) ? { model, lacksLibrary: true } : undefined;
}

function installedFolders(packageName: string): string[] {
  const inside = (folders: string[], part: string): string[] =>
    locateIn(run.options.files, folders, part)?.folders ?? [];
  return packageName.split(".").reduce(inside, run.state(packageRoots));
}

/** An overlay finds its installed counterpart even inside a package that is otherwise modelled in full. */
export function findSubmodule(parent: Found, parentName: string, name: string): Found | undefined {
  const { files } = run.options;
  const user = locateIn(files, (parent.user ?? parent.namesake)?.folders ?? [], name);
  if (user) return { user };
  const model = locateModel(parent.model?.folders ?? [], name);
  const isRead = READ_FRAMEWORK_MODULES.has(`${parentName}.${name}`);
  const installed = isRead ? locateIn(files, installedFolders(parentName), name) : undefined;
  if (installed) return { library: installed };
  if (!leavesRoom(model)) return { model };
  const library = locateIn(files, parent.library?.folders ?? (model?.file ? installedFolders(parentName) : []), name);
  return model || library ? { model, library, lacksLibrary: parent.lacksLibrary } : undefined;
}
