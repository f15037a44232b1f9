// Whole scripts against what Paddle's host allocator counted. bench/paddle/measure.py made measured.json.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { python, runPython } from "../support/python";
import { BENCH, estimateText, FIXTURES, MIB } from "./harness";

const SCRIPTS = join(FIXTURES, "scripts");
const measured = JSON.parse(readFileSync(join(SCRIPTS, "measured.json"), "utf8"));
const peakErrors = [];

function estimateCase(command, device) {
  const [script, ...args] = command.split(" ");
  return estimateText(readFileSync(join(SCRIPTS, script), "utf8"), { args, python, device });
}

test.each(Object.keys(measured))("%s", (command) => {
  const [ours, real] = [estimateCase(command, "cpu"), measured[command]];
  expect(ours.status).toBe("complete");
  expect(real.peakAllocatedBytes).toBeGreaterThan(200 * MIB);
  for (const field of ["parameterBytes", "gradientBytes", "optimizerBytes"]) {
    expect(Math.abs(ours[field] - real[field]), field).toBeLessThanOrEqual(0.001 * real[field]);
  }
  peakErrors.push(Math.abs(ours.peakAllocatedBytes / real.peakAllocatedBytes - 1));
  expect(peakErrors.at(-1)).toBeLessThan(0.1);
  expect(estimateCase(command, "gpu")).toMatchObject({ status: "complete", parameterBytes: ours.parameterBytes });
});

test("the median error of the peak is within 3%", () => {
  expect(peakErrors.length).toBe(Object.keys(measured).length);
  expect(peakErrors.sort((a, b) => a - b)[peakErrors.length >> 1]).toBeLessThan(0.03);
});

test("the installed Paddle still measures what was recorded", () => {
  const now = runPython([join(BENCH, "measure.py"), "mlp.py"], { cwd: SCRIPTS, env: { OMP_NUM_THREADS: "1" } });
  expect(JSON.parse(now)).toEqual(measured["mlp.py"]);
}, 90_000);

const PRINT_PEAK = `
import os, paddle, runpy
runpy.run_path("sparse_embedding.py")
print(paddle.base.core.host_memory_stat_peak_value("Allocated", 0), flush=True)
os._exit(0)`;

test.each(["1", "2"])(
  "a sparse embedding's gradient holds only the rows of %s look-ups",
  (count) => {
    const real = Number(runPython(["-c", PRINT_PEAK, count], { cwd: SCRIPTS, env: { OMP_NUM_THREADS: "1" } }));
    const ours = estimateCase(`sparse_embedding.py ${count}`, "cpu");
    expect(ours).toMatchObject({ status: "complete", gradientBytes: Number(count) * 5 * MIB });
    expect(Math.abs(ours.peakAllocatedBytes / real - 1)).toBeLessThan(0.03);
  },
  90_000,
);
