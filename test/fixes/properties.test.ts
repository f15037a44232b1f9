import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdits, composeEdits, offsetBefore } from "../../server/fixes/edits";
import { parseModule } from "../../server/syntax/parser";
import { restyledFixes, SEED } from "./restyle";

test("a fix keeps the layout, comments and strings of a file in any style, and converges", () => {
  const samples = restyledFixes(250);
  for (const { title, before, after, again, lineEnd, unit } of samples) {
    const [old, edited] = [parseModule(before), parseModule(after)];
    expect(edited.errors, title).toEqual([]);
    expect(again, title).toBe(after);
    expect(new Set(after.match(/\r\n|\r|\n/g)), title).toEqual(new Set([lineEnd]));
    const comments = ({ comments: all }) => all.map(({ text }) => text).sort();
    expect(comments(edited), title).toEqual(comments(old));
    expect(after.match(/'''[^]*?'''/g), title).toEqual(before.match(/'''[^]*?'''/g));
    if (unit === "\t" && /^\t/m.test(before)) expect(after.replace(/'''[^]*?'''/g, ""), title).not.toMatch(/^\t* +\S/m);
  }
  expect(samples.filter(({ before, after }) => before !== after).length).toBeGreaterThan(200);
});

const editsOf = (length: number) =>
  fc.array(fc.tuple(fc.nat(length), fc.nat(length), fc.string({ maxLength: 3 })), { maxLength: 4 }).map((triples) => {
    const bounds = triples.flatMap(([a, b]) => [a, b]).sort((a, b) => a - b);
    return triples.map(([, , text], index) => ({ start: bounds[2 * index], end: bounds[2 * index + 1], text }));
  });

test("composed edits do what the two lists do in turn", () => {
  const text = "abcdefghijklmnop";
  const pairs = editsOf(text.length).chain((first) =>
    fc.tuple(fc.constant(first), editsOf(applyEdits(text, first).length)),
  );
  fc.assert(
    fc.property(pairs, ([first, second]) => {
      expect(applyEdits(text, composeEdits(text.length, first, second))).toBe(
        applyEdits(applyEdits(text, first), second),
      );
    }),
    { seed: SEED, numRuns: 500 },
  );
});

test("an offset is traced back through edits", () => {
  const edits = [{ start: 1, end: 2, text: "XYZ" }];
  expect([0, 1, 3, 4].map((offset) => offsetBefore(offset, edits))).toEqual([0, 1, 1, 2]);
});
