// Follows a value backwards, to tell whether it is a model's output, and what it still carries.
import type { Call, Expression } from "../syntax/ast";
import { dottedName } from "../syntax/walk";
import type { Definition, Scope, Step, Variable } from "./file";
import { mayBeFrozen } from "./frozen";
import { gradModeAt, localGradMode } from "./grad-mode";
import { isModuleClass, modelCalledBy } from "./models";
import { DESCRIPTORS, deviceMovedTo, DROPS_HISTORY, LEAVES_TENSORS, PASSING_BUILTINS, shrinks } from "./operations";
import type { Project } from "./project";
import { definitionsOf, usesOf } from "./reaching";
import { sliceOf } from "./slice";
import { argumentOf, calledName, parentOf, receiverOf } from "./tree";
import { isBackward } from "./training";

const MAX_DEPTH = 40;
const MAX_STEPS = 2000;
/** The name of a loss, or of several. */
export const LOSS = /(^|[._])loss(es)?$/;

/** A tensor, or a container of tensors, that certainly derives from a forward pass. */
export interface Output {
  /** Empty for a value that is only known to be differentiated. */
  forwards: Call[];
  hasHistory: boolean;
  isOnCpu: boolean;
  /** A loss, a score or an index: a few figures per sample at most. */
  isSmall: boolean;
}

/** What the parameters of the helpers being looked into were given. */
type Arguments = ReadonlyMap<Definition, Output | undefined>;

function combine(parts: (Output | undefined)[]): Output | undefined {
  const known = parts.filter((it) => it !== undefined);
  if (known.length <= 1) return known[0];
  return {
    forwards: [...new Set(known.flatMap((it) => it.forwards))],
    hasHistory: known.some((it) => it.hasHistory),
    isOnCpu: known.some((it) => it.isOnCpu),
    isSmall: known.every((it) => it.isSmall),
  };
}

/** Of several values that a variable may have, only what holds for all. */
function agree(options: (Output | undefined)[]): Output | undefined {
  const all = combine(options);
  if (!all || options.includes(undefined)) return undefined;
  return { ...all, hasHistory: options.every((it) => it?.hasHistory), isSmall: options.some((it) => it?.isSmall) };
}

const isPlaceholder = (node: Expression): boolean =>
  ["Int", "Float", "None"].includes(node.kind) || (node.kind === "List" && node.items.length === 0);

/** Whether the variable, as defined there, is what a backward call differentiates, but for scaling. */
function isDifferentiated(project: Project, definition: Definition): boolean {
  return usesOf(definition).some((use) => {
    let node: Expression = use;
    for (let above = parentOf(node); above; above = parentOf((node = above as Expression))) {
      if (above.kind === "Call" && isBackward(project, above))
        return node === use || above.func === node || node.kind !== "Attribute";
      const isScaling =
        above.kind === "BinOp"
          ? above.left === node && above.op === "/"
          : above.kind === "Call" && calledName(above) === "scale";
      if (!isScaling && !(above.kind === "Attribute" && above.attr === "backward")) return false;
    }
    return false;
  });
}

/** A number that is computed from shapes, counts and `item()` alone. */
function isPlainNumber(project: Project, node: Expression): boolean {
  const isPlain = (inner: Expression): boolean => project.cached(isPlainNumber, inner, true);
  switch (node.kind) {
    case "Name": {
      const definitions = definitionsOf(node);
      const isPlainValue = (it: Definition): boolean =>
        it.kind === "update" ? isPlain(it.value) && isPlain(it.target) : it.kind === "value" && isPlain(it.value);
      return definitions.length > 0 && definitions.every(isPlainValue);
    }
    case "Attribute":
      return node.attr === "shape";
    case "Subscript":
      return isPlain(node.value);
    case "BinOp":
      return isPlain(node.left) && isPlain(node.right);
    case "Call": {
      const name = calledName(node) ?? "";
      return node.func.kind === "Name" ? ["len", "int", "float"].includes(name) : LEAVES_TENSORS.has(name);
    }
    default:
      return node.kind === "Int" || node.kind === "Float";
  }
}

/** What a model of the workspace returns at one position. Beside its outputs there may be counts and detached scores. */
function resultsAt(project: Project, model: Expression, position: number): Expression[] {
  return project
    .originsOf(model)
    .flatMap((it) => project.entriesOf(it))
    .flatMap(({ scope }) => scope.results)
    .flatMap((result) => (result.kind === "Tuple" && result.items.at(position)) || []);
}

/** Whatever it takes from its function's parameters, `self` included, has been detached on the way. */
const isDetached = (project: Project, node: Expression): boolean =>
  ![...sliceOf(project, [node]).definitions].some(({ kind }) => kind === "parameter");

class Evaluator {
  private readonly active = new Set<Definition | Scope>();
  private steps = 0;

  constructor(private readonly project: Project) {}

  value(node: Expression, given: Arguments, step?: Step): Output | undefined {
    if (this.steps++ > MAX_STEPS || this.active.size > MAX_DEPTH) return undefined;
    const of = (inner: Expression) => this.value(inner, given);
    switch (node.kind) {
      case "Name":
        return this.variable(node, given);
      case "Attribute": {
        if (dottedName(node) && definitionsOf(node).length > 0) return this.variable(node, given);
        const owner = DESCRIPTORS.has(node.attr) ? undefined : of(node.value);
        return (
          owner && {
            ...owner,
            hasHistory: owner.hasHistory && node.attr !== "data",
            isSmall: owner.isSmall || LOSS.test(node.attr),
          }
        );
      }
      case "Subscript": {
        const { index } = node;
        const whole = this.value(node.value, given, index.kind === "Int" ? Number(index.value) : undefined);
        return whole && { ...whole, isSmall: whole.isSmall || (index.kind === "Str" && LOSS.test(index.value)) };
      }
      case "Call":
        return this.call(node, given, step);
      case "BinOp":
        return node.op === "%" ? undefined : combine([of(node.left), of(node.right)]);
      case "UnaryOp":
        return node.op === "not" ? undefined : of(node.operand);
      case "IfExp":
        return agree([node.body, node.orelse].filter((it) => !isPlaceholder(it)).map(of));
      case "Tuple":
      case "List":
        return combine((typeof step === "number" ? node.items.slice(step, step + 1) : node.items).map(of));
      case "Dict":
        return combine(node.entries.map((it) => of(it.value)));
      case "Comprehension":
        return of(node.value ?? node.element);
      case "Starred":
      case "NamedExpr":
        return of(node.value);
      default:
        return undefined;
    }
  }

  private variable(node: Variable, given: Arguments): Output | undefined {
    const isInformative = (it: Definition) => !this.active.has(it) && !(it.kind === "value" && isPlaceholder(it.value));
    return agree(
      definitionsOf(node)
        .filter(isInformative)
        .map((it) => this.definition(it, given)),
    );
  }

  definition(definition: Definition, given: Arguments): Output | undefined {
    if (given.has(definition)) return given.get(definition);
    this.active.add(definition);
    let found: Output | undefined;
    if (definition.kind === "value") found = this.value(definition.value, given, definition.steps[0]);
    else if (definition.kind === "update")
      found = combine([definition.value, definition.target].map((it) => this.value(it, given)));
    else if (definition.kind === "parameter" && definition.name !== definition.scope.selfName) {
      found = agree(this.project.argumentsFor(definition).map((it) => this.value(it, given)));
    }
    this.active.delete(definition);
    if (definition.kind === "import" || !this.project.cached(isDifferentiated, definition, false)) return found;
    return { forwards: found?.forwards ?? [], isOnCpu: false, hasHistory: true, isSmall: true };
  }

  private call(call: Call, given: Arguments, step?: Step): Output | undefined {
    const { project } = this;
    const name = calledName(call) ?? "";
    const model = modelCalledBy(project, call);
    if (model || (name === "generate" && call.args.length > 0)) {
      const parts = typeof step === "number" ? resultsAt(project, model ?? call.func, step) : [];
      if (parts.some((part) => project.cached(isPlainNumber, part, true))) return undefined;
      const isRecorded = !!model && gradModeAt(project, call) === "on" && !mayBeFrozen(project, model);
      const hasHistory = isRecorded && !(parts.length > 0 && parts.every((part) => isDetached(project, part)));
      return { forwards: [call], hasHistory, isOnCpu: false, isSmall: !model };
    }
    const operands = () => combine(call.args.map((it) => this.value(it.value, given)));
    const records = () => localGradMode(project, call) !== "off";
    const origins = project.originsOf(call.func);
    const isCriterion = origins.some((it) =>
      it.kind === "instance"
        ? isModuleClass(project, it.scope)
        : it.kind === "external" && /^(torch|paddle)\.nn\.\w*Loss\(\)$/.test(it.name),
    );
    // When nobody is seen to pass it, its name is all that tells a loss from a metric.
    const isNamedCriterion = origins.every((it) => it.kind === "parameter") && /criterion|loss/i.test(name);
    // Of several results, some may be masks or counts, which only the code of the criterion can tell.
    if ((isCriterion || isNamedCriterion) && step === undefined) {
      const input = operands();
      return input && { ...input, hasHistory: input.hasHistory && records(), isSmall: true };
    }
    const callees = project.calleesOf(call).filter(({ scope }) => scope.name !== "__init__");
    if (callees.length > 0) {
      const result = agree(callees.map(({ scope, isBound }) => this.helper(call, scope, isBound, given, step)));
      return result && { ...result, hasHistory: result.hasHistory && records() };
    }
    const receiver = receiverOf(call);
    const self = receiver && this.value(receiver, given);
    const isFunction = project.isCallTo(call, /^(torch|paddle|einops)\./) || (!receiver && PASSING_BUILTINS.has(name));
    const input = self ?? (isFunction ? operands() : undefined);
    if (!input || LEAVES_TENSORS.has(name)) return undefined;
    const device = deviceMovedTo(project, call);
    // The second result of these is an index.
    const isIndex = (step === 1 || step === -1) && /^(max|min|topk|sort|kthvalue|mode)$/.test(name);
    const isCastToInteger =
      /^(astype|cast|to|type)$/.test(name) &&
      call.args.some((it) => /int|long|bool/i.test(dottedName(it.value) ?? String(project.constantOf(it.value))));
    return {
      forwards: input.forwards,
      hasHistory: input.hasHistory && !DROPS_HISTORY.has(name) && !isIndex && !isCastToInteger && records(),
      isOnCpu: device ? device === "cpu" : input.isOnCpu,
      isSmall: input.isSmall || shrinks(call, self !== undefined),
    };
  }

  private helper(call: Call, scope: Scope, isBound: boolean, given: Arguments, step?: Step): Output | undefined {
    if (this.active.has(scope)) return undefined;
    const inner = new Map([...given, ...this.bind(call, scope, isBound, given)]);
    this.active.add(scope);
    const result = agree(scope.results.filter((it) => !isPlaceholder(it)).map((it) => this.value(it, inner, step)));
    this.active.delete(scope);
    return result;
  }

  bind(call: Call, scope: Scope, isBound: boolean, given: Arguments): Arguments {
    return new Map(
      scope.params.slice(Number(isBound)).flatMap(({ name }, position) => {
        const argument = argumentOf(call, name, position);
        const definition = scope.definitions.get(name)?.[0];
        return definition ? [[definition, argument && this.value(argument, given)] as const] : [];
      }),
    );
  }
}

const evaluate = (project: Project, node: Expression) => new Evaluator(project).value(node, new Map());

export const outputOf = (project: Project, node: Expression): Output | undefined =>
  project.cached(evaluate, node, undefined);

export function outputOfDefinition(project: Project, definition: Definition): Output | undefined {
  return new Evaluator(project).definition(definition, new Map());
}

/** `outputOf` for a node inside the helper that `call` runs, with that call's arguments. */
export function outputWithin(
  project: Project,
  call: Call,
  callee: { scope: Scope; isBound: boolean },
  node: Expression,
) {
  const evaluator = new Evaluator(project);
  return evaluator.value(node, evaluator.bind(call, callee.scope, callee.isBound, new Map()));
}
