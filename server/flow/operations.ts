// What tensor operations do to autograd history, device and size, by the name that torch and Paddle share for them.
import type { Call, Expression } from "../syntax/ast";
import type { Project } from "./project";
import { argumentOf, calledName } from "./tree";

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

/** Attributes that describe a tensor and hold none of it. */
export const DESCRIPTORS = words(
  "shape dtype device place ndim is_cuda requires_grad stop_gradient grad grad_fn indices",
);
/** The result is not a tensor. */
export const LEAVES_TENSORS = words(`item tolist numpy size dim numel nelement element_size data_ptr keys ndimension
  is_tensor equal allclose format`);
/** The result is a tensor with no history. */
export const DROPS_HISTORY =
  words(`detach detach_ argmax argmin argsort nonzero eq ne gt ge lt le not_equal greater_than
  less_than greater_equal less_equal long int bool byte short any all isnan isinf isfinite multinomial bernoulli bincount
  count_nonzero logical_and logical_or logical_not zeros_like ones_like empty_like full_like rand_like randn_like new_zeros
  new_ones new_full new_empty new_tensor tensor to_tensor Tensor FloatTensor LongTensor accuracy sample one_hot`);
/** The result has a figure or a few per sample, at most. */
const SHRINKS = words(
  "argmax argmin argsort max min amax amin topk norm any all eq ne multinomial accuracy sum logsumexp",
);
const SHRINKS_WITHOUT_AXIS = words("mean std var median");
/** Builtins through which tensors pass. The others make plain Python values. */
export const PASSING_BUILTINS = words(
  "sum max min abs pow list tuple dict zip enumerate reversed sorted next iter map getattr",
);
/** Methods that store their argument in their receiver. */
export const STORES = words("append extend insert add appendleft put setdefault update push");

const RANDOM = /^(torch|paddle|numpy\.random)\.(rand\w*|normal|uniform|standard_normal|ones|zeros|empty|full|arange)$/;
export const isSyntheticInput = (project: Project, call: Call): boolean => project.isCallTo(call, RANDOM);

export function shrinks(call: Call, isMethod: boolean): boolean {
  const name = calledName(call) ?? "";
  if (SHRINKS.has(name) || /(loss|entropy|entropy_with_logits|similarity|kl_div)$/.test(name)) return true;
  // Dropping a last axis of size 1 leaves one figure per sample, as in regression.
  const axis = call.args[Number(!isMethod)]?.value;
  if (name === "squeeze") return !axis || axis.kind === "UnaryOp" || (axis.kind === "Int" && axis.value === 1);
  return SHRINKS_WITHOUT_AXIS.has(name) && call.args.length <= Number(!isMethod);
}

/** Where `.cuda()`, `.cpu()` or `.to(...)` moves its receiver; undefined for any other call. */
export function deviceMovedTo(project: Project, call: Call): "gpu" | "cpu" | undefined {
  const name = calledName(call);
  if (name === "cuda" || name === "cpu") return name === "cpu" ? "cpu" : "gpu";
  const target = name === "to" ? argumentOf(call, "device", 0) : undefined;
  if (!target || (target.kind === "Attribute" && target.attr === "dtype")) return undefined;
  const origins = project.originsOf(target);
  if (origins.every((it) => it.kind === "external" && /^(torch|paddle)\.\w+$/.test(it.name))) return undefined;
  return deviceNamedBy(project, target) === "cpu" ? "cpu" : "gpu";
}

/** "gpu" if the expression may name a GPU, "cpu" if it can only name the CPU. */
export function deviceNamedBy(project: Project, node: Expression, depth = 0): "gpu" | "cpu" | undefined {
  const devices = project.originsOf(node).map((origin) => {
    if (origin.kind === "external") {
      const inner = origin.name === "torch.device()" && depth < 2 ? origin.call?.args[0]?.value : undefined;
      if (inner) return deviceNamedBy(project, inner, depth + 1);
      return /^(torch\.cuda\.|paddle\.CUDAPlace|accelerate\.Accelerator\(\)\.device)/.test(origin.name)
        ? "gpu"
        : undefined;
    }
    if (origin.kind !== "expression") return undefined;
    const text = leadingText(origin.node);
    return origin.node.kind === "Int" || /^(cuda|gpu)/.test(text) ? "gpu" : text.startsWith("cpu") ? "cpu" : undefined;
  });
  return devices.includes("gpu")
    ? "gpu"
    : devices.length > 0 && devices.every((it) => it === "cpu")
      ? "cpu"
      : undefined;
}

/** The literal start of a string, however it is formatted. */
function leadingText(node: Expression): string {
  if (node.kind === "Str") return node.value;
  if (node.kind === "FString") return typeof node.parts[0] === "string" ? node.parts[0] : "";
  if (node.kind === "BinOp") return leadingText(node.left);
  return node.kind === "Call" && node.func.kind === "Attribute" ? leadingText(node.func.value) : "";
}
