import { resolve } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { estimateProgram, FIXTURES } from "../layers/harness";
import { runPython } from "../support/python";

describe("programs print what they print with the real Lightning and Accelerate", () => {
  const pathOf = (name) => resolve(FIXTURES, `../trainers/${name}.py`);
  const names = ["hooks", "counts", "own_loops"];
  let real;
  beforeAll(() => {
    const options = { cwd: FIXTURES, env: { OMP_NUM_THREADS: "1" }, stdio: "pipe" };
    real = JSON.parse(runPython(["run_real.py", ...names.map(pathOf)], options));
  }, 180_000);

  test.each(names)("%s", (name) => {
    const { output, assumptions } = estimateProgram(pathOf(name), undefined, { device: "cpu" });
    expect(assumptions).toEqual([]);
    expect(output.split("\n")).toEqual(real[pathOf(name)].split("\n"));
  });
});
