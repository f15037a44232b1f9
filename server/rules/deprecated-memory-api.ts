import { checkpointsIn } from "../flow/checkpoints";
import type { Project } from "../flow/project";
import { spanOf } from "../flow/tree";
import type { Call } from "../syntax/ast";
import { callsSpelled } from "../flow/spelling";
import type { Report, Rule } from "./rule";

const SUCCESSORS = new Map([
  ["torch.cuda.amp.autocast", "torch.amp.autocast"],
  ["torch.cuda.amp.GradScaler", "torch.amp.GradScaler"],
  ["torch.cuda.amp.custom_fwd", "torch.amp.custom_fwd"],
  ["torch.cuda.amp.custom_bwd", "torch.amp.custom_bwd"],
  ["torch.cpu.amp.autocast", "torch.amp.autocast"],
  ["torch.cuda.memory_cached", "torch.cuda.memory_reserved"],
  ["torch.cuda.max_memory_cached", "torch.cuda.max_memory_reserved"],
  ["torch.cuda.reset_max_memory_cached", "torch.cuda.reset_peak_memory_stats"],
  ["torch.cuda.reset_max_memory_allocated", "torch.cuda.reset_peak_memory_stats"],
]);

function renamed(project: Project, call: Call): Report[] {
  const names = project.namesOf(call.func).map((it) => it.replace(/\.(autocast_mode|grad_scaler|memory)\./, "."));
  // Code that picks between the old name and the new one already knows.
  const [name] = names;
  const successor = names.every((it) => it === name) && SUCCESSORS.get(name);
  if (!successor) return [];
  const device = name.split(".")[1];
  const advice = name.includes(".amp.")
    ? `\`${successor}(${name.includes("custom") ? "device_type=" : ""}"${device}", ...)\`, with the other arguments as keywords`
    : `\`${successor}\``;
  return [
    {
      at: call.func,
      severity: "hint",
      message: `\`${name}\` is deprecated. Use ${advice}.`,
      detail: { variant: "deprecated-name", call: spanOf(call), name, successor },
    },
  ];
}

export const deprecatedMemoryApi: Rule = {
  name: "deprecated-memory-api",
  check(file, { project }) {
    const candidates = callsSpelled(file, /autocast|GradScaler|custom_[fb]wd|memory_(cached|allocated)/);
    const implicit = checkpointsIn(project, file).filter((it) => it.isTorch && it.reentrant === "default");
    return [
      ...candidates.flatMap((call) => renamed(project, call)),
      ...implicit.map(({ call }): Report => ({
        at: call.func,
        severity: "hint",
        message:
          "Leaving out `use_reentrant` is deprecated, and selects the reentrant form. Pass `use_reentrant=False`.",
        detail: { variant: "reentrant-default", call: spanOf(call) },
      })),
    ];
  },
};
