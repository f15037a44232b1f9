// The fixed scripts under the real frameworks, on the CPU.
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { runPython } from "../support/python";
import { CASES, fixText } from "./cases";
import { restyledFixes } from "./restyle";

describe.each(["torch", "paddle"])("under real %s", (framework) => {
  const cases = CASES.filter(
    ({ options, before }) => options.run && before.includes("import paddle") === (framework === "paddle"),
  );
  let results;

  beforeAll(() => {
    const pairs = Object.fromEntries(
      cases.map(({ title, before, names, options }) => [title, [before, fixText(before, names, options).text]]),
    );
    const output = runPython([join(import.meta.dirname, "run_pairs.py")], {
      input: JSON.stringify({ framework, pairs }),
      env: { OMP_NUM_THREADS: "1" },
      stdio: "pipe",
    });
    results = JSON.parse(output.trimEnd().split("\n").at(-1)!);
  }, 240_000);

  test.each(cases)("$title", ({ title, names, options }) => {
    const { error, weightError, gradientError, trainedBy, keys, printed, layerCalls, halfOutputs } = results[title];
    expect(error).toBeUndefined();
    expect(keys[1]).toEqual(keys[0]);
    if (names.includes("checkpoint")) {
      expect([gradientError, weightError]).toEqual([0, 0]);
      expect(layerCalls[1], "layers run again in backward").toBeGreaterThan(layerCalls[0]);
    } else if (options.run === "same") {
      expect(weightError).toBeLessThan(1e-5);
      expect(printed[1]).toBe(printed[0]);
    } else {
      expect(weightError, "trains as float32 does").toBeLessThan(trainedBy / 5);
      // Paddle's auto_cast does nothing on the CPU, so there the pairs' text is the only check of its region.
      if (framework === "torch") expect(halfOutputs[1]).toBeGreaterThan(halfOutputs[0]);
    }
  });
});

test("CPython compiles every fix of every restyled script", () => {
  const sources = restyledFixes(250).flatMap(({ before, after }) => [before, after]);
  const program = "import json, sys\nprint(len([compile(text, 'script.py', 'exec') for text in json.load(sys.stdin)]))";
  expect(runPython(["-c", program], { input: JSON.stringify(sources) }).trim()).toBe("500");
}, 120_000);
