import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parseModule } from "../../server/syntax/parser";
import { CASES, draftOf, fixText, SCRIPT } from "./cases";

const findingsIn = (text: string) => {
  const draft = draftOf(text);
  return draft.subject.check(draft, SCRIPT);
};
const problemsIn = (text: string) =>
  findingsIn(text)
    .filter(({ severity }) => severity !== "hint")
    .map(({ rule }) => rule);

describe("before and after", () => {
  test.each(CASES.filter(({ refusal }) => !refusal))("$title", ({ before, after, names, options, notes }) => {
    const result = fixText(before, names, options);
    expect(result.text).toBe(after);
    expect([...new Set(result.notes)]).toEqual(notes);
    expect(parseModule(after).errors).toEqual([]);
    // A setting for accumulation is multiplied each time.
    if (!options.repeats) expect(fixText(after, names, options).text, "a second application").toBe(after);
    expect(findingsIn(after).filter(({ rule }) => names.includes(rule))).toEqual([]);
    expect(problemsIn(before)).toEqual(expect.arrayContaining(problemsIn(after)));
  });

  test.each(CASES.filter(({ refusal }) => refusal))("$title", ({ before, names, options, refusal }) => {
    expect(() => fixText(before, names, options)).toThrow(refusal);
  });
});

describe("the labelled findings", () => {
  const folder = join(import.meta.dirname, "../fixtures/lint");
  const labelled = readdirSync(folder).filter((name) => name.endsWith(".py") && !name.startsWith("ok_"));

  test.each(labelled)("are mended in %s", (name) => {
    const before = readFileSync(join(folder, name), "utf8");
    const rule = /# expect: ([\w-]+)/.exec(before)![1];
    const { text } = fixText(before, [rule]);
    expect(text).not.toBe(before);
    expect(problemsIn(text)).toEqual([]);
  });
});
