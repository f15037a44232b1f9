// Type-checks the TypeScript and Python source.
import { existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { ensureNodePackages, ensurePython, root, run } from "./tools.mjs";

ensureNodePackages();
const python = ensurePython();
run("npx", ["tsc", "-p", "."]);
run("npx", ["tsc", "-p", "media"]);
run(python, ["-m", "mypy", "--strict", "python-helper"]);

// The shipped models stand in for the real packages, so they are checked against each other and never against those.
const modelRoots = readdirSync(join(root, "server/frameworks"))
  .map((name) => `server/frameworks/${name}/py`)
  .filter((folder) => existsSync(join(root, folder)));
const env = {
  ...process.env,
  MYPYPATH: [...modelRoots, "server/python/stubs", "server/python/stdlib"].join(delimiter),
};
const options = ["--config-file", "server/mypy.ini"];
run(python, ["-m", "mypy", ...options, ...modelRoots, "server/python/stdlib/py"], { env });
