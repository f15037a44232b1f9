// Installs what the tests need, then runs them. --quick keeps to the tests that need only Node.
import {
  ensureChromium,
  ensureCodeServer,
  ensureNodePackages,
  ensureOldPython,
  ensurePackagingTools,
  ensurePython,
  run,
} from "./tools.mjs";

ensureNodePackages();
if (process.argv.includes("--quick")) {
  run("npx", ["vitest", "run", "--project", "quick*"]);
} else {
  ensurePython();
  ensureOldPython();
  ensurePackagingTools();
  ensureCodeServer();
  ensureChromium();
  run("node", ["scripts/build.mjs"]);
  run("npx", ["vitest", "run"]);
}
