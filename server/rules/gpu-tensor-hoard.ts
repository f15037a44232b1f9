import { type Accumulation, accumulationsIn, driverOutlived, mayPileUp } from "../flow/accumulations";
import { walksDataset } from "../flow/datasets";
import { destinationsOf } from "../flow/destinations";
import { usesOf } from "../flow/reaching";
import type { Definition, FileFlow, Scope } from "../flow/file";
import { methodCallsOn } from "../flow/identity";
import { modelCalledBy } from "../flow/models";
import { deviceMovedTo, deviceNamedBy } from "../flow/operations";
import type { Project } from "../flow/project";
import { sliceOf } from "../flow/slice";
import { LOSS, outputOf } from "../flow/tensors";

import {
  argumentOf,
  calledName,
  callsIn,
  statementOf,
  scopeOf,
  encloses,
  fileOf,
  guardsOf,
  hasOpenKeywords,
  type Loop,
  someNode,
  spanOf,
  textOf,
} from "../flow/tree";
import type { Call, Expression, Node } from "../syntax/ast";
import { dottedName } from "../syntax/walk";
import { growthCost } from "./costs";
import type { Report, Rule, RuleContext } from "./rule";

const TRAINER = /^(transformers|trl)\.[\w.]*Trainer$/;
const TRAINING_ARGUMENTS = /^(transformers\.[\w.]*TrainingArguments|trl\.[\w.]*Config)\(\)$/;
const MOVES_PREDICTIONS = [
  "eval_accumulation_steps",
  "batch_eval_metrics",
  "predict_with_generate",
  "prediction_loss_only",
];
const SMALL_HEAD = /For(\w*Classification|MultipleChoice|QuestionAnswering)\b/;

function runsOnGpu(project: Project, forward: Call): boolean {
  const file = fileOf(forward);
  if (file.framework === "paddle") {
    const choices = file.calls.filter((call) => project.isCallTo(call, /^paddle\.(device\.)?set_device$/));
    return !choices.some((call) => call.args[0] && deviceNamedBy(project, call.args[0].value) === "cpu");
  }
  const model = modelCalledBy(project, forward);
  const moves = [
    ...(model ? methodCallsOn(project, model, ["cuda", "to"]) : []),
    ...sliceOf(
      project,
      forward.args.map((it) => it.value),
      true,
    ).calls,
  ];
  const isPrepared = file.imports.some((it) => it.module.startsWith("accelerate"));
  const isPlaced =
    model && project.of(model).some((it) => "call" in it && it.call && argumentOf(it.call, "device_map"));
  return isPrepared || !!isPlaced || moves.some((call) => deviceMovedTo(project, call) === "gpu");
}

/** `if len(kept) < 8:` and `if step % 100 == 0:` keep only a sample. */
function isSampled({ site }: Accumulation, driver: Loop | Scope): boolean {
  return guardsOf(site).some(({ owner, test, holds }) => {
    const limits = (node: Expression) =>
      node.kind === "Compare" && node.ops.some((op) => op === "<" || op === "<=" || op === "==");
    return (
      holds &&
      ("file" in driver || !encloses(owner, driver)) &&
      !/["']/.test(textOf(test)) &&
      someNode(test, (it) => it.kind === "Compare" && limits(it))
    );
  });
}

/** It happens only for some named option, such as `if "val" in cache_targets:`, so it was asked for. */
function isOptional({ site }: Accumulation, driver: Loop | Scope): boolean {
  const namesOption = (test: Expression) => someNode(test, (it) => it.kind === "Str");
  return !("file" in driver) && guardsOf(site).some(({ owner, test }) => encloses(driver, owner) && namesOption(test));
}

/** It is joined under its own name and then computed with, so the code that follows expects it on the GPU. */
function isWorkedOnLater(project: Project, { holder }: Accumulation, driver: Loop | Scope): boolean {
  if ("file" in driver) return false;
  const isJoin = (it: Definition) =>
    it.kind === "value" &&
    it.site.start >= driver.end &&
    it.value.kind === "Call" &&
    project.isCallTo(it.value, /^(torch|paddle)\.(cat|concat|stack)$/);
  const joins = scopeOf(holder).definitions.get(textOf(holder))?.filter(isJoin) ?? [];
  const uses = joins.flatMap(usesOf).map((use) => statementOf(use));
  const leavesGpu = (statement: Node) =>
    callsIn(statement).some((call) => /^(cpu|numpy|tolist|save)$/.test(calledName(call) ?? ""));
  return uses.some((it) => it.kind !== "Return") && !uses.some(leavesGpu);
}

function reportCollection({ project, estimate }: RuleContext, pile: Accumulation): Report[] {
  const { site, holder, value } = pile;
  if (pile.kind !== "collection" || !mayPileUp(pile)) return [];
  const driver = driverOutlived(project, site, holder);
  const output = driver && outputOf(project, value);
  // With history, it is the graph that costs most, and graph-retained says so.
  if (!output || output.hasHistory || output.isSmall || output.isOnCpu) return [];
  if (isSampled(pile, driver) || LOSS.test(textOf(holder))) return [];
  if (!("file" in driver)) {
    if (!walksDataset(project, driver, output.forwards) || !output.forwards.some((it) => runsOnGpu(project, it)))
      return [];
    const inputs = sliceOf(
      project,
      output.forwards.flatMap((call) => call.args.map((it) => it.value)),
      true,
    );
    if ([...inputs.variables].some((it) => dottedName(it) === dottedName(holder))) return [];
  }
  if (destinationsOf(project, value).backwards.size > 0) return [];
  const cost = growthCost(estimate, [value, ...output.forwards]);
  return [
    {
      at: site,
      severity: !cost && (isOptional(pile, driver) || isWorkedOnLater(project, pile, driver)) ? "hint" : "warning",
      message:
        `\`${textOf(holder)}\` collects every batch's output on the GPU, so memory grows with the dataset, and joining the ` +
        "pieces needs as much again. `no_grad` and `detach()` do not move them; `.cpu()` does.",
      detail: { variant: "outputs-collected", value: spanOf(value) },
      cost,
    },
  ];
}

/** The class may be named anywhere in the model's making, as before `get_peft_model` wraps it, or given to a loader. */
function hasSmallHead(project: Project, model: Expression): boolean {
  // Where nothing shows what it is, as in a marimo cell, the classes that the file imports do.
  if (project.originsOf(model).every(({ kind }) => kind === "parameter"))
    return fileOf(model).imports.some(({ member }) => SMALL_HEAD.test(member ?? ""));
  const { variables, calls } = sliceOf(project, [model], true);
  return [model, ...variables, ...[...calls].flatMap(({ args }) => args.map(({ value }) => value))].some((node) =>
    project.originsOf(node).some((it) => it.kind === "external" && SMALL_HEAD.test(it.name)),
  );
}

function reportTrainer(project: Project, file: FileFlow, call: Call): Report[] {
  const isGiven = (of: Call, keyword: string): boolean => {
    const argument = argumentOf(of, keyword);
    return argument !== undefined && ![null, false].includes(project.constantOf(argument) as null);
  };
  if (!isGiven(call, "compute_metrics") || isGiven(call, "preprocess_logits_for_metrics") || hasOpenKeywords(call))
    return [];
  const classes = project
    .of(call.func)
    .flatMap((it) => (it.kind === "class" ? project.lineage(it.scope) : it.kind === "external" ? it.name : []));
  if (!classes.some((it) => typeof it === "string" && TRAINER.test(it))) return [];
  const given = argumentOf(call, "args", 1);
  const builders = (given ? project.originsOf(given) : []).map((it) =>
    it.kind === "external" && TRAINING_ARGUMENTS.test(it.name) ? it.call : undefined,
  );
  if (builders.some((it) => !it || hasOpenKeywords(it) || MOVES_PREDICTIONS.some((keyword) => isGiven(it, keyword))))
    return [];
  if (
    file.scopes.some((scope) => [...scope.definitions.keys()].some((name) => name.endsWith(".eval_accumulation_steps")))
  )
    return [];
  const model = argumentOf(call, "model", 0);
  const isSmall = model && hasSmallHead(project, model);
  const builder = builders.find((it) => it && fileOf(it) === file);
  return [
    {
      at: call.func,
      severity: isSmall ? "hint" : "warning",
      message:
        "With `compute_metrics`, the Trainer keeps the whole evaluation set's logits on the GPU. Set " +
        "`eval_accumulation_steps` to move them to the CPU as it goes, or shrink them with `preprocess_logits_for_metrics`.",
      detail: { variant: "trainer-predictions", call: builder && spanOf(builder) },
    },
  ];
}

export const gpuTensorHoard: Rule = {
  name: "gpu-tensor-hoard",
  check(file, context) {
    const { project } = context;
    const trainers = file.source.text.includes("compute_metrics") ? file.calls : [];
    return [
      ...accumulationsIn(project, file).flatMap((pile) => reportCollection(context, pile)),
      ...trainers.flatMap((call) => reportTrainer(project, file, call)),
    ];
  },
};
