import type { FileFlow } from "../flow/file";
import type { Project } from "../flow/project";
import { argumentOf, hasOpenKeywords, loopsOf, spanOf, textOf } from "../flow/tree";
import type { Call } from "../syntax/ast";
import type { Report, Rule } from "./rule";

const FSDP = /^torch\.distributed\.fsdp\.([\w.]+\.)?FullyShardedDataParallel$/;
const FULLY_SHARD = /^torch\.distributed\.([\w.]+\.)?fully_shard$/;
const STRATEGY = /^(lightning|pytorch_lightning)\.[\w.]*FSDPStrategy$/;
const MANUAL_WRAP = /^torch\.distributed\.fsdp\.wrap\.(enable_)?wrap$/;

/** It is applied to a part of a model, or to several things in turn. */
function wrapsPart(project: Project, call: Call): boolean {
  const target = argumentOf(call, "module", 0);
  if (!target || loopsOf(call).length > 0 || target.kind === "Subscript") return true;
  const isOwnedByModel =
    target.kind === "Attribute" &&
    !project
      .of(target.value)
      .some((it) => it.kind === "instance" && !it.call && project.lineage(it.scope).length === 1);
  return (
    isOwnedByModel ||
    project
      .of(target)
      .some(
        (it) =>
          it.kind === "parameter" && project.argumentsFor(it.definition).some((given) => loopsOf(given).length > 0),
      )
  );
}

function lacksPolicy(project: Project, call: Call, policyPosition?: number): boolean {
  const policy = argumentOf(call, "auto_wrap_policy", policyPosition);
  const strategy = argumentOf(call, "sharding_strategy", policyPosition && 2);
  const isUnsharded = strategy && /NO_SHARD/.test(textOf(strategy));
  return !hasOpenKeywords(call) && !isUnsharded && (!policy || project.constantOf(policy) === null);
}

function check(project: Project, file: FileFlow): Report[] {
  const callsTo = (pattern: RegExp) => file.calls.filter((call) => project.isCallTo(call, pattern));
  const [wrappers, shards] = [callsTo(FSDP), callsTo(FULLY_SHARD)];
  if (callsTo(MANUAL_WRAP).length > 0 || [...wrappers, ...shards].some((call) => wrapsPart(project, call))) return [];
  const report = (call: Call, remedy: string): Report => ({
    at: call.func,
    severity: "warning",
    message: `The whole model is one FSDP unit, so every GPU gathers all the weights at once, and holds all their gradients. ${remedy}`,
    detail: { variant: "fsdp", call: spanOf(call) },
  });
  const wrapsInHook = () =>
    file.source.text.includes("configure_model") || project.modules.mentioning("configure_model").length > 0;
  const remedy = "Pass an `auto_wrap_policy` that names the repeated block; `use_orig_params` does not change this.";
  return [
    ...wrappers.filter((call) => lacksPolicy(project, call, 4)).map((call) => report(call, remedy)),
    ...callsTo(STRATEGY)
      .filter((call) => lacksPolicy(project, call) && !wrapsInHook())
      .map((call) => report(call, remedy)),
    ...(shards.length === 1 ? [report(shards[0], "Call `fully_shard` on each block first.")] : []),
  ];
}

export const fsdpUnwrapped: Rule = {
  name: "fsdp-unwrapped",
  check: (file, { project }) => (/fsdp|fully_shard/i.test(file.source.text) ? check(project, file) : []),
};
