// Importing modules and the names in them.
import { dirname, resolve } from "node:path";
import { UnreadableFile } from "../../workspace/files";
import { readSource } from "../../workspace/sources";
import { docstringOf } from "../compile/definitions";
import { runTopLevel } from "../compile/programs";
import { findAttr, getAttr } from "../runtime/attributes";
import { call, callMethod } from "../runtime/calls";
import { PyDict } from "../runtime/dicts";
import { attempt, exceptions, isExpected, raise } from "../runtime/errors";
import { unknown } from "../runtime/guesses";
import { toArray } from "../runtime/iteration";
import { asString } from "../runtime/natives";
import { type Origin, type PyClass, PyList, PyModule, PyObject, Unknown, type Value } from "../runtime/objects";
import { inert, run } from "../runtime/run";
import { str } from "../runtime/text";
import { findInStandardLibrary, findSubmodule, findTopLevel, type Found } from "./finder";
import { LazyNames } from "./lazy-modules";
import { readModel } from "./models";
import { INERT_PACKAGES, NEED_INSTALLED_ARGPARSE, OPAQUE_PACKAGES, STANDARD_PACKAGES } from "./unread";

interface ModuleRecord {
  found: Found;
  lazy?: LazyNames;
  /** The installed module behind a shipped overlay. */
  installed?: PyModule;
  /** Modules whose names arrive by `import *` on first use. */
  stars: (() => Value)[];
  starNames: string[];
  /** Guards against import cycles. */
  searching: Set<string>;
}

class Registry {
  /** `sys.modules`. */
  readonly modules = new PyDict();
  /** `sys.path`. */
  readonly path = new PyList([dirname(run.options.script)]);
  readonly records = new Map<PyModule, ModuleRecord>();
  /** `sys.meta_path`. */
  readonly finders = new PyList();
  /** Shipped and installed modules whose name a file of the user's has taken. */
  readonly shadowed = new PyDict();
  isImportingAsUser = false;
}

const createRegistry = (): Registry => new Registry();

export function registry(): Registry {
  return run.state(createRegistry);
}

/** Every module of this run; together they keep its long-lived objects alive. */
export function allModules(): Value[] {
  const { modules, records } = registry();
  return [modules, ...records.keys()];
}

export function absoluteName(importer: PyModule, name: string, level: number): string {
  if (level === 0) return name;
  const parts = asString(importer.attrs.get("__package__") ?? "")
    .split(".")
    .filter(Boolean);
  return [...parts.slice(0, Math.max(0, parts.length - level + 1)), name].filter(Boolean).join(".");
}

/** A module that cannot be found is unknown, unless the code is waiting for the ImportError. */
export function importModule(name: string): Value {
  // A run follows one framework, and a library that merely tries for another must not take it over.
  const isTried = run.frame?.layout.origin === "library" && run.host.isRivalFramework(name);
  if (isTried && isExpected(exceptions.ModuleNotFoundError)) raise("ModuleNotFoundError", `No module named '${name}'`);
  const module = installedArgparse(name) ?? findModule(name) ?? askFinders(name);
  if (module !== undefined) return module;
  const top = name.split(".")[0];
  if (INERT_PACKAGES.has(top)) return inert(name);
  const root = findModule(top);
  if (root instanceof PyModule && registry().records.get(root)?.found.lacksLibrary) return notInstalled(name);
  const isUnread =
    OPAQUE_PACKAGES.has(top) || STANDARD_PACKAGES.has(top) || (root instanceof PyModule && root.origin === "model");
  if (!isUnread && isExpected(exceptions.ModuleNotFoundError))
    raise("ModuleNotFoundError", `No module named '${name}'`);
  if (!isUnread && root === undefined) return notInstalled(name, name);
  const reason = isUnread ? "is not modelled" : "was not found in the Python environment";
  return Object.assign(unknown(`${name} ${reason}`), { path: name });
}

function installedArgparse(name: string): Value | undefined {
  if (name !== "argparse" || !NEED_INSTALLED_ARGPARSE.has(run.frame?.module.name.split(".")[0] ?? "")) return undefined;
  const { shadowed } = registry();
  const found = findInStandardLibrary(name);
  return shadowed.get(name) ?? (found && load(name, found, shadowed));
}

/** The finders that the script has put on `sys.meta_path` supply what is nowhere else. */
function askFinders(name: string): Value | undefined {
  if (registry().finders.items.length === 0) return undefined;
  return callMethod(importModule("importlib.util"), "_import_through_finders", [name]) ?? undefined;
}

function notInstalled(path: string, subject = path.split(".")[0]): Unknown {
  const missing = unknown(`${subject} was not found in the Python environment`);
  return Object.assign(missing, { path, remedy: { kind: "install", module: path.split(".")[0] } });
}

/** For `importlib` and the like, which are shipped code importing on the user's behalf. */
export function importAsUser<Result>(action: () => Result): Result {
  const state = registry();
  state.isImportingAsUser = true;
  try {
    return action();
  } finally {
    state.isImportingAsUser = false;
  }
}

export function findModule(name: string): Value | undefined {
  const { modules, shadowed, path } = registry();
  const dot = name.lastIndexOf(".");
  const seesUserCode = run.frame?.layout.origin !== "model" || registry().isImportingAsUser;
  const known = modules.map.get(name);
  const isHidden =
    !seesUserCode && dot < 0 && known instanceof PyModule && known.origin === "user" && name !== "__main__";
  if (known !== undefined && !isHidden) return known;
  if (dot >= 0) {
    const parent = findModule(name.slice(0, dot));
    if (isReplacement(parent)) return modules.map.get(name) ?? loadFromPath(name, findAttr(parent, "__path__"));
    if (!(parent instanceof PyModule)) return modules.map.get(name);
    // A shipped package that sets `__flat__` stands for every submodule that it lacks. Capitals mark a class.
    const module = modules.map.get(name) ?? loadSubmodule(parent, name.slice(dot + 1));
    return module ?? (parent.attrs.has("__flat__") && !/[A-Z]/.test(name) ? parent : undefined);
  }
  if (isHidden && shadowed.has(name)) return shadowed.get(name);
  const folders = path.items.flatMap((entry) => (typeof entry === "string" ? [resolve(run.options.cwd, entry)] : []));
  const found = Object.hasOwn(run.options.natives, name)
    ? {}
    : (findTopLevel(name, seesUserCode ? folders : []) ?? (seesUserCode ? undefined : findTopLevel(name, folders)));
  if (isHidden && (!found || found.user)) return known;
  return found && load(name, found, isHidden ? shadowed : modules);
}

/** An object that a package has put in its own place in `sys.modules`. */
function isReplacement(parent: Value | undefined): parent is PyObject & { isReplacement: true } {
  return parent instanceof PyObject && parent.cls.definition !== undefined;
}

function loadFromPath(name: string, path: Value | undefined): Value | undefined {
  if (!(path instanceof PyList)) return undefined;
  const folders = path.items.filter((folder) => typeof folder === "string");
  const found = findSubmodule({ user: { folders } }, "", name.slice(name.lastIndexOf(".") + 1));
  return found && load(name, found, registry().modules);
}

function loadSubmodule(parent: PyModule, child: string): Value | undefined {
  const { modules, records } = registry();
  const name = `${parent.name}.${child}`;
  const known = modules.map.get(name);
  if (known !== undefined) return known;
  const record = records.get(parent);
  const found = Object.hasOwn(run.options.natives, name)
    ? {}
    : record && findSubmodule(record.found, parent.name, child);
  if (!found) return parent.origin === "user" ? loadFromPath(name, parent.attrs.get("__path__")) : undefined;
  const module = load(name, found, modules);
  // A lazy package finds its submodules when asked, after any function of the same name that it imports.
  if (!record?.lazy && !record?.installed && !parent.attrs.has(child)) parent.attrs.set(child, module);
  return module;
}

function load(name: string, found: Found, table: PyDict): Value {
  const origin = found.user ? "user" : found.library && !found.model?.file ? "library" : "model";
  const module = createModule(name, origin, found);
  table.map.set(name, module);
  registry().isImportingAsUser = false;
  try {
    if (Object.hasOwn(run.options.natives, name)) {
      const natives = run.options.natives[name]();
      for (const key of Object.keys(natives)) module.attrs.set(key, natives[key]);
    }
    if (found.library?.file) attachLibrary(module, found, found.library.file);
    const file = found.user?.file ?? found.model?.file;
    if (file) runFile(file, module);
  } catch (error) {
    table.map.delete(name);
    if (!(error instanceof UnreadableFile)) throw error;
    table.map.set(name, Object.assign(unknown(error.message), { path: name }));
  }
  return table.map.get(name) ?? module;
}

export function createModule(name: string, origin: Origin, found: Found = {}): PyModule {
  const module = new PyModule(name, origin);
  const location = found.user ?? found.library ?? found.model;
  module.attrs.set("__package__", location?.folders ? name : name.split(".").slice(0, -1).join("."));
  module.attrs.set("__doc__", null).set("__spec__", null);
  if (location?.file) module.attrs.set("__file__", location.file);
  if (location?.folders) module.attrs.set("__path__", new PyList([...location.folders]));
  const record: ModuleRecord = { found, stars: [], starNames: [], searching: new Set() };
  registry().records.set(module, record);
  module.resolve = resolveName.bind(undefined, module, record);
  return module;
}

/** Runs a file of the user's, or a shipped one, as the body of `module`. */
export function runFile(file: string, module: PyModule): void {
  const isShipped = module.origin === "model";
  const source = isShipped ? readModel(file) : readSource(run.options.files, file);
  if (!isShipped) {
    run.inputFiles.add(file);
    run.syntaxErrors.push(
      ...source.errors.slice(0, 1).map(({ start }) => ({ file, line: source.lines.lineAt(start) })),
    );
  }
  module.attrs.set("__doc__", docstringOf(source.body));
  runTopLevel({ file, origin: module.origin, ...source }, source.body, module);
}

function attachLibrary(module: PyModule, found: Found, file: string): void {
  const { records } = registry();
  const installed = module.origin === "library" ? module : createModule(module.name, "library", found);
  const [record, own] = [records.get(installed), records.get(module)];
  if (!record || !own) return;
  record.lazy = new LazyNames(installed, file);
  for (const { module: name, level } of record.lazy.starImports) {
    record.starNames.push(name);
    record.stars.push(() => findModule(absoluteName(installed, name, level)) ?? null);
  }
  if (installed === module) return;
  own.installed = installed;
  installed.resolve = resolveUnderOverlay.bind(undefined, module, installed, record);
}

/** The installed code sees the overlay's definitions in place of its own. */
function resolveUnderOverlay(
  overlay: PyModule,
  installed: PyModule,
  record: ModuleRecord,
  name: string,
  isShallow: boolean,
): Value | undefined {
  const replaced = isShallow ? overlay.attrs.get(name) : undefined;
  return replaced === undefined || replaced instanceof PyModule
    ? resolveName(installed, record, name, isShallow)
    : replaced;
}

export function installedBehind(module: Value): PyModule | undefined {
  return module instanceof PyModule ? registry().records.get(module)?.installed : undefined;
}

/** A shallow search covers only the module's own statements; a deep one also its star imports and submodules. */
function resolveName(module: PyModule, record: ModuleRecord, name: string, isShallow: boolean): Value | undefined {
  const { installed, lazy, searching } = record;
  if (installed) return resolveBehindOverlay(module, installed, name, isShallow);
  const own = lazy?.force(name);
  if (own !== undefined || isShallow || name.startsWith("__") || searching.has(name)) return own;
  searching.add(name);
  try {
    const search = (): Value | undefined =>
      module.attrs.get(name) ??
      searchStars(record, name, true) ??
      loadSubmodule(module, name) ??
      searchStars(record, name, false);
    const value = search() ?? (!name.startsWith("_") && lazy?.chooseStars() ? search() : undefined);
    if (value !== undefined) module.attrs.set(name, value);
    return value === undefined && record.found.lacksLibrary ? notInstalled(`${module.name}.${name}`) : value;
  } finally {
    searching.delete(name);
  }
}

/** An overlay's `__getattr__` comes before the installed module, so that it can replace names by pattern. */
function resolveBehindOverlay(
  overlay: PyModule,
  installed: PyModule,
  name: string,
  isShallow: boolean,
): Value | undefined {
  const fallback = isShallow ? undefined : overlay.attrs.get("__getattr__");
  const supplied = fallback && attempt("AttributeError", () => call(fallback, [name]));
  return supplied ?? installed.attrs.get(name) ?? installed.resolve?.(name, isShallow);
}

/** A package may star-import hundreds of modules, so those whose name resembles `name` are tried first, longest first. */
function searchStars({ stars, starNames }: ModuleRecord, name: string, resembling: boolean): Value | undefined {
  if (stars.length === 0 || name.startsWith("_")) return undefined;
  const simplify = (text: string): string =>
    text
      .slice(text.lastIndexOf(".") + 1)
      .replaceAll("_", "")
      .toLowerCase();
  const wanted = simplify(name);
  const candidates = [...stars.keys()].filter((index) => wanted.includes(simplify(starNames[index])) === resembling);
  if (resembling) candidates.sort((a, b) => starNames[b].length - starNames[a].length);
  for (const index of candidates) {
    const source = stars[index]();
    if (source instanceof Unknown && !resembling) return getAttr(source, name);
    const value = source instanceof PyModule ? (source.attrs.get(name) ?? source.resolve?.(name, false)) : undefined;
    if (value !== undefined && exports(source, name)) return value;
  }
  return undefined;
}

function exports(module: Value, name: string): boolean {
  const listed = module instanceof PyModule ? (module.attrs.get("__all__") ?? module.resolve?.("__all__", true)) : null;
  // A package's list is often built as its parts are imported, which lazy reading does not do.
  const isWritten = listed instanceof PyList && !(module instanceof PyModule && module.attrs.has("__path__"));
  return !isWritten || listed.items.includes(name);
}

export function importFrom(source: Value, name: string): Value {
  const value = findAttr(source, name);
  if (value !== undefined) return value;
  const isRead = source instanceof PyModule && source.origin !== "model";
  // In a circular import, the package does not have the attribute until the submodule has run to its end.
  const submodule = isRead ? findModule(`${str(source.attrs.get("__name__") ?? "")}.${name}`) : undefined;
  if (submodule !== undefined) return submodule;
  if (isRead && isExpected(exceptions.ImportError))
    raise("ImportError", `cannot import name '${name}' from '${source.name}'`);
  return getAttr(source, name);
}

export function importStar(source: Value, target: PyModule): void {
  const { records } = registry();
  const from = source instanceof PyModule ? records.get(source) : undefined;
  if (source instanceof PyModule && !from?.lazy) {
    const listed = source.attrs.get("__all__");
    const names = listed
      ? toArray(listed).map(asString)
      : [...source.attrs.keys()].filter((name) => !name.startsWith("_"));
    for (const name of names) target.attrs.set(name, getAttr(source, name));
    if (listed || !(from?.installed || from?.stars.length)) return;
  }
  records.get(target)?.stars.push(() => source);
  records.get(target)?.starNames.push(source instanceof PyModule ? source.name : "*");
}

/** Whether some of the module's names exist only once they are asked for. */
export function bindsLazily(module: PyModule): boolean {
  const record = registry().records.get(module);
  return Boolean(record?.lazy ?? record?.installed);
}

/** The names that an installed module would bind if they were asked for. */
export function lazyNamesOf(module: PyModule): string[] {
  return [...(registry().records.get(installedBehind(module) ?? module)?.lazy?.names ?? [])];
}

/** `cls.__subclasses__()`, which for a library's class first defines those that its own module has not got to yet. */
export function subclassesOf(cls: PyClass): PyClass[] {
  const home = registry().modules.map.get(cls.attrs.get("__module__") ?? null);
  if (home instanceof PyModule)
    registry()
      .records.get(installedBehind(home) ?? home)
      ?.lazy?.forceHeirsOf(cls.name);
  return cls.subclasses;
}
