import { readdirSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { interpretFile } from "../support/interpret";
import { runPython } from "../support/python";

const folder = resolve("test/fixtures/python");

test.each(readdirSync(folder).filter((name) => name.endsWith(".py")))("%s prints what CPython prints", (name) => {
  const script = resolve(folder, name);
  const expected = runPython([script], { cwd: folder });
  const { output, notes } = interpretFile(script);
  expect(expected).not.toBe("");
  expect(notes).toEqual([]);
  expect(output).toBe(expected);
});
