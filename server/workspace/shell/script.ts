// Follows a shell script far enough to list the commands that it would run. Nothing is executed.
import { basename, dirname, resolve } from "node:path";
import { childAt, childrenAt, parseShell, type ShellNode } from "../../syntax/shell";
import { type Files, UnreadableFile } from "../files";
import { both, either, not, testOf, type Truth } from "./conditions";
import { calculate, Expander } from "./expansion";
import type { ShellScope } from "./scope";
import { knownText, patternOf, type Piece, textOf, type Word } from "./words";

/** Scripts and functions inside one another. */
const MAX_NESTING = 8;
/** Nodes visited. A script that calls itself twice would otherwise take very long. */
const MAX_STEPS = 20_000;
const ASSIGNMENT = /^([A-Za-z_]\w*)=([^]*)$/;
/** They run the command that follows their own options. */
const WRAPPERS = /^(env|nohup|time|exec|nice|sudo|stdbuf|timeout|numactl|taskset|srun|mpirun|mpiexec|uv|poetry|conda)$/;
const SHELLS = /^(ba|z|da)?sh$/;

export interface ShellCommand {
  /** From the program's name on. */
  words: Word[];
  /** Those of a wrapper before it, such as `srun --gpus 4`. */
  wrapper: string[];
  env: Record<string, string>;
  cwd: string;
  /** Where it is, or where the script that holds it is started, in the outermost script. */
  offset: number;
  /** False in a branch that is known not to be taken. */
  isReached: boolean;
  /** It is in a loop, of which only the first pass is followed. */
  isRepeated: boolean;
}

interface Context {
  scope: ShellScope;
  /** Set inside another file or text, to the offset of the command that led there. */
  offset?: number;
  nesting: number;
  /** The words of wrappers around the shell that is being followed. */
  wrapper?: string[];
  isReached: boolean;
  isRepeated: boolean;
}

/** The few programs whose output follows from their arguments. */
function outputOfProgram([name, ...given]: string[], cwd: string): string | undefined {
  const args = given.filter((word) => !/^--?[a-zA-Z]*$/.test(word) || name === "expr");
  if (name === "pwd") return cwd;
  if (name === "echo") return given.join(" ");
  if (args.length === 0) return undefined;
  if (name === "dirname") return dirname(args[0]);
  if (name === "basename") return basename(args[0], args[1]);
  if (name === "realpath" || name === "readlink") return resolve(cwd, args[0]);
  const result = name === "expr" && args.length === 3 ? calculate(Number(args[0]), args[1], Number(args[2])) : NaN;
  return Number.isFinite(result) ? String(result) : undefined;
}

const hereDocumentOf = (statement: ShellNode): ShellNode | undefined =>
  statement.children.find(({ type }) => type === "heredoc_redirect");

class Walk {
  readonly commands: ShellCommand[] = [];
  private steps = 0;

  constructor(
    private readonly files: Files,
    private readonly isProgram: (name: string) => boolean,
  ) {}

  /** Gives whether the statement would succeed. */
  visit(node: ShellNode, context: Context): Truth {
    if (++this.steps > MAX_STEPS) return undefined;
    const { scope } = context;
    switch (node.type) {
      case "command":
        return this.command(node, context, []);
      case "redirected_statement":
        return this.redirected(node, context);
      case "variable_assignment":
        return this.assign(node, context);
      case "declaration_command":
        return this.declare(node, context);
      case "unset_command":
        for (const { text } of node.children.slice(1)) scope.variables.delete(text);
        return true;
      case "function_definition":
        return this.define(node, context);
      case "test_command":
        return testOf(node, this.expander(context), this.files, scope.cwd);
      case "negated_command":
        return not(this.all(node.children, context));
      case "list":
        return this.list(node, context);
      case "if_statement":
      case "elif_clause":
        return this.branch(node.children, context);
      case "case_statement":
        return this.choose(node, context);
      case "for_statement":
        return this.loop(node, context);
      case "while_statement":
      case "c_style_for_statement":
        return this.all(childrenAt(node, "body"), { ...context, scope: scope.copy(), isRepeated: true });
      case "subshell":
        return this.all(node.children, { ...context, scope: scope.copy() });
      default:
        return this.all(node.children, context);
    }
  }

  private all(nodes: readonly ShellNode[], context: Context): Truth {
    const statements = nodes.filter(({ isNamed, type }) => isNamed && type !== "comment");
    return statements.map((node) => this.visit(node, context)).at(-1);
  }

  /** The commands of a branch that is not taken are listed too, but what it sets is forgotten. */
  private unlessFalse(truth: Truth, context: Context): Context {
    return truth === false ? { ...context, scope: context.scope.copy(), isReached: false } : context;
  }

  private expander(context: Context): Expander {
    return new Expander(context.scope, context.offset === undefined, (node) => this.outputOf(node, context));
  }

  private outputOf(substitution: ShellNode, outer: Context): Piece[] | undefined {
    const context = { ...outer, scope: outer.scope.copy() };
    const flatten = (node: ShellNode): ShellNode[] =>
      node.type === "list" || node === substitution ? node.children.flatMap(flatten) : node.isNamed ? [node] : [];
    const statements = flatten(substitution).map((node) => childAt(node, "body") ?? node);
    const last = statements.pop();
    if (last?.type !== "command") return undefined;
    for (const statement of statements) this.visit(statement, { ...context, isReached: false });
    const words = this.wordsOf(last, context, []).map(({ pieces }) => knownText(pieces));
    const document = flatten(substitution).map(hereDocumentOf).at(-1);
    if (document && words.join() === "cat") return this.expander(context).hereDocument(document);
    const text = words.every((word) => word !== undefined) ? outputOfProgram(words, context.scope.cwd) : undefined;
    return text === undefined ? undefined : [{ text }];
  }

  private assign(node: ShellNode, context: Context): Truth {
    const [name, value] = [childAt(node, "name")?.text ?? "", childAt(node, "value")];
    const expander = this.expander(context);
    const { variables } = context.scope;
    const earlier = node.children.some(({ type }) => type === "+=") ? (variables.get(name) ?? []) : [];
    if (value?.type === "array") {
      const items = value.children.filter(({ isNamed, type }) => isNamed && type !== "comment");
      variables.set(name, [...earlier, ...expander.words(items).map(({ pieces }) => pieces)]);
    } else variables.set(name, [[...(earlier[0] ?? []), ...expander.value(value ? [value] : [])]]);
    return true;
  }

  private declare(node: ShellNode, context: Context): Truth {
    for (const child of node.children.slice(1)) {
      if (child.type === "variable_assignment") this.assign(child, context);
      if (node.children[0].text === "export") context.scope.exported.add(childAt(child, "name")?.text ?? child.text);
    }
    return true;
  }

  private define(node: ShellNode, { scope, offset }: Context): Truth {
    const [name, body] = [childAt(node, "name"), childAt(node, "body")];
    if (name && body) scope.functions.set(name.text, { body, isOutermost: offset === undefined });
    return true;
  }

  private list({ children }: ShellNode, context: Context): Truth {
    const [left, right] = children.filter(({ isNamed, type }) => isNamed && type !== "comment");
    const isAnd = children.some(({ type }) => type === "&&");
    const first = this.visit(left, context);
    // A command that is not followed is taken to succeed.
    const second = right && this.visit(right, this.unlessFalse(isAnd ? first : not(first ?? true), context));
    return isAnd ? both(first, second) : either(first, second);
  }

  /** Of a condition that cannot be told, every arm is listed, and the first one's variables hold. */
  private branch(parts: readonly ShellNode[], context: Context): Truth {
    const then = parts.findIndex(({ type }) => type === "then");
    const isArm = ({ type }: ShellNode): boolean => type === "elif_clause" || type === "else_clause";
    const truth = this.all(parts.slice(0, Math.max(0, then)), context);
    const otherwise = truth === false ? context : { ...context, scope: context.scope.copy() };
    const body = parts.slice(then + 1).filter((part) => !isArm(part));
    this.all(body, this.unlessFalse(truth, context));
    const [next, ...rest] = parts.filter(isArm);
    const later = { ...otherwise, isReached: context.isReached && truth !== true };
    if (next?.type === "elif_clause") this.branch([...next.children, ...rest], later);
    else if (next) this.all(next.children, later);
    return true;
  }

  private choose(node: ShellNode, context: Context): Truth {
    const expander = this.expander(context);
    const subject = knownText(expander.value(childrenAt(node, "value"))) ?? "";
    const items = node.children.filter(({ type }) => type === "case_item");
    const chosen = items.find((item) =>
      childrenAt(item, "value").some((glob) => patternOf(textOf(expander.value([glob]))).test(subject)),
    );
    for (const item of items) {
      const body = item.children.filter(({ field }) => field !== "value");
      this.all(body, this.unlessFalse(item === chosen, context));
    }
    return true;
  }

  private loop(node: ShellNode, context: Context): Truth {
    const values = this.expander(context).words(childrenAt(node, "value"));
    const name = childAt(node, "variable")?.text ?? "";
    const start = /^\{(-?\d+)\.\./.exec(values[0]?.text ?? "")?.[1];
    context.scope.variables.set(name, [start ? [{ text: start }] : (values[0]?.pieces ?? [])]);
    const isRepeated = context.isRepeated || values.length > 1 || start !== undefined;
    return this.all(childrenAt(node, "body"), { ...context, isRepeated });
  }

  /** The grammar takes the words after `> log` for more of its targets. */
  private redirected(node: ShellNode, context: Context): Truth {
    const body = childAt(node, "body");
    const document = hereDocumentOf(node);
    if (document && body && childAt(body, "name")?.text === "read") {
      const name = childrenAt(body, "argument").at(-1)?.text ?? "REPLY";
      context.scope.variables.set(name, [this.expander(context).hereDocument(document)]);
      return undefined;
    }
    const more = childrenAt(node, "redirect").flatMap((redirect) => childrenAt(redirect, "destination").slice(1));
    return body?.type === "command" ? this.command(body, context, more) : body && this.visit(body, context);
  }

  private wordsOf(node: ShellNode, context: Context, more: ShellNode[]): Word[] {
    return this.expander(context).words([...childrenAt(node, "name"), ...childrenAt(node, "argument"), ...more]);
  }

  private command(node: ShellNode, outer: Context, more: ShellNode[]): Truth {
    const words = this.wordsOf(node, outer, more);
    const prefixes = node.children.filter(({ type }) => type === "variable_assignment");
    const context = prefixes.length > 0 ? { ...outer, scope: outer.scope.copy() } : outer;
    for (const prefix of prefixes) {
      this.assign(prefix, context);
      context.scope.exported.add(childAt(prefix, "name")?.text ?? "");
    }
    return words.length > 0 ? this.start(words, context, context.offset ?? node.start) : true;
  }

  private start(words: Word[], context: Context, offset: number): Truth {
    const { scope } = context;
    const [name, ...args] = words.map(({ text }) => text);
    const inner = { ...context, offset, nesting: context.nesting + 1 };
    const defined = scope.functions.get(name);
    if (context.nesting > MAX_NESTING) return undefined;
    if (defined) {
      const { positionals } = scope;
      scope.positionals = [positionals[0] ?? [], ...words.slice(1).map(({ pieces }) => pieces)];
      this.visit(defined.body, { ...inner, offset: defined.isOutermost ? undefined : offset });
      scope.positionals = positionals;
    } else if (name === "true" || name === "false") return name === "true";
    else if (name === "shift") scope.positionals = scope.positionals.toSpliced(1, Number(args[0] ?? 1));
    else if (name === "cd" || name === "pushd") this.changeFolder(args.at(-1) ?? ".", scope);
    else if (name === "eval") this.visit(parseShell(args.join(" ")), inner);
    else if (name === "source" || name === ".") this.include(args[0] ?? "", inner);
    else this.startProgram(words, inner);
    return undefined;
  }

  /** A folder that is not here is another machine's, and is likely to be the project's own. */
  private changeFolder(folder: string, scope: ShellScope): void {
    if (this.files.kind(resolve(scope.cwd, folder)) === "folder") scope.cwd = resolve(scope.cwd, folder);
  }

  private include(path: string, context: Context): void {
    try {
      this.visit(parseShell(this.files.readText(resolve(context.scope.cwd, path))), context);
    } catch (error) {
      // What it would have set is reported as not set, where it is used.
      if (!(error instanceof UnreadableFile)) throw error;
    }
  }

  private startProgram(all: Word[], outer: Context & { offset: number }): void {
    const isShell = ({ text }: Word): boolean => SHELLS.test(basename(text)) || text.endsWith(".sh");
    const isWrapped = WRAPPERS.test(basename(all[0].text));
    const first = isWrapped ? all.findIndex((word) => this.isProgram(word.text) || isShell(word)) : 0;
    if (first < 0) return;
    const scope = outer.scope.copy();
    const words = all.slice(first);
    const wrapper = [...(outer.wrapper ?? []), ...all.slice(0, first).map(({ text }) => text)];
    for (const [, name, value] of wrapper.flatMap((word) => [...word.matchAll(new RegExp(ASSIGNMENT, "g"))])) {
      scope.setText(name, value);
      scope.exported.add(name);
    }
    if (isShell(words[0])) return this.startShell(words, { ...outer, scope, wrapper });
    const { offset, isReached, isRepeated } = outer;
    if (this.isProgram(words[0].text))
      this.commands.push({ words, wrapper, env: scope.environment(), cwd: scope.cwd, offset, isReached, isRepeated });
  }

  private startShell(words: Word[], context: Context): void {
    const at = words.findIndex(({ text }, index) => (index > 0 ? !text.startsWith("-") : text.endsWith(".sh")));
    if (at < 0) return;
    if (/^-\w*c$/.test(words[at - 1]?.text ?? "")) return void this.visit(parseShell(words[at].text), context);
    context.scope.positionals = words.slice(at).map(({ pieces }) => pieces);
    this.include(words[at].text, context);
  }
}

/** The commands whose program `isProgram` accepts, in order. */
export function commandsIn(
  text: string,
  scope: ShellScope,
  files: Files,
  isProgram: (name: string) => boolean,
): ShellCommand[] {
  const walk = new Walk(files, isProgram);
  walk.visit(parseShell(text), { scope, nesting: 0, isReached: true, isRepeated: false });
  return walk.commands;
}
