// Bundles every entry point into dist/, beside the files that the bundles read at run time.
//   node scripts/build.mjs [BUNDLE...]
import { build } from "esbuild";
import { cpSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { thirdPartyNotices } from "./notices.mjs";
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
  worker: { ...forNode, entryPoints: ["server/lsp/worker.ts"] },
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

/** Returns the files that went in. */
async function bundle(name) {
  const options = { absWorkingDir: root, bundle: true, write: false, outfile: join(dist, `${name}.js`) };
  const { outputFiles, metafile } = await build({ ...options, metafile: true, ...bundles[name] });
  for (const file of outputFiles) writeAtomically(file.path, file.contents);
  return Object.keys(metafile.inputs);
}

/** Returns what was copied. */
function copyAssets() {
  const frameworks = readdirSync(join(root, "server/frameworks")).map((name) => `server/frameworks/${name}/py`);
  const modelRoots = ["server/python/stdlib/py", ...frameworks];
  const copies = [
    ["node_modules/web-tree-sitter/web-tree-sitter.wasm", "web-tree-sitter.wasm"],
    ["node_modules/tree-sitter-python/tree-sitter-python.wasm", "tree-sitter-python.wasm"],
    ...modelRoots.map((folder) => [folder, "models"]),
    ["python-helper", "python-helper"],
  ];
  for (const [from, to] of copies) {
    if (existsSync(join(root, from)))
      cpSync(join(root, from), join(dist, to), { recursive: true, filter: (path) => !path.includes("__pycache__") });
  }
  // A model that was deleted from the source would otherwise go on hiding the installed package.
  for (const path of readdirSync(join(dist, "models"), { recursive: true })) {
    const isShipped =
      modelRoots.some((folder) => existsSync(join(root, folder, path))) && !path.includes("__pycache__");
    if (!isShipped) rmSync(join(dist, "models", path), { recursive: true, force: true });
  }
  return copies.map(([from]) => from);
}

for (const folder of ["models", "panel"]) mkdirSync(join(dist, folder), { recursive: true });
const isWhole = process.argv.length === 2;
const bundled = await Promise.all((isWhole ? Object.keys(bundles) : process.argv.slice(2)).map(bundle));
const copied = copyAssets();
if (isWhole) writeFileSync(join(dist, "THIRD-PARTY-NOTICES.txt"), thirdPartyNotices([...bundled.flat(), ...copied]));
