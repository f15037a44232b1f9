// Installed code binds lazily: a top-level statement is parsed and run when a name that it binds is first used.
import { LineIndex } from "../../shared/lines";
import type { Expression, Statement } from "../../syntax/ast";
import { dottedName, walk } from "../../syntax/walk";
import { bindingsOf } from "../compile/bindings";
import { runTopLevel } from "../compile/programs";
import type { Unit } from "../compile/scope";
import type { PyModule, Value } from "../runtime/objects";
import { run } from "../runtime/run";
import { parseDefinition } from "./definitions";
import { type Chunk, type Outline, outlineOf } from "./outline";
import { fillOnDemand } from "./registries";

/** Total length of the library texts that are kept between runs. */
const MAX_CACHED_CHARACTERS = 12_000_000;

const MUTATORS = /^(?:update|append|extend|add|insert|setdefault|register\w*|add_\w+)$/;
const FILLS_REGISTRY = /^_?register\w*\(\)\s*(?:#.*\s*)*$/;
const REGISTERS_BY_DECORATOR = /^@(_?register\w*)/;
const REGISTRATION = /^register\w*\(.*, *(\w+)\)\s*$/;
const CHOOSES_STAR_IMPORT = /^(?:if|try)\b[^]*?\n[ \t]+from [\w.]+ import \*/;
const GLOBAL = /\n[ \t]+global ([\w, ]+)/g;

/** An installed file, shared between runs. */
class LibraryFile {
  readonly outline: Outline;
  private cachedUnit: Unit | undefined;
  private cachedStarChoices: Chunk[] | undefined;
  private globals: { names: string[]; owner: string }[] | undefined;
  private readonly relevant = new Map<string, Chunk[]>();

  constructor(
    private readonly path: string,
    readonly text: string,
    readonly version: string | undefined,
  ) {
    this.outline = outlineOf(text);
  }

  get unit(): Unit {
    const { path: file, text } = this;
    return (this.cachedUnit ??= { file, text, origin: "library", lines: new LineIndex(text), comments: [] });
  }

  bodyOf(chunk: Chunk): Statement[] {
    return (chunk.body ??= parseDefinition(this.text, chunk));
  }

  /** The statements that bind `name` or add to it, in order. */
  chunksFor(name: string): Chunk[] {
    let chunks = this.relevant.get(name);
    if (!chunks) {
      const own = this.outline.byName.get(name) ?? [];
      // The outline misses an assignment whose annotation takes several lines.
      const isBound = own.length > 0 || this.text.includes(`\n${name}: `);
      const setters = this.settersOf(name);
      const others = this.outline.others.filter(
        (chunk) => chunk.name !== name && (this.affects(chunk, name, isBound) || this.callsAny(chunk, setters)),
      );
      chunks = [...own, ...others].sort((a, b) => a.start - b.start);
      this.relevant.set(name, chunks);
    }
    return chunks;
  }

  /** The conditionals that import all of some module's names. */
  get starChoices(): Chunk[] {
    return (this.cachedStarChoices ??= this.outline.others.filter(({ start, end }) =>
      CHOOSES_STAR_IMPORT.test(this.text.slice(start, end)),
    ));
  }

  /** The functions that declare `name` global. */
  private settersOf(name: string): string[] {
    this.globals ??= [...this.text.matchAll(GLOBAL)].map(({ index, 1: names }) => ({
      names: names.split(/[, ]+/),
      owner: /\w+/.exec(this.text.slice(this.text.lastIndexOf("\ndef ", index) + "\ndef ".length, index))?.[0] ?? "",
    }));
    return this.globals.filter(({ names }) => names.includes(name)).map(({ owner }) => owner);
  }

  private callsAny({ name, start, end }: Chunk, functions: string[]): boolean {
    const isCalled = (each: string): boolean => new RegExp(`^ *${each}\\(`, "m").test(this.text.slice(start, end));
    return name === undefined && functions.some(isCalled);
  }

  private isDefinition(name: string): boolean {
    return this.text.includes(`\nclass ${name}`) || this.text.includes(`\ndef ${name}(`);
  }

  private affects(chunk: Chunk, name: string, isBound: boolean): boolean {
    const code = this.text.slice(chunk.start, chunk.end);
    // No use of a name leads to `register_block("name", Block)`, so it runs with any of the module's functions.
    const registered = REGISTRATION.exec(code)?.[1];
    if (registered && this.outline.byName.has(registered)) return isBound && this.text.includes(`\ndef ${name}(`);
    // Nor does one lead to `_register_defaults()`, which runs with the module's registry.
    if (FILLS_REGISTRY.test(code)) return isBound && /registry$/i.test(name) && !this.isDefinition(name);
    // Or to a function under the module's own `@register_rule(...)`.
    const decorator = REGISTERS_BY_DECORATOR.exec(code)?.[1];
    if (decorator && this.isDefinition(decorator) && /registry$/i.test(name))
      return isBound && !this.isDefinition(name);
    if (chunk.name !== undefined) return isBound && code.startsWith(`@${name}.register`);
    if (!code.includes(name) || !/^\w+$/.test(name) || !new RegExp(`\\b${name}\\b`).test(code)) return false;
    const body = this.bodyOf(chunk);
    return bindingsOf(body).bound.has(name) || (isBound && mutates(body, name));
  }
}

function rootName(node: Expression): string | undefined {
  return node.kind === "Attribute" || node.kind === "Subscript" ? rootName(node.value) : dottedName(node);
}

function mutates(body: Statement[], name: string): boolean {
  let found = false;
  walk(body, (node) => {
    if (node.kind === "Assign") found ||= node.targets.some((target) => rootName(target) === name);
    if (node.kind === "Expr" && node.value.kind === "Call") {
      const { func, args } = node.value;
      if (func.kind === "Attribute") found ||= MUTATORS.test(func.attr) && rootName(func) === name;
      else found ||= dottedName(func) === "setattr" && args.length > 0 && rootName(args[0].value) === name;
    }
    return node.kind !== "FunctionDef" && node.kind !== "ClassDef";
  });
  return found;
}

const cache = new Map<string, LibraryFile>();
let cachedCharacters = 0;

function libraryFile(path: string): LibraryFile {
  const { files } = run.options;
  const version = files.version(path);
  let file = cache.get(path);
  if (file && file.version === version) return file;
  file = new LibraryFile(path, files.readText(path), version);
  cachedCharacters += file.text.length;
  if (cachedCharacters > MAX_CACHED_CHARACTERS) {
    cache.clear();
    cachedCharacters = file.text.length;
  }
  cache.set(path, file);
  return file;
}

/** The names of one installed module in one run. */
export class LazyNames {
  private readonly file: LibraryFile;
  private readonly started = new Set<Chunk>();

  constructor(
    private readonly module: PyModule,
    private readonly path: string,
  ) {
    this.file = libraryFile(path);
  }

  get starImports(): Outline["starImports"] {
    return this.file.outline.starImports;
  }

  /** Those that a plain definition, assignment or import binds. */
  get names(): Iterable<string> {
    return this.file.outline.byName.keys();
  }

  forceHeirsOf(base: string): void {
    for (const [, name, bases] of this.file.text.matchAll(/^class (\w+)\(([^)]*)/gm)) {
      if (bases.split(/\W+/).includes(base)) this.force(name);
    }
  }

  force(name: string): Value | undefined {
    for (const chunk of this.file.chunksFor(name)) this.runOnce(chunk, name);
    return this.module.attrs.get(name);
  }

  /** Which module a conditional takes all names from shows only by running it. False if none was left to run. */
  chooseStars(): boolean {
    const waiting = this.file.starChoices.filter((chunk) => !this.started.has(chunk));
    for (const chunk of waiting) this.runOnce(chunk);
    return waiting.length > 0;
  }

  private runOnce(chunk: Chunk, name?: string): void {
    if (this.started.has(chunk)) return;
    this.started.add(chunk);
    // The statement belongs to import time, so no loop or handler of the code that needed the name applies to it.
    const { frame, loop } = run;
    run.frame = run.loop = undefined;
    try {
      runTopLevel(this.file.unit, this.file.bodyOf(chunk), this.module);
      if (name !== undefined) fillOnDemand(this.module.attrs.get(name), this.module.name, this.path);
    } finally {
      run.frame = frame;
      run.loop = loop;
    }
  }
}
