// Calls of torch's `checkpoint` and Paddle's `recompute`.
import type { Call, Expression } from "../syntax/ast";
import type { FileFlow } from "./file";
import { identityOf } from "./identity";
import type { Project } from "./project";
import { callsSpelled } from "./spelling";
import { argumentOf, hasOpenKeywords } from "./tree";

const CHECKPOINT =
  /^(torch\.utils\.checkpoint\.checkpoint(_sequential)?|paddle\.distributed\.fleet\.([\w.]+\.)?recompute)$/;

export interface CheckpointCall {
  call: Call;
  isTorch: boolean;
  function?: Expression;
  inputs: Expression[];
  /** "default" is reentrant too. */
  reentrant: boolean | "default" | "unknown";
}

function findCheckpoints(project: Project, file: FileFlow): CheckpointCall[] {
  return callsSpelled(file, /checkpoint|recompute/).flatMap((call) => {
    const name = project.namesOf(call.func).find((it) => CHECKPOINT.test(it));
    if (!name) return [];
    const flag = argumentOf(call, "use_reentrant", name.endsWith("sequential") ? 3 : undefined);
    const value = project.constantOf(flag);
    // Through `functools.partial`, the keyword may have been given already.
    const isPartial = [...identityOf(project, call.func).definitions].some(
      (it) => it.kind === "value" && it.value.kind === "Call",
    );
    const isOpen = flag !== undefined || hasOpenKeywords(call) || isPartial;
    const positional = call.args.filter((it) => !it.name).map((it) => it.value);
    return {
      call,
      isTorch: name.startsWith("torch"),
      function: argumentOf(call, "function", 0),
      inputs: positional.slice(name.endsWith("sequential") ? 2 : 1),
      reentrant: typeof value === "boolean" ? value : isOpen ? "unknown" : "default",
    };
  });
}

export const checkpointsIn = (project: Project, file: FileFlow): CheckpointCall[] =>
  project.cached(findCheckpoints, file, []);
