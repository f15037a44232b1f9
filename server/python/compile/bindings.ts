// Which names a piece of code binds and uses.
import type { Comprehension, Expression, FunctionDef, Lambda, Node, Statement } from "../../syntax/ast";
import { forEachChild, subpatterns, walk } from "../../syntax/walk";

export function targetNames(target: Expression): string[] {
  if (target.kind === "Name") return [target.id];
  if (target.kind === "Starred") return targetNames(target.value);
  return target.kind === "Tuple" || target.kind === "List" ? target.items.flatMap(targetNames) : [];
}

function boundBy(node: Node): string[] {
  switch (node.kind) {
    case "Assign":
    case "Delete":
      return node.targets.flatMap(targetNames);
    case "AnnAssign":
    case "AugAssign":
    case "For":
    case "NamedExpr":
      return targetNames(node.target);
    case "FunctionDef":
    case "ClassDef":
      return [node.name];
    case "Import":
    case "ImportFrom":
      return node.names.map(({ name, alias }) => alias ?? name.split(".")[0]);
    case "With":
      return node.items.flatMap(({ target }) => (target ? targetNames(target) : []));
    case "Try":
      return node.handlers.flatMap(({ name }) => name ?? []);
    case "Match":
      return node.cases
        .flatMap(({ pattern }) => subpatterns(pattern))
        .flatMap((part) => ("name" in part ? part.name : "rest" in part ? part.rest : undefined) ?? []);
    default:
      return [];
  }
}

function startsScope(node: Node): node is FunctionDef | Lambda | Extract<Statement, { kind: "ClassDef" }> {
  return node.kind === "FunctionDef" || node.kind === "Lambda" || node.kind === "ClassDef";
}

export function isGeneratorExpression(node: Node): node is Comprehension {
  return node.kind === "Comprehension" && node.type === "generator";
}

export interface Bindings {
  bound: Set<string>;
  globals: Set<string>;
  nonlocals: Set<string>;
  /** The functions, classes and generator expressions directly inside. */
  inner: Node[];
  yields: boolean;
}

/** Looks at one scope, without entering the ones inside it. */
export function bindingsOf(body: readonly Node[]): Bindings {
  const found: Bindings = {
    bound: new Set(),
    globals: new Set(),
    nonlocals: new Set(),
    inner: [],
    yields: false,
  };
  walk(body, (node) => {
    for (const name of boundBy(node)) found.bound.add(name);
    if (node.kind === "Global") for (const name of node.names) found.globals.add(name);
    if (node.kind === "Nonlocal") for (const name of node.names) found.nonlocals.add(name);
    if (node.kind === "Yield" || node.kind === "YieldFrom") found.yields = true;
    if (!startsScope(node) && !isGeneratorExpression(node)) return true;
    found.inner.push(node);
    return false;
  });
  return found;
}

const usedNames = new WeakMap<Node, Set<string>>();

/** Every name that `scope` might take from outside: those it mentions, less its own parameters. */
export function namesUsedBy(scope: Node): Set<string> {
  let names = usedNames.get(scope);
  if (names) return names;
  const found = (names = new Set<string>());
  const visit = (node: Node): void => {
    if (node.kind === "Name") found.add(node.id);
    else if (node.kind === "Nonlocal") for (const name of node.names) found.add(name);
    else if (startsScope(node)) for (const name of namesUsedBy(node)) found.add(name);
    else forEachChild(node, visit);
  };
  forEachChild(scope, visit);
  if (scope.kind === "FunctionDef" || scope.kind === "Lambda") for (const { name } of scope.params) found.delete(name);
  usedNames.set(scope, found);
  return found;
}

/** The `yield` expressions of this scope under `node`, in the order they run. */
export function yieldsIn(node: Node): Extract<Expression, { kind: "Yield" | "YieldFrom" }>[] {
  const found: ReturnType<typeof yieldsIn> = [];
  const visit = (inner: Node): void => {
    if (startsScope(inner)) return;
    forEachChild(inner, visit);
    if (inner.kind === "Yield" || inner.kind === "YieldFrom") found.push(inner);
  };
  visit(node);
  return found;
}
