// What the source alone shows of stale models. The rule of the same name in plan/findings reads a run.
import type { Definition, Scope } from "../flow/file";
import { Liveness } from "../flow/liveness";
import { isModel } from "../flow/models";
import { deviceMovedTo } from "../flow/operations";
import type { Project } from "../flow/project";
import { reachAt, usesOf } from "../flow/reaching";
import { activityOf } from "../flow/training";
import { argumentOf, calledName, callsIn, encloses, fileOf, loopsOf, parentOf, spanOf } from "../flow/tree";
import { listNames } from "../shared/format";
import type { Report, Rule } from "./rule";

export const staleModelMessage = (names: readonly string[]): string =>
  `While this model is built, ${listNames(names)} still ${names.length > 1 ? "hold" : "holds"} the last one on the GPU. Drop ${names.length > 1 ? "them" : "it"} first.`;

function reportRebuilt(project: Project, scope: Scope, definition: Definition): Report[] {
  const { name, site } = definition;
  const [loop] = site.kind === "Assign" ? loopsOf(site) : [];
  if (!loop || site.kind !== "Assign" || site.value.kind !== "Call" || name.includes(".")) return [];
  const calls = callsIn(site);
  // A model that is built on the CPU replaces the last before it is moved.
  const isPlaced = calls.some((call) => deviceMovedTo(project, call) === "gpu" || argumentOf(call, "device_map"));
  if (!isPlaced && fileOf(site).framework !== "paddle") return [];
  if (!activityOf(project, site).once.has("build") || !isModel(project, site.value)) return [];
  // One that is collected, or made part of another, is meant to stay.
  const isKept = usesOf(definition).some((use) => {
    const usage = parentOf(use);
    if (usage?.kind === "Call")
      return usage.func !== use && /^(append|insert|add\w*|setattr)$/.test(calledName(usage) ?? "");
    return ["Assign", "Tuple", "List", "Dict"].includes(usage?.kind ?? "");
  });
  if (isKept) return [];
  const isDropped = (it: Definition): boolean =>
    it.kind === "deletion" || (it.kind === "value" && it.value.kind === "None");
  const earlier = reachAt(name, site).definitions.filter((it) => encloses(loop, it.site));
  if (earlier.length === 0 || earlier.some(isDropped) || new Liveness(project, scope, name).isLiveBefore(site))
    return [];
  return [
    {
      at: site,
      // Where the model trains, its gradients and activations usually outweigh a second copy of the weights.
      severity: calls.some((call) => calledName(call) === "from_pretrained") ? "info" : "hint",
      message: staleModelMessage([name]),
      detail: { variant: "stale-names", names: [name], builds: [spanOf(site)] },
    },
  ];
}

export const modelRebuiltInLoop: Rule = {
  name: "stale-model",
  check: (file, { project }) =>
    file.scopes.flatMap((scope) =>
      [...scope.definitions.values()].flat().flatMap((it) => reportRebuilt(project, scope, it)),
    ),
};
