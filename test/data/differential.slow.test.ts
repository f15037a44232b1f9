import { resolve } from "node:path";
import { expect, test } from "vitest";
import { interpretWithLibraries } from "../support/printing";
import { runPython } from "../support/python";

const folder = resolve("test/fixtures/data");

test.each(["images.py", "tables.py", "rearranging.py"])("%s prints the shapes that the real libraries give", (name) => {
  const { output, notes } = interpretWithLibraries(resolve(folder, name));
  expect(notes).toEqual([]);
  expect(output).toBe(runPython([name], { cwd: folder }));
});
