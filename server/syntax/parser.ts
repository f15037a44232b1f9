import { Language, Parser, type ParseState, type Tree } from "web-tree-sitter";
import { wasmPath } from "../shared/assets";
import { LineIndex } from "../shared/lines";
import type { Span } from "../shared/place";
import { checkProgress } from "../shared/watchdog";
import type { Module } from "./ast";
import { copyTree } from "./concrete";
import { StatementLowering } from "./statements";

/** Enough for the largest file that is read, if it is code. A table of numbers takes five times as many for its length. */
const MAX_OPERATIONS = 5_000_000;
const OPERATIONS_PER_REPORT = 100;

let parser: Parser | undefined;
let loading: Promise<void> | undefined;

/** Must finish before the first `parseModule`. */
export function loadParser(): Promise<void> {
  loading ??= (async () => {
    await Parser.init({ locateFile: () => wasmPath("web-tree-sitter") });
    const language = await Language.load(wasmPath("tree-sitter-python"));
    parser = new Parser().setLanguage(language);
  })();
  return loading;
}

/** Never throws on bad syntax: see `Module.errors`. */
export function parseModule(text: string): Module {
  return { text, lines: new LineIndex(text), ...parseSpan(text, { start: 0, end: text.length }) };
}

/** The tree, or the offset at which there was too much of it. */
function parseWithinLimit(code: string): Tree | number {
  if (!parser) throw new Error("loadParser() has not finished");
  let [operations, offset] = [0, 0];
  let interruption: unknown;
  const progressCallback = ({ currentOffset }: ParseState): boolean => {
    operations += OPERATIONS_PER_REPORT;
    // It counts bytes of UTF-16.
    offset = currentOffset / 2;
    try {
      checkProgress(operations);
    } catch (error) {
      // Throwing through WebAssembly would leave the parser broken.
      interruption = error;
    }
    return interruption !== undefined || operations > MAX_OPERATIONS;
  };
  // The grammar does not know a lone CR as a line end. Replacing it keeps every offset.
  const tree = parser.parse(code.replace(/\r(?!\n)/g, "\n"), null, { progressCallback });
  if (tree) return tree;
  parser.reset();
  if (interruption instanceof Error) throw interruption;
  return offset;
}

type Parsed = Pick<Module, "body" | "comments" | "errors" | "overflowsAt">;

/** In a tuple without parentheses, as in `return a, *(b)`, the grammar takes a star only before a name. */
const STAR_BEFORE_DISPLAY = /(?<=(?:,|[^*]=|\breturn|\byield|\bin) ?)\*(?=[([{"'])/g;

/** Parses whole statements of `text`, keeping their offsets. `code` may stand in for them, at the same length. */
export function parseSpan(text: string, span: Span, code = text.slice(span.start, span.end)): Parsed {
  const parsed = parseCode(text, span, code);
  if (parsed.errors.length === 0 || parsed.overflowsAt !== undefined) return parsed;
  // It does take a unary operator there, and lowering sees from the text that this one is a star.
  const lines = new LineIndex(text);
  const failing = new Set(parsed.errors.flatMap(({ start, end }) => [lines.lineAt(start), lines.lineAt(end)]));
  const mended = code.replace(STAR_BEFORE_DISPLAY, (star, at: number) =>
    failing.has(lines.lineAt(span.start + at)) ? "~" : star,
  );
  return mended === code ? parsed : parseSpan(text, span, mended);
}

function parseCode(text: string, span: Span, code: string): Parsed {
  const tree = parseWithinLimit(code);
  if (typeof tree === "number") {
    const overflowsAt = span.start + tree;
    return {
      body: [{ kind: "InvalidStatement", start: span.start, end: span.end }],
      comments: [],
      errors: [span],
      overflowsAt,
    };
  }
  try {
    const { root, comments, errors } = copyTree(tree, span.start);
    return {
      body: new StatementLowering(text).block(root),
      comments: comments.map(({ start, end }) => {
        const comment = text.slice(start, end).trimEnd();
        return { start, end: start + comment.length, text: comment };
      }),
      errors,
    };
  } finally {
    tree.delete();
  }
}
