import { resolve } from "node:path";
import { interpret } from "../../server/analysis/run/interpret";
import { context } from "../../server/frameworks/framework";
import { findGpu } from "../../server/memory/gpus";
import { run } from "../../server/python";
import { createScriptModule, runScript } from "../../server/python/interpreter";
import { diskFiles, withOverlay } from "../../server/workspace/files";

export const FIXTURES = resolve("test/fixtures/paddle");
export const BENCH = resolve("bench/paddle");
export const MIB = 2 ** 20;

/** Estimates `text` on an H100. `natives` are further modules that it may import; `log` is its allocation log. */
export function estimateText(text, { natives = {}, ...options } = {}) {
  const file = resolve(FIXTURES, "main.py");
  const files = withOverlay(diskFiles, new Map([[file, text]]));
  const request = { file, cwd: FIXTURES, args: [], env: {}, gpu: "h100", gpuCount: 1, device: "gpu", ...options };
  let output = "";
  const estimate = interpret({ request, gpu: findGpu(request.gpu), files }, () => {
    run.options.output = (printed) => (output += printed);
    run.options.natives = { ...run.options.natives, ...natives };
    runScript(createScriptModule());
  });
  return { ...estimate, output, log: context.log };
}
