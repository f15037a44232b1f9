// What the models of frameworks and libraries share with the estimate that is running them.
import type { Allocator } from "../memory/allocator";
import type { AllocationLog } from "../memory/log";
import { type PyClass, type TensorDeclaration, types, type Value } from "../python";
import type { Gpu } from "../shared/gpus";
import type { Platform } from "../shared/machine";
import { type TorchFeature, torchHas } from "../shared/torch-releases";

export type FrameworkName = "torch" | "paddle";

export interface AllocatorChoice {
  makeAllocator: (limitBytes: number) => Allocator;
  /** A cap that the script put on its own memory. */
  limitBytes?: number;
}

/** A framework announces itself when the script first imports it. */
export interface ActiveFramework {
  name: FrameworkName;
  /** Makes the tensor that a `# vramlens: shape=...` comment describes. */
  declareTensor(declaration: TensorDeclaration): Value;
  /** Asked when the run has ended, with the script's environment variables as they then stand. */
  chooseAllocator(env: Record<string, string>): AllocatorChoice;
}

export interface ModelContext {
  readonly gpu: Gpu;
  readonly gpuCount: number;
  readonly platform: Platform;
  readonly torchVersion: string;
  /** "cpu" estimates host memory on a machine with no GPU. */
  readonly device: "gpu" | "cpu";
  readonly log: AllocationLog;
  framework: ActiveFramework | undefined;
  /** The class of the running framework's tensors. */
  tensorClass: PyClass;
  /** Objects that models hold outside any Python value, and that must stay alive. */
  readonly roots: unknown[];
}

export let context: ModelContext;

export const releaseHas = (feature: TorchFeature): boolean => torchHas(context.torchVersion, feature);

export function startContext(
  machine: Pick<ModelContext, "gpu" | "gpuCount" | "device" | "log" | "platform" | "torchVersion">,
): ModelContext {
  context = {
    ...machine,
    framework: undefined,
    tensorClass: types.object,
    roots: [],
  };
  return context;
}

export function endContext(): void {
  context = undefined as never;
}
