// Holds the table of layers in docs/architecture.md.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { describe, expect, test } from "vitest";

const FRONT = ["shared", "workspace", "analysis"];
const CODE = ["shared", "syntax", "workspace"];

/** What each folder of server/ may import, lowest first. */
const SERVER = {
  shared: [],
  syntax: ["shared"],
  workspace: ["shared", "syntax"],
  memory: ["shared"],
  python: [...CODE, "memory"],
  tensor: ["shared", "memory"],
  bindings: ["shared", "workspace", "memory", "python", "tensor"],
  estimate: [...CODE, "memory", "python", "tensor", "bindings"],
  flow: CODE,
  rules: [...CODE, "memory", "flow"],
  fixes: [...CODE, "flow"],
  plan: [...CODE, "flow", "rules", "fixes"],
  learn: [...CODE, "flow"],
  analysis: [...CODE, "estimate", "flow", "rules", "fixes", "plan", "learn"],
  live: FRONT,
  debug: [...FRONT, "live"],
  lsp: FRONT,
  cli: [...FRONT, "live", "debug", "lsp"],
};

const inServer = (names) => names.map((name) => `server/${name}`);

const ALLOWED = {
  ...Object.fromEntries(Object.entries(SERVER).map(([name, below]) => [`server/${name}`, inServer(below)])),
  "server/main.ts": inServer(["cli", "lsp"]),
  "server/launcher.ts": inServer(["shared"]),
  src: inServer(["shared", "workspace", "live", "debug", "lsp/protocol"]),
  media: [...inServer(["shared", "live"]), "src/panel/messages"],
};

/** Packages that only some folders may use. */
const CONFINED = [
  [/^vscode-languageserver/, ["server/lsp"]],
  [/^(vscode|vscode-languageclient.*)$/, ["src"]],
  [/^node:/, ["server", "src"]],
];

const isUnder = (path, folder) => path === folder || path.startsWith(`${folder}/`);

function filesUnder(folder, ending) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(ending));
  return names.map((name) => join(folder, name));
}

/** The imports of a TypeScript file that break the rules. */
function faultsOf(file, text) {
  const layer = Object.keys(ALLOWED).find((folder) => isUnder(file, folder));
  if (!layer) return [`${file} is in no layer`];
  const isAllowed = (specifier) => {
    if (!specifier.startsWith(".")) {
      return CONFINED.every(([name, homes]) => !name.test(specifier) || homes.some((home) => isUnder(file, home)));
    }
    const target = normalize(join(dirname(file), specifier));
    return [layer, ...ALLOWED[layer], "package.json"].some((folder) => isUnder(target, folder));
  };
  const specifiers = [...text.matchAll(/(?:\} from |^import .*from |\* from |import\(|^import )"([^"]+)"/gm)].map(
    (match) => match[1],
  );
  return specifiers.filter((it) => !isAllowed(it)).map((it) => `${file} imports ${it}`);
}

describe("TypeScript", () => {
  test("a folder may import only those listed before it, so there is no cycle", () => {
    const order = Object.keys(ALLOWED);
    const rankOf = (path) => order.findIndex((folder) => isUnder(path, folder));
    const upward = order.flatMap((folder, rank) =>
      ALLOWED[folder].filter((it) => rankOf(it) < 0 || rankOf(it) >= rank),
    );
    expect(upward).toEqual([]);
  });

  test("every file keeps to its layer", () => {
    const files = ["server", "src", "media"].flatMap((folder) => filesUnder(folder, ".ts"));
    expect(files.length).toBeGreaterThan(100);
    expect(files.flatMap((file) => faultsOf(file, readFileSync(file, "utf8")))).toEqual([]);
  });

  test.each([
    ["server/rules/a.ts", 'import { Draft } from "../fixes/draft";'],
    ["server/flow/a.ts", 'import type {\n  Sizing,\n} from "../analysis/check";'],
    ["server/cli/a.ts", 'const { plan } = await import("../plan/plan");'],
    ["server/cli/a.ts", 'export * from "../../src/ui";'],
    ["server/analysis/a.ts", 'import { Range } from "vscode-languageserver";'],
    ["server/live/a.ts", 'import * as vscode from "vscode";'],
    ["media/a.ts", 'import { join } from "node:path";'],
    ["server/elsewhere/a.ts", ""],
  ])("%s may not hold %j", (file, text) => {
    expect(faultsOf(file, text)).toHaveLength(1);
  });
});

describe("Python", () => {
  /** The probe is loaded into the user's process, where it must not import a framework before the user does. */
  const STANDARD =
    `__future__ _imp abc atexit collections contextlib ctypes functools gc hashlib importlib inspect itertools json math os
    select signal socket sys threading time traceback types typing weakref`.split(/\s+/);

  test("the probe imports only the standard library and itself", () => {
    const imported = filesUnder("python-helper", ".py").flatMap((file) =>
      [...readFileSync(file, "utf8").matchAll(/^\s*(?:import (\w+)|from (\w+)[\w.]* import )/gm)].map(
        (match) => match[1] ?? match[2],
      ),
    );
    expect(imported).toContain("sys");
    expect(imported.filter((name) => name !== "vramlens_probe" && !STANDARD.includes(name))).toEqual([]);
  });

  test("the models hold no TypeScript", () => {
    expect(filesUnder("server/models", ".ts")).toEqual([]);
  });
});
