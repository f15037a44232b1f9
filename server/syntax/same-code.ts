// Tells whether an edit left a module's code as it was, and where that code has moved to.
import type { Span } from "../shared/place";
import type { Comment, Module, Statement } from "./ast";

/** Each gives undefined for a place at which no code began or ended. */
export interface Moves {
  line(line: number): number | undefined;
  span(span: Span): Span | undefined;
  /** Of a statement or expression that branches. */
  branchStart(offset: number): number | undefined;
}

export interface Relevance {
  /** For a function at the top level, or a method by the name `Class.method`. Its header is compared either way. */
  isBodyRelevant: (qualifiedName: string) => boolean;
  isCommentRelevant: (comment: Comment) => boolean;
}

type Part = Record<string, unknown>;

/** The interpreter reads these as text, so spacing and comments inside them count. */
const READ_AS_TEXT = new Set(["annotation", "returns", "handlers"]);

const isPart = (value: unknown): value is Part => typeof value === "object" && value !== null;
const isSpan = (part: Part): part is Part & Span => typeof part.start === "number";
const textOf = ({ text }: Module, { start, end }: Span): string => text.slice(start, end);

class Comparison {
  readonly pairs: [before: Part & Span, after: Span][] = [];

  constructor(
    private readonly before: Module,
    private readonly after: Module,
    private readonly relevance: Relevance,
  ) {}

  hasSameBodies(old: Statement[], now: Statement[], prefix: string): boolean {
    return old.length === now.length && old.every((node, index) => this.isSameStatement(node, now[index], prefix));
  }

  private isSameStatement(old: Statement, now: Statement, prefix: string): boolean {
    if (!("decorators" in old && "decorators" in now)) return this.isSame(old, now);
    // A definition ends where its body does, which is of no account if that is not compared.
    const headerOf = (node: Statement): Part => ({ ...node, body: undefined, end: node.start });
    if (!this.isSame(headerOf(old), headerOf(now))) return false;
    if (old.kind === "ClassDef") return this.hasSameBodies(old.body, now.body, `${prefix}${old.name}.`);
    return !this.relevance.isBodyRelevant(prefix + old.name) || this.isSame(old.body, now.body);
  }

  isSame(old: unknown, now: unknown, isText = false): boolean {
    if (!isPart(old) || !isPart(now)) return old === now;
    if (Array.isArray(old) && Array.isArray(now))
      return old.length === now.length && old.every((item, index) => this.isSame(item, now[index], isText));
    if (isSpan(old) && isSpan(now)) {
      if (isText && textOf(this.before, old) !== textOf(this.after, now)) return false;
      this.pairs.push([old, now]);
    }
    for (const key in now) if (now[key] !== undefined && old[key] === undefined) return false;
    for (const key in old)
      if (key !== "start" && key !== "end" && !this.isSame(old[key], now[key], READ_AS_TEXT.has(key))) return false;
    return true;
  }
}

/** Undefined if the code differs, or if what shared a line no longer does, or the reverse. */
export function movesBetween(before: Module, after: Module, relevance: Relevance): Moves | undefined {
  if (before.errors.length > 0 || after.errors.length > 0) return undefined;
  const comparison = new Comparison(before, after, relevance);
  const [oldComments, comments] = [before, after].map((it) => it.comments.filter(relevance.isCommentRelevant));
  if (!comparison.hasSameBodies(before.body, after.body, "") || !comparison.isSame(oldComments, comments))
    return undefined;

  const lines = new Map<number, number>();
  const pairLines = (old: number, now: number): boolean => {
    const [from, to] = [before.lines.lineAt(old), after.lines.lineAt(now)];
    return (lines.get(from) ?? lines.set(from, to).get(from)) === to;
  };
  const { pairs } = comparison;
  if (!pairs.every(([old, now]) => pairLines(old.start, now.start) && pairLines(old.end, now.end))) return undefined;
  if (new Set(lines.values()).size < lines.size) return undefined;

  // A relevant comment may be about the whole text of the statement that it ends or begins.
  const commented = new Set(oldComments.map(({ start }) => before.lines.lineAt(start)));
  const isCommented = ({ start, end }: Span): boolean =>
    [start, end].some((at) => commented.has(before.lines.lineAt(at)));
  const isReworded = ([old, now]: (typeof pairs)[number]): boolean =>
    "value" in old && isCommented(old) && textOf(before, old) !== textOf(after, now);
  if (commented.size > 0 && pairs.some(isReworded)) return undefined;

  const [spans, branches] = [new Map<string, Span>(), new Map<number, number>()];
  for (const [old, { start, end }] of pairs) {
    spans.set(`${old.start} ${old.end}`, { start, end });
    if (typeof old.attr === "string")
      spans.set(`${old.end - old.attr.length} ${old.end}`, { start: end - old.attr.length, end });
    if ("test" in old) branches.set(old.start, start);
  }
  return {
    line: (line) => lines.get(line),
    span: ({ start, end }) => spans.get(`${start} ${end}`),
    branchStart: (offset) => branches.get(offset),
  };
}
