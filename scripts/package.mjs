// Builds the .vsix.
//   node scripts/package.mjs [--no-build] [--out FILE]
import { parseArgs } from "node:util";
import { ensureNodePackages, root, run } from "./tools.mjs";

const { values } = parseArgs({ options: { "no-build": { type: "boolean" }, out: { type: "string" } } });
ensureNodePackages();
if (!values["no-build"]) run(process.execPath, ["scripts/build.mjs"]);

const { createVSIX } = await import("@vscode/vsce");
await createVSIX({
  cwd: root,
  packagePath: values.out,
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
