import { describe, expect, test } from "vitest";
import { CASES, estimateCase, firstDifference } from "./traces";

const ownCode = CASES.filter(({ group }) => group === "own-code");
const percentOff = (ours, real) => (real === ours ? 0 : Math.abs((100 * (ours - real)) / real));

describe("estimates against runs measured on a GPU", () => {
  test.each(ownCode)("$name", (testCase) => {
    const result = estimateCase(testCase, testCase.steps ?? 6);
    const off = (field) => percentOff(result[field], testCase.measured[field]);
    expect(result.assumptions).toEqual([]);
    expect(off("peakAllocatedBytes")).toBeLessThan(1);
    expect(off("beforeBackwardBytes")).toBeLessThan(1);
    expect(off("peakReservedBytes")).toBeLessThan(10);
    for (const part of ["parameterBytes", "gradientBytes", "optimizerBytes"]) expect(off(part), part).toBeLessThan(0.1);
  });
});

// cuDNN's scratch space is predicted, not derived, so runs with convolutions or RNNs cannot match block for block.
describe("the first two steps allocate and free what the real run did", () => {
  // Nor can one that accumulates gradients, whose repeated passes are jumped over.
  test.each(ownCode.filter(({ name }) => /^(mlp|gpt|rotary|encoder|cached)(?!.*accumulate)/.test(name)))(
    "$name",
    (testCase) => {
      const difference = firstDifference(testCase, 2);
      expect(difference, `${difference}\n`).toBeUndefined();
    },
  );
});
