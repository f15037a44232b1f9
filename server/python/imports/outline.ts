// A text scan of an installed module that finds its top-level statements, and what they bind, without parsing it.
import type { Span } from "../../shared/place";
import type { ImportedName, Statement } from "../../syntax/ast";

export interface Chunk extends Span {
  /** What a plain definition, assignment or import binds. Absent when only parsing can tell. */
  name?: string;
  /** Filled in by the scan for imports, and by parsing for the rest. */
  body?: Statement[];
}

export interface Outline {
  byName: Map<string, Chunk[]>;
  /** Conditionals, loops, calls and decorated definitions, which may bind or change any name they mention. */
  others: Chunk[];
  starImports: { module: string; level: number }[];
}

/** Strings, comments, continued lines and brackets. */
const TOKEN =
  /"""[^"\\]*(?:(?:\\[^]|"(?!""))[^"\\]*)*"""|'''[^'\\]*(?:(?:\\[^]|'(?!''))[^'\\]*)*'''|"[^"\\\n]*(?:\\[^][^"\\\n]*)*"|'[^'\\\n]*(?:\\[^][^'\\\n]*)*'|#.*|\\\r?\n|[([{]|[)\]}]/;
const TOKENS_AND_TOP_LINES = new RegExp(`${TOKEN.source}|\\n(?=[^\\s#])`, "g");
const TOKENS_AND_LINES = new RegExp(`${TOKEN.source}|\\n(?=[ \\t]*[^\\s#])`, "g");
const CONTINUATION = /(?:else|elif|except|finally)\b/y;
const DEFINITION = /^(?:async\s+def|def|class)\s+([^\s(:[]+)/m;
const ASSIGNMENT = /^([A-Za-z_]\w*)\s*(?::[^=\n]+)?=(?!=)(?!\s*\w+\s*=[^=])/;
const IMPORT = /^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*\)|(?:\\\r?\n|[^\n#;])+)/gm;

/** Calls `found` with the offset of each line that starts a statement or clause; indented ones only if asked. */
export function forEachLineStart(text: string, includesIndented: boolean, found: (offset: number) => void): void {
  const first = /^(?:[ \t]*(?:#.*)?\r?\n)*/.exec(text)?.[0].length ?? 0;
  const tokens = includesIndented ? TOKENS_AND_LINES : TOKENS_AND_TOP_LINES;
  let depth = 0;
  found(first);
  tokens.lastIndex = first;
  for (let match = tokens.exec(text); match; match = tokens.exec(text)) {
    const character = text[match.index];
    if (character === "(" || character === "[" || character === "{") depth++;
    else if (character === ")" || character === "]" || character === "}") depth = Math.max(0, depth - 1);
    else if (character === "\n" && depth === 0) found(match.index + 1);
  }
}

function splitTopLevel(text: string): Span[] {
  const starts: number[] = [];
  let isDecorating = false;
  forEachLineStart(text, false, (start) => {
    CONTINUATION.lastIndex = start;
    if (!isDecorating && !CONTINUATION.test(text)) starts.push(start);
    isDecorating = text[start] === "@";
  });
  return starts.map((start, index) => ({ start, end: starts[index + 1] ?? text.length }));
}

export function outlineOf(text: string): Outline {
  const outline: Outline = { byName: new Map(), others: [], starImports: [] };
  for (const span of splitTopLevel(text)) {
    const code = text.slice(span.start, span.end);
    if (/^[rR]?["']/.test(code) || code.startsWith("if __name__ ==")) continue;
    if (/^(?:from|import)\s/.test(code)) {
      addImports(outline, code, span);
    } else if (/^if (?:\w+\.)?TYPE_CHECKING\b/.test(code) && (!/^else:/m.test(code) || code.includes("_LazyModule"))) {
      // Lazy-module machinery lists its real imports here, for type checkers. We read them the same way.
      addImports(outline, code.split(/^else:/m)[0], span);
    } else {
      const name = (/^(?:@|async\s|def\s|class\s)/.test(code) ? DEFINITION : ASSIGNMENT).exec(code)?.[1];
      const chunk = { name, ...span };
      if (name !== undefined) addChunk(outline, name, chunk);
      if (name === undefined || code.startsWith("@")) outline.others.push(chunk);
    }
  }
  return outline;
}

function addChunk({ byName }: Outline, name: string, chunk: Chunk): void {
  const chunks = byName.get(name);
  if (chunks) chunks.push(chunk);
  else byName.set(name, [chunk]);
}

/** Each imported name becomes a statement of its own, so that using one does not load the rest. */
function addImports(outline: Outline, code: string, span: Span): void {
  for (const [, dots, module, list] of code.matchAll(IMPORT) as Iterable<(string | undefined)[]>) {
    // Placeholders that stand in for a missing optional dependency.
    if (module?.includes("dummy_")) continue;
    for (const item of (list ?? "").replace(/#.*|[()\\]/g, "").split(",")) {
      const [name, alias] = item.trim().split(/\s+as\s+/) as [string, string?];
      const names: ImportedName[] = [{ name, alias, ...span }];
      const source = { module: module ?? "", level: dots?.length ?? 0 };
      if (name === "*") outline.starImports.push(source);
      if (name === "*" || name === "") continue;
      const statement: Statement =
        dots === undefined ? { kind: "Import", ...span, names } : { kind: "ImportFrom", ...span, ...source, names };
      const bound = alias ?? name.split(".")[0];
      addChunk(outline, bound, { name: bound, body: [statement], ...span });
    }
  }
}
