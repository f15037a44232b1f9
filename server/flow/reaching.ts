// Which definitions of a variable can be in force where it is read, and the reverse.
import type { Node, Statement } from "../syntax/ast";
import { dottedName } from "../syntax/walk";
import type { Definition, Scope, Variable } from "./file";
import { ancestorsOf, blockContains, blocksOf, contains, parentOf, scopeOf, siblingsOf, statementOf } from "./tree";

export interface Reach {
  definitions: Definition[];
  /** Those that arrive only around a loop's back edge, so from an earlier iteration. */
  carried: Definition[];
  /** Every path to the point passes one of the definitions. */
  isTotal: boolean;
}

/** Walks backwards over structured statements, collecting definitions until every path has met one. */
class Search {
  readonly found = new Set<Definition>();

  constructor(private readonly candidates: Definition[]) {}

  /** Returns whether no path runs through all of `block[0..end)` without a definition. */
  block(block: Statement[], end = block.length): boolean {
    for (let index = end - 1; index >= 0; index--) if (this.statement(block[index])) return true;
    return false;
  }

  /** Those made by the node itself: its targets, and `:=` in its own expressions. */
  own(node: Node): boolean {
    const own = this.candidates.filter(({ site }) => (site.kind === "NamedExpr" ? statementOf(site) : site) === node);
    for (const definition of own) this.found.add(definition);
    return own.length > 0;
  }

  /** Those that `continue` (or `break`, with `exit`) carries out of a loop's body. */
  jumps(block: Statement[], exit: boolean): void {
    for (const statement of block) {
      if (statement.kind === "Continue" || (exit && statement.kind === "Break")) this.block(block, block.length - 1);
      else if (statement.kind !== "For" && statement.kind !== "While") {
        for (const inner of blocksOf(statement)) this.jumps(inner, exit);
      }
    }
  }

  private statement(node: Statement): boolean {
    if (node.kind === "Return" || node.kind === "Raise" || node.kind === "Break" || node.kind === "Continue")
      return true;
    if (!this.candidates.some(({ site }) => contains(node, site))) return false;
    switch (node.kind) {
      case "If":
        return [this.block(node.body), this.block(node.orelse)].every(Boolean) || this.own(node);
      case "For":
      case "While":
        this.block(node.orelse);
        if (!this.block(node.body)) this.own(node);
        this.jumps(node.body, true);
        return false;
      case "With":
        return this.block(node.body) || this.own(node);
      case "Try": {
        if (this.block(node.finalbody)) return true;
        const handlers = node.handlers.map((handler) => this.block(handler.body));
        return (this.block(node.orelse) || this.block(node.body)) && handlers.every(Boolean);
      }
      case "Match":
        for (const option of node.cases) this.block(option.body);
        return false;
      default:
        return this.own(node);
    }
  }
}

/** The definitions of `name`, in the scope of `at`, that can be in force just before `at`. */
export function reachAt(name: string, at: Node): Reach {
  const all = scopeOf(at).definitions.get(name) ?? [];
  const inComprehension = all.findLast(({ site }) => site.kind === "Comprehension" && contains(site, at));
  if (inComprehension?.kind === "value" && !contains(inComprehension.value, at)) {
    return { definitions: [inComprehension], carried: [], isTotal: true };
  }
  const candidates = all.filter(({ site }) => site.kind !== "Comprehension");
  if (candidates.length <= 1 && !candidates.some((it) => it.kind !== "parameter" && it.site.end > at.start)) {
    return { definitions: candidates, carried: [], isTotal: candidates.length > 0 && !name.includes(".") };
  }
  const direct = new Search(candidates.filter((it) => it.kind !== "parameter"));
  const around = new Search(candidates.filter((it) => it.kind !== "parameter"));
  let isTotal = false;
  for (const node of scopeOf(at).node?.kind === "Lambda" ? [] : [at, ...ancestorsOf(at)]) {
    if (statementOf(node) !== node) continue;
    const block = siblingsOf(node);
    if ((isTotal = direct.block(block, block.indexOf(node)))) break;
    const parent = parentOf(node);
    if (!parent || scopeOf(parent) !== scopeOf(node)) break;
    if (parent.kind === "Try" && block !== parent.body) direct.block(parent.body);
    else if ((isTotal = direct.own(parent))) break;
    if ((parent.kind === "For" || parent.kind === "While") && blockContains(parent.body, node)) {
      around.block(parent.body);
      around.jumps(parent.body, false);
    }
  }
  const parameters = isTotal ? [] : candidates.filter((it) => it.kind === "parameter");
  const carried = [...around.found].filter((definition) => !direct.found.has(definition));
  return {
    definitions: [...direct.found, ...parameters, ...carried],
    carried,
    isTotal: isTotal || parameters.length > 0,
  };
}

/** The scope whose variable a plain name is, seen from `scope`. */
export function homeOf(name: string, scope: Scope): Scope | undefined {
  for (let current: Scope | undefined = scope; current; current = current.parent) {
    const isVisible = current === scope || current.node?.kind !== "ClassDef";
    if (isVisible && current.definitions.has(name) && !(current.parent && current.outerNames.includes(name))) {
      return current;
    }
  }
  return undefined;
}

/** For a name of an outer scope, that is all its definitions. For an attribute, only those of its own scope count. */
export function definitionsOf(variable: Variable): Definition[] {
  const scope = scopeOf(variable);
  let found = scope.file.reaching.get(variable);
  if (found) return found;
  const name = dottedName(variable) ?? "";
  const home = variable.kind === "Name" ? homeOf(name, scope) : scope;
  if (home === scope) found = reachAt(name, variable).definitions;
  else found = home ? withInnerDefinitions(name, home) : [];
  if (variable.kind === "Name" && found.length === 0 && home?.parent) {
    found = homeOf(name, home.parent)?.definitions.get(name) ?? [];
  }
  scope.file.reaching.set(variable, found);
  return found;
}

/** With those made through `global` and `nonlocal`. */
export function withInnerDefinitions(name: string, home: Scope): Definition[] {
  const writers = home.file.declaringScopes.filter(
    (it) => it.outerNames.includes(name) && it.parent && homeOf(name, it) === home,
  );
  const own = home.definitions.get(name) ?? [];
  return own
    .concat(...writers.map((scope) => scope.definitions.get(name) ?? []))
    .filter(({ site }) => site.kind !== "Comprehension" || home.parent !== undefined);
}

/** The reads that can see a definition: in its scope and the closures inside, or for an attribute, its scope alone. */
export function usesOf(definition: Definition): Variable[] {
  const { name, scope } = definition;
  if (name.includes(".")) {
    const reads = scope.file.attributes.get(name.slice(name.lastIndexOf(".") + 1)) ?? [];
    return reads.filter(
      (it) => scopeOf(it) === scope && dottedName(it) === name && definitionsOf(it).includes(definition),
    );
  }
  const within = (inner: Scope): Variable[] => [...(inner.uses.get(name) ?? []), ...inner.children.flatMap(within)];
  return within(homeOf(name, scope) ?? scope).filter((use) => definitionsOf(use).includes(definition));
}
