// Bundles every entry point into dist/, beside the files that the bundles read at run time.
//   node scripts/build.mjs [BUNDLE...]
import { build } from "esbuild";
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./tools.mjs";

const dist = join(root, "dist");

const forNode = {
  platform: "node",
  format: "cjs",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["vscode"],
  // web-tree-sitter reads import.meta.url, which a CommonJS bundle lacks.
  define: { "import.meta.url": "__bundleUrl", VRAMLENS_BUNDLED: "true" },
  banner: { js: '"use strict";const __bundleUrl=require("url").pathToFileURL(__filename).href;' },
};

const bundles = {
  cli: { ...forNode, entryPoints: ["server/cli/main.ts"], banner: { js: `#!/usr/bin/env node\n${forNode.banner.js}` } },
};

// Renaming makes the swap atomic, so a running server never reads half a file.
function writeAtomically(path, contents) {
  const temporary = `${path}.${process.pid}.tmp`;
  writeFileSync(temporary, contents, { mode: 0o755 });
  renameSync(temporary, path);
}

async function bundle(name) {
  const options = { absWorkingDir: root, bundle: true, write: false, outfile: join(dist, `${name}.js`) };
  const { outputFiles } = await build({ ...options, ...bundles[name] });
  for (const file of outputFiles) writeAtomically(file.path, file.contents);
}

function copyAssets() {
  const frameworks = readdirSync(join(root, "server/frameworks")).map((name) => `server/frameworks/${name}/py`);
  const copies = [
    ["node_modules/web-tree-sitter/web-tree-sitter.wasm", "web-tree-sitter.wasm"],
    ["node_modules/tree-sitter-python/tree-sitter-python.wasm", "tree-sitter-python.wasm"],
    ...["server/python/stdlib/py", ...frameworks].map((folder) => [folder, "models"]),
  ];
  for (const [from, to] of copies) {
    if (existsSync(join(root, from))) cpSync(join(root, from), join(dist, to), { recursive: true });
  }
}

mkdirSync(dist, { recursive: true });
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(bundles);
await Promise.all(names.map(bundle));
copyAssets();
