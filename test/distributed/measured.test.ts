// Estimates against an H100, as recorded by bench/gpu/measure_distributed.py.
import { expect, test } from "vitest";
import { CASES, estimateCase, fixture } from "./cases";

test.each(Object.entries(JSON.parse(fixture("measured.json"))))("%s", (name, measured) => {
  const result = estimateCase(CASES.find((each) => each.name === name));
  expect(result.status).toBe("complete");
  expect(Math.abs(result.peakAllocatedBytes / measured.peakAllocatedBytes - 1)).toBeLessThan(0.01);
  expect(result.optimizerBytes / (measured.optimizerBytes || 1)).toBeCloseTo(measured.optimizerBytes ? 1 : 0, 1);
  for (const [phase, bytes] of Object.entries(measured.phasePeakBytes)) {
    expect(Math.abs(result.phasePeakBytes[phase] / bytes - 1), phase).toBeLessThan(0.05);
  }
  if (name.startsWith("ddp")) expect(result.peakReservedBytes).toBe(measured.peakReservedBytes);
});
