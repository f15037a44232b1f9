// Installs, builds and estimates the example. With arguments, runs `vramlens` with those instead.
import { spawnSync } from "node:child_process";
import { ensureNodePackages, root, run } from "./tools.mjs";

ensureNodePackages();
run(process.execPath, ["scripts/build.mjs"]);
const args = process.argv.length > 2 ? process.argv.slice(2) : ["estimate", "examples/train_gpt.py"];
process.exitCode = spawnSync(process.execPath, ["dist/cli.js", ...args], { cwd: root, stdio: "inherit" }).status ?? 1;
