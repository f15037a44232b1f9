import { type Accumulation, accumulationsIn, driverOutlived, mayPileUp } from "../flow/accumulations";
import { walksDataset } from "../flow/datasets";
import { destinationsOf } from "../flow/destinations";
import type { Definition, FileFlow, Scope } from "../flow/file";
import { localGradMode } from "../flow/grad-mode";
import { modelCalledBy } from "../flow/models";
import type { Project } from "../flow/project";
import { reachAt } from "../flow/reaching";
import { sliceOf } from "../flow/slice";
import { type Output, outputOf, outputOfDefinition, outputWithin } from "../flow/tensors";
import { activityOf, does, isBackward, isBatchLoop, lossOf } from "../flow/training";
import {
  calledName,
  callsIn,
  encloses,
  guardsOf,
  type Loop,
  loopsOf,
  receiverOf,
  scopeOf,
  spanOf,
  parentOf,
  textOf,
} from "../flow/tree";
import type { Call, Expression, Node } from "../syntax/ast";
import { dottedName } from "../syntax/walk";
import { growthCost } from "./costs";
import type { Report, Rule, RuleContext } from "./rule";

/** Whether a backward pass runs through the value's own graph, and so frees the activations. */
function isReleased(project: Project, value: Expression, output: Output, driver: Loop | Scope): boolean {
  if (output.forwards.length === 0) return true;
  if ("file" in driver) return driver.name === "training_step";
  return [value, ...output.forwards].some((it) => destinationsOf(project, it).backwards.size > 0);
}

/** What is piled up may itself be differentiated later, as with policy gradients or a loss summed over steps. */
function mayBeDifferentiated(project: Project, holder: Expression, driver: Loop | Scope, value: Expression): boolean {
  const { backwards, escapes, isHandedOver } = destinationsOf(project, value);
  if (backwards.size > 0) return true;
  if (!escapes && !isHandedOver) return false;
  if ("file" in driver) return holder.kind !== "Attribute";
  const { once } = activityOf(project, driver);
  return (
    !once.has("backward") && !scopeOf(driver).calls.some((it) => calledName(it) === "eval" && it.end <= driver.start)
  );
}

function describe(holder: string, isFreed: boolean, isSmall: boolean): string {
  const effect = isFreed
    ? `Backward frees the activations, so what grows is ${isSmall ? "mostly graph nodes in host memory" : "these tensors, and graph nodes in host memory"}.`
    : "No backward pass frees them, so every batch's activations stay on the GPU.";
  return `\`${holder}\` keeps the autograd graph of every iteration. ${effect} Store \`.detach()\` or \`.item()\` instead.`;
}

function reportPile(
  { project, estimate }: RuleContext,
  { kind, site, holder, value }: Accumulation,
  output?: Output,
): Report[] {
  if (!output?.hasHistory || localGradMode(project, site) === "off") return [];
  const driver = driverOutlived(project, site, holder);
  if (!driver || mayBeDifferentiated(project, holder, driver, value)) return [];
  const isUnbounded =
    "file" in driver || does(activityOf(project, driver), "step") || walksDataset(project, driver, output.forwards);
  if (!isUnbounded) return [];
  const isFreed = isReleased(project, value, output, driver);
  return [
    {
      at: site,
      severity: "warning",
      message: describe(textOf(holder), isFreed, output.isSmall),
      detail: { variant: kind === "sum" ? "graph-accumulated" : "graph-collected", value: spanOf(value) },
      cost: isFreed && output.isSmall ? undefined : growthCost(estimate, [value, ...output.forwards]),
    },
  ];
}

/** `meter.update(loss)`, where the method adds its argument to an attribute. */
function reportMeter(context: RuleContext, call: Call): Report[] {
  const { project } = context;
  const holder = receiverOf(call);
  if (!holder || parentOf(call)?.kind !== "Expr" || call.args.length === 0 || loopsOf(call).length === 0) return [];
  for (const callee of project.calleesOf(call)) {
    for (const pile of accumulationsIn(project, callee.scope.file)) {
      if (scopeOf(pile.site) !== callee.scope || pile.holder.kind !== "Attribute") continue;
      const output = outputWithin(project, call, callee, pile.value);
      const given = call.args.find((it) => outputOf(project, it.value)?.hasHistory);
      if (given && output?.hasHistory)
        return reportPile(context, { kind: pile.kind, site: call, holder, value: given.value }, output);
    }
  }
  return [];
}

/** The definitions by which an earlier iteration's output, with its history, comes back as an input of `call`. */
function carriedInto(project: Project, call: Call, loop: Loop): Definition[] {
  const { variables } = sliceOf(
    project,
    call.args.map((it) => it.value),
  );
  return [...variables].flatMap((variable) => {
    const name = dottedName(variable) ?? "";
    if (scopeOf(variable) !== scopeOf(call) || !encloses(loop, variable)) return [];
    const inLoop = (scopeOf(call).definitions.get(name) ?? []).filter((it) => encloses(loop, it.site));
    const derives = (it: Definition) =>
      it.kind === "value" &&
      sliceOf(project, [it.value]).calls.has(call) &&
      (outputOfDefinition(project, it)?.hasHistory ?? it.value === call);
    const isCutInPlace = callsIn(loop).some((it) => calledName(it) === "detach_");
    if (inLoop.length === 0 || isCutInPlace || !inLoop.every(derives)) return [];
    return reachAt(name, variable).carried.filter((it) => inLoop.includes(it));
  });
}

function reportState(site: Node, names: string[]): Report {
  return {
    at: site,
    severity: "warning",
    message:
      `\`${names.join("`, `")}\` carries this iteration's graph into the next one, so each backward pass reaches back to ` +
      "the first. It fails on the freed graph, or with `retain_graph=True` keeps every step's activations. " +
      "Detach the state between iterations.",
    detail: { variant: "state-carried", statement: spanOf(site), names },
  };
}

function reportCarriedState(project: Project, backward: Call): Report[] {
  const [loop] = loopsOf(backward);
  const loss = lossOf(backward);
  if (!loop || !loss || guardsOf(backward).some((it) => encloses(loop, it.owner)) || !isBatchLoop(project, loop))
    return [];
  const mayBeModel = (call: Call) =>
    modelCalledBy(project, call) ?? project.originsOf(call.func).every((it) => it.kind === "parameter");
  const forwards = [...sliceOf(project, [loss]).calls].filter((call) => encloses(loop, call) && mayBeModel(call));
  const carried = forwards.flatMap((call) => carriedInto(project, call, loop));
  const site = carried[0]?.site;
  return site ? [reportState(site, [...new Set(carried.filter((it) => it.site === site).map((it) => it.name))])] : [];
}

/** `out, self.state = self.rnn(x, self.state)`, where nothing but the constructor ever sets it otherwise. */
function reportStateOnSelf(project: Project, file: FileFlow, scope: Scope): Report[] {
  if (scope.name !== "forward" && scope.name !== "training_step") return [];
  return [...scope.definitions].flatMap(([name, [definition, ...others]]) => {
    if (!name.startsWith(`${scope.selfName}.`) || others.length > 0 || definition.kind !== "value") return [];
    const { value, site } = definition;
    if (
      value.kind !== "Call" ||
      !value.args.some((it) => dottedName(it.value) === name) ||
      !modelCalledBy(project, value)
    )
      return [];
    const suffix = name.slice(name.lastIndexOf("."));
    const setsIt = (other: Scope) => [...other.definitions.keys()].some((key) => key.endsWith(suffix));
    const files = [
      file,
      ...project.modules.mentioning(scope.owner?.name ?? "").flatMap((it) => project.modules.flow(it) ?? []),
    ];
    const isReset = files.some(
      (it) =>
        it.methodCalls("detach_").length > 0 ||
        it.scopes.some((other) => other !== scope && other.name !== "__init__" && setsIt(other)),
    );
    return isReset || localGradMode(project, site) !== undefined ? [] : reportState(site, [name]);
  });
}

const mayBeTensor = ({ kind }: Expression): boolean => !["Int", "Float", "Str", "FString"].includes(kind);

export const graphRetained: Rule = {
  name: "graph-retained",
  check(file, context) {
    const { project } = context;
    const isOwnValue = (pile: Accumulation) =>
      mayPileUp(pile) && mayBeTensor(pile.value) && !isGivenByCaller(project, pile.value);
    const piles = accumulationsIn(project, file).filter(isOwnValue);
    return [
      ...piles.flatMap((pile) => reportPile(context, pile, outputOf(project, pile.value))),
      ...file
        .methodCalls("backward")
        .flatMap((call) => (isBackward(project, call) ? reportCarriedState(project, call) : [])),
      ...file.calls.flatMap((call) => reportMeter(context, call)),
      ...file.scopes.flatMap((scope) => reportStateOnSelf(project, file, scope)),
    ];
  },
};

/** A method that only stores what it is given is reported where it is called. */
function isGivenByCaller(project: Project, value: Expression): boolean {
  if (loopsOf(value).length > 0) return false;
  const { calls } = sliceOf(project, [value]);
  const scope = scopeOf(value);
  return (
    scope.name !== "training_step" &&
    ![...calls].some((it) => modelCalledBy(project, it)) &&
    !scope.calls.some((it) => isBackward(project, it))
  );
}
