import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { checkFile } from "../../server/analysis/check";
import { diskFiles } from "../../server/workspace/files";
import { casesIn, expectMarkers } from "./harness";

const fixtures = join(import.meta.dirname, "../fixtures");

describe.each(readdirSync(join(fixtures, "rules")).filter((name) => name.endsWith(".cases")))("%s", (name) => {
  test.each(casesIn(readFileSync(join(fixtures, "rules", name), "utf8")))("%s", (_, files) => {
    expectMarkers(files, (rule) => rule === basename(name, ".cases"));
  });
});

const root = join(fixtures, "lint");

test.each(readdirSync(root).filter((name) => name.endsWith(".py")))("labelled file %s", (name) => {
  const labels = readFileSync(join(root, name), "utf8")
    .split("\n")
    .flatMap((line, index) => [...line.matchAll(/# expect: (\S+)/g)].map(([, rule]) => `${index + 1} ${rule}`));
  const findings = checkFile(diskFiles, join(root, name), { root }).filter(
    ({ rule }) => !/opportunity|deprecated/.test(rule),
  );
  expect(findings.map(({ line, rule }) => `${line} ${rule}`)).toEqual(labels);
  expect(findings.filter(({ severity }) => severity === "hint")).toEqual([]);
});
