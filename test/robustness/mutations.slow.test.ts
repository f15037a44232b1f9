import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { FIX_NAMES } from "../../server/analysis/fix";
import { applyEdits } from "../../server/fixes/edits";
import { parseModule } from "../../server/syntax/parser";
import { diskFiles, withOverlay } from "../../server/workspace/files";
import { runPython } from "../support/python";
import { commandsIn } from "./commands";

const SEED = Number(process.env.MUTATION_SEED ?? 1);
const RUNS = Number(process.env.MUTATION_RUNS ?? 60);
const FOLDER = resolve("test/fixtures/estimate");
const SCRIPTS = readdirSync(FOLDER).filter((name) => name.endsWith(".py"));
const TOKEN = /\w+|[^\w\s]/g;
const REPLACEMENTS =
  `0 -1 0.5 1e400 10**18 None () [] {} '' ... * ** ( ] : , = . @ \\ " # lambda yield not self torch __proto__`.split(
    " ",
  );

const at = (items, position) => items[position % items.length];

function replaceMatch(text, pattern, position, replacement) {
  const match = at([...text.matchAll(pattern)], position);
  return match ? text.slice(0, match.index) + replacement(match[0]) + text.slice(match.index + match[0].length) : text;
}

const MUTATIONS = {
  truncate: (text, position) => text.slice(0, position % (text.length + 1)),
  dropLine: (text, position) => replaceMatch(text, /.+\n/g, position, () => ""),
  indentLine: (text, position) => replaceMatch(text, /.+\n/g, position, (line) => `  ${line}`),
  copyLine: (text, position, other) =>
    replaceMatch(text, /.+\n/g, position, (line) => line + at(text.match(/.+\n/g), other)),
  replaceToken: (text, position, other) => replaceMatch(text, TOKEN, position, () => at(REPLACEMENTS, other)),
  replaceNumber: (text, position, other) => replaceMatch(text, /\b\d+\b/g, position, () => REPLACEMENTS[other % 11]),
  swapName: (text, position, other) => replaceMatch(text, /\w+/g, position, () => at(text.match(/\w+/g), other)),
};

const position = fc.noBias(fc.nat(100_000));
const mutants = fc.record({
  script: fc.constantFrom(...SCRIPTS),
  changes: fc.array(fc.tuple(fc.constantFrom(...Object.keys(MUTATIONS)), position, position), {
    minLength: 1,
    maxLength: 3,
  }),
  fixName: fc.constantFrom(...FIX_NAMES),
});

const COMPILES = `import ast, json, sys
def parses(text):
    try:
        return bool(ast.parse(text))
    except SyntaxError:
        return False
print(json.dumps([after for before, after in json.load(sys.stdin) if parses(before) and not parses(after)]))`;

test("mutated and truncated scripts crash nothing, and fixes leave them valid", () => {
  const fixed = [];
  const statuses = new Set();
  const property = fc.property(mutants, ({ script, changes, fixName }) => {
    const original = readFileSync(join(FOLDER, script), "utf8");
    const text = changes.reduce((current, [name, ...where]) => MUTATIONS[name](current, ...where), original);
    const commands = commandsIn(FOLDER, script, withOverlay(diskFiles, new Map([[join(FOLDER, script), text]])));
    const result = commands.estimate();
    statuses.add(result.status);
    for (const bytes of [result.peakAllocatedBytes, result.peakReservedBytes])
      expect(bytes >= 0 && bytes < Infinity).toBe(true);
    expect(JSON.stringify(result.assumptions)).not.toMatch(/internal error/i);
    const rules = commands.check().map(({ rule }) => rule);
    for (const name of new Set([fixName, "amp", ...rules.filter((rule) => FIX_NAMES.includes(rule))])) {
      for (const { edits } of commands.fix(name).files) {
        const after = applyEdits(text, edits);
        expect(parseModule(after).errors.length).toBeLessThanOrEqual(parseModule(text).errors.length);
        fixed.push([text, after]);
      }
    }
  });
  fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
  expect([...statuses]).toEqual(expect.arrayContaining(["complete", "partial", "none"]));
  expect(fixed.length).toBeGreaterThan(RUNS / 20);
  expect(JSON.parse(runPython(["-c", COMPILES], { input: JSON.stringify(fixed) }))).toEqual([]);
}, 300_000);
