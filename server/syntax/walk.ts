import type { Expression, FString, Node, Parameter, Pattern } from "./ast";

type Visit = (child: Node) => void;

/** Calls `visit` on each direct child, in source order. Annotations are included. */
export function forEachChild(node: Node, visit: Visit): void {
  switch (node.kind) {
    case "Attribute":
    case "Starred":
    case "Await":
    case "Yield":
    case "YieldFrom":
    case "Expr":
    case "Return":
      return maybe(node.value, visit);
    case "Call":
      visit(node.func);
      for (const argument of node.args) visit(argument.value);
      return;
    case "Subscript":
      return each([node.value, node.index], visit);
    case "BinOp":
    case "BoolOp":
      return each([node.left, node.right], visit);
    case "UnaryOp":
      return visit(node.operand);
    case "Compare":
      visit(node.left);
      return each(node.comparators, visit);
    case "IfExp":
      return each([node.body, node.test, node.orelse], visit);
    case "Slice":
      return each([node.lower, node.upper, node.step], visit);
    case "Tuple":
    case "List":
    case "Set":
      return each(node.items, visit);
    case "Dict":
      for (const { key, value } of node.entries) each([key, value], visit);
      return;
    case "FString":
      return interpolations(node.parts, visit);
    case "Lambda":
      parameters(node.params, visit);
      return visit(node.body);
    case "Comprehension":
      each([node.element, node.value], visit);
      for (const clause of node.clauses) each([clause.target, clause.iterable, ...clause.conditions], visit);
      return;
    case "NamedExpr":
    case "AugAssign":
      return each([node.target, node.value], visit);
    case "Assign":
      each(node.targets, visit);
      return visit(node.value);
    case "AnnAssign":
      return each([node.target, node.annotation, node.value], visit);
    case "Delete":
      return each(node.targets, visit);
    case "Raise":
      return each([node.exception, node.cause], visit);
    case "Assert":
      return each([node.test, node.message], visit);
    case "If":
    case "While":
      return each([node.test, ...node.body, ...node.orelse], visit);
    case "For":
      return each([node.target, node.iterable, ...node.body, ...node.orelse], visit);
    case "With":
      for (const { context, target } of node.items) each([context, target], visit);
      return each(node.body, visit);
    case "Try":
      each(node.body, visit);
      for (const handler of node.handlers) each([handler.type, ...handler.body], visit);
      return each([...node.orelse, ...node.finalbody], visit);
    case "Match":
      visit(node.subject);
      for (const { pattern, guard, body } of node.cases) each([...patternExpressions(pattern), guard, ...body], visit);
      return;
    case "FunctionDef":
      each(node.decorators, visit);
      parameters(node.params, visit);
      maybe(node.returns, visit);
      return each(node.body, visit);
    case "ClassDef":
      return each([...node.decorators, ...node.bases.map((base) => base.value), ...node.body], visit);
    default:
      return;
  }
}

/** Visits `roots` and everything under them, parents first. Returning false leaves out a node's children. */
export function walk(roots: readonly Node[], visit: (node: Node) => boolean | void): void {
  const descend = (node: Node): void => {
    if (visit(node) !== false) forEachChild(node, descend);
  };
  for (const root of roots) descend(root);
}

/** `pattern` and every pattern inside it. */
export function subpatterns(pattern: Pattern): Pattern[] {
  switch (pattern.kind) {
    case "Capture":
      return pattern.pattern ? [pattern, ...subpatterns(pattern.pattern)] : [pattern];
    case "Or":
      return [pattern, ...pattern.options.flatMap(subpatterns)];
    case "Sequence":
      return [pattern, ...pattern.items.flatMap(subpatterns)];
    case "Mapping":
      return [pattern, ...pattern.entries.flatMap(([, value]) => subpatterns(value))];
    case "Class":
      return [pattern, ...[...pattern.positional, ...pattern.keywords.map(([, value]) => value)].flatMap(subpatterns)];
    default:
      return [pattern];
  }
}

function patternExpressions(pattern: Pattern): Expression[] {
  return subpatterns(pattern).flatMap((part) => {
    if (part.kind === "Mapping") return part.entries.map(([key]) => key);
    return part.kind === "Value" ? [part.value] : part.kind === "Class" ? [part.cls] : [];
  });
}

/** "a.b.c" for a chain of attributes on a name. */
export function dottedName(node: Expression): string | undefined {
  if (node.kind === "Name") return node.id;
  const owner = node.kind === "Attribute" && dottedName(node.value);
  return owner ? `${owner}.${node.attr}` : undefined;
}

function maybe(node: Node | undefined, visit: Visit): void {
  if (node) visit(node);
}

function each(nodes: readonly (Node | undefined)[], visit: Visit): void {
  for (const node of nodes) if (node) visit(node);
}

function parameters(params: Parameter[], visit: Visit): void {
  for (const parameter of params) each([parameter.annotation, parameter.default], visit);
}

function interpolations(parts: FString["parts"], visit: Visit): void {
  for (const part of parts) {
    if (typeof part === "string") continue;
    visit(part.value);
    interpolations(part.format ?? [], visit);
  }
}
