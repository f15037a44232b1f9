// Quotes, variables, arithmetic and substitutions. What cannot be known stays as written, marked as unread.
import { homedir } from "node:os";
import { childAt, childrenAt, type ShellNode } from "../../syntax/shell";
import type { Elements, ShellScope } from "./scope";
import { knownText, patternOf, type Piece, splitIntoWords, textOf, type Word } from "./words";

const ARITHMETIC: Record<string, ((left: number, right: number) => number) | undefined> = {
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "/": (left, right) => Math.trunc(left / right),
  "%": (left, right) => left % right,
  "**": (left, right) => left ** right,
};

export const calculate = (left: number, operator: string, right: number): number =>
  ARITHMETIC[operator]?.(left, right) ?? NaN;

const unread = ({ text }: ShellNode, why: string): Piece[] => [{ text, unread: why }];

/** `${name#pattern}` and its kin. */
function trimmed(text: string, operator: string, [glob = "", replacement = ""]: string[]): string | undefined {
  const isGreedy = operator.length === 2;
  if (operator[0] === "#") return text.replace(patternOf(glob, { isGreedy, after: "" }), "");
  if (operator[0] === "%") return patternOf(glob, { before: isGreedy ? "^(.*?)" : "^(.*)" }).exec(text)?.[1] ?? text;
  if (operator[0] !== "/") return undefined;
  const { source } = patternOf(glob, { before: "", after: "" });
  return text.replace(new RegExp(source, isGreedy ? "gs" : "s"), () => replacement);
}

export class Expander {
  constructor(
    private readonly scope: ShellScope,
    /** Whether offsets in these nodes are those of the outermost script. */
    private readonly isOutermost: boolean,
    /** What a substitution would print, if that can be told without running it. */
    private readonly outputOf: (substitution: ShellNode) => Piece[] | undefined,
  ) {}

  words(nodes: readonly ShellNode[]): Word[] {
    // The grammar cuts some words in two, as in `$a/$b/c`.
    const groups: ShellNode[][] = [];
    for (const node of nodes) {
      const last = groups.at(-1);
      if (last?.at(-1)?.end === node.start) last.push(node);
      else groups.push([node]);
    }
    return groups.flatMap((group) => {
      const span = { start: group[0].start, end: group[group.length - 1].end };
      return splitIntoWords(this.sequence(group), this.isOutermost ? span : undefined);
    });
  }

  /** As one word, the way an assignment takes it. */
  value(nodes: readonly ShellNode[]): Piece[] {
    return this.sequence(nodes).flatMap((piece, index) => [
      ...(piece.startsWord && index > 0 ? [{ text: " " }] : []),
      { ...piece, splits: false, startsWord: false },
    ]);
  }

  number(node: ShellNode | undefined): number {
    if (!node) return NaN;
    const [left, operator, right] = ["left", "operator", "right"].map((field) => childAt(node, field));
    if (left && operator) return calculate(this.number(left), operator.text, this.number(right));
    if (/^(parenthesized_expression|arithmetic_expansion)$/.test(node.type))
      return this.number(node.children.find(({ isNamed }) => isNamed));
    const pieces = /^[A-Za-z_]\w*$/.test(node.text) ? this.scope.get(node.text)?.[0] : this.value([node]);
    return Number((pieces && knownText(pieces)) || NaN);
  }

  private sequence(nodes: readonly ShellNode[]): Piece[] {
    const parts = nodes.flatMap((node) => (node.type === "concatenation" ? node.children : [node]));
    return parts.flatMap((part, index) => {
      if (part.type === "$" && /^\w/.test(parts[index + 1]?.text ?? "")) return [];
      const name = parts[index - 1]?.type === "$" ? /^\w+/.exec(part.text)?.[0] : undefined;
      if (name === undefined) return this.pieces(part, index === 0);
      const rest = this.literal(part.text.slice(name.length), part.start + name.length, /\\([^])/g);
      return [...this.variable({ ...part, text: `$${name}` }, name, this.scope.get(name)), ...rest];
    });
  }

  private literal(text: string, start: number, escapes?: RegExp): Piece[] {
    const plain = escapes ? text.replace(escapes, (_, escaped: string) => (escaped === "\n" ? "" : escaped)) : text;
    return [{ text: plain, at: this.isOutermost && plain === text ? start : undefined }];
  }

  private pieces(node: ShellNode, isFirst: boolean): Piece[] {
    const { type, text, start } = node;
    if (type === "string") return this.quoted(node);
    if (type === "raw_string") return this.literal(text.slice(1, -1), start + 1);
    if (type === "ansi_c_string") return this.literal(text.slice(2, -1), start + 2);
    if (type === "command_name") return this.sequence(node.children);
    if (type === "simple_expansion") return this.variable(node, text.slice(1), this.scope.get(text.slice(1)));
    if (type === "expansion") return this.braced(node);
    if (type === "arithmetic_expansion") {
      const result = this.number(node);
      return Number.isFinite(result) ? [{ text: String(result) }] : unread(node, `${text} could not be worked out`);
    }
    if (type.endsWith("_substitution")) {
      const output = this.outputOf(node);
      return output?.map((piece) => ({ ...piece, splits: true })) ?? unread(node, `${text} is not run`);
    }
    if (isFirst && /^~(\/|$)/.test(text)) return [{ text: homedir() }, ...this.literal(text.slice(1), start + 1)];
    return this.literal(text, start, /\\([^])/g);
  }

  /** The text that a `<<EOF` redirection gives. */
  hereDocument({ children }: ShellNode): Piece[] {
    const body = children.find(({ type }) => type === "heredoc_body");
    if (!body) return [];
    const isQuoted = children.some(({ type, text }) => type === "heredoc_start" && /["'\\]/.test(text));
    return isQuoted ? this.literal(body.text, body.start) : this.quoted(body, 0);
  }

  private quoted({ text, start, end, children }: ShellNode, quoteLength = 1): Piece[] {
    const expansions = children.filter(({ isNamed, type }) => isNamed && !type.endsWith("_content"));
    let from = start + quoteLength;
    const upTo = (to: number): Piece[] =>
      from < to ? this.literal(text.slice(from - start, to - start), from, /\\([$`"\\\n])/g) : [];
    const pieces = expansions.flatMap((expansion) => {
      const before = upTo(expansion.start);
      from = expansion.end;
      return [...before, ...this.pieces(expansion, false).map((piece) => ({ ...piece, splits: false }))];
    });
    return text === '""' ? [{ text: "" }] : [...pieces, ...upTo(end - quoteLength)];
  }

  private variable(node: ShellNode, name: string, elements: Elements | undefined): Piece[] {
    if (!elements)
      return unread(node, /^\d+$/.test(name) ? `the argument $${name} is not given` : `$${name} is not set`);
    return elements.flatMap((element, index) =>
      (element.length > 0 ? element : [{ text: "" }]).map((piece, at) => ({
        ...piece,
        splits: true,
        startsWord: index > 0 && at === 0,
      })),
    );
  }

  private braced(node: ShellNode): Piece[] {
    const [subject, ...operands] = node.children.filter(({ isNamed }) => isNamed);
    if (!subject) return unread(node, `${node.text} is not understood`);
    const name = childAt(subject, "name")?.text ?? subject.text;
    const index = childAt(subject, "index");
    const all = this.scope.get(name);
    const isWhole = /^[@*]$/.test(index?.text ?? name);
    const one = isWhole ? undefined : all?.[index ? this.number(index) : 0];
    const elements = isWhole ? all : one && [one];
    const operator = childrenAt(node, "operator")[0];
    if (!operator) return this.variable(node, name, elements);
    const isSet = elements !== undefined && (!operator.text.startsWith(":") || textOf(elements.flat()) !== "");
    const other = (): Piece[] => this.sequence(operands).map((piece) => ({ ...piece, splits: true }));
    if (/^:?[-=]$/.test(operator.text) && !isSet) {
      if (operator.text.endsWith("=")) this.scope.variables.set(name, [this.value(operands)]);
      return other();
    }
    if (/^:?\+$/.test(operator.text)) return isSet ? other() : [];
    if (!elements || /^:?[-=?]$/.test(operator.text)) return this.variable(node, name, elements);
    if (operator.start < subject.start && operator.text === "#")
      return [{ text: String(isWhole ? elements.length : textOf(elements[0]).length) }];
    if (isWhole && operator.text === ":") {
      const skipped = this.number(operands[0]) - (index ? 0 : 1);
      if (operands.length === 1 && skipped >= 0) return this.variable(node, name, elements.slice(skipped));
    }
    const text = knownText(elements.flat());
    const given = operands.map((operand) => (operand.type === "regex" ? operand.text : textOf(this.value([operand]))));
    const result = text === undefined ? undefined : trimmed(text, operator.text, given);
    return result === undefined
      ? unread(node, `${node.text} could not be worked out`)
      : [{ text: result, splits: true }];
  }
}
