// Whether two expressions may be one object, when nothing need be known about what that object is.
import type { Call, Expression } from "../syntax/ast";
import { RETURNS_RECEIVER, WRAPPER } from "./bindings";
import type { Definition, FileFlow, Scope } from "./file";
import type { Project } from "./project";
import { definitionsOf, homeOf } from "./reaching";
import { calledName, fileOf, receiverOf, scopeOf } from "./tree";

/** Aliases further away than this many assignments and calls are not followed. */
const MAX_ALIAS_DEPTH = 10;
const MAX_KEYS = 64;
const MODEL_WRAPPER = /^torch\.distributed\.fsdp\.[\w.]*FullyShardedDataParallel$/;
/** By name, since a copy of peft in the workspace would make one object of every model that it is given. */
const ADAPTER = /^(get_peft_model|prepare_model_for_\w+)$/;

/** The variables through which an object has passed, and their files. */
export interface Identity {
  keys: Set<string>;
  files: Set<FileFlow>;
  /** Where it is given a name. */
  definitions: Set<Definition>;
}

const keyOf = (scope: Scope, name: string): string => `${scope.file.path}:${scope.node?.start ?? -1}:${name}`;

function collect(project: Project, node: Expression, into: Identity, depth: number): void {
  if (depth > MAX_ALIAS_DEPTH || into.keys.size > MAX_KEYS) return;
  into.files.add(fileOf(node));
  const follow = (next: Expression | undefined): void => next && collect(project, next, into, depth + 1);
  const followDefinition = (definition: Definition): void => {
    if (into.definitions.has(definition)) return;
    into.definitions.add(definition);
    if (definition.kind === "parameter" && definition.name !== definition.scope.selfName) {
      project.argumentsFor(definition).forEach(follow);
    }
    if (definition.kind !== "value") return;
    const [step] = definition.steps;
    if (step === undefined) follow(definition.value);
    else if (step !== "element") partsAt(project, definition.value, step).forEach(follow);
  };
  if (node.kind === "Name") {
    const home = homeOf(node.id, scopeOf(node));
    if (home) into.keys.add(home.owner && home.selfName === node.id ? keyOf(home.owner, "") : keyOf(home, node.id));
    definitionsOf(node).forEach(followDefinition);
  } else if (node.kind === "Attribute" && node.attr !== "module") {
    for (const owner of project.of(node.value)) {
      if (owner.kind !== "instance") continue;
      for (const cls of project.lineage(owner.scope))
        if (typeof cls !== "string") into.keys.add(keyOf(cls, `.${node.attr}`));
      project.attributeDefinitions(owner.scope, node.attr).forEach(followDefinition);
    }
    for (const key of identityOf(project, node.value).keys) into.keys.add(`${key}.${node.attr}`);
  } else if (node.kind === "Attribute" || node.kind === "Subscript") follow(node.value);
  else if (node.kind === "IfExp") [node.body, node.orelse].forEach(follow);
  else if (node.kind === "Call") {
    const callees = project.of(node.func).filter((it) => it.kind === "function");
    if (ADAPTER.test(calledName(node) ?? "")) follow(node.args[0]?.value);
    else if (callees.length > 0) callees.flatMap((it) => it.scope.results).forEach(follow);
    else if (RETURNS_RECEIVER.has(calledName(node) ?? "")) follow(receiverOf(node));
    else if (
      project.isCallTo(node, WRAPPER) ||
      project.isCallTo(node, MODEL_WRAPPER) ||
      calledName(node) === "prepare"
    ) {
      follow(node.args[0]?.value);
    } else into.keys.add(`${fileOf(node).path}@${node.start}-${node.end}`);
  }
}

/** What lands at one position when `value` is unpacked. Accelerate and Fabric hand back what they are given. */
function partsAt(project: Project, value: Expression, index: number): Expression[] {
  if (value.kind === "Tuple" || value.kind === "List") return value.items.slice(index, index + 1);
  if (value.kind !== "Call") return [];
  const callees = project.calleesOf(value);
  if (callees.length === 0 && /^(prepare|setup|decorate|initialize)$/.test(calledName(value) ?? "")) {
    return value.args.slice(index, index + 1).map((it) => it.value);
  }
  return callees
    .flatMap(({ scope }) => scope.results)
    .flatMap((it) => (it.kind === "Tuple" ? (it.items[index] ?? []) : []));
}

const nothing = (): Identity => ({ keys: new Set(), files: new Set(), definitions: new Set() });

function findIdentity(project: Project, node: Expression): Identity {
  const identity = nothing();
  collect(project, node, identity, 0);
  return identity;
}

export const identityOf = (project: Project, node: Expression): Identity =>
  project.cached(findIdentity, node, nothing());

export function maybeSame(project: Project, first: Expression, second: Expression): boolean {
  const others = identityOf(project, second).keys;
  for (const key of identityOf(project, first).keys) if (others.has(key)) return true;
  return false;
}

/** Calls of the named methods on what may be the same object, in the files that it has passed through. */
export function methodCallsOn(project: Project, object: Expression, methods: readonly string[]): Call[] {
  return [...identityOf(project, object).files]
    .flatMap((file) => methods.flatMap((method) => file.methodCalls(method)))
    .filter((call) => call.func.kind === "Attribute" && maybeSame(project, object, call.func.value));
}
