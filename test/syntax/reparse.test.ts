import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseModule } from "../../server/syntax/parser";
import { reparseModule } from "../../server/syntax/reparse";

const AWKWARD = `import a; import b
x = 1 + \\
2
# comment
@decorate
def f(a=f"{x!r:>{w}}"):
    return 10**30
    # trailing

if x:
    y = """
z = 1
"""
try:
    pass
finally:
    pass
(a, b) = 1, 2
match x:
    case {"k": [1, *rest]}: pass
class C: pass
last = 1`;
const SNIPPETS = [
  "",
  "\n",
  " ",
  "    ",
  "\\",
  "(",
  ")",
  '"""',
  "#",
  "@d\n",
  "else:\n    pass\n",
  "    q = 1\n",
  "if q:\n",
  "r = 2\n",
  ";",
  "x",
];
const TEXTS = [AWKWARD, AWKWARD.replaceAll("\n", "\r\n"), readFileSync("test/fixtures/estimate/mlp.py", "utf8")];

test.each([...TEXTS.keys()])("an edited text parses as it would from scratch (text %i)", (index) => {
  const text = TEXTS[index];
  const previous = parseModule(text);
  expect(previous.errors).toEqual([]);
  const lineEdges = [...text.matchAll(/^|$/gm)].map((match) => match.index);
  const offsets = fc.oneof(fc.nat(text.length), fc.constantFrom(...lineEdges));
  const lengths = fc.oneof(fc.constant(0), fc.nat(30));
  const agrees = fc.property(offsets, lengths, fc.constantFrom(...SNIPPETS), (offset, length, snippet) => {
    const edited = text.slice(0, offset) + snippet + text.slice(offset + length);
    const [actual, expected] = [reparseModule(previous, edited), parseModule(edited)];
    if (!isDeepStrictEqual(actual, expected)) expect(actual).toEqual(expected);
  });
  fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test("no node is shared with the earlier tree", () => {
  const previous = parseModule("a = 1\nb = 2\nc = 3\nd = 4\n");
  const { body } = reparseModule(previous, "a = 1\nb = 2\nc = 3\nd = 5\n");
  expect(body[0]).toEqual(previous.body[0]);
  expect(body[0].value).not.toBe(previous.body[0].value);
});
