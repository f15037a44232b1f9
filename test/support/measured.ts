// The cases that bench/gpu/measure_cases.py ran.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { estimate } from "../../server/estimate";
import { applyEdits } from "../../server/fixes/edits";
import { findGpu } from "../../server/shared/gpus";
import { diskFiles, withOverlay } from "../../server/workspace/files";

export function measuredCases(folder) {
  const path = join(import.meta.dirname, "../fixtures", folder);
  const cases = JSON.parse(readFileSync(join(path, "cases.json"), "utf8"));
  return cases.map((each) => ({ ...each, file: join(path, each.script) }));
}

export const percentOff = (ours, real) => (ours === real ? 0 : Math.abs(100 * (ours / real - 1)));

/** The variables with which the allocator may reserve no more than `capBytes`. */
function capped(gpu, capBytes, env = {}) {
  const fraction = `per_process_memory_fraction:${capBytes / findGpu(gpu).totalBytes}`;
  return { PYTORCH_CUDA_ALLOC_CONF: [env.PYTORCH_CUDA_ALLOC_CONF ?? [], fraction].flat().join() };
}

export function estimateMeasured({ file, args, gpu, env = {}, gpus = 1, steps = 6, capBytes }, python?) {
  const variables = capBytes ? capped(gpu, capBytes, env) : env;
  const request = { file, cwd: dirname(file), args, env: variables, gpu, gpuCount: gpus, device: "gpu", steps };
  return estimate({ ...request, python, torch: "2.11" }, diskFiles);
}

/** The first six steps, as they were measured, of a script with a fix's edits. */
export function estimateChanged(request, { files, args }) {
  const texts = files.map(({ file, edits }) => [file, applyEdits(readFileSync(file, "utf8"), edits)]);
  return estimate({ ...request, args: args ?? request.args, steps: 6 }, withOverlay(diskFiles, new Map(texts)));
}

/** The same on the H200 that stood in for a smaller card. */
export function estimateCapped(request, change, capBytes, isExpandable = false) {
  const env = capped("h200", capBytes, isExpandable ? { PYTORCH_CUDA_ALLOC_CONF: "expandable_segments:True" } : {});
  return estimateChanged({ ...request, gpu: "h200", torch: "2.11", env }, change);
}
