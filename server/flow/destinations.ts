// Follows a value forwards, to the backward passes that its history may reach.
import type { Call, Expression, Node } from "../syntax/ast";
import { dottedName } from "../syntax/walk";
import type { Definition, Scope } from "./file";
import { modelCalledBy } from "./models";
import { DESCRIPTORS, DROPS_HISTORY, LEAVES_TENSORS, PASSING_BUILTINS, STORES } from "./operations";
import type { Project } from "./project";
import { definitionsOf, usesOf } from "./reaching";
import { calledName, contains, fileOf, parentOf, scopeOf } from "./tree";
import { isBackward } from "./training";

/** Past these, the value counts as having escaped. */
const MAX_VISITS = 3000;
const MAX_ATTRIBUTE_FILES = 6;
/** Libraries that only print, save or convert what they are given. */
const CONSUMERS =
  /^(numpy|logging|wandb|matplotlib|sklearn|scipy|pandas|cv2|PIL|json|math|tqdm|flask|visualdl|tensorboardX|torch\.(save|utils\.tensorboard)|paddle\.(save|metric)|torchvision\.utils\.save_image)\b/;
const LOGGING_METHODS = /^(log|log_dict|add_scalars?|add_images?|info|debug|write|set_postfix|set_description)$/;

export interface Destinations {
  backwards: Set<Call>;
  /** It is returned or stored where its readers cannot be seen. */
  escapes: boolean;
  /** It is passed to a function whose code is not at hand. */
  isHandedOver: boolean;
}

/** A helper that the value was passed into; what that returns goes back to this call alone. */
interface Frame {
  scope: Scope;
  call: Call;
  outer?: Frame;
}

class Tracer implements Destinations {
  readonly backwards = new Set<Call>();
  escapes = false;
  isHandedOver = false;
  private readonly queue: { node: Expression; frame?: Frame; slot?: number }[] = [];
  private readonly seen = new Map<Node, Set<string>>();

  constructor(private readonly project: Project) {}

  run(start: Expression): this {
    this.add(start);
    for (const [visits, { node, frame, slot }] of this.queue.entries()) {
      if (visits > MAX_VISITS) {
        this.escapes = true;
        break;
      }
      this.step(node, frame, slot);
    }
    return this;
  }

  /** With `slot`, the node is a tuple that holds the value at that position only. */
  private add(node: Expression, frame?: Frame, slot?: number): void {
    const contexts = this.seen.get(node) ?? new Set();
    const context = `${frame?.call.start}:${slot}`;
    if (!contexts.has(context)) this.queue.push({ node, frame, slot });
    this.seen.set(node, contexts.add(context));
  }

  private step(node: Expression, frame?: Frame, slot?: number): void {
    const parent = parentOf(node);
    switch (parent?.kind) {
      case "Attribute":
        if (!DESCRIPTORS.has(parent.attr) && parent.attr !== "data") this.add(parent, frame);
        return;
      case "Call":
        return parent.func === node ? this.called(parent, frame) : this.passed(node, parent, frame);
      case "Tuple":
        return this.add(
          parent,
          frame,
          parent.items.some((it) => it.kind === "Starred") ? undefined : parent.items.indexOf(node),
        );
      case "Assign":
      case "AnnAssign":
      case "AugAssign":
      case "NamedExpr":
        if (parent.kind === "NamedExpr") this.add(parent, frame);
        if (parent.kind !== "AugAssign" && parent.value !== node) return;
        for (const target of parent.kind === "Assign" ? parent.targets : [parent.target])
          this.assigned(target, parent, frame, slot);
        return;
      case "For":
        return parent.iterable === node ? this.assigned(parent.target, parent, frame) : undefined;
      case "With":
        for (const { context, target } of parent.items)
          if (context === node && target) this.assigned(target, parent, frame);
        return;
      case "Comprehension": {
        const clause = parent.clauses.find((it) => it.iterable === node);
        return clause ? this.assigned(clause.target, parent, frame) : this.add(parent, frame);
      }
      case "Return":
      case "Yield":
      case "YieldFrom":
        return this.returned(scopeOf(parent), frame, parent.kind === "Return" ? slot : undefined);
      case "Lambda":
        return this.add(parent, frame);
      case "Subscript":
        return parent.value === node ? this.add(parent, frame) : undefined;
      case "IfExp":
        return parent.test === node ? undefined : this.add(parent, frame, slot);
      case "BinOp":
        return parent.op === "%" && parent.left.kind === "Str" ? undefined : this.add(parent, frame);
      case "UnaryOp":
      case "BoolOp":
      case "List":
      case "Set":
      case "Dict":
      case "Starred":
      case "Await":
        return this.add(parent, frame);
    }
  }

  private called(call: Call, frame?: Frame): void {
    const name = calledName(call) ?? "";
    if (isBackward(this.project, call)) this.backwards.add(call);
    else if (!LEAVES_TENSORS.has(name) && !DROPS_HISTORY.has(name)) this.add(call, frame);
  }

  private passed(node: Expression, call: Call, frame?: Frame): void {
    const { project } = this;
    const name = calledName(call) ?? "";
    if (isBackward(project, call) || name === "minimize") return void this.backwards.add(call);
    if (modelCalledBy(project, call)) return this.add(call, frame);
    const callees = project.calleesOf(call);
    for (const { scope, isBound } of callees) {
      const index = call.args.findIndex((it) => it.value === node);
      const { name: keyword, star } = call.args[index];
      const exact = keyword ? scope.params.find((it) => it.name === keyword) : scope.params[index + Number(isBound)];
      for (const parameter of exact && !star ? [exact] : scope.params.slice(Number(isBound))) {
        this.defined(scope.definitions.get(parameter.name)?.[0], { scope, call, outer: frame });
      }
      if (scope.name === "__init__" || scope.name === "forward") this.add(call, frame);
    }
    if (callees.length > 0) return;
    const names = project.namesOf(call.func);
    const isBuiltin = names.some((it) => /^builtins\.\w+$/.test(it));
    if (isBuiltin ? !PASSING_BUILTINS.has(name) : names.some((it) => CONSUMERS.test(it)) || LOGGING_METHODS.test(name))
      return;
    const isFramework = names.some((it) => /^(torch|paddle|einops)/.test(it));
    if (isFramework && (LEAVES_TENSORS.has(name) || DROPS_HISTORY.has(name))) return;
    const isStore = STORES.has(name) || /[a-z]_$/.test(name);
    if (isStore && call.func.kind === "Attribute") this.storedIn(call.func.value, frame);
    else this.isHandedOver ||= !isBuiltin && !isFramework;
    this.add(call, frame);
  }

  private assigned(target: Expression, site: Node, frame?: Frame, slot?: number): void {
    if (target.kind === "Tuple" || target.kind === "List") {
      const isAligned = slot !== undefined && target.items.every((it) => it.kind !== "Starred");
      for (const item of isAligned ? target.items.slice(slot, slot + 1) : target.items)
        this.assigned(item, site, frame);
    } else if (target.kind === "Starred") this.assigned(target.value, site, frame);
    else if (target.kind === "Name") {
      const definitions = scopeOf(site).definitions.get(target.id) ?? [];
      this.defined(
        definitions.find((it) => it.site === site),
        frame,
      );
    } else this.storedIn(target, frame);
  }

  private defined(definition: Definition | undefined, frame?: Frame): void {
    for (const use of definition ? usesOf(definition) : []) this.add(use, frame);
  }

  /** The value is now somewhere inside `container`, and so reaches whoever reads that. */
  private storedIn(container: Expression, frame?: Frame): void {
    if (container.kind === "Subscript") return this.storedIn(container.value, frame);
    if (container.kind === "Call")
      return container.func.kind === "Attribute" ? this.storedIn(container.func.value, frame) : undefined;
    if (container.kind === "Name") {
      for (const definition of definitionsOf(container)) {
        this.defined(definition, frame);
        if (definition.kind !== "parameter") continue;
        for (const given of this.project.argumentsFor(definition)) if (!this.seen.has(given)) this.aliased(given);
      }
    } else if (container.kind === "Attribute") {
      const { modules } = this.project;
      const home = fileOf(container);
      const others = modules
        .mentioning(container.attr)
        .filter((it) => it !== home.path && modules.text(it)?.includes(`.${container.attr}`));
      const isCommon = others.length > MAX_ATTRIBUTE_FILES;
      // A name that many files use says little, so only this file is searched, and a module's own state may be read anywhere.
      this.escapes ||= isCommon && !frame && scopeOf(container).name !== "training_step";
      for (const file of [home, ...(isCommon ? [] : others.flatMap((it) => modules.flow(it) ?? []))]) {
        const reads = file.attributes.get(container.attr) ?? [];
        for (const read of reads) if (this.mayShareOwner(container, read)) this.add(read);
      }
    }
  }

  private aliased(node: Expression): void {
    this.seen.set(node, new Set());
    this.storedIn(node);
  }

  private mayShareOwner(stored: Expression & { kind: "Attribute" }, read: Expression & { kind: "Attribute" }): boolean {
    const { project } = this;
    const usage = parentOf(read);
    if (usage?.kind === "Call" && usage.func === read) return false;
    const [ours, theirs] = [stored, read].map((it) => project.of(it.value));
    if (dottedName(stored) === undefined || [...ours, ...theirs].some((it) => it.kind !== "instance")) return true;
    const classes = (bindings: typeof ours) =>
      bindings.flatMap((it) => (it.kind === "instance" ? project.lineage(it.scope) : []));
    return classes(ours).some((cls) => typeof cls !== "string" && classes(theirs).includes(cls));
  }

  private returned(scope: Scope, frame?: Frame, slot?: number): void {
    if (frame?.scope === scope) return this.add(frame.call, frame.outer, slot);
    const { calls, references, isTruncated } = this.project.callersOf(scope);
    const outside = calls.filter(
      ({ call }) => !(scope.node && fileOf(call) === scope.file && contains(scope.node, call)),
    );
    this.escapes ||= outside.length === 0 || references.length > 0 || isTruncated || scope.name === "forward";
    for (const { call } of calls) this.add(call, undefined, slot);
  }
}

const trace = (project: Project, node: Expression): Destinations => new Tracer(project).run(node);

export function destinationsOf(project: Project, node: Expression): Destinations {
  return project.cached(trace, node, { backwards: new Set(), escapes: true, isHandedOver: true });
}
