// The calls in a model's forward pass that could be recomputed.
import type { FileFlow, Scope } from "../../flow/file";
import { isInsideForward, isModel } from "../../flow/models";
import type { Project } from "../../flow/project";
import { definitionsOf } from "../../flow/reaching";
import { calledName, fileOf, loopsOf, scopeOf, statementOf, textOf } from "../../flow/tree";
import type { Call, Expression, Node } from "../../syntax/ast";
import { findAll } from "../editing/queries";
import { stepsIn } from "../training-step";

export const SEQUENTIAL = /^(torch|paddle)\.nn(\.\w+)*\.Sequential\(\)$/;
const SINGLE_LAYER = /^(torch|paddle)\.nn\.(?!Sequential|Module|Layer(List|Dict)|Transformer)\w+$/;
/** How many helpers and classes deep a model's construction is followed. */
const MAX_BUILD_DEPTH = 8;

export interface Site {
  /** "loop": one of a list's blocks. "stage": a named part. "sequential": a whole `Sequential`. */
  kind: "loop" | "stage" | "sequential";
  call: Call;
  /** The class whose forward pass holds it; none for a `Sequential` that the training step calls. */
  owner: Scope | undefined;
  /** The code that builds what is called. */
  construction: Node[];
}

/** The statements of the class that assign or fill the attribute, with those that make the locals they use. */
function constructionOf(owner: Scope, attribute: string): Node[] {
  const mention = new RegExp(`\\b${attribute}\\b`);
  const builders = owner.children.filter(({ name }) => name !== "forward").flatMap(({ calls }) => calls);
  const statements = [...new Set(builders.map(statementOf))].filter((statement) =>
    ["Assign", "AnnAssign", "AugAssign", "Expr"].includes(statement.kind),
  );
  const direct = statements.filter((statement) =>
    mention.test(textOf(statement).replace(/(?<![.\w])\w+\b(?!\s*=)/g, "")),
  );
  return withLocals(direct);
}

function withLocals(nodes: Node[]): Node[] {
  const locals = findAll(nodes, "Name").filter(
    (name) =>
      name.id !== scopeOf(name).selfName &&
      definitionsOf(name).some(({ kind }) => kind === "value" || kind === "update"),
  );
  const makers = locals.flatMap((name) => [
    ...definitionsOf(name).flatMap((definition) => ("value" in definition ? definition.value : [])),
    ...scopeOf(name).calls.filter(
      (call) => /^(append|extend)$/.test(calledName(call) ?? "") && textOf(call.func).startsWith(`${name.id}.`),
    ),
  ]);
  return [...new Set([...nodes, ...makers])];
}

/** The user's classes that the code instantiates: itself or through helpers, and with `isDeep` through those classes too. */
export function classesBuiltBy(project: Project, code: readonly Node[], isDeep: boolean): Set<Scope> {
  const classes = new Set<Scope>();
  const seen = new Set<Scope>();
  const visit = (calls: readonly Call[], depth: number): void => {
    for (const callee of depth < MAX_BUILD_DEPTH ? calls.flatMap((call) => project.originsOf(call.func)) : []) {
      if ((callee.kind !== "class" && callee.kind !== "function") || seen.has(callee.scope)) continue;
      seen.add(callee.scope);
      if (callee.kind === "function") visit(callee.scope.calls, depth + 1);
      else classes.add(callee.scope);
      if (callee.kind === "class" && isDeep)
        visit(
          callee.scope.children.flatMap((method) => method.calls),
          depth + 1,
        );
    }
  };
  visit(findAll(code, "Call"), 0);
  return classes;
}

/** Whether the code lists layers such as `Linear` and `ReLU` one by one, instead of blocks of them. */
export function listsSingleLayers(project: Project, code: readonly Node[]): boolean {
  const calls = findAll(code, "Call");
  const layers = calls.filter((call) => project.isCallTo(call, SINGLE_LAYER));
  const isInBlock = (layer: Call): boolean =>
    calls.filter((call) => call.start < layer.start && layer.end < call.end && project.isCallTo(call, /\.Sequential$/))
      .length > Number(!isList);
  const isList = calls.some((call) => project.isCallTo(call, /\.(Module|Layer)List$/));
  return layers.some((layer) => !isInBlock(layer)) && classesBuiltBy(project, code, false).size === 0;
}

/** A list taken from elsewhere, such as a pretrained network's `features`, may hold single in-place layers. */
function buildsBlocks(project: Project, construction: readonly Node[]): boolean {
  const makesBlock = (call: Call): boolean =>
    /Sequential$|Layer$|^deepcopy$|clones$/.test(calledName(call) ?? "") ||
    project.of(call.func).some(({ kind }) => kind === "parameter");
  const hasBlocks =
    classesBuiltBy(project, construction, false).size > 0 ||
    findAll(construction, "Call").some(
      (call) => makesBlock(call) || project.calleesOf(call).some(({ scope }) => scope.calls.some(makesBlock)),
    );
  return hasBlocks && !listsSingleLayers(project, construction);
}

/** The attribute of `self` that the callee is an element of: `blocks` in `for block in self.blocks` and `self.blocks[i]`. */
function containerOf(func: Expression): string | undefined {
  const { selfName } = scopeOf(func);
  const lastAttribute = (node: Expression): string | undefined => {
    if (node.kind === "Subscript") return lastAttribute(node.value);
    if (node.kind === "Call") return node.func.kind === "Attribute" ? lastAttribute(node.func.value) : undefined;
    return node.kind === "Attribute" && textOf(node).startsWith(`${selfName}.`) ? node.attr : undefined;
  };
  if (func.kind === "Subscript") return lastAttribute(func);
  const [definition, another] = func.kind === "Name" ? definitionsOf(func) : [];
  if (definition?.kind !== "value" || another) return undefined;
  if (definition.site.kind !== "For")
    return definition.value.kind === "Subscript" ? lastAttribute(definition.value) : undefined;
  let source = definition.value;
  const positions = definition.steps.filter((step) => step !== "element");
  while (source.kind === "Call" && source.func.kind === "Name" && source.args.length > 0) {
    const position = ["zip", "enumerate"].includes(source.func.id) ? positions.shift() : 0;
    source = source.args[source.func.id === "zip" ? (position ?? 0) : 0]?.value ?? source.func;
  }
  return lastAttribute(source);
}

function siteAt(project: Project, call: Call, owner: Scope): Site[] {
  const { func } = call;
  if (call.args.length === 0) return [];
  const container = loopsOf(call).length > 0 ? containerOf(func) : undefined;
  if (container) {
    const construction = constructionOf(owner, container);
    return buildsBlocks(project, construction) ? [{ kind: "loop", call, owner, construction }] : [];
  }
  if (func.kind !== "Attribute" || textOf(func.value) !== scopeOf(call).selfName) return [];
  const bindings = project.of(func);
  const isSequential =
    bindings.length > 0 && bindings.every((binding) => binding.kind === "external" && SEQUENTIAL.test(binding.name));
  const isWhole = isSequential && call.args.length === 1;
  if (!isWhole && !(bindings.some(({ kind }) => kind === "instance") && isModel(project, func))) return [];
  const stage: Site = { kind: "stage", call, owner, construction: constructionOf(owner, func.attr) };
  return isWhole ? [stage, { ...stage, kind: "sequential" }] : [stage];
}

function sequentialsInSteps(project: Project, file: FileFlow): Site[] {
  const calls = stepsIn(project, file).flatMap(({ needed, loss }) => findAll([...needed, loss], "Call"));
  return [...new Set(calls)].flatMap((call): Site[] => {
    const origins = project.originsOf(call.func);
    const makers = origins.flatMap(
      (origin) => (origin.kind === "external" && SEQUENTIAL.test(origin.name) && origin.call) || [],
    );
    // A wrapper such as DistributedDataParallel or torch.compile must see the call, and is not a Sequential.
    const isWrapped = [file, ...makers.map(fileOf)].some(({ calls: all }) =>
      all.some((other) =>
        /DataParallel$|^(compile|script|prepare|setup|to_static|FSDP)$/.test(calledName(other) ?? ""),
      ),
    );
    if (makers.length === 0 || makers.length < origins.length || call.args.length !== 1 || isWrapped) return [];
    return [{ kind: "sequential", call, owner: undefined, construction: withLocals(makers) }];
  });
}

export function sitesInModels(project: Project, file: FileFlow, isWanted: (cls: Scope) => boolean): Site[] {
  return file.scopes.flatMap((scope) => {
    const { owner } = scope;
    const isForward = owner && isWanted(owner) && (isInsideForward(project, scope) || scope.name === "training_step");
    return isForward ? scope.calls.flatMap((call) => siteAt(project, call, owner)) : [];
  });
}

export function sitesIn(project: Project, file: FileFlow, isWanted = (_cls: Scope): boolean => true): Site[] {
  return [...sitesInModels(project, file, isWanted), ...sequentialsInSteps(project, file)];
}
