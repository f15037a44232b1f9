import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { estimateScript, FIXTURES } from "./support";

const SWEEP = join(import.meta.dirname, "../../bench/sweeps/huggingface.py");
const recorded = readFileSync(join(FIXTURES, "models.txt"), "utf8").trim().split("\n");

test.each(recorded)("%s", (line) => {
  const { printed, assumptions } = estimateScript(SWEEP, { args: [line.split(" ")[1]] });
  expect(printed).toBe(line);
  expect(assumptions.filter(({ kind }) => kind === "skipped")).toEqual([]);
});
