// The machine that the script sees, and its kernel switches. Described in torch/_runtime.pyi.
import type { Gpu } from "../../memory/gpus";
import { asIndex, asString, fromPlain, type Native, natives } from "../../python";
import { session } from "../../tensor";

export interface Machine {
  gpu: Gpu;
  /** 0 when the estimate is for the CPU. */
  gpuCount: number;
}

export function machineNatives({ gpu, gpuCount }: Machine): Record<string, Native> {
  return natives({
    "gpu()": () =>
      fromPlain({
        name: gpu.name,
        total_memory: gpu.totalBytes,
        context_bytes: gpu.contextBytes,
        major: gpu.computeCapability[0],
        minor: gpu.computeCapability[1],
        multi_processor_count: gpu.smCount,
        has_bfloat16: gpu.hasBfloat16,
      }),
    "gpu_count()": () => gpuCount,
    "current_gpu()": () => session.currentGpu,
    "set_current_gpu(index)": (index) => {
      session.currentGpu = asIndex(index);
    },
    "get_flag(name, default)": (name, fallback) => session.flags.get(asString(name)) ?? fallback,
    // None, or a value that is not known, restores the default.
    "set_flag(name, value)": (name, value) => {
      if (typeof value === "object" || typeof value === "bigint") session.flags.delete(asString(name));
      else session.flags.set(asString(name), value);
    },
  });
}
