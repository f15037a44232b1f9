// The real libraries' figures were recorded by bench/sweeps/vision.py, the same file that is interpreted here.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { interpretWithLibraries } from "../support/printing";

const recorded = readFileSync("test/fixtures/vision/models.txt", "utf8").trim().split("\n");

test.each(recorded)("%s", (line) => {
  const { output, notes } = interpretWithLibraries(resolve("bench/sweeps/vision.py"), line.split(" ").slice(0, 2));
  expect(notes.filter(({ kind }) => kind === "skipped")).toEqual([]);
  expect(output.trim()).toBe(line);
});
