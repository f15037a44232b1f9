// Bundles every entry point into dist/, beside the files that the bundles read at run time.
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { join } from "node:path";
import { thirdPartyNotices } from "./notices.mjs";
import { root } from "./tools.mjs";

const dist = join(root, "dist");

const forNode = {
  platform: "node",
  format: "cjs",
  target: "node20",
  mainFields: ["module", "main"],
  // Less text is read sooner, and without comments it is ASCII, which V8 keeps in half the space. Names stay, for traces.
  minifyWhitespace: true,
  lineLimit: 160,
  external: ["vscode"],
  // web-tree-sitter reads import.meta.url, which a CommonJS bundle lacks.
  define: { "import.meta.url": "__bundleUrl", VRAMLENS_BUNDLED: "true" },
  banner: { js: '"use strict";const __bundleUrl=require("url").pathToFileURL(__filename).href;' },
};

/** A script that is started from bytecode has no `import()`, which web-tree-sitter uses for Node's own modules. */
const builtinsByRequire = {
  name: "builtins-by-require",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^[a-z]/ }, ({ path, kind }) =>
      kind === "dynamic-import" && isBuiltin(path) ? { path, namespace: "builtin" } : undefined,
    );
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({ contents: `module.exports = require("${path}");` }));
  },
};

const bundles = {
  main: { ...forNode, entryPoints: ["server/main.ts"], plugins: [builtinsByRequire] },
  cli: { ...forNode, entryPoints: ["server/launcher.ts"], banner: { js: `#!/usr/bin/env node\n${forNode.banner.js}` } },
  extension: { ...forNode, entryPoints: ["src/extension.ts"] },
  panel: { entryPoints: ["media/panel.ts"], outfile: join(dist, "panel/panel.js"), target: "chrome120" },
  styles: { entryPoints: ["media/panel.css"], outfile: join(dist, "panel/panel.css"), target: "chrome120" },
};

// Renaming makes the swap atomic, so a running server never reads half a file.
function writeAtomically(path, contents) {
  const temporary = `${path}.${process.pid}.tmp`;
  writeFileSync(temporary, contents, { mode: 0o755 });
  renameSync(temporary, path);
}

/** See server/shared/bundle.ts. */
const stamped = (text) => `${text}//${createHash("sha256").update(text).digest("hex")}`;

/** Returns the files that went in. */
async function bundle(name) {
  const options = { absWorkingDir: root, bundle: true, write: false, outfile: join(dist, `${name}.js`) };
  const { outputFiles, metafile } = await build({ ...options, metafile: true, ...bundles[name] });
  for (const { path, text } of outputFiles) writeAtomically(path, name === "main" ? stamped(text) : text);
  return Object.keys(metafile.inputs);
}

/** Returns what was copied. */
function copyAssets() {
  const copies = [
    ["node_modules/web-tree-sitter/web-tree-sitter.wasm", "web-tree-sitter.wasm"],
    ["node_modules/tree-sitter-python/tree-sitter-python.wasm", "tree-sitter-python.wasm"],
    ["node_modules/tree-sitter-bash/tree-sitter-bash.wasm", "tree-sitter-bash.wasm"],
    ["python-helper", "python-helper"],
  ];
  for (const [from, to] of copies) {
    cpSync(join(root, from), join(dist, to), { recursive: true, filter: (path) => !path.includes("__pycache__") });
  }
  return copies.map(([from]) => from);
}

/** The builder is TypeScript that uses the server's parser, so it is bundled first, beside the parser's assets. */
async function buildModels() {
  const outfile = join(dist, `build-models.${process.pid}.cjs`);
  await build({ ...forNode, absWorkingDir: root, bundle: true, entryPoints: ["scripts/build-models.ts"], outfile });
  const builder = createRequire(import.meta.url)(outfile);
  rmSync(outfile);
  const entriesOf = (folder) => readdirSync(join(root, folder)).map((name) => join(root, folder, name));
  const syntaxChangedAt = Math.max(...entriesOf("server/syntax").map((path) => statSync(path).mtimeMs));
  await builder.buildModels(join(root, "server/models"), join(dist, "models"), syntaxChangedAt);
}

/** Estimating the example shows which functions a command needs first. */
async function saveBytecode() {
  const outfile = join(dist, `save-bytecode.${process.pid}.cjs`);
  await build({ ...forNode, absWorkingDir: root, bundle: true, entryPoints: ["scripts/save-bytecode.ts"], outfile });
  for (const name of readdirSync(dist)) if (name.endsWith(".bytecode")) rmSync(join(dist, name), { force: true });
  try {
    execFileSync(process.execPath, [outfile, "estimate", "examples/train_gpt.py", "--gpu", "h100"], { cwd: root });
  } finally {
    rmSync(outfile);
  }
}

for (const folder of ["models", "panel"]) mkdirSync(join(dist, folder), { recursive: true });
const bundled = await Promise.all(Object.keys(bundles).map(bundle));
const copied = copyAssets();
await buildModels();
await saveBytecode();
writeFileSync(join(dist, "THIRD-PARTY-NOTICES.txt"), thirdPartyNotices([...bundled.flat(), ...copied]));
