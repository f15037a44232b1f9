// Holds the "must not know" column of docs/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { expect, test } from "vitest";

const FRONT_ENDS = ["server/lsp", "server/cli", "src", "vscode"];
const ENGINE = ["server/python", "server/tensor", "server/frameworks"];
const ADVICE = ["server/flow", "server/rules", "server/fixes", "server/plan"];

const FORBIDDEN = {
  "server/syntax": ["server/workspace", "server/memory", "server/analysis", ...ENGINE, ...ADVICE, ...FRONT_ENDS],
  "server/workspace": [...ENGINE, ...ADVICE, ...FRONT_ENDS],
  "server/memory": ["server/syntax", "server/analysis", ...ENGINE, ...ADVICE, ...FRONT_ENDS],
  "server/python": ["server/tensor", "server/frameworks", "server/analysis", ...ADVICE, ...FRONT_ENDS],
  "server/tensor": ["server/python", "server/frameworks", "server/analysis", ...ADVICE, ...FRONT_ENDS],
  "server/frameworks": ["server/analysis", ...ADVICE, ...FRONT_ENDS],
  "server/flow": ["server/memory", "server/rules", ...ENGINE, ...FRONT_ENDS],
  "server/rules": [...ENGINE, ...FRONT_ENDS],
  "server/fixes": [...ENGINE, ...FRONT_ENDS],
  "server/plan": [...ENGINE, ...FRONT_ENDS],
  "server/analysis": FRONT_ENDS,
  "server/lsp": ENGINE,
  "server/cli": [...ENGINE, "vscode"],
  src: [...ENGINE, "server/flow", "server/fixes", "server/plan"],
  "src/debug": ["vscode"],
  "src/live": ["vscode"],
  media: ["node:", "vscode"],
};

function importsUnder(folder) {
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".ts"));
  return files.flatMap((name) => {
    const file = join(folder, name);
    const specifiers = [...readFileSync(file, "utf8").matchAll(/(?:from |import\(?) ?"([^"]+)"/g)].map(
      (match) => match[1],
    );
    return specifiers.map((path) => ({
      file,
      target: path.startsWith(".") ? normalize(join(dirname(file), path)) : path,
    }));
  });
}

test.each(Object.entries(FORBIDDEN))("%s keeps to its layer", (folder, forbidden) => {
  const imports = importsUnder(folder);
  const isForbidden = ({ target }) =>
    forbidden.some((name) => target === name || target.startsWith(name.endsWith(":") ? name : `${name}/`));
  expect(imports.length).toBeGreaterThan(0);
  expect(imports.filter(isForbidden)).toEqual([]);
});
