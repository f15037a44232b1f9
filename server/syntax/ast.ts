// The typed syntax tree. It follows CPython's `ast` module, with positions as UTF-16 offsets into the text.
// An expression's span leaves out its own parentheses, except a tuple's and a generator's.
import type { LineIndex } from "../shared/lines";
import type { Span } from "../shared/place";

type Make<Kind extends string, Fields = unknown> = Span & { kind: Kind } & Fields;

export type BinaryOperator = "+" | "-" | "*" | "/" | "//" | "%" | "**" | "@" | "<<" | ">>" | "&" | "|" | "^";
export type UnaryOperator = "+" | "-" | "~" | "not";
export type CompareOperator = "<" | "<=" | ">" | ">=" | "==" | "!=" | "in" | "not in" | "is" | "is not";

export type Name = Make<"Name", { id: string }>;
export type Attribute = Make<"Attribute", { value: Expression; attr: string }>;
export type Subscript = Make<"Subscript", { value: Expression; index: Expression }>;
export type Call = Make<"Call", { func: Expression; args: Argument[] }>;
export type Lambda = Make<"Lambda", { params: Parameter[]; body: Expression }>;
export type FString = Make<"FString", { parts: (string | Interpolation)[] }>;
export type Compare = Make<"Compare", { left: Expression; ops: CompareOperator[]; comparators: Expression[] }>;
export type BinOp = Make<"BinOp", { op: BinaryOperator; left: Expression; right: Expression }>;
/** For a dict comprehension, `element` is the key and `value` the value. */
export type Comprehension = Make<
  "Comprehension",
  { type: "list" | "set" | "dict" | "generator"; element: Expression; value?: Expression; clauses: ForClause[] }
>;

export type Expression =
  | Name
  | Attribute
  | Subscript
  | Call
  | Lambda
  | FString
  | Compare
  | BinOp
  | Comprehension
  | Make<"Int", { value: number | bigint }>
  | Make<"Float", { value: number }>
  | Make<"Imaginary", { value: number }>
  | Make<"Str", { value: string }>
  | Make<"Bytes", { value: string }>
  | Make<"Bool", { value: boolean }>
  | Make<"None">
  | Make<"Ellipsis">
  | Make<"Slice", { lower?: Expression; upper?: Expression; step?: Expression }>
  | Make<"UnaryOp", { op: UnaryOperator; operand: Expression }>
  | Make<"BoolOp", { op: "and" | "or"; left: Expression; right: Expression }>
  | Make<"IfExp", { test: Expression; body: Expression; orelse: Expression }>
  | Make<"Tuple", { items: Expression[] }>
  | Make<"List", { items: Expression[] }>
  | Make<"Set", { items: Expression[] }>
  | Make<"Dict", { entries: DictEntry[] }>
  | Make<"Starred", { value: Expression }>
  | Make<"Await", { value: Expression }>
  | Make<"Yield", { value?: Expression }>
  | Make<"YieldFrom", { value: Expression }>
  | Make<"NamedExpr", { target: Name; value: Expression }>
  /** Did not parse, or is nested too deeply. */
  | Make<"Invalid">;

/** `star` is 1 for `*value` and 2 for `**value`. The span covers the keyword or stars too. */
export interface Argument extends Span {
  name?: string;
  star: 0 | 1 | 2;
  value: Expression;
}

/** An entry with no key is `**value`. */
export interface DictEntry {
  key?: Expression;
  value: Expression;
}

export interface Interpolation {
  value: Expression;
  conversion?: string;
  format?: (string | Interpolation)[];
}

export interface ForClause {
  target: Expression;
  iterable: Expression;
  conditions: Expression[];
}

export interface Parameter extends Span {
  name: string;
  role: "positionalOnly" | "ordinary" | "rest" | "keywordOnly" | "keywordRest";
  default?: Expression;
  annotation?: Expression;
}

export interface ImportedName extends Span {
  /** Dotted in `import a.b`; "*" in a star import. */
  name: string;
  alias?: string;
}

export interface WithItem {
  context: Expression;
  target?: Expression;
}

export interface ExceptHandler extends Span {
  type?: Expression;
  name?: string;
  body: Statement[];
}

export interface MatchCase extends Span {
  pattern: Pattern;
  guard?: Expression;
  body: Statement[];
}

/** A capture with no name is the wildcard `_`. */
export type Pattern =
  | { kind: "Value"; value: Expression }
  | { kind: "Capture"; name?: string; pattern?: Pattern }
  | { kind: "Rest"; name?: string }
  | { kind: "Or"; options: Pattern[] }
  | { kind: "Sequence"; items: Pattern[] }
  | { kind: "Mapping"; entries: [Expression, Pattern][]; rest?: string }
  | { kind: "Class"; cls: Expression; positional: Pattern[]; keywords: [string, Pattern][] };

interface Definition {
  name: string;
  nameSpan: Span;
  /** A definition's span starts at its first decorator. */
  decorators: Expression[];
  body: Statement[];
}

export type FunctionDef = Make<
  "FunctionDef",
  Definition & { params: Parameter[]; returns?: Expression; isAsync: boolean }
>;
export type ClassDef = Make<"ClassDef", Definition & { bases: Argument[] }>;
/** An `elif` is an `If` alone in its parent's `orelse`, with `isElif` set. */
export type If = Make<"If", { test: Expression; body: Statement[]; orelse: Statement[]; isElif: boolean }>;
export type For = Make<"For", { target: Expression; iterable: Expression; body: Statement[]; orelse: Statement[] }>;
export type While = Make<"While", { test: Expression; body: Statement[]; orelse: Statement[] }>;
export type With = Make<"With", { items: WithItem[]; body: Statement[] }>;
export type Try = Make<
  "Try",
  { body: Statement[]; handlers: ExceptHandler[]; orelse: Statement[]; finalbody: Statement[] }
>;
export type Match = Make<"Match", { subject: Expression; cases: MatchCase[] }>;
export type Assign = Make<"Assign", { targets: Expression[]; value: Expression }>;
export type AnnAssign = Make<"AnnAssign", { target: Expression; annotation: Expression; value?: Expression }>;
export type AugAssign = Make<"AugAssign", { target: Expression; op: BinaryOperator; value: Expression }>;
export type Import = Make<"Import", { names: ImportedName[] }>;
export type ImportFrom = Make<"ImportFrom", { module: string; level: number; names: ImportedName[] }>;

export type Statement =
  | FunctionDef
  | ClassDef
  | If
  | For
  | While
  | With
  | Try
  | Match
  | Assign
  | AnnAssign
  | AugAssign
  | Import
  | ImportFrom
  | Make<"Expr", { value: Expression }>
  | Make<"Return", { value?: Expression }>
  | Make<"Raise", { exception?: Expression; cause?: Expression }>
  | Make<"Assert", { test: Expression; message?: Expression }>
  | Make<"Delete", { targets: Expression[] }>
  | Make<"Global", { names: string[] }>
  | Make<"Nonlocal", { names: string[] }>
  | Make<"Pass">
  | Make<"Break">
  | Make<"Continue">
  /** Did not parse, or is nested too deeply. */
  | Make<"InvalidStatement">;

export type Node = Expression | Statement;
export type NodeOf<Kind extends Node["kind"]> = Extract<Node, { kind: Kind }>;

export interface Comment extends Span {
  /** With the leading `#` and without the line end. */
  text: string;
}

export interface Module {
  text: string;
  lines: LineIndex;
  body: Statement[];
  comments: Comment[];
  /** Where the text is not valid Python; empty for a clean file. */
  errors: Span[];
  /** Set when the text was too much to parse: how far the parser came. */
  overflowsAt?: number;
}
