// The measured cases, made small and run on the CPU by real PyTorch under its fake process group.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { runPython } from "../support/python";
import { CASES, estimateCase } from "./cases";

// Short sequences leave the peak to parameters and collectives, since activations follow CUDA's kernels.
const SMALL = "--cpu --width 256 --depth 4 --vocabulary 1003 --length 8".split(" ");
// Offloading needs a GPU, and the other script needs DeepSpeed.
const cases = CASES.filter(({ args, script }) => !script && !args.includes("--offload")).map((each, index) => ({
  ...each,
  index,
  args: [...each.args, ...SMALL],
}));
let peaks;

beforeAll(() => {
  const options = { env: { OMP_NUM_THREADS: "1" }, stdio: "pipe" as const };
  peaks = JSON.parse(runPython([join(import.meta.dirname, "host_peaks.py"), JSON.stringify(cases)], options));
}, 300_000);

test.each(cases)("$name is within 10% of PyTorch's peak", (each) => {
  const { status, peakAllocatedBytes } = estimateCase(each, { device: "cpu" });
  expect(status).toBe("complete");
  expect(Math.abs(peakAllocatedBytes / peaks[each.index] - 1)).toBeLessThan(0.1);
});
