// Facts that span files: who calls a function, and what its parameters receive.
import type { Call, Expression } from "../syntax/ast";
import { type Binding, Bindings } from "./bindings";
import { filesThatMayCall } from "./caller-files";
import type { Definition, FileFlow, Scope } from "./file";
import { definitionsOf, usesOf } from "./reaching";
import { argumentOf, calledName, parentOf, scopeOf } from "./tree";

/** How many of the things that a parameter may receive are kept. */
const MAX_ORIGINS = 32;

/** Facts that rest on longer chains of helpers or variables get their cautious default, which spares the stack. */
const MAX_FACT_DEPTH = 100;

export interface Caller {
  call: Call;
  /** The first parameter is supplied by the receiver. */
  isBound: boolean;
  /** The receiver is unknown, and only the method's name matches. */
  isGuess: boolean;
}

export interface Callers {
  calls: Caller[];
  /** Reads of the function that are not calls, as when it is passed as a callback. */
  references: Expression[];
  /** Some files that mention it were not searched. */
  isTruncated: boolean;
}

export type Constant = string | number | boolean | null;

/** Valid while no file changes, so made anew for each check. */
export class Project extends Bindings {
  private readonly callers = new Map<Scope, Callers>();
  private factDepth = 0;
  private readonly facts = new Map<unknown, Map<unknown, unknown>>();

  /** Computes `fact(this, key)` once. While that is under way, a recursive request gets `meanwhile`. */
  cached<Key, Value>(fact: (project: Project, key: Key) => Value, key: Key, meanwhile: Value): Value {
    let values = this.facts.get(fact);
    if (!values) this.facts.set(fact, (values = new Map()));
    if (!values.has(key)) {
      if (this.factDepth >= MAX_FACT_DEPTH) return meanwhile;
      values.set(key, meanwhile);
      this.factDepth++;
      try {
        values.set(key, fact(this, key));
      } finally {
        this.factDepth--;
      }
    }
    return values.get(key) as Value;
  }

  /** The workspace's functions that a call may run: a class runs `__init__`, and an instance `__call__` or `forward`. */
  calleesOf(call: Call): { scope: Scope; isBound: boolean }[] {
    return this.of(call.func).flatMap((callee) => this.entriesOf(callee));
  }

  entriesOf(callee: Binding): { scope: Scope; isBound: boolean }[] {
    if (callee.kind === "function") return [callee];
    if (callee.kind !== "class" && callee.kind !== "instance") return [];
    for (const name of callee.kind === "class" ? ["__init__"] : ["__call__", "forward"]) {
      const methods = this.member({ kind: "instance", scope: callee.scope }, name).filter(
        (it) => it.kind === "function",
      );
      if (methods.length > 0) return methods;
    }
    return [];
  }

  callersOf(scope: Scope): Callers {
    let found = this.callers.get(scope);
    if (!found) {
      // Stored first, since finding a model's callers may ask for the callers of this very function.
      this.callers.set(scope, (found = { calls: [], references: [], isTruncated: false }));
      if (scope.function) this.findCallers(scope, found);
    }
    return found;
  }

  /** What the known callers pass for a parameter, or its default where they pass nothing. */
  argumentsFor({ scope, parameter }: Definition & { kind: "parameter" }): Expression[] {
    if (parameter.role === "rest" || parameter.role === "keywordRest") return [];
    const calls = this.callersOf(scope).calls.filter((caller) => !caller.isGuess);
    return calls.flatMap(({ call, isBound }) => {
      const position = parameter.role === "keywordOnly" ? undefined : scope.params.indexOf(parameter) - Number(isBound);
      const given = argumentOf(call, parameter.name, position);
      return given ?? (call.args.some((it) => it.star) ? [] : (parameter.default ?? []));
    });
  }

  /** As `of`, with parameters followed to what callers pass. Those that nobody is seen to pass remain. */
  originsOf(node: Expression): Binding[] {
    return this.of(node).flatMap((it) => (it.kind === "parameter" ? this.cached(originsOfParameter, it, []) : it));
  }

  /** The literal that the expression always is. */
  constantOf(node: Expression | undefined): Constant | undefined {
    const values = new Set(node ? this.of(node).map(literalOf) : []);
    return values.size === 1 ? [...values][0] : undefined;
  }

  private findCallers(scope: Scope, found: Callers): void {
    const isImplicit = scope.owner !== undefined && ["__init__", "__call__", "forward"].includes(scope.name);
    const word = isImplicit ? (scope.owner?.name ?? "") : scope.name;
    const { paths, isTruncated } = filesThatMayCall(this.modules, scope, word);
    found.isTruncated = isTruncated;
    for (const file of [scope.file, ...paths.flatMap((it) => this.modules.flow(it) ?? [])]) {
      const candidates = !isImplicit
        ? readsOf(file, word)
        : scope.name === "__init__"
          ? [
              ...readsOf(file, word),
              ...file.methodCalls("__init__").map((call) => call.func),
              ...file.scopes.flatMap((it) => it.uses.get("cls") ?? []),
            ]
          : file.calls.map((call) => call.func).filter(mayBeInstance);
      for (const node of candidates) this.classify(node, scope, found, isImplicit);
    }
  }

  private classify(node: Expression, scope: Scope, found: Callers, isImplicit: boolean): void {
    const bindings = isImplicit && scope.name !== "__init__" ? this.originsOf(node) : this.of(node);
    const entries = bindings.flatMap((it) => (isImplicit || it.kind === "function" ? this.entriesOf(it) : []));
    const entry = entries.find((it) => it.scope === scope || (!isImplicit && this.overrides(scope, it.scope)));
    const isGuess = !entry && !isImplicit && scope.owner !== undefined && node.kind === "Attribute";
    if (!entry && !(isGuess && bindings.some((it) => it.kind === "unknown"))) return;
    const call = parentOf(node);
    if (call?.kind === "Call" && call.func === node) {
      if (entry || calledName(call) === scope.name)
        found.calls.push({ call, isBound: entry?.isBound ?? true, isGuess });
    } else if (entry && !isImplicit) found.references.push(node);
  }

  private overrides(method: Scope, other: Scope): boolean {
    const { owner } = method;
    return method.name === other.name && !!owner && !!other.owner && this.lineage(owner).includes(other.owner);
  }
}

function originsOfParameter(project: Project, parameter: Binding & { kind: "parameter" }): Binding[] {
  const given = project.argumentsFor(parameter.definition).slice(0, MAX_ORIGINS);
  const origins = [...new Set(given.flatMap((it) => project.originsOf(it)))].slice(0, MAX_ORIGINS);
  return origins.length > 0 ? origins : [parameter];
}

/** A callee that is a variable or an attribute of `self`, as opposed to a function, a class or a method. */
function mayBeInstance(callee: Expression): boolean {
  if (callee.kind === "Name") return definitionsOf(callee).some((it) => it.kind === "value" || it.kind === "parameter");
  if (callee.kind !== "Attribute" || callee.attr === "forward" || callee.attr === "module") return true;
  const { owner, selfName } = scopeOf(callee);
  return callee.value.kind === "Name" && callee.value.id === selfName && !owner?.definitions.has(callee.attr);
}

/** Names and attributes spelled `word`, and the uses of its import aliases. */
function readsOf(file: FileFlow, word: string): Expression[] {
  const aliases = file.imports.filter((it) => it.member === word && it.name !== word).flatMap(usesOf);
  const names = file.scopes.flatMap((scope) => scope.uses.get(word) ?? []);
  const isFunction = (use: (typeof names)[number]) => definitionsOf(use).every((it) => it.kind !== "parameter");
  return [...names.filter(isFunction), ...aliases, ...(file.attributes.get(word) ?? [])];
}

export function literalOf(binding: Binding): Constant | undefined {
  if (binding.kind !== "expression") return undefined;
  const { node } = binding;
  if (node.kind === "Str" || node.kind === "Bool" || node.kind === "Float") return node.value;
  return node.kind === "Int" ? Number(node.value) : node.kind === "None" ? null : undefined;
}
