// What an expression is bound to, through imports, aliases, `self` attributes, helpers' results and containers.
import type { Attribute, Call, Expression } from "../syntax/ast";
import { dottedName } from "../syntax/walk";
import type { ModuleLocation } from "../workspace/imports";
import type { Definition, FileFlow, Scope, Step } from "./file";
import type { Modules } from "./modules";
import { definitionsOf, reachAt, withInnerDefinitions } from "./reaching";
import { argumentOf, fileOf, scopeOf } from "./tree";

export type Binding =
  /**
   * Something from outside the workspace, by dotted name. "()" marks a call's result and "[]" an element:
   * `scaler.step` is "torch.amp.GradScaler().step". `call` is the first call on the way.
   */
  | { kind: "external"; name: string; call?: Call }
  | { kind: "module"; location: ModuleLocation }
  | { kind: "function"; scope: Scope; isBound: boolean }
  | { kind: "class"; scope: Scope }
  /** `call` is absent for `self`. */
  | { kind: "instance"; scope: Scope; call?: Call }
  | { kind: "parameter"; definition: Definition & { kind: "parameter" } }
  /** A literal, a display or a computed value. */
  | { kind: "expression"; node: Expression }
  | { kind: "unknown" };

/** Longer chains of aliases and helpers resolve to unknown. */
const MAX_DEPTH = 40;
const MAX_BINDINGS = 24;
const UNKNOWN: Binding[] = [{ kind: "unknown" }];

/** Methods of models and tensors whose result is the same thing, for the purpose of telling what it is. */
export const RETURNS_RECEIVER = new Set(
  "to cuda cpu xpu eval train half float bfloat16 double requires_grad_ to_empty apply share_memory".split(" "),
);
/** Wrappers that behave as their first argument does. */
export const WRAPPER =
  /^(torch\.(compile|jit\.(script|trace)|nn\.(parallel\.)?(\w+\.)?(Distributed)?DataParallel|nn\.SyncBatchNorm\.convert_sync_batchnorm)|paddle\.(DataParallel|jit\.to_static|distributed\.fleet\.distributed_(model|scaler|optimizer))|copy\.deepcopy|tqdm(\.\w+)*\.tqdm|builtins\.(iter|list|tuple|sorted|reversed))$/;

/** `flatMap`, which is slow in V8, with a short cut for the usual single item. The result may be shared. */
function unionOf<Item>(items: readonly Item[], bindingsOf: (item: Item) => Binding[]): Binding[] {
  return items.length === 1 ? bindingsOf(items[0]) : items.flatMap(bindingsOf);
}

export class Bindings {
  private readonly known = new Map<Expression | Definition, Binding[]>();
  private readonly lineages = new Map<Scope, (Scope | string)[]>();
  private depth = 0;

  constructor(readonly modules: Modules) {}

  /** Everything that the expression may be. It stops at parameters: `Project.originsOf` goes on to callers. */
  of(node: Expression): Binding[] {
    return this.remember(node, () => this.evaluate(node));
  }

  /** The dotted names of the outside things that the expression may be. */
  namesOf(node: Expression): string[] {
    return this.of(node).flatMap((binding) => (binding.kind === "external" ? [binding.name] : []));
  }

  /** Whether the call may be to an outside function whose dotted name matches. */
  isCallTo(call: Call, pattern: RegExp): boolean {
    return this.of(call.func).some((binding) => binding.kind === "external" && pattern.test(binding.name));
  }

  /** The class and its ancestors, nearest first; those outside the workspace by name, and unresolved ones as "?". */
  lineage(cls: Scope): (Scope | string)[] {
    let found = this.lineages.get(cls);
    if (found) return found;
    this.lineages.set(cls, [cls]);
    const bases = cls.node?.kind === "ClassDef" ? cls.node.bases.filter((base) => !base.name) : [];
    const inherited = bases
      .flatMap((base) => this.of(base.value))
      .flatMap((base) =>
        base.kind === "class" ? this.lineage(base.scope) : base.kind === "external" ? base.name : "?",
      );
    this.lineages.set(cls, (found = [...new Set([cls, ...inherited])]));
    return found;
  }

  /** Assignments to `self.name` in the methods of a class and of its ancestors. */
  attributeDefinitions(cls: Scope, name: string): Definition[] {
    return this.lineage(cls).flatMap((it) => (typeof it === "string" ? [] : (it.selfDefinitions.get(name) ?? [])));
  }

  ofDefinition(definition: Definition): Binding[] {
    return this.remember(definition, () => this.evaluateDefinition(definition));
  }

  member(owner: Binding, name: string): Binding[] {
    switch (owner.kind) {
      case "external":
        return [{ ...owner, name: `${owner.name}.${name}` }];
      case "module":
        return this.moduleMember(owner.location, name, new Set()) ?? UNKNOWN;
      case "instance": {
        const assigned = this.attributeDefinitions(owner.scope, name);
        if (assigned.length > 0) return unionOf(assigned, (it) => this.ofDefinition(it));
        return this.classMember(this.lineage(owner.scope), name, true);
      }
      case "class":
        return this.classMember(this.lineage(owner.scope), name, false);
      default:
        return UNKNOWN;
    }
  }

  part(whole: Binding, step: Step): Binding[] {
    if (whole.kind === "external") {
      const { name, call } = whole;
      const first = call?.args[0]?.value;
      if (!call || !first) return [{ ...whole, name: `${name}[]` }];
      const elementsOf = (node?: Expression) =>
        node ? this.of(node).flatMap((it) => this.part(it, "element")) : UNKNOWN;
      if (name === "builtins.enumerate()[]" && step === 1) return elementsOf(first);
      if (name === "builtins.zip()[]" && step !== "element") return elementsOf(call.args[step]?.value);
      if (name === "accelerate.Accelerator().prepare()") return UNKNOWN;
      return [{ ...whole, name: `${name}[]` }];
    }
    if (whole.kind !== "expression") return UNKNOWN;
    const { node } = whole;
    if (node.kind === "Comprehension") return this.of(node.value ?? node.element);
    if (node.kind === "Dict")
      return node.entries.length > 0 ? node.entries.flatMap((it) => this.of(it.value)) : UNKNOWN;
    if ((node.kind !== "Tuple" && node.kind !== "List") || node.items.length === 0) return UNKNOWN;
    return (step === "element" ? node.items : node.items.slice(step, step + 1)).flatMap((item) => this.of(item));
  }

  private remember(key: Expression | Definition, compute: () => Binding[]): Binding[] {
    let found = this.known.get(key);
    if (found) return found;
    if (this.depth >= MAX_DEPTH) return UNKNOWN;
    // A cycle, as in `x = x.to(device)` in a loop, adds nothing.
    this.known.set(key, []);
    this.depth++;
    try {
      found = compute();
    } finally {
      this.depth--;
    }
    if (found.length > 1) found = [...new Set(found)];
    if (found.length > MAX_BINDINGS) found = [...found.slice(0, MAX_BINDINGS), ...UNKNOWN];
    this.known.set(key, found);
    return found;
  }

  private evaluate(node: Expression): Binding[] {
    switch (node.kind) {
      case "Name": {
        const definitions = definitionsOf(node);
        if (definitions.length > 0) return unionOf(definitions, (it) => this.ofDefinition(it));
        return (
          this.starImported(fileOf(node), node.id, new Set()) ?? [{ kind: "external", name: `builtins.${node.id}` }]
        );
      }
      case "Attribute":
        return this.attribute(node);
      case "Call":
        return this.result(node);
      case "Subscript": {
        if (node.index.kind === "Slice") return this.of(node.value);
        const step = node.index.kind === "Int" ? Number(node.index.value) : "element";
        return this.of(node.value).flatMap((whole) => this.part(whole, step));
      }
      case "IfExp":
        return [...this.of(node.body), ...this.of(node.orelse)];
      case "BoolOp":
        return [...this.of(node.left), ...this.of(node.right)];
      case "NamedExpr":
      case "Await":
        return this.of(node.value);
      case "Lambda": {
        const scope = scopeOf(node).children.find((child) => child.node === node);
        return scope ? [{ kind: "function", scope, isBound: false }] : UNKNOWN;
      }
      default:
        return [{ kind: "expression", node }];
    }
  }

  private attribute(node: Attribute): Binding[] {
    const name = dottedName(node);
    const local = name && scopeOf(node).definitions.has(name) ? reachAt(name, node) : undefined;
    const assigned = local?.definitions.flatMap((it) => this.ofDefinition(it)) ?? [];
    if (local?.isTotal) return assigned;
    const inherited = unionOf(this.of(node.value), (owner) => {
      const isSuper = owner.kind === "external" && owner.name === "builtins.super()";
      const cls = scopeOf(node).owner;
      return isSuper && cls
        ? this.classMember(this.lineage(cls).slice(1), node.attr, true)
        : this.member(owner, node.attr);
    });
    return assigned.length > 0 ? [...assigned, ...inherited] : inherited;
  }

  private result(call: Call): Binding[] {
    const { func } = call;
    return unionOf(this.of(func), (callee): Binding[] => {
      if (callee.kind === "class") return [{ kind: "instance", scope: callee.scope, call }];
      if (callee.kind === "function") {
        const { isGenerator, results } = callee.scope;
        return isGenerator || results.length === 0 ? UNKNOWN : results.flatMap((it) => this.of(it));
      }
      if (func.kind === "Attribute" && RETURNS_RECEIVER.has(func.attr)) return this.of(func.value);
      if (func.kind === "Attribute" && func.value.kind === "Str") return [{ kind: "expression", node: call }];
      if (callee.kind !== "external") return UNKNOWN;
      const first = argumentOf(call, "module", 0);
      if (first && callee.name === "functools.partial") return this.of(first);
      const wrapped = first && WRAPPER.test(callee.name) ? this.of(first) : [];
      const own: Binding = { kind: "external", name: `${callee.name}()`, call: callee.call ?? call };
      return wrapped.length > 0 && callee.name.endsWith("DataParallel")
        ? [...wrapped, own]
        : wrapped[0]
          ? wrapped
          : [own];
    });
  }

  private evaluateDefinition(definition: Definition): Binding[] {
    switch (definition.kind) {
      case "value":
        return definition.steps.reduce(
          (wholes, step) => unionOf(wholes, (whole) => this.part(whole, step)),
          this.of(definition.value),
        );
      case "update":
        return UNKNOWN;
      case "deletion":
        return [];
      case "definition": {
        const scope = definition.inner;
        return [scope.function ? { kind: "function", scope, isBound: false } : { kind: "class", scope }];
      }
      case "parameter": {
        const { owner, selfName } = definition.scope;
        if (!owner || definition.name !== selfName) return [{ kind: "parameter", definition }];
        return [{ kind: definition.scope.hasDecorator("classmethod") ? "class" : "instance", scope: owner }];
      }
      case "import": {
        const { module, level, member, scope } = definition;
        const location = this.modules.locate(scope.file.path, module, level);
        if (location && member) {
          const found = this.moduleMember(location, member, new Set(), definition);
          if (found || location.file) return found ?? UNKNOWN;
        } else if (location) return [{ kind: "module", location }];
        return level > 0 ? UNKNOWN : [{ kind: "external", name: member ? `${module}.${member}` : module }];
      }
    }
  }

  private moduleMember(location: ModuleLocation, name: string, seen: Set<FileFlow>, asker?: Definition) {
    const file = location.file === undefined ? undefined : this.modules.flow(location.file);
    const definitions = file ? withInnerDefinitions(name, file.module).filter((it) => it !== asker) : [];
    if (definitions.length > 0) return definitions.flatMap((it) => this.ofDefinition(it));
    const submodule = this.modules.submodule(location, name);
    if (submodule) return [{ kind: "module", location: submodule } satisfies Binding];
    return file && this.starImported(file, name, seen);
  }

  private starImported(file: FileFlow, name: string, seen: Set<FileFlow>): Binding[] | undefined {
    if (seen.has(file) || BUILTINS.has(name)) return undefined;
    seen.add(file);
    const outside: Binding[] = [];
    for (const { module, level } of file.imports.filter((it) => it.member === "*").reverse()) {
      const location = this.modules.locate(file.path, module, level);
      const found = location && this.moduleMember(location, name, seen);
      if (found) return found;
      if (!location && level === 0) outside.push({ kind: "external", name: `${module}.${name}` });
    }
    return outside.length > 0 ? outside : undefined;
  }

  private classMember(lineage: (Scope | string)[], name: string, isBound: boolean): Binding[] {
    const definitions = lineage
      .map((it) => (typeof it === "string" ? undefined : it.definitions.get(name)))
      .find(Boolean);
    if (!definitions) {
      const outside = lineage.find((it) => typeof it === "string" && it !== "?");
      return typeof outside === "string"
        ? [{ kind: "external", name: `${outside}${isBound ? "()" : ""}.${name}` }]
        : UNKNOWN;
    }
    return definitions
      .flatMap((it) => this.ofDefinition(it))
      .flatMap((found) => {
        if (found.kind !== "function") return [found];
        if (found.scope.hasDecorator("property")) return found.scope.results.flatMap((it) => this.of(it));
        const takesSelf = found.scope.hasDecorator("classmethod") || (isBound && found.scope.selfName !== undefined);
        return [{ ...found, isBound: takesSelf }];
      });
  }
}

/** The builtins that flow facts rely on, which no star import is taken to replace. */
const BUILTINS = new Set(
  "print len range enumerate zip iter next list tuple dict set sorted reversed sum float int str bool super isinstance min max abs round open".split(
    " ",
  ),
);
