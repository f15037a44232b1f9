import type { FileFlow } from "../flow/file";
import { localGradMode } from "../flow/grad-mode";
import { maybeSame, methodCallsOn } from "../flow/identity";
import { literalOf, type Project } from "../flow/project";
import { sliceOf } from "../flow/slice";
import { isBackward, isOptimizerStep, lossOf } from "../flow/training";
import {
  ancestorsOf,
  argumentOf,
  blockContains,
  calledName,
  hasOpenKeywords,
  receiverOf,
  scopeOf,
  spanOf,
  statementOf,
  textOf,
} from "../flow/tree";
import type { Call, Expression, Node } from "../syntax/ast";
import type { Report, Rule } from "./rule";

const AUTOCAST =
  /^(torch\.((cuda|cpu)\.)?(amp\.)?(autocast_mode\.)?autocast|paddle\.amp\.(auto_cast|autocast|amp_guard))\(\)$/;
const SCALER = /GradScaler\(\)$/;

interface Autocast {
  call: Call;
  name: string;
  owner: Node;
}

function autocastsAmong(project: Project, contexts: Expression[], owner: Node): Autocast[] {
  return contexts
    .flatMap((it) => project.of(it))
    .flatMap((it) =>
      it.kind === "external" && it.call && AUTOCAST.test(it.name) ? { call: it.call, name: it.name, owner } : [],
    );
}

/** The innermost autocast of the node's function that is around it, unless that is switched off. */
function autocastAround(project: Project, node: Node): Autocast | undefined {
  const definition = scopeOf(node).function;
  const [nearest] = [
    ...ancestorsOf(node).flatMap((above) =>
      above.kind === "With" && blockContains(above.body, node)
        ? autocastsAmong(
            project,
            above.items.map((it) => it.context),
            above,
          )
        : [],
    ),
    ...(definition ? autocastsAmong(project, definition.decorators, definition) : []),
  ];
  if (!nearest) return undefined;
  const flag = argumentOf(nearest.call, "enabled", takesDevice(nearest) ? 2 : 0) ?? argumentOf(nearest.call, "enable");
  return flag && project.constantOf(flag) === false ? undefined : nearest;
}

const takesDevice = ({ name }: Autocast): boolean => /^torch\.(?!cuda|cpu)/.test(name);

function isFloat16(project: Project, autocast: Autocast): boolean {
  const { call, name } = autocast;
  const device = takesDevice(autocast) ? argumentOf(call, "device_type", 0) : undefined;
  const isOnCpu = name.startsWith("torch.cpu") || project.constantOf(device) === "cpu";
  if (isOnCpu || hasOpenKeywords(call)) return false;
  const dtype = argumentOf(call, "dtype", name.startsWith("paddle") ? 4 : 1);
  if (!dtype) return !/set_autocast_(gpu_)?dtype/.test(scopeOf(call).file.source.text);
  return project
    .originsOf(dtype)
    .every((it) => (it.kind === "external" ? /\.(float16|half)$/.test(it.name) : literalOf(it) === "float16"));
}

function isScaler(project: Project, node: Expression): boolean {
  const origins = project.originsOf(node);
  if (origins.some((it) => it.kind === "external" && SCALER.test(it.name))) return true;
  return (
    origins.every((it) => it.kind === "parameter" || it.kind === "unknown") &&
    methodCallsOn(project, node, ["scale"]).length > 0
  );
}

function checkBackward(project: Project, file: FileFlow, backward: Call): Report[] {
  const around = autocastAround(project, backward);
  if (around?.owner.kind === "With" && calledName(backward) === "backward" && around.call.start < backward.start) {
    return [
      {
        at: backward,
        severity: "warning",
        message:
          "Backward runs inside autocast. Each backward operator already uses the precision of its forward one, and autocast " +
          "may recast those that need float32. End the block after the loss.",
        detail: {
          variant: "backward-in-autocast",
          with: spanOf(around.owner),
          statement: spanOf(statementOf(backward)),
        },
      },
    ];
  }
  const loss = lossOf(backward);
  // With the loss as its argument, `backward` is that of Accelerate, Fabric or DeepSpeed, which scale it themselves.
  if (!loss || loss !== receiverOf(backward) || (loss.kind === "BinOp" && loss.op === "*")) return [];
  const isScaling = (call: Call) => /^(scale|scale_loss|unscale_)$/.test(calledName(call) ?? "");
  if (scopeOf(backward).calls.some(isScaling) || !file.calls.some((call) => isOptimizerStep(project, call))) return [];
  const { calls } = sliceOf(project, [loss]);
  const inner = [...calls].flatMap((call) =>
    project.calleesOf(call).flatMap(({ scope }) => scope.results.flatMap((it) => [...sliceOf(project, [it]).calls])),
  );
  if (inner.some(isScaling)) return [];
  const autocast = [...calls, ...inner]
    .filter((call) => localGradMode(project, call) !== "off")
    .map((call) => autocastAround(project, call))
    .find((it) => it && isFloat16(project, it));
  if (!autocast || scopeOf(autocast.call).file !== file) return [];
  return [
    {
      at: backward,
      severity: "warning",
      message:
        `This loss comes from float16 autocast${argumentOf(autocast.call, "dtype") ? "" : ", the default on a GPU,"} and is not scaled, so small ` +
        "gradients underflow to zero. Use a `GradScaler`, or bfloat16, which needs none.",
      detail: { variant: "float16-without-scaler", autocast: spanOf(autocast.call), backward: spanOf(backward) },
    },
  ];
}

function checkScaler(project: Project, file: FileFlow, scale: Call): Report[] {
  const scaler = receiverOf(scale);
  if (!scaler || scale.args.length !== 1 || !isScaler(project, scaler)) return [];
  const own = (...methods: string[]) => methodCallsOn(project, scaler, methods);
  if (own("scale").find((it) => scopeOf(it).file === file) !== scale || own("update", "minimize").length > 0) return [];
  // A function that is handed the scaler may update it.
  const isHandedOn = (call: Call) =>
    call.args.some((it) => maybeSame(project, scaler, it.value)) &&
    !project.calleesOf(call).some(({ scope }) => scope.file === file);
  if (file.calls.some(isHandedOn)) return [];
  const step = own("step").findLast((it) => scopeOf(it).file === file && it.args.length > 0);
  const plainStep = scopeOf(scale).calls.find(
    (it) => it.start > scale.start && it.args.length === 0 && isOptimizerStep(project, it),
  );
  const name = textOf(scaler);
  if (step) {
    const message = `\`${name}.update()\` is never called, so the loss scale never adapts, and the second \`step()\` raises an error. Call it after the step.`;
    return [
      {
        at: step,
        severity: "warning",
        message,
        detail: { variant: "scaler-not-updated", statement: spanOf(statementOf(step)), scaler: name },
      },
    ];
  }
  if (!plainStep || own("unscale_").length > 0) return [];
  const message = `The loss is scaled, but the optimizer steps by itself, on gradients that are never unscaled. Call \`${name}.step(optimizer)\` and \`${name}.update()\`.`;
  return [
    {
      at: plainStep,
      severity: "warning",
      message,
      detail: { variant: "scaler-bypassed", step: spanOf(plainStep), scaler: name },
    },
  ];
}

export const ampMisuse: Rule = {
  name: "amp-misuse",
  check(file, { project }) {
    const backwards = /auto_?cast|amp_guard/.test(file.source.text) ? file.methodCalls("backward") : [];
    return [
      ...backwards.filter((call) => isBackward(project, call)).flatMap((call) => checkBackward(project, file, call)),
      ...file.methodCalls("scale").flatMap((call) => checkScaler(project, file, call)),
    ];
  },
};
