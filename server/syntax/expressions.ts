// Lowers concrete expression nodes to the typed tree.
import type { Span } from "../shared/place";
import type * as ast from "./ast";
import { child, childrenOf, type Concrete, hasToken } from "./concrete";
import { decodeString, numberLiteral } from "./literals";

const SEQUENCE_KINDS = new Map<string, "Tuple" | "List" | "Set">([
  ["tuple", "Tuple"],
  ["expression_list", "Tuple"],
  ["pattern_list", "Tuple"],
  ["list", "List"],
  ["list_pattern", "List"],
  ["set", "Set"],
]);

const COMPREHENSION_TYPES = new Map<string, ast.Comprehension["type"]>([
  ["list_comprehension", "list"],
  ["set_comprehension", "set"],
  ["dictionary_comprehension", "dict"],
  ["generator_expression", "generator"],
]);

export class ExpressionLowering {
  constructor(private readonly source: string) {}

  text(node: Span | undefined): string {
    return node ? this.source.slice(node.start, node.end) : "";
  }

  /** The expression in a field of `parent`, which error recovery may have left out. */
  field(parent: Concrete, name: string): ast.Expression {
    return this.required(child(parent, name), parent);
  }

  optional(node: Concrete | undefined): ast.Expression | undefined {
    return node && this.expression(node);
  }

  required(node: Concrete | undefined, parent: Span): ast.Expression {
    return node ? this.expression(node) : { kind: "Invalid", start: parent.start, end: parent.end };
  }

  /** One expression, or a tuple when a comma is present. */
  commaList(nodes: Concrete[], parent: Concrete): ast.Expression {
    if (nodes.length === 0 || (nodes.length === 1 && !hasToken(parent, ","))) return this.required(nodes[0], parent);
    const items = nodes.map((node) => this.expression(node));
    return { kind: "Tuple", start: nodes[0].start, end: nodes[nodes.length - 1].end, items };
  }

  expression(node: Concrete): ast.Expression {
    const { start, end, children } = node;
    switch (node.type) {
      case "identifier":
        return start === end ? { kind: "Invalid", start, end } : { kind: "Name", start, end, id: this.text(node) };
      case "attribute":
      case "member_type":
        return this.trailing(node, (value, start) => {
          return { kind: "Attribute", start, end, value, attr: this.text(children.at(-1)) };
        });
      case "call":
        return this.trailing(node, (func, start) => {
          return { kind: "Call", start, end, func, args: this.arguments(child(node, "arguments")) };
        });
      case "subscript":
        return this.trailing(node, (value, start) => {
          return { kind: "Subscript", start, end, value, index: this.commaList(children.slice(1), node) };
        });
      case "generic_type":
        return this.trailing(node, (value, start) => {
          const parameters = children[children.length - 1];
          return { kind: "Subscript", start, end, value, index: this.commaList(parameters.children, parameters) };
        });
      case "binary_operator":
      case "union_type":
        return this.trailing(node, (left, start) => {
          const op = (node.tokens[0]?.text ?? "+") as ast.BinaryOperator;
          return { kind: "BinOp", start, end, op, left, right: this.required(children.at(-1), node) };
        });
      case "integer":
      case "float":
        return numberLiteral(this.text(node), node.type === "float", node);
      case "string":
        return this.strings([node], node);
      case "concatenated_string":
        return this.strings(children, node);
      case "true":
      case "false":
        return { kind: "Bool", start, end, value: node.type === "true" };
      case "none":
        return { kind: "None", start, end };
      case "ellipsis":
        return { kind: "Ellipsis", start, end };
      case "parenthesized_expression":
      case "parenthesized_list_splat":
      case "type":
        return this.required(children[0], node);
      case "tuple_pattern":
      case "as_pattern_target":
        if (children.length === 1 && !hasToken(node, ",")) return this.expression(children[0]);
        return { kind: "Tuple", start, end, items: children.map((item) => this.expression(item)) };
      default:
        return this.operation(node) ?? this.display(node) ?? { kind: "Invalid", start, end };
    }
  }

  /** Builds on the node's first child. The grammar binds the star of `*a.b()` to `a`; it is moved outside here. */
  private trailing(node: Concrete, make: (first: ast.Expression, start: number) => ast.Expression): ast.Expression {
    const first = this.required(node.children[0], node);
    if (first.kind !== "Starred") return make(first, node.start);
    return { kind: "Starred", start: node.start, end: node.end, value: make(first.value, first.value.start) };
  }

  private operation(node: Concrete): ast.Expression | undefined {
    const { start, end, children, tokens } = node;
    const at = (index: number): ast.Expression => this.required(children[index], node);
    switch (node.type) {
      case "comparison_operator": {
        // "not in" and "is not" arrive as one token or as two with the same text.
        const operators = tokens.filter((token, index) => token.position !== tokens[index + 1]?.position);
        const ops = operators.map((token) => token.text.replace("<>", "!=") as ast.CompareOperator);
        return { kind: "Compare", start, end, left: at(0), ops, comparators: ops.map((_, index) => at(index + 1)) };
      }
      case "boolean_operator":
        return { kind: "BoolOp", start, end, op: hasToken(node, "and") ? "and" : "or", left: at(0), right: at(1) };
      case "not_operator":
      case "unary_operator":
        if (this.text(node).startsWith("*")) return { kind: "Starred", start, end, value: at(0) };
        return { kind: "UnaryOp", start, end, op: (tokens[0]?.text ?? "+") as ast.UnaryOperator, operand: at(0) };
      case "conditional_expression":
        return conditional(at(0), at(1), at(2), node, children[0].type === "named_expression");
      case "named_expression": {
        const target = at(0);
        return target.kind === "Name" ? { kind: "NamedExpr", start, end, target, value: at(1) } : undefined;
      }
      case "lambda": {
        const params = this.parameters(child(node, "parameters"));
        return { kind: "Lambda", start, end, params, body: this.field(node, "body") };
      }
      case "list_splat":
      case "list_splat_pattern":
      case "splat_type":
        return { kind: "Starred", start, end, value: at(0) };
      case "await":
        return { kind: "Await", start, end, value: at(0) };
      case "yield":
        if (hasToken(node, "from")) return { kind: "YieldFrom", start, end, value: at(0) };
        return { kind: "Yield", start, end, value: this.optional(children[0]) };
      case "slice": {
        const colonsBefore = (index: number): number => tokens.filter((token) => token.position <= index).length;
        const [lower, upper, step] = [0, 1, 2].map((part) => children.find((_, index) => colonsBefore(index) === part));
        const bounds = { lower: this.optional(lower), upper: this.optional(upper), step: this.optional(step) };
        return { kind: "Slice", start, end, ...bounds };
      }
      default:
        return undefined;
    }
  }

  private display(node: Concrete): ast.Expression | undefined {
    const { start, end, children } = node;
    const kind = SEQUENCE_KINDS.get(node.type);
    if (kind) return { kind, start, end, items: children.map((item) => this.expression(item)) };
    if (node.type === "dictionary") return { kind: "Dict", start, end, entries: children.map((e) => this.entry(e)) };
    const type = COMPREHENSION_TYPES.get(node.type);
    if (!type) return undefined;
    const clauses: ast.ForClause[] = [];
    for (const clause of children) {
      if (clause.type === "if_clause") clauses.at(-1)?.conditions.push(this.required(clause.children[0], clause));
      if (clause.type !== "for_in_clause") continue;
      const iterable = this.commaList(childrenOf(clause, "right"), clause);
      clauses.push({ target: this.field(clause, "left"), iterable, conditions: [] });
    }
    if (clauses.length === 0) return undefined;
    const { key, value } =
      type === "dict" ? this.entry(children[0]) : { key: undefined, value: this.expression(children[0]) };
    return { kind: "Comprehension", start, end, type, element: key ?? value, value: key && value, clauses };
  }

  private entry(node: Concrete): ast.DictEntry {
    if (node.type === "pair") return { key: this.field(node, "key"), value: this.field(node, "value") };
    return { value: this.required(node.children[0], node) };
  }

  arguments(list: Concrete | undefined): ast.Argument[] {
    if (!list) return [];
    return (list.type === "argument_list" ? list.children : [list]).map((node): ast.Argument => {
      const { start, end } = node;
      if (node.type === "keyword_argument") {
        return { start, end, name: this.text(child(node, "name")), star: 0, value: this.field(node, "value") };
      }
      if (node.type === "dictionary_splat")
        return { start, end, star: 2, value: this.required(node.children[0], node) };
      const value = this.expression(node);
      return value.kind === "Starred" ? { start, end, star: 1, value: value.value } : { start, end, star: 0, value };
    });
  }

  parameters(list: Concrete | undefined): ast.Parameter[] {
    const parameters: ast.Parameter[] = [];
    let nextRole: ast.Parameter["role"] = "ordinary";
    for (const node of list?.children ?? []) {
      if (node.type === "positional_separator") {
        for (const earlier of parameters) earlier.role = "positionalOnly";
      } else if (node.type === "keyword_separator") {
        nextRole = "keywordOnly";
      } else if (node.type !== "ERROR") {
        const head = node.type.endsWith("parameter") ? node.children[0] : node;
        const isRest = head.type === "list_splat_pattern";
        parameters.push({
          start: node.start,
          end: node.end,
          name: this.text(head).replace(/^\*+\s*/, ""),
          role: isRest ? "rest" : head.type === "dictionary_splat_pattern" ? "keywordRest" : nextRole,
          default: this.optional(child(node, "value")),
          annotation: this.optional(child(node, "type")),
        });
        if (isRest) nextRole = "keywordOnly";
      }
    }
    return parameters;
  }

  private strings(pieces: Concrete[], { start, end }: Span): ast.Expression {
    const parts: (string | ast.Interpolation)[] = [];
    let prefixes = "";
    for (const piece of pieces) {
      const prefix = this.text(piece.children[0]).toLowerCase();
      prefixes += prefix;
      let position = piece.children[0]?.end ?? piece.end;
      for (const part of piece.children) {
        if (part.type !== "interpolation" && part.type !== "string_end") continue;
        // The closing token of a raw string also takes in the backslashes before it.
        const textEnd = part.type === "string_end" ? part.end - prefix.replace(/^\w+/, "").length : part.start;
        if (textEnd > position) parts.push(decodeString(this.source.slice(position, textEnd), prefix));
        if (part.type === "interpolation") parts.push(...this.interpolation(part));
        position = part.end;
      }
    }
    if (!parts.every((part) => typeof part === "string")) return { kind: "FString", start, end, parts };
    return { kind: prefixes.includes("b") ? "Bytes" : "Str", start, end, value: parts.join("") };
  }

  private interpolation(node: Concrete): (string | ast.Interpolation)[] {
    const value = this.field(node, "expression");
    const specifier = child(node, "format_specifier");
    const conversionNode = child(node, "type_conversion");
    const format = specifier && this.formatSpecifier(specifier);
    const conversion = this.text(conversionNode).slice(1) || undefined;
    if (!hasToken(node, "=")) return [{ value, conversion, format }];
    const label = this.source.slice(node.start + 1, (conversionNode ?? specifier)?.start ?? node.end - 1);
    return [label, { value, conversion: conversion ?? (format ? undefined : "r"), format }];
  }

  private formatSpecifier(node: Concrete): (string | ast.Interpolation)[] {
    const parts: (string | ast.Interpolation)[] = [];
    let position = node.start + 1;
    for (const nested of node.children) {
      parts.push(this.source.slice(position, nested.start), ...this.interpolation(nested));
      position = nested.end;
    }
    return [...parts, this.source.slice(position, node.end)];
  }
}

/** The grammar reads `x := a if c else b` as `(x := a) if c else b`; Python binds the whole conditional. */
function conditional(
  body: ast.Expression,
  test: ast.Expression,
  orelse: ast.Expression,
  { start, end }: Span,
  isBareWalrus: boolean,
): ast.Expression {
  if (!isBareWalrus || body.kind !== "NamedExpr") return { kind: "IfExp", start, end, test, body, orelse };
  return { ...body, end, value: { kind: "IfExp", start: body.value.start, end, test, body: body.value, orelse } };
}
