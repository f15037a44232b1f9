import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { NUMPY_NATIVES } from "../../server/frameworks/numpy";
import { AllocationLog } from "../../server/memory/log";
import { startSession } from "../../server/tensor";
import { interpretFile } from "../support/interpret";
import { runPython } from "../support/python";

const root = resolve("test/fixtures/python");
// Libraries without a model, such as the `HfArgumentParser` of transformers, are read from here.
const packageRoots = [runPython(["-c", "import site; print(site.getsitepackages()[0])"]).trim()];
const programs = [".", "language", "stdlib"].flatMap((folder) =>
  readdirSync(resolve(root, folder))
    .filter((name) => name.endsWith(".py"))
    .map((name) => `${folder}/${name}`),
);

test.each(programs)("%s prints what CPython prints", (name) => {
  const script = resolve(root, name);
  const expected = runPython([script], { cwd: resolve(script, "..") });
  startSession({ log: new AllocationLog(() => ({ file: script, line: 1 })) });
  const { output, notes } = interpretFile(script, { natives: NUMPY_NATIVES, packageRoots });
  expect(expected).not.toBe("");
  expect(notes).toEqual([]);
  expect(output).toBe(expected);
});
