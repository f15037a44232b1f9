import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CASES } from "../tensor/traces";
import { estimateScript, FIXTURES, percentOff } from "./support";

const cwd = join(FIXTURES, "../estimate");

test.each(CASES.filter(({ name }) => name.startsWith("hf-")))("$name", ({ script, args, measured }) => {
  const result = estimateScript(join(cwd, script), { cwd, args, steps: 6 });
  const off = (field) => percentOff(result[field], measured[field]);
  expect(result.assumptions).toEqual([]);
  for (const part of ["peakAllocatedBytes", "beforeBackwardBytes", "parameterBytes", "gradientBytes", "optimizerBytes"])
    expect(off(part), part).toBeLessThan(0.1);
  expect(off("peakReservedBytes")).toBeLessThan(10);
});

test.each(JSON.parse(readFileSync(join(FIXTURES, "cases.json"), "utf8")))("$name", ({ script, args, measured }) => {
  const result = estimateScript(join(FIXTURES, script), { args, steps: 6 });
  expect(result.assumptions).toEqual([]);
  expect(percentOff(result.peakAllocatedBytes, measured.peakAllocatedBytes)).toBeLessThan(1);
  for (const part of ["parameterBytes", "gradientBytes", "optimizerBytes"])
    expect(percentOff(result[part], measured[part]), part).toBeLessThan(0.1);
});
