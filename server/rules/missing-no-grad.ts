import { destinationsOf } from "../flow/destinations";
import type { Scope } from "../flow/file";
import { mayBeFrozen } from "../flow/frozen";
import { gradModeAt, localGradMode } from "../flow/grad-mode";
import { maybeSame } from "../flow/identity";
import { isInsideForward, isModuleClass, isSmallModel, modelCalledBy, modeSwitchesOf } from "../flow/models";
import { isSyntheticInput } from "../flow/operations";
import type { Caller, Project } from "../flow/project";
import { primarySourcesOf, sliceOf } from "../flow/slice";
import { LOSS, outputOf } from "../flow/tensors";
import {
  type Activity,
  activityOf,
  activityOfScope,
  does,
  isBackward,
  isBatchLoop,
  isRepeated,
  iteratesLoader,
  takesGradients,
} from "../flow/training";
import {
  areExclusive,
  callsIn,
  textOf,
  fileOf,
  type Guard,
  guardsOf,
  parentOf,
  receiverOf,
  someNode,
  loopsOf,
  scopeOf,
  spanOf,
  statementOf,
} from "../flow/tree";
import type { Call, Expression, Node } from "../syntax/ast";
import { bytesOn, costOf } from "./costs";
import type { Report, Rule, RuleContext } from "./rule";
import { reportSharedLoop } from "./shared-loop";

const trains = (activity: Activity): boolean => does(activity, "backward") || does(activity, "step");

const needsAutograd = (project: Project, calls: readonly Call[]): boolean =>
  calls.some((call) => takesGradients(project, call));

/** The last change of mode before the call, in its own function, is `eval()`. */
function followsEval(project: Project, call: Call, model: Expression): boolean {
  const lastOf = (isTraining: boolean): number => {
    const earlier = modeSwitchesOf(project, model, isTraining).filter(
      (it) => scopeOf(it) === scopeOf(call) && it.end <= call.start,
    );
    return Math.max(-1, ...earlier.map((it) => it.start));
  };
  return lastOf(false) > lastOf(true);
}

/** Its loss is read from the model, where `forward` has left it. */
function takesLossFrom(project: Project, backward: Call, model: Expression): boolean {
  return [...sliceOf(project, [backward]).variables].some(
    (variable) =>
      variable.kind === "Attribute" && LOSS.test(variable.attr) && maybeSame(project, variable.value, model),
  );
}

function isNeverDifferentiated(project: Project, call: Call, model: Expression): boolean {
  const { backwards, escapes, isHandedOver } = destinationsOf(project, call);
  if (backwards.size > 0) return false;
  const loop = loopsOf(call).find((it) => it.kind !== "Comprehension");
  const around = loop ? activityOf(project, loop) : activityOfScope(project, scopeOf(call));
  // An optimizer that steps with no backward call in sight gets its gradients in a way that we cannot see.
  if (around.once.has("step") && !does(around, "backward")) return false;
  if (loop && callsIn(loop).some((it) => isBackward(project, it) && takesLossFrom(project, it, model))) return false;
  if (!escapes && !isHandedOver) return true;
  if (followsEval(project, call, model))
    return !around.once.has("backward") && (!escapes || !mayTrainOnResult(project, scopeOf(call)));
  if (escapes || trains(around)) return false;
  return modeSwitchesOf(project, model, false).length > 0 && modeSwitchesOf(project, model, true).length === 0;
}

/** A caller trains in the same iteration, so a frozen-looking model may be part of its loss. */
function mayTrainOnResult(project: Project, scope: Scope): boolean {
  const { calls, references, isTruncated } = project.callersOf(scope);
  return (
    references.length > 0 ||
    isTruncated ||
    calls.some(
      ({ call }) =>
        isInsideForward(project, scopeOf(call)) || activityOfScope(project, scopeOf(call)).once.has("backward"),
    )
  );
}

/** The other arm of its condition runs the same model without a graph, so this arm wants one. */
function isDeliberate(project: Project, call: Call): boolean {
  const isTwin = (other: Call) => textOf(other.func) === textOf(call.func) && areExclusive(call, other);
  return scopeOf(call).calls.some((other) => isTwin(other) && localGradMode(project, other) === "off");
}

/** The model that a helper runs for this evaluation, when the helper also serves training and so cannot be blamed. */
function modelSharedBy(project: Project, call: Call): Expression | undefined {
  const scope = scopeOf(call);
  const isAfterEval = scope.file.methodCalls("eval").some((it) => scopeOf(it) === scope && it.end <= call.start);
  const helpers = isAfterEval && call.args.length > 0 ? project.calleesOf(call) : [];
  if (helpers.length === 0 || helpers.some((it) => trains(activityOfScope(project, it.scope)))) return undefined;
  const output = outputOf(project, call);
  // The graph is built even where what the helper returns cannot be followed.
  const forwards = output ? (output.hasHistory ? output.forwards : []) : helpers.flatMap((it) => it.scope.calls);
  const isShared = (it: Call): boolean =>
    scopeOf(it) !== scope &&
    modelCalledBy(project, it) !== undefined &&
    localGradMode(project, it) !== "off" &&
    destinationsOf(project, it).backwards.size > 0;
  const shared = forwards.find(isShared);
  return shared && modelCalledBy(project, shared);
}

/** The layers of a model are frozen with it, which shows where its methods are called. */
function isFrozenByCallers(project: Project, scope: Scope): boolean {
  const receivers = scope.owner ? project.callersOf(scope).calls.flatMap(({ call }) => receiverOf(call) ?? []) : [];
  return receivers.length > 0 && receivers.every((it) => mayBeFrozen(project, it));
}

function isTest(node: Node): boolean {
  return (
    /(^|[\\/])(test_\w*|\w*_test)\.py$/.test(fileOf(node).path) &&
    /^(test_|setUp|$)/.test(scopeOf(node).name) &&
    fileOf(node).source.text.includes("assert")
  );
}

/** It runs under a condition such as `step % 100 == 0`, here or in all its callers. */
function isOccasional(project: Project, node: Node, distance = 0): boolean {
  const isPeriodic = ({ test }: Guard) => someNode(test, (it) => it.kind === "BinOp" && it.op === "%");
  if (guardsOf(node).some(isPeriodic)) return true;
  const { calls } = project.callersOf(scopeOf(node));
  return distance < 2 && calls.length > 0 && calls.every(({ call }) => isOccasional(project, call, distance + 1));
}

/** A comment on its line or the one above speaks of `no_grad`, so the author has thought of it. */
function isExplainedByComment(call: Call): boolean {
  const { comments, lines } = fileOf(call).source;
  const line = lines.lineAt(statementOf(call).start);
  const isProse = (text: string): boolean => !/^#\s*(with |@)/.test(text);
  return comments.some(
    ({ start, text }) => text.includes("no_grad") && isProse(text) && [line - 1, line].includes(lines.lineAt(start)),
  );
}

function isDetachedAtOnce(call: Call): boolean {
  const access = parentOf(call);
  return access?.kind === "Attribute" && /^(detach|data)$/.test(access.attr);
}

/** A smoke test, a shape probe, a single prediction or an occasional sample costs little, and costs it briefly. */
function matters(project: Project, call: Call, model: Expression): boolean {
  if (isTest(call) || isExplainedByComment(call)) return false;
  const scope = scopeOf(call);
  const loops = loopsOf(call);
  const isEvaluation = followsEval(project, call, model);
  const inBatchLoop = loops.find((loop) => isBatchLoop(project, loop));
  // In a training step, a graph that is dropped at once is gone before the step's own peak.
  if (isDetachedAtOnce(call) && trains(loops[0] ? activityOf(project, loops[0]) : activityOfScope(project, scope)))
    return false;
  if (loops.some((loop) => iteratesLoader(project, loop) && !trains(activityOf(project, loop)))) return true;
  if (!isEvaluation && (isOccasional(project, call) || isSmallModel(project, model))) return false;
  if (primarySourcesOf(project, call.args[0].value).some((it) => it.kind === "Call" && isSyntheticInput(project, it))) {
    return inBatchLoop !== undefined && guardsOf(call).length === 0;
  }
  // With its result thrown away, it is called for its side effects.
  if (!isEvaluation && parentOf(call)?.kind === "Expr") return false;
  const { calls } = project.callersOf(scope);
  // Likewise in a helper of the training step, whose graph ends when it returns.
  const isInTrainingStep = ({ call: site }: Caller) =>
    loopsOf(site)
      .slice(0, 1)
      .some((loop) => activityOf(project, loop).once.has("backward"));
  if (loops.length === 0 && !isEvaluation && calls.length > 0 && calls.every(isInTrainingStep)) return false;
  // A model's own loops are over its layers or its decoding steps, so it is the callers that count.
  if (scope.owner && isModuleClass(project, scope.owner) && !isEvaluation) {
    // Single layers in a sampler or a probe of one's own say little about size; a pass through the whole model does.
    const isWholeModel = textOf(model) === scope.selfName;
    return isWholeModel && calls.some((it) => isRepeated(project, it.call));
  }
  const isLibraryFunction = scope.params.length > 0 && calls.length === 0;
  return isRepeated(project, call) || (isLibraryFunction && modeSwitchesOf(project, model, false).length > 0);
}

function report({ project, estimate }: RuleContext, call: Call, model: Expression): Report {
  const scope = scopeOf(call);
  const context = fileOf(call).framework === "paddle" ? "paddle.no_grad()" : "torch.no_grad()";
  const isInEval = modeSwitchesOf(project, model, false).length > 0;
  const loop = loopsOf(call).findLast(
    (it) => it.kind !== "Comprehension" && !trains(activityOf(project, it)) && !needsAutograd(project, callsIn(it)),
  );
  const isWholeFunction =
    scope.function &&
    !scope.isGenerator &&
    !trains(activityOfScope(project, scope)) &&
    !needsAutograd(project, scope.calls);
  const cost = costOf(
    bytesOn(estimate, [call], "savedBytes"),
    (size) => `It keeps ${size} of activations that nothing uses.`,
  );
  return {
    at: call,
    severity: cost || matters(project, call, model) ? "warning" : "hint",
    message:
      "This forward pass saves its activations for a backward pass that never comes. " +
      (isInEval ? `\`eval()\` does not stop that; \`${context}\` does.` : `Run it under \`${context}\`.`),
    detail: {
      variant: "no-grad",
      call: spanOf(call),
      statement: spanOf(statementOf(call)),
      loop: loop && spanOf(loop),
      function: isWholeFunction && scope.function ? spanOf(scope.function) : undefined,
    },
    cost,
  };
}

export const missingNoGrad: Rule = {
  name: "missing-no-grad",
  check(file, context) {
    const { project } = context;
    const reports = new Map<unknown, Report>();
    for (const scope of file.scopes) {
      if (scope.name === "__init__" || scope.parent?.name === "__init__" || isInsideForward(project, scope)) continue;
      for (const call of scope.calls) {
        const model = modelCalledBy(project, call) ?? modelSharedBy(project, call);
        if (!model) continue;
        // One remedy covers all the forward passes of a loop, so the first stands for them.
        const region = loopsOf(call).find((it) => it.kind !== "Comprehension") ?? scope;
        if (reports.has(region) || gradModeAt(project, call) !== "on" || isDeliberate(project, call)) continue;
        const found = isNeverDifferentiated(project, call, model)
          ? !needsAutograd(project, callsIn(statementOf(call))) && report(context, call, model)
          : reportSharedLoop(context, call, model);
        if (found && !mayBeFrozen(project, model) && !isFrozenByCallers(project, scope)) reports.set(region, found);
      }
    }
    return [...reports.values()];
  },
};
