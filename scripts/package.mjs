// Builds the .vsix.
//   node scripts/package.mjs [--no-build] [--out FILE]
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ensureNodePackages, root, run } from "./tools.mjs";

const { values } = parseArgs({ options: { "no-build": { type: "boolean" }, out: { type: "string" } } });
ensureNodePackages();
if (!values["no-build"]) run(process.execPath, ["scripts/build.mjs"]);

// An extension's page can show only images on the web and cannot follow links into the package.
const readme = existsSync(join(root, "README.md")) ? readFileSync(join(root, "README.md"), "utf8") : "";
const standalone = readme
  .replace(/!\[[^\]]*\]\((?!https:)[^)]*\)\n*/g, "")
  .replace(/\[([^\]]*)\]\((?!https:|#)[^)]*\)/g, "$1");
writeFileSync(join(root, "dist/README.md"), standalone);

const { createVSIX } = await import("@vscode/vsce");
await createVSIX({
  cwd: root,
  packagePath: values.out,
  readmePath: "dist/README.md",
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
