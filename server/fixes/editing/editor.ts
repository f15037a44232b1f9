// Collects edits to one Python file, in the file's own indentation, line ends and quotes.
import { calledName, contains, lineOf, parentOf, siblingsOf, textOf } from "../../flow/tree";
import type { FileEdit, TextEdit } from "../../shared/change";
import type { Span } from "../../shared/place";
import type { Argument, Call, Expression, FunctionDef, Statement } from "../../syntax/ast";
import { walk } from "../../syntax/walk";
import { isNotebook } from "../../workspace/notebook";
import type { Source } from "../../workspace/sources";
import { bodiesOf, findAll, pathToTop } from "./queries";
import { Refusal } from "./refusal";

/** The order of insertions at one offset. */
enum Order {
  Import,
  LinesAbove,
  LinesBefore,
  Header,
  Indentation,
  Inline,
  LinesAfter,
}

/** What IPython's own syntax looks like in the text that is analysed. */
const MASKED_MAGIC = /^\s*0[#;]|=\s*_#/m;
const TIGHTLY_BOUND = new Set<Expression["kind"]>(["Name", "Attribute", "Subscript", "Call"]);

/** New lines are given without indentation of their own; each leading tab in them stands for one level. */
export class Editor {
  private readonly edits: (TextEdit & { order: Order })[] = [];
  private readonly lineEnd: string;
  private readonly extendedCalls = new Set<Call>();
  private readonly namesTaken = new Set<string>();

  constructor(readonly source: Source) {
    this.lineEnd = /\r\n?|\n/.exec(source.text)?.[0] ?? "\n";
  }

  /** A string literal in the quotes that the file prefers. */
  quote(value: string): string {
    const marks = findAll(this.source.body, "Str")
      .map(({ start }) => this.source.text.slice(start, start + 3))
      .filter((opening) => opening !== '"""');
    const isSingle = marks.filter((opening) => opening[0] === "'").length > marks.length / 2;
    const literal = JSON.stringify(value);
    return isSingle && !/['"]/.test(value) ? `'${literal.slice(1, -1)}'` : literal;
  }

  /** `wanted`, or a variant of it, that nothing in the file is called. */
  freshName(wanted: string): string {
    const isTaken = (name: string): boolean => this.namesTaken.has(name) || this.mentions(name);
    let name = wanted;
    for (let suffix = 2; isTaken(name); suffix++) name = `${wanted}_${suffix}`;
    this.namesTaken.add(name);
    return name;
  }

  /** Whether the code uses `name` for a variable, parameter, definition or import. */
  mentions(name: string): boolean {
    let isFound = false;
    walk(this.source.body, (node) => {
      if (node.kind === "Name") isFound ||= node.id === name;
      if ("params" in node) isFound ||= node.params.some((parameter) => parameter.name === name);
      if ("nameSpan" in node) isFound ||= node.name === name;
      if (node.kind === "Try") isFound ||= node.handlers.some((handler) => handler.name === name);
      if (node.kind === "Import" || node.kind === "ImportFrom") {
        isFound ||= node.names.some((imported) => (imported.alias ?? imported.name.split(".")[0]) === name);
      }
      return !isFound;
    });
    return isFound;
  }

  replace({ start, end }: Span, text: string): void {
    this.edits.push({ start, end, text, order: Order.Inline });
  }

  insert(offset: number, text: string): void {
    this.replace({ start: offset, end: offset }, text);
  }

  /** Appends `suffix`, such as ".detach()", with parentheses where precedence needs them. */
  chain(expression: Expression, suffix: string): void {
    const isTight = TIGHTLY_BOUND.has(expression.kind);
    if (!isTight) this.insert(expression.start, "(");
    this.insert(expression.end, isTight ? suffix : `)${suffix}`);
  }

  /** `isReceiver` says that a method is called on the result, which then needs parentheses. */
  multiply(expression: Expression, factor: string, isReceiver: boolean): void {
    const isBare = TIGHTLY_BOUND.has(expression.kind) || (expression.kind === "BinOp" && "*/".includes(expression.op));
    const isGrouped = !isReceiver || this.withParentheses(expression).start < expression.start;
    this.insert(expression.start, (isGrouped ? "" : "(") + (isBare ? "" : "("));
    this.insert(expression.end, `${isBare ? "" : ")"} * ${factor}${isGrouped ? "" : ")"}`);
  }

  /** The expression's span with the grouping parentheses around it, for one that is not a call's only argument. */
  withParentheses(expression: Expression): Span {
    const { text } = this.source;
    const parent = parentOf(expression);
    if (parent?.kind !== "Attribute" || parent.start === expression.start) return expression;
    return { start: parent.start, end: text.lastIndexOf(")", parent.end - parent.attr.length) + 1 };
  }

  /** The expression's text for a new line. Its line breaks may rely on parentheses that stay behind. */
  movableText(expression: Expression): string {
    const text = textOf(expression);
    return /[\r\n]/.test(text) && expression.kind !== "Call" ? `(${text})` : text;
  }

  /** Gives a keyword argument this value, adding it if the call lacks it. */
  setKeyword(call: Call, name: string, value: string): void {
    const existing = call.args.find((argument) => argument.name === name);
    if (existing) return this.replace(existing.value, value);
    if (call.args.some(({ star }) => star === 2)) {
      throw new Refusal(`the ** arguments on line ${lineOf(call)} may already set ${name}`);
    }
    this.appendArgument(call, `${name}=${value}`);
  }

  appendArgument(call: Call, text: string): void {
    const last = call.args.at(-1);
    const isFirstAdded = !this.extendedCalls.has(call);
    this.extendedCalls.add(call);
    if (!last) return this.insert(call.end - 1, isFirstAdded ? text : `, ${text}`);
    if (last.end === call.end) {
      // A lone generator shares its parentheses with the call.
      this.insert(last.start, "(");
      return this.insert(call.end, `, ${text})`);
    }
    // Where the closing parenthesis has a line to itself, so does the new argument.
    const restOfLine = /^[ \t]*(,?)[ \t]*(?:#[^\r\n]*)?(?=[\r\n]\s*\)$)/.exec(
      this.source.text.slice(last.end, call.end),
    );
    if (restOfLine && this.startsLine(call.args[0])) {
      if (restOfLine[1] === "" && isFirstAdded) this.insert(last.end, ",");
      return this.insert(last.end + restOfLine[0].length, `${this.lineEnd}${this.indentOf(call.args[0])}${text},`);
    }
    this.insert(last.end, `, ${text}`);
  }

  removeArgument(call: Call, argument: Argument): void {
    const { text, lines } = this.source;
    const index = call.args.indexOf(argument);
    const comma = /^[ \t]*,[ \t]*/.exec(text.slice(argument.end, call.end))?.[0] ?? "";
    const end = argument.end + comma.length;
    if (this.startsLine(argument) && /[\r\n]/.test(text[end])) {
      const start = lines.startOf(lines.lineAt(argument.start));
      return this.replace({ start, end: lines.startOf(lines.lineAt(end) + 1) }, "");
    }
    const previous = call.args[index - 1];
    const joinsPrevious = previous && /^,[ \t]*$/.test(text.slice(previous.end, argument.start));
    this.replace(joinsPrevious ? { start: previous.end, end: argument.end } : { start: argument.start, end }, "");
  }

  insertBefore(statement: Statement, lines: readonly string[]): void {
    this.insertLines(this.lineStartOf(statement), this.indentOf(statement), lines, Order.LinesBefore);
  }

  /** As `insertBefore`, and above the comments that introduce the statement. */
  insertAbove(statement: Statement, lines: readonly string[]): void {
    const { lines: index, comments } = this.source;
    const introduces = (line: number): boolean =>
      line > 2 && comments.some((comment) => index.lineAt(comment.start) === line && this.startsLine(comment));
    let line = index.lineAt(this.lineStartOf(statement));
    while (introduces(line - 1)) line--;
    this.insertLines(index.startOf(line), this.indentOf(statement), lines, Order.LinesAbove);
  }

  /** Moves a statement's lines, with a comment beside them, to just before or after a sibling. */
  move(statement: Statement, side: "before" | "after", sibling: Statement): void {
    const { text, lines } = this.source;
    this.assertEndsLine(statement);
    const span = { start: this.lineStartOf(statement), end: lines.startOf(this.lastLineOf(statement) + 1) };
    const moved = text.slice(span.start, span.end).replace(/\r?\n?$/, "");
    if (isNotebook(this.source.path) && MASKED_MAGIC.test(moved)) {
      throw new Refusal("a magic or shell command would have to move; put it above the forward pass");
    }
    const offset = side === "before" ? this.lineStartOf(sibling) : this.lineEndOf(sibling);
    this.replace(span, "");
    if (side === "before")
      this.edits.push({ start: offset, end: offset, text: moved + this.lineEnd, order: Order.LinesAbove });
    else this.edits.push({ start: offset, end: offset, text: this.lineEnd + moved, order: Order.LinesAfter });
  }

  insertAfter(statement: Statement, lines: readonly string[]): void {
    const first = siblingsOf(statement).find((sibling) => this.lastLineOf(sibling) >= lineOf(statement));
    this.lineStartOf(first ?? statement);
    this.assertEndsLine(statement);
    const offset = this.lineEndOf(statement);
    const text = this.format(this.indentOf(statement), lines).map((content) => this.lineEnd + content);
    this.edits.push({ start: offset, end: offset, text: text.join(""), order: Order.LinesAfter });
  }

  /** Below any other decorators, so that a framework's route or hook registers the decorated function. */
  decorate(definition: FunctionDef, decorator: string): void {
    const { lines } = this.source;
    const offset = lines.startOf(lines.lineAt(definition.nameSpan.start));
    this.insertLines(offset, this.indentOf(definition), [`@${decorator}`], Order.Header);
  }

  /** A top-level statement at the start of `line`. The function returned adds to its end. */
  insertImport(line: number, statement: string, startsGroup = false): (more: string) => void {
    const offset = this.source.lines.startOf(line);
    const opening = offset > 0 && !/[\r\n]/.test(this.source.text[offset - 1]) ? this.lineEnd : "";
    const closing = this.lineEnd.repeat(startsGroup ? 2 : 1);
    const edit = { start: offset, end: offset, text: opening + statement + closing, order: Order.Import };
    this.edits.push(edit);
    return (more) => void (edit.text = edit.text.slice(0, -closing.length) + more + closing);
  }

  /** Moves a run of sibling statements under a header, such as a `with` line. */
  wrap(statements: readonly Statement[], header: readonly string[]): void {
    const [first, last] = [statements[0], statements[statements.length - 1]];
    const indent = this.indentOf(first);
    const unit = this.unitNear(first);
    this.assertEndsLine(last);
    this.insertLines(this.lineStartOf(first), indent, header, Order.Header, unit);
    for (const offset of this.indentableLines(statements, indent)) {
      const start = offset + indent.length;
      this.edits.push({ start, end: start, text: unit, order: Order.Indentation });
    }
  }

  /** Moves the last statements of a block out to the level of the statement that holds them. */
  dedent(statements: readonly Statement[], holder: Statement): void {
    const [inner, outer] = [this.indentOf(statements[0]), this.indentOf(holder)];
    this.lineStartOf(statements[0]);
    const previous = siblingsOf(statements[0]).findLast(({ end }) => end <= statements[0].start);
    const from = previous && this.lastLineOf(previous) + 1;
    for (const offset of this.indentableLines(statements, inner, from)) {
      this.replace({ start: offset + outer.length, end: offset + inner.length }, "");
    }
  }

  /**
   * Deletes a statement's lines, and a comment beside it stays. An `if` or an `else` that would be left empty goes with
   * it; any other block is left with `pass`.
   */
  remove(statement: Statement): void {
    const { text, lines } = this.source;
    const block = siblingsOf(statement);
    if (block.length === 1) return this.removeBlock(statement);
    const previous = block[block.indexOf(statement) - 1];
    if (!this.startsLine(statement)) {
      const { start, end } = statement;
      return previous
        ? this.replace({ start: previous.end, end }, "")
        : this.replace({ start, end: block[1].start }, "");
    }
    const nextLine = lines.startOf(this.lastLineOf(statement) + 1);
    const inner = this.source.comments.filter(({ start }) => statement.start < start && start < nextLine);
    if (bodiesOf(statement).length > 0) {
      const kept = inner.map((comment) => this.indentOf(statement) + comment.text + this.lineEnd);
      return this.replace({ start: this.lineStartOf(statement), end: nextLine }, kept.join(""));
    }
    const gap = /^[ \t]*;?[ \t]*/.exec(text.slice(statement.end, nextLine))?.[0] ?? "";
    const end = statement.end + gap.length;
    const isAlone = text.slice(end, nextLine).trim() === "";
    this.replace(isAlone ? { start: this.lineStartOf(statement), end: nextLine } : { start: statement.start, end }, "");
  }

  private removeBlock(only: Statement): void {
    const { text, lines } = this.source;
    const holder = parentOf(only);
    const isInert = (call: Call): boolean => /^(len|is_?\w+|hasattr|device_count)$/.test(calledName(call) ?? "");
    const isBareIf =
      holder?.kind === "If" && holder.orelse.length === 0 && findAll([holder.test], "Call").every(isInert);
    if (isBareIf && !holder.isElif && findAll([holder.test], "NamedExpr").length === 0) return this.remove(holder);
    if (holder?.kind !== "If" || holder.orelse[0] !== only) return this.replace(only, "pass");
    const start = lines.startOf(this.lastLineOf(holder.body[holder.body.length - 1]) + 1);
    const end = lines.startOf(this.lastLineOf(only) + 1);
    if (text.slice(start, end).includes("#")) this.replace(only, "pass");
    else this.replace({ start, end }, "");
  }

  finish(): FileEdit {
    const replaced = this.edits.filter(({ start, end }) => end > start);
    const isErased = ({ start, order }: TextEdit & { order: Order }): boolean =>
      order === Order.Indentation &&
      replaced.some(
        (range) => start < range.end && (range.start < start || (range.start === start && range.text === "")),
      );
    const sorted = this.edits
      .filter((edit) => !isErased(edit))
      .sort((a, b) => a.start - b.start || a.end - b.end || a.order - b.order);
    const edits: TextEdit[] = [];
    for (const { start, end, text } of sorted) {
      const previous = edits.at(-1);
      if (previous && start < previous.end)
        throw new Refusal(`two edits collide on line ${this.source.lines.lineAt(start)}`);
      if (previous && previous.start === start && previous.end === start)
        Object.assign(previous, { end, text: previous.text + text });
      else edits.push({ start, end, text });
    }
    return { file: this.source.path, edits };
  }

  private indentOf({ start }: Span): string {
    const { lines } = this.source;
    return /^[ \t]*/.exec(lines.textOf(lines.lineAt(start)))?.[0] ?? "";
  }

  /** One level of indentation, as the innermost block around `statement` has it, else as the file's first block does. */
  private unitNear(statement?: Statement): string {
    const holders = [...(statement ? pathToTop(statement).slice(1) : []), ...this.source.body];
    for (const holder of holders) {
      const child = bodiesOf(holder)[0]?.[0];
      const [outer, inner] = [this.indentOf(holder), child ? this.indentOf(child) : ""];
      if (inner.length > outer.length && inner.startsWith(outer)) return inner.slice(outer.length);
    }
    return "    ";
  }

  private format(indent: string, lines: readonly string[], unit = this.unitNear()): string[] {
    return lines.map((line) => line && indent + line.replace(/^\t+/, (tabs) => unit.repeat(tabs.length)));
  }

  private insertLines(offset: number, indent: string, lines: readonly string[], order: Order, unit?: string): void {
    const text = this.format(indent, lines, unit).map((line) => line + this.lineEnd);
    this.edits.push({ start: offset, end: offset, text: text.join(""), order });
  }

  /** The starts of the statements' lines that can be indented: not blank, and not inside a string. */
  private indentableLines(statements: readonly Statement[], indent: string, from?: number): number[] {
    const { lines } = this.source;
    const strings = (["Str", "Bytes", "FString"] as const)
      .flatMap((kind): Expression[] => findAll(statements, kind))
      .filter((literal) => /"""|'''|\\[\r\n]|^[a-z]*f/i.test(textOf(literal)));
    const offsets: number[] = [];
    const lastLine = this.lastLineOf(statements[statements.length - 1]);
    for (let line = from ?? lineOf(statements[0]); line <= lastLine; line++) {
      const [start, text] = [lines.startOf(line), lines.textOf(line)];
      const isInString = strings.some((literal) => literal.start < start && contains(literal, { start, end: start }));
      if (text.trim() !== "" && text.startsWith(indent) && !isInString) offsets.push(start);
    }
    return offsets;
  }

  /** A block's span may run on over the comments below it, which are no part of it. */
  private lastLineOf(statement: Statement): number {
    const last = bodiesOf(statement).flat().at(-1);
    return last ? this.lastLineOf(last) : this.source.lines.lineAt(statement.end);
  }

  private startsLine({ start }: Span): boolean {
    const { lines, text } = this.source;
    return text.slice(lines.startOf(lines.lineAt(start)), start).trim() === "";
  }

  private lineStartOf(statement: Statement): number {
    const line = lineOf(statement);
    const previous = this.source.lines.textOf(line - 1);
    const isContinued = line > 1 && previous.endsWith("\\") && !previous.includes("#");
    if (!this.startsLine(statement) || isContinued)
      throw new Refusal(`line ${line} holds more than one statement; split it first`);
    return this.source.lines.startOf(line);
  }

  private lineEndOf(statement: Statement): number {
    const line = this.lastLineOf(statement);
    return this.source.lines.startOf(line) + this.source.lines.textOf(line).length;
  }

  private assertEndsLine(statement: Statement): void {
    const block = siblingsOf(statement);
    const next = block[block.indexOf(statement) + 1];
    if (next) this.lineStartOf(next);
  }
}
