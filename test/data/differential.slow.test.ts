import { resolve } from "node:path";
import { expect, test } from "vitest";
import { interpretWithLibraries } from "../support/printing";
import { runPython } from "../support/python";

const folder = resolve("test/fixtures/data");

const programs = ["images.py", "tables.py", "rows.py", "graphs.py", "rearranging.py", "trainer_overrides.py"];

test.each(programs)("%s prints what it prints with the real libraries", (name) => {
  const { output, notes } = interpretWithLibraries(resolve(folder, name));
  expect(notes).toEqual([]);
  expect(output).toBe(runPython([name], { cwd: folder }));
});
