import { destinationsOf } from "../flow/destinations";
import type { Definition } from "../flow/file";
import { isSmallModel, modelCalledBy } from "../flow/models";
import type { Project } from "../flow/project";
import { reachAt } from "../flow/reaching";
import { type Slice, sliceOf } from "../flow/slice";
import { outputOf, outputOfDefinition } from "../flow/tensors";
import { isBackward, isRepeated, iteratesLoader, lossOf } from "../flow/training";
import { areExclusive, argumentOf, contains, encloses, type Loop, loopsOf, scopeOf, spanOf } from "../flow/tree";
import type { Call, Expression } from "../syntax/ast";
import { dottedName } from "../syntax/walk";
import { bytesOn, costOf } from "./costs";
import type { Report, Rule } from "./rule";

/** The call may start a graph: it is a model's, or nothing is known of it. */
function mayRecord(project: Project, call: Call): boolean {
  if (modelCalledBy(project, call) || project.calleesOf(call).length > 0) return call.args.length > 0;
  return (
    (call.args.length > 0 && project.of(call.func).some((it) => it.kind === "parameter")) ||
    (call.func.kind === "Attribute" &&
      call.args.length > 0 &&
      project.of(call.func.value).some((it) => it.kind === "instance"))
  );
}

/** Part of the graph is older than this iteration, so the next iteration's backward pass goes through it again. */
function sharesAcrossIterations(project: Project, slice: Slice, backward: Call, loop: Loop | undefined): boolean {
  const scope = scopeOf(backward);
  const isOlder = (it: Definition) => (loop ? !encloses(loop, it.site) : it.scope !== scope || it.kind === "parameter");
  const mayHaveHistory = (it: Definition): boolean => {
    if (it.kind === "parameter") return project.argumentsFor(it).some((given) => outputOf(project, given)?.hasHistory);
    if (it.kind !== "value") return false;
    const isComputed =
      it.value.kind === "BinOp" ||
      (it.value.kind === "Call" && project.of(it.value.func).some((callee) => callee.kind === "parameter"));
    return outputOfDefinition(project, it)?.hasHistory ?? (isComputed && sliceOf(project, [it.value]).calls.size > 0);
  };
  if ([...slice.definitions].some((it) => isOlder(it) && mayHaveHistory(it))) return true;
  return [...slice.variables].some((variable) => {
    if (scopeOf(variable) !== scope) return false;
    const name = dottedName(variable) ?? "";
    const { carried, isTotal } = reachAt(name, variable);
    if (
      carried.some((it) =>
        it.kind === "value"
          ? sliceOf(project, [it.value]).calls.size > 0
          : it.kind === "update" && slice.definitions.has(it) && outputOf(project, it.value),
      )
    )
      return true;
    // An attribute that another method, or an earlier call, filled from a model.
    if (variable.kind !== "Attribute" || isTotal) return false;
    const writes = project
      .of(variable.value)
      .flatMap((it) => (it.kind === "instance" ? project.attributeDefinitions(it.scope, variable.attr) : []));
    return writes.some(
      (it) => it.scope.name !== "__init__" && it.kind === "value" && sliceOf(project, [it.value]).calls.size > 0,
    );
  });
}

/** A model that keeps a tensor on itself between calls links each graph to the one before. */
function hasStatefulModel(project: Project, forwards: Call[]): boolean {
  return forwards
    .flatMap((call) => project.originsOf(call.func).flatMap((it) => project.entriesOf(it)))
    .some(({ scope }) => [...scope.definitions.keys()].some((name) => name.startsWith(`${scope.selfName}.`)));
}

function isLastUse(project: Project, backward: Call, loss: Expression): boolean {
  const [loop] = loopsOf(backward);
  const slice = sliceOf(project, [loss]);
  const sources = [...slice.calls].filter((call) => scopeOf(call) === scopeOf(backward) && mayRecord(project, call));
  if (sources.length === 0 || (loop && sources.some((call) => !encloses(loop, call) && modelCalledBy(project, call))))
    return false;
  if (loop && !sources.some((call) => encloses(loop, call))) return false;
  if (sharesAcrossIterations(project, slice, backward, loop) || hasStatefulModel(project, sources)) return false;
  const isDone = (other: Call) =>
    other === backward ||
    (scopeOf(other) === scopeOf(backward) && (other.end <= backward.start || areExclusive(other, backward)));
  return sources.every((call) => {
    const { backwards, escapes } = destinationsOf(project, call);
    return [...backwards].every(isDone) && (!escapes || (loop !== undefined && contains(loop, call)));
  });
}

function matters(project: Project, backward: Call, loss: Expression): boolean {
  if (!scopeOf(backward).function && !isRepeated(project, backward)) return false;
  const models = outputOf(project, loss)?.forwards.flatMap((call) => modelCalledBy(project, call) ?? []) ?? [];
  const isSmall = models.length > 0 && models.every((model) => isSmallModel(project, model));
  return !isSmall || loopsOf(backward).some((loop) => iteratesLoader(project, loop));
}

export const needlessRetainGraph: Rule = {
  name: "needless-retain-graph",
  check(file, { project, estimate }) {
    if (!file.source.text.includes("retain_graph")) return [];
    return file.calls.flatMap((call): Report[] => {
      const argument = call.args.find((it) => it.name === "retain_graph");
      if (!argument || project.constantOf(argument.value) !== true || !isBackward(project, call)) return [];
      const createsGraph = argumentOf(call, "create_graph");
      const loss = lossOf(call);
      if (!loss || (createsGraph && project.constantOf(createsGraph) !== false) || !isLastUse(project, call, loss))
        return [];

      return [
        {
          at: argument,
          severity: matters(project, call, loss) ? "warning" : "hint",
          message:
            "No later backward pass goes through this graph, yet `retain_graph=True` keeps its activations after this one, " +
            "through the optimizer step and into the next forward pass. Remove it.",
          detail: { variant: "retain-graph", call: spanOf(call), argument: spanOf(argument) },
          cost: costOf(
            bytesOn(estimate, outputOf(project, loss)?.forwards ?? [], "savedBytes"),
            (size) => `They take ${size}.`,
          ),
        },
      ];
    });
  },
};
