// Compiled runs against a GPU, with PyTorch 2.11.
import { expect, test } from "vitest";
import { estimateMeasured, measuredCases, percentOff } from "../support/measured";
import { python } from "../support/python";

/** In percent, where a figure is further off than the usual limit. docs/compiled.md gives the causes. */
const PEAK_ERRORS = {
  "squeeze-excitation": 9,
  spectrogram: 8.5,
  deberta: 8,
  budget: 7.5,
  pyramid: 7.5,
  "pyramid-transformer": 6.5,
  bart: 6.5,
  detector: 6,
  "flex-eager": 5,
  "graph-attention": 5,
  quantiser: 5,
  spectral: 5,
  diffusion: 5,
  modulated: 4.5,
  capsules: 4.5,
  "linear-attention": 4.5,
};
const RESERVED_ERRORS = { unet: 30, video: 20, alexnet: 20, olmo: 18, "squeeze-excitation": 17 };

test.each(measuredCases("compiled"))("$name", (testCase) => {
  const { name, measured } = testCase;
  const result = estimateMeasured(testCase, python);
  const off = (field) => percentOff(result[field], measured[field]);
  expect([result.status, result.errors, result.isTentative]).toEqual(["assumed", [], false]);
  expect(off("peakAllocatedBytes")).toBeLessThan(PEAK_ERRORS[name] ?? 3);
  expect(off("peakReservedBytes")).toBeLessThan(RESERVED_ERRORS[name] ?? 15);
  const [low, high] = result.peakRangeBytes;
  expect(measured.peakAllocatedBytes).toBeGreaterThanOrEqual(low);
  expect(measured.peakAllocatedBytes).toBeLessThanOrEqual(high);
});
